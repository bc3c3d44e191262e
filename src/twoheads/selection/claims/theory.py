"""S1 to S5: what one head and two can represent."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from twoheads.artifact.experiment import seed_offset
from twoheads.artifact.ledger import Claim, Facts, verdict
from twoheads.selection import experiments
from twoheads.selection.certificates import violations
from twoheads.selection.constructions import one_head, two_heads
from twoheads.selection.feedback import minimum_feedback_arcs
from twoheads.selection.graphs import Graph, all_digraphs, complete, random_graph
from twoheads.selection.model import Architecture, Transformer, accuracy, correct
from twoheads.selection.runs import Run, runs
from twoheads.selection.task import endpoint_task

Build = Callable[..., Transformer]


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


def dags(build: Build = one_head) -> Facts:
    small = [(wrong, extra) for optimum, wrong, extra in _small_errors(build) if not optimum]
    # A DAG is a subgraph of the transitive tournament of its order, so these cover larger ones.
    generator, larger = np.random.default_rng(seed_offset()), []
    for n in range(5, 41):
        order, every = generator.permutation(n), complete(n)
        graph = Graph(every.labels, every.arcs[~every.backward(order)])
        model = build(order.tolist())
        wrong = int((~correct(model, endpoint_task(graph))).sum())
        larger.append((wrong, model.architecture.width - n))
    wrong, extra = np.array(small + larger).T
    return {"small": len(small), "larger": len(larger), "wrong": wrong.sum(), "extra": extra.max()}


def certified(trained: Sequence[Run], two_hop: bool = False) -> Facts:
    """The certificate on random single heads of several widths, and on trained ones."""
    graph = complete(4)
    task, facts = endpoint_task(graph, two_hop), dict.fromkeys(["random", "arcs", "violations"], 0)
    solved = 0
    for width, count in ((2, 500), (8, 500), (64, 50), (256, 4)):
        for options in (False, True):
            shape = Architecture(1, width, residual=options, norm=options)
            first = 1000 * seed_offset() + facts["random"]
            seeds = range(first % 2**31, first % 2**31 + count)
            model = Transformer(4, shape, length=task.tokens.shape[1], seeds=seeds)
            model.requires_grad_(False).weights["token"].mul_(2)  # so that tokens matter
            right = correct(model, task)
            facts["random"] += count
            facts["arcs"] += int(right.unflatten(1, (-1, 2)).all(-1).sum())
            facts["violations"] += int(violations(model, graph).sum())
            solved += int(right.all(1).sum())
    single = [run for run in trained if run.heads == 1 and run.optimum > 0]
    facts["violations"] += sum(int(run.violations.sum()) for run in single)
    solved += sum(int((run.best == 1).sum()) for run in single)
    return {**facts, "solved": solved, "trained": sum(run.seeds for run in single)}


def _certificate_holds(facts: Facts) -> bool:
    return facts["violations"] == facts["solved"] == 0 and facts["arcs"] >= 100


def _cyclic_runs() -> list[Run]:
    return [*runs(experiments.TABLE), *runs(experiments.PLANTED), *runs(experiments.SCATTER)]


def least_error(build: Build = one_head, trained: Sequence[Run] | None = None) -> Facts:
    rows = [(optimum, wrong) for optimum, wrong, _ in _small_errors(build)]
    for seed in range(30):
        graph = random_graph(5 + seed % 8, 2 * (5 + seed % 8) + seed // 3, seed + seed_offset())
        best = minimum_feedback_arcs(graph)
        rows.append((best.lower, int((~correct(build(best.order), endpoint_task(graph))).sum())))
    single = [run for run in trained or _cyclic_runs() if run.heads == 1]
    return {
        "graphs": len(rows),
        "off": sum(optimum != wrong for optimum, wrong in rows),
        "complete": 1 - accuracy(build(range(16)), endpoint_task(complete(16))).item(),
        "trained": sum(run.seeds for run in single),
        "below": sum(int((run.excess < 0).sum()) for run in single),
    }


def two_head_size(build: Build = two_heads, bits: Sequence[Run] | None = None) -> Facts:
    models = [(n, build(n, one_hot=one_hot)) for n in range(2, 41) for one_hot in (False, True)]
    wrong = sum(int((~correct(model, endpoint_task(complete(n)))).sum()) for n, model in models)
    sizes, needed = np.array([(run.vertices, run.bits) for run in bits or runs(experiments.BITS)]).T
    slope, constant = np.polyfit(np.log2(sizes), needed, 1)
    return {
        "wrong": wrong,
        "width": max(model.architecture.width for _, model in models[::2]),
        "slope": slope,
        "constant": constant,
        "residual": np.abs(slope * np.log2(sizes) + constant - needed).max(),
        "largest": sizes.max(),
    }


def two_hop(build: Build = one_head, trained: Sequence[Run] | None = None) -> Facts:
    rows = list(_small_errors(build, two_hop=True))
    pair = accuracy(two_heads(16, two_hop=True), endpoint_task(complete(16), two_hop=True))
    return {
        **certified(trained or runs(experiments.TWO_HOP), two_hop=True),
        "graphs": len(rows),
        "off": sum(optimum != wrong for optimum, wrong, _ in rows),
        "pair": pair.item(),
    }


CLAIMS = [
    Claim(
        id="S1",
        statement="One head solves every DAG, in dimension n + 1.",
        origin="paper",
        reconstructed=False,
        evidence="proof",
        reported="A construction from a topological order. The constants here are ours.",
        criterion="No wrong input on any of these graphs, at a width of at most n + 1.",
        figure="selection-task",
        measure=dags,
        measured="{wrong} wrong inputs at width n + {extra}, on all {small} DAGs with up to four "
        "vertices and on {larger} shuffled transitive tournaments with up to 40.",
        judge=lambda f: verdict(f["wrong"] == 0 and f["extra"] <= 1),
    ),
    Claim(
        id="S2",
        statement="No single head solves a graph with a cycle, at any width or precision.",
        origin="paper",
        reconstructed=False,
        evidence="proof",
        reported="A proof by half-spaces. The proof by a ranking is our own route to it.",
        criterion="No single head solves a cyclic graph, and none gets an arc fully right against "
        "its own ranking. The random heads must get at least 100 arcs fully right.",
        figure="selection-ranking",
        measure=lambda trained=None: certified(trained or _cyclic_runs()),
        measured="{solved} solutions and {violations} violations of the ranking among {trained:,} "
        "trained and {random:,} random heads of width 2 to 256. The random ones get {arcs:,} arcs "
        "fully right.",
        judge=lambda f: verdict(_certificate_holds(f)),
    ),
    Claim(
        id="S3",
        statement="The least one-head error is |MFAS|/2m, so ¼ on a complete digraph, and finding "
        "the best head is NP-hard.",
        origin="paper",
        reconstructed=False,
        evidence="proof",
        reported="The formula, and hardness inherited from the minimum feedback arc set (MFAS).",
        criterion="The construction errs on exactly |MFAS| inputs of every graph, and no trained "
        "head on fewer. Hardness follows by a reduction and is not measured.",
        figure="selection-error",
        measure=least_error,
        measured="The construction misses the formula on {off} of {graphs:,} graphs: all with up "
        "to four vertices, and 30 random ones. Its error on a complete digraph is {complete:.2f}. "
        "{below} of {trained:,} trained heads do better.",
        judge=lambda f: verdict(f["off"] == f["below"] == 0 and f["complete"] == 0.25),
    ),
    Claim(
        id="S4",
        statement="Two heads solve every digraph: in O(n) dimensions, and in 5 with O(log n) bits.",
        origin="paper",
        reconstructed=True,
        evidence="proof",
        reported="Two constructions. We read b bits as a b-bit mantissa for each weight.",
        criterion="Neither construction errs, the narrow one has width 5, and the bits needed lie "
        "within 2 of a line in log₂ n whose slope is at most 3.",
        figure="selection-bits",
        measure=two_head_size,
        measured="{wrong} wrong inputs on the complete digraphs with 2 to 40 vertices, at widths "
        "{width} and n + 3. Up to n = {largest:,} the bits needed are {slope:.2f} log₂ n "
        "{constant:+.1f}, to within {residual:.1f}.",
        judge=lambda f: verdict(
            f["wrong"] == 0 and f["width"] == 5 and f["slope"] <= 3 and f["residual"] <= 2
        ),
    ),
    Claim(
        id="S5",
        statement="The one-head bound carries over to 2-hop induction.",
        origin="paper",
        reconstructed=False,
        evidence="proof",
        reported="A reduction through the input 1 u 2 v # i #.",
        criterion="In the 2-hop form, the criterion of S2 holds, the one-head construction errs on "
        "exactly |MFAS| inputs, and the two-head construction on none.",
        figure="selection-two-hop",
        measure=two_hop,
        measured="{solved} solutions and {violations} violations among {trained} trained and "
        "{random:,} random heads. The construction misses |MFAS| on {off} of {graphs:,} graphs, "
        "and two heads score {pair:.0%} at n = 16.",
        judge=lambda f: verdict(_certificate_holds(f) and f["off"] == 0 and f["pair"] == 1),
    ),
]
