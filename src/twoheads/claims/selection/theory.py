"""S1 to S5: what one head and two can represent."""

from functools import partial

import pandas as pd

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Check, Claim, Facts
from twoheads.claims import chosen
from twoheads.selection import experiments, runs
from twoheads.selection.constructions import one_head, two_heads
from twoheads.selection.graphs import complete
from twoheads.selection.model import accuracy
from twoheads.selection.runs.live import Build
from twoheads.selection.task import endpoint_task
from twoheads.selection.theory.precision import enough_bits


def _built(source: Source, build: Build) -> pd.DataFrame:
    small, larger = runs.small_graph_table(build=build), runs.built_head_table(source.offset, build)
    return pd.concat([small, larger], ignore_index=True)


def _against_the_formula(built: pd.DataFrame) -> Facts:
    off = built.query("wrong_inputs != feedback_arcs")
    return {"graphs": built.graphs.sum(), "off": off.graphs.sum()}


def dags(source: Source, build: Build = one_head) -> Facts:
    built = _built(source, build).query("feedback_arcs == 0 and family != 'random'")
    return {**_against_the_formula(built), "extra": (built.width - built.vertices).max()}


def certified(source: Source, two_hop: bool = False) -> Facts:
    """The ranking theorem on random single heads of several widths, and on trained ones."""
    random = runs.random_head_table(two_hop, source.offset)
    done = chosen(source, experiments.TWO_HOP if two_hop else experiments.SCATTER, heads=1)
    trained = runs.seed_table(done, "arcs", "feedback_arcs", "violations").query(
        "feedback_arcs > 0"
    )
    return {
        "random": len(random),
        "trained": len(trained),
        "arcs": random.arcs_right.sum(),
        "violations": random.violations.sum() + trained.violations.sum(),
        "solved": (random.wrong_inputs == 0).sum() + (trained.best_accuracy == 1).sum(),
    }


def _certificate(f: Facts) -> list[Check]:
    return [
        Check("No single head solves a graph with a cycle", f["solved"] == 0),
        Check("No fully right arc goes against its head's ranking", f["violations"] == 0),
        Check("The random heads get some arcs fully right", f["arcs"] > 0),
    ]


def least_error(source: Source, build: Build = one_head) -> Facts:
    built, done = _built(source, build), source.runs(experiments.SCATTER)
    full = built.query("family == 'complete'").iloc[0]
    return {
        **_against_the_formula(built),
        "complete": full.wrong_inputs / (2 * full.arcs),
        "trained": sum(run.seeds for run in done),
        "below": sum(int((run.excess < 0).sum()) for run in done),
    }


def two_head_size(source: Source, build: Build = two_heads) -> Facts:
    built, larger = runs.two_head_table(build), source.runs(experiments.BITS)
    wide, narrow = built.query("test == 'one-hot'"), built.query("test == 'proved bits'")
    return {
        "wrong": built.wrong_inputs.sum(),
        "width": narrow.width.max(),
        "extra": (wide.width - wide.vertices).max(),
        "spare": min(enough_bits(run.vertices) - int(run.bits) for run in larger),
        "largest": larger[-1].vertices,
        "needed": int(larger[-1].bits),
    }


def two_hop(source: Source, build: Build = one_head) -> Facts:
    pair = accuracy(two_heads(16, two_hop=True), endpoint_task(complete(16), two_hop=True))
    built = _against_the_formula(runs.small_graph_table(True, build))
    return {**certified(source, two_hop=True), **built, "pair": pair.item()}


