"""S1 to S5: what one head and two can represent."""

import itertools
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
from torch import Tensor

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Facts, verdict
from twoheads.artifact.store import Run
from twoheads.claims.selection import Build
from twoheads.selection import experiments
from twoheads.selection.constructions import one_head, round_weights, two_heads
from twoheads.selection.feedback.exact import minimum_feedback_arcs
from twoheads.selection.graphs import Graph, all_digraphs, complete, random_graph
from twoheads.selection.model import Architecture, Transformer, accuracy, correct
from twoheads.selection.task import endpoint_task
from twoheads.selection.theory.certificates import violations
from twoheads.selection.theory.precision import enough_bits

Check = Callable[[Transformer, Graph], Tensor]


@cache
def _small_graphs() -> list[tuple[Graph, tuple[int, ...], int]]:
    """Every digraph on two to four vertices, with its best order and optimum by brute force."""
    found = []
    for n in (2, 3, 4):
        orders = list(itertools.permutations(range(n)))
        rank = np.argsort(orders)
        for graph in all_digraphs(n):
            counts = (rank[:, graph.arcs[:, 0]] > rank[:, graph.arcs[:, 1]]).sum(1)
            found.append((graph, orders[counts.argmin()], int(counts.min())))
    return found


def _small_errors(build: Build, two_hop: bool = False) -> Iterator[tuple[int, int, int]]:
    """For each small graph: the optimum, the wrong inputs, and the width less the vertices."""

    @cache
    def wrong(order: tuple[int, ...]) -> tuple[np.ndarray, int]:
        """One forward pass on the complete digraph scores the inputs of all its subgraphs."""
        model, every = build(order, two_hop=two_hop), complete(len(order))
        table = np.zeros((every.n, every.n), dtype=int)
        table[*every.arcs.T] = (~correct(model, endpoint_task(every, two_hop))).view(-1, 2).sum(1)
        return table, model.architecture.width - every.n

    for graph, order, optimum in _small_graphs():
        table, extra = wrong(order)
        yield optimum, int(table[*graph.arcs.T].sum()), extra


def dags(source: Source, build: Build = one_head) -> Facts:
    small = [(wrong, extra) for optimum, wrong, extra in _small_errors(build) if not optimum]
    # A DAG is a subgraph of the transitive tournament of its order, so these cover larger ones.
    generator, larger = np.random.default_rng(source.offset), []
    for n in range(5, 41):
        order, every = generator.permutation(n), complete(n)
        graph = Graph(every.labels, every.arcs[~every.backward(order)])
        model = build(order.tolist())
        wrong = int((~correct(model, endpoint_task(graph))).sum())
        larger.append((wrong, model.architecture.width - n))
    wrong, extra = np.array(small + larger).T
    return {"small": len(small), "larger": len(larger), "wrong": wrong.sum(), "extra": extra.max()}


def certified(source: Source, two_hop: bool = False, check: Check = violations) -> Facts:
    """The certificate on random single heads of several widths, and on trained ones."""
    graph = complete(4)
    task, facts = endpoint_task(graph, two_hop), dict.fromkeys(["random", "arcs", "violations"], 0)
    solved = 0
    for width, count in ((2, 500), (8, 500), (64, 50), (256, 4)):
        for options in (False, True):
            shape = Architecture(1, width, residual=options, norm=options)
            first = 1000 * source.offset + facts["random"]
            seeds = range(first % 2**31, first % 2**31 + count)
            model = Transformer(4, shape, length=task.tokens.shape[1], seeds=seeds)
            model.requires_grad_(False).weights["token"].mul_(2)  # so that tokens matter
            right = correct(model, task)
            facts["random"] += count
            facts["arcs"] += int(right.unflatten(1, (-1, 2)).all(-1).sum())
            facts["violations"] += int(check(model, graph).sum())
            solved += int(right.all(1).sum())
    trained = source.runs(experiments.TWO_HOP) if two_hop else _cyclic_runs(source)
    single = [run for run in trained if run.heads == 1 and run.optimum > 0]
    facts["violations"] += sum(int(run.violations.sum()) for run in single)
    solved += sum(int((run.best == 1).sum()) for run in single)
    return {**facts, "solved": solved, "trained": sum(run.seeds for run in single)}


def _certificate_holds(facts: Facts) -> bool:
    return facts["violations"] == facts["solved"] == 0 and facts["arcs"] >= 100


def _cyclic_runs(source: Source) -> list[Run]:
    studies = (experiments.TABLE, experiments.PLANTED, experiments.SCATTER)
    return [run for study in studies for run in source.runs(study)]


def least_error(source: Source, build: Build = one_head) -> Facts:
    rows = [(optimum, wrong) for optimum, wrong, _ in _small_errors(build)]
    for seed in range(30):
        graph = random_graph(5 + seed % 8, 2 * (5 + seed % 8) + seed // 3, seed + source.offset)
        best = minimum_feedback_arcs(graph)
        rows.append((best.lower, int((~correct(build(best.order), endpoint_task(graph))).sum())))
    single = [run for run in _cyclic_runs(source) if run.heads == 1]
    return {
        "graphs": len(rows),
        "off": sum(optimum != wrong for optimum, wrong in rows),
        "complete": 1 - accuracy(build(range(16)), endpoint_task(complete(16))).item(),
        "trained": sum(run.seeds for run in single),
        "below": sum(int((run.excess < 0).sum()) for run in single),
    }


def two_head_size(
    source: Source, build: Build = two_heads, bits: Callable[[int], int] = enough_bits
) -> Facts:
    wide = [build(n, one_hot=True) for n in range(2, 41)]
    narrow = [round_weights(build(n), bits(n)) for n in range(2, 41)]
    wrong = [~correct(model, endpoint_task(complete(model.vertices))) for model in wide + narrow]
    larger = source.runs(experiments.BITS)
    return {
        "wrong": sum(int(each.sum()) for each in wrong),
        "width": max(model.architecture.width for model in narrow),
        "extra": max(model.architecture.width - model.vertices for model in wide),
        "spare": min(bits(run.vertices) - int(run.bits) for run in larger),
        "largest": larger[-1].vertices,
        "needed": int(larger[-1].bits),
    }


def two_hop(source: Source, build: Build = one_head) -> Facts:
    rows = list(_small_errors(build, two_hop=True))
    pair = accuracy(two_heads(16, two_hop=True), endpoint_task(complete(16), two_hop=True))
    return {
        **certified(source, two_hop=True),
        "graphs": len(rows),
        "off": sum(optimum != wrong for optimum, wrong, _ in rows),
        "pair": pair.item(),
    }


CLAIMS = [
    Claim(
        id="S1",
        statement="One head of width n + 1 solves every DAG.",
        origin="paper",
        source="summary",
        reconstructed=False,
        evidence="proof",
        reported="The paper builds the head from a topological order. The constants here are ours.",
        criterion="The head gets every input of these graphs right, at a width of at most n + 1.",
        figure="selection-task",
        measure=dags,
        measured="We ran it on all {small} DAGs with up to four vertices, and on {larger} shuffled "
        "transitive tournaments with up to 40. It has width n + {extra}, and gets {wrong} inputs "
        "wrong.",
        judge=lambda f: verdict(f["wrong"] == 0 and f["extra"] <= 1),
    ),
    Claim(
        id="S2",
        statement="No one-layer attention-only model with a single head solves a graph with a "
        "cycle, at any width or precision.",
        origin="paper",
        source="summary",
        reconstructed=False,
        evidence="proof",
        reported="The paper proves it with half-spaces. The proof by a ranking is our own route.",
        criterion="No such head solves a graph with a cycle, and none gets an arc fully right "
        "against its own ranking. So that this is a test, the random heads must get at least 100 "
        "arcs fully right.",
        figure="selection-error",
        measure=certified,
        measured="Of {trained:,} trained and {random:,} random heads, of width 2 to 256, {solved} "
        "solve a graph with a cycle. The random ones get {arcs:,} arcs fully right. Among all the "
        "heads, {violations} fully right arcs go against the ranking.",
        judge=lambda f: verdict(_certificate_holds(f)),
    ),
    Claim(
        id="S3",
        statement="The least error of one attention-only head is |MFAS|/2m, which is ¼ on a "
        "complete digraph, and finding the best head is NP-hard.",
        origin="paper",
        source="summary",
        reconstructed=False,
        evidence="proof",
        reported="The paper proves the formula, and takes the hardness from that of the minimum "
        "feedback arc set (MFAS).",
        criterion="The construction errs on exactly |MFAS| inputs of every graph, and no trained "
        "head errs on fewer. Hardness follows by a reduction, and is not measured.",
        figure="selection-error",
        measure=least_error,
        measured="We tried {graphs:,} graphs: all with up to four vertices, and 30 random ones. "
        "The construction departs from the formula on {off} of them, and errs on {complete:.0%} of "
        "a complete digraph's inputs. Of {trained:,} trained heads, {below} beat the formula.",
        judge=lambda f: verdict(f["off"] == f["below"] == 0 and f["complete"] == 0.25),
    ),
    Claim(
        id="S4",
        statement="Two heads solve every digraph: in O(n) dimensions, and in 5 with O(log n) bits.",
        origin="paper",
        source="summary",
        reconstructed=True,
        evidence="proof",
        reported="The paper gives both constructions. We read b bits as a b-bit mantissa for each "
        "weight, and prove that ⌈2 log₂ n⌉ + 2 are enough.",
        criterion="Neither construction errs, with the narrow one at width 5 and rounded to the "
        "bits of our proof. On larger graphs it never needs more bits than those.",
        figure="selection-bits",
        measure=two_head_size,
        measured="On the complete digraphs with 2 to 40 vertices, the model of width n + {extra} "
        "and the rounded one of width {width} get {wrong} inputs wrong. At n = {largest:,} the "
        "narrow one needs {needed} bits, and at every size it has at least {spare} to spare.",
        judge=lambda f: verdict(
            f["wrong"] == 0 and f["width"] == 5 and f["extra"] <= 3 and f["spare"] >= 0
        ),
    ),
    Claim(
        id="S5",
        statement="No one-layer attention-only model with a single head solves 2-hop induction, at "
        "any width or precision.",
        origin="paper",
        source="summary",
        reconstructed=False,
        evidence="proof",
        reported="The paper reduces endpoint selection to it, through the input 1 u 2 v # i #.",
        criterion="On these inputs the criterion of S2 holds, the one-head construction errs on "
        "exactly |MFAS| of them, and the two-head construction errs on none.",
        figure="selection-two-hop",
        measure=two_hop,
        measured="Of {trained} trained and {random:,} random heads, {solved} solve a graph with a "
        "cycle, and {violations} of their fully right arcs go against the ranking. The one-head "
        "construction departs from |MFAS| errors on {off} of {graphs:,} graphs. Two heads score "
        "{pair:.0%} on the complete digraph with 16 vertices.",
        judge=lambda f: verdict(_certificate_holds(f) and f["off"] == 0 and f["pair"] == 1),
    ),
]