_paper = partial(Claim, source="summary", evidence="proof")
CLAIMS = [
    _paper(
        id="S1",
        statement="One head of width n + 1 solves every DAG.",
        reported="The paper builds the head from a topological order. The constants here are ours.",
        criterion="The head gets every input of these graphs right, at a width of at most n + 1.",
        figure="selection-error",
        measure=dags,
        measured="We ran it on {graphs} DAGs: all with up to four vertices, and a shuffled "
        "transitive tournament of each size up to 40. It errs on {off} of them.",
        conditions=lambda f: [
            Check("Every input is right", f["off"] == 0),
            Check("The width is at most n + 1", f["extra"] <= 1),
        ],
    ),
    _paper(
        id="S2",
        statement="No one-layer attention-only model with a single head solves a graph with a "
        "cycle, at any width or precision.",
        reported="The paper proves it with half-spaces. The proof by a ranking is our own route.",
        criterion="No such head solves a graph with a cycle, and none gets an arc fully right "
        "against its own ranking. So that this is a test, some arcs must be fully right.",
        figure="selection-error",
        measure=certified,
        measured="Of {trained:,} trained and {random:,} random heads, of width 2 to 256, {solved} "
        "solve a graph with a cycle. They get {violations} arcs fully right against their own "
        "rankings.",
        conditions=_certificate,
    ),
    _paper(
        id="S3",
        statement="The least error of one attention-only head is |MFAS|/2m, which is ¼ on a "
        "complete digraph, and finding the best head, even approximately, is NP-hard.",
        reported="The paper proves the formula, and takes the hardness from that of the minimum "
        "feedback arc set (MFAS). We read approximately as within some constant factor.",
        criterion="The construction errs on exactly |MFAS| inputs of every graph, and none of the "
        "figure's trained heads errs on fewer. Hardness follows by a reduction, and is not "
        "measured.",
        figure="selection-error",
        measure=least_error,
        measured="The construction departs from the formula on {off} of {graphs:,} graphs, which "
        "include all with up to four vertices. Of {trained:,} trained heads, {below} beat it.",
        conditions=lambda f: [
            Check("The construction errs on exactly |MFAS| inputs", f["off"] == 0),
            Check("That is a quarter of a complete digraph's inputs", f["complete"] == 0.25),
            Check("None of these trained heads errs on fewer", f["below"] == 0),
        ],
    ),
    _paper(
        id="S4",
        statement="Two heads solve every digraph: in O(n) dimensions, and in 5 with O(log n) bits.",
        reconstructed=True,
        reported="The paper gives both constructions. We read b bits as a b-bit mantissa for each "
        "weight, and prove that ⌈2 log₂ n⌉ + 2 are enough.",
        criterion="Neither construction errs, with the narrow one at width 5 and rounded to the "
        "bits of our proof. On larger graphs it never needs more bits than those.",
        figure="selection-bits",
        measure=two_head_size,
        measured="On the complete digraphs with 2 to 40 vertices, the wide model and the rounded "
        "narrow one get {wrong} inputs wrong. At n = {largest:,} the latter needs {needed} bits.",
        conditions=lambda f: [
            Check("Every input is right", f["wrong"] == 0),
            Check("The widths are at most n + 3 and 5", f["extra"] <= 3 and f["width"] <= 5),
            Check("The proved bits are enough on the larger graphs", f["spare"] >= 0),
        ],
    ),
    _paper(
        id="S5",
        statement="No one-layer attention-only model with a single head solves 2-hop induction, at "
        "any width or precision.",
        reported="The paper reduces endpoint selection to it, through the input 1 u 2 v # i #.",
        criterion="On these inputs the criterion of S2 holds, the one-head construction errs on "
        "exactly |MFAS| of them, and the two-head construction errs on none.",
        figure="selection-two-hop",
        measure=two_hop,
        measured="Of {trained} trained and {random:,} random heads, {solved} solve these inputs "
        "for a graph with a cycle. Two built heads score {pair:.0%} on a complete digraph's.",
        conditions=lambda f: [
            *_certificate(f),
            Check("One built head errs on exactly |MFAS| inputs, for n up to 4", f["off"] == 0),
            Check("Two built heads make no error, for n = 16", f["pair"] == 1),
        ],
    ),
]
