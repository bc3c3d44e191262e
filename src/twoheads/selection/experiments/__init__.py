"""Part I's stored runs.

Each ``*_jobs`` function lists the runs of one study. Its defaults are the published ones, and a
figure notebook calls it with the reader's parameters.
"""

from collections.abc import Sequence
from typing import Any

from twoheads.artifact.experiment import Change, Column, Experiment, grid
from twoheads.selection.experiments.functions import (
    MODELS,
    bits_needed,
    check_graph_run,
    float32_accuracy,
    train_on_graph,
    train_on_parity,
    train_rival,
)
from twoheads.selection.runs import GraphRun

__all__ = [
    "BITS",
    "CEILING",
    "CONTROL",
    "DECAYED",
    "ESCAPE",
    "FLOAT32",
    "INGREDIENTS",
    "LONG",
    "MLP",
    "PAPER_RANGE",
    "PLANTED",
    "RANDOM",
    "RIVALS",
    "SCATTER",
    "SCOPE",
    "SHOWN",
    "STAIRCASE",
    "TABLE",
    "TWO_HOP",
    "ceiling_jobs",
    "cycle_job",
    "decayed_jobs",
    "escape_jobs",
    "hedging_jobs",
    "long_jobs",
    "mlp_jobs",
    "planted_jobs",
    "random_jobs",
    "scatter_jobs",
    "scope_jobs",
    "shown_job",
    "staircase_jobs",
    "table_jobs",
    "two_hop_jobs",
]

Jobs = list[dict[str, Any]]
Numbers = Sequence[int]

PAPER_RANGE = (0.6455, 0.7240)  #: The paper's best single heads on complete digraphs.

# Chosen on random graphs with seeds from 100, none of which is scored in the book.
BOUNDED_RANDOM = {"loss": "bounded", "q": (0.05, 1.0), "width": 24, "rate": 0.02}
BOUNDED_COMPLETE = {"loss": "bounded", "q": (0.5, 0.9), "width": 24, "rate": 0.01}
PATIENT = {"width": 32, "rate": 0.015}  # chosen on seeds from 500
#: What may be added to one head, by name.
INGREDIENTS: dict[str, dict[str, Any]] = {
    "attention alone": {"parts": []},
    "residual": {"parts": ["residual"]},
    "untied output": {"parts": ["untied"]},
    "output bias": {"parts": ["output_bias"]},
    "norm, no bias": {"parts": ["norm"]},
    "norm with bias": {"parts": ["norm", "norm_bias"]},
    "MLP": {"parts": [], "mlp": 16},
}


def table_jobs(
    vertices: Numbers = (6, 10, 16),
    one_head: Numbers = (5, 16, 64, 256),
    two_heads: Numbers = (5, 8, 16, 32),
    **more: Any,
) -> Jobs:
    """Tournaments and complete digraphs, at each width."""
    shapes = [(1, width) for width in one_head] + [(2, width) for width in two_heads]
    return [
        {**graph, "heads": heads, "width": width, "rate": min(0.02, 0.5 / width), **more}
        for graph in grid(family=["tournament", "complete"], vertices=vertices)
        for heads, width in shapes
    ]


def planted_jobs(
    vertices: int = 12, feedback_arcs: Numbers = (0, 1, 2, 3, 6, 12, 24, 44, 66), **more: Any
) -> Jobs:
    """One head and two, for each number of feedback arcs."""
    graphs = grid(family=["planted"], vertices=[vertices], size=feedback_arcs, heads=[1, 2])
    return [{**graph, **more} for graph in graphs]


def scatter_jobs(vertices: int = 8, arcs: Numbers = range(8, 57, 4), **more: Any) -> Jobs:
    """One random graph for each number of arcs."""
    shared = {"family": "random", "vertices": vertices, **more}
    return [{**shared, "size": size, "graph_seed": size} for size in arcs]


def shown_job(family: str, vertices: int, **more: Any) -> dict[str, Any]:
    """A run that keeps its weights."""
    return {"family": family, "vertices": vertices, "keep": True, **more}


def long_jobs(vertices: Numbers = (6, 10, 16), steps: int = 8000, **more: Any) -> Jobs:
    """One head on complete digraphs, trained for much longer than in the table."""
    shared = {"family": "complete", "steps": steps, "keep": "chances", **PATIENT, **more}
    return [{**shared, "vertices": n} for n in vertices]


def decayed_jobs(vertices: Numbers = (6, 10, 16), steps: int = 8000, **more: Any) -> Jobs:
    """The same with a rate that falls to zero. Each size has its own seeds."""
    jobs = long_jobs(vertices, steps, decay=True, **more)
    return [job | {"seed": 16 * job["vertices"]} for job in jobs]


def cycle_job(vertices: int, steps: int = 8000, **more: Any) -> dict[str, Any]:
    """That recipe on a directed cycle."""
    shared = {"family": "cycle", "decay": True, **PATIENT}
    return {**shared, "vertices": vertices, "steps": steps, **more}


def escape_jobs(vertices: Numbers = (4, 6, 10, 16), steps: int = 8000, **more: Any) -> Jobs:
    """The long runs with a bias in the norm. Each size has its own seeds."""
    shared = {"parts": ["residual", "norm", "norm_bias"], "keep": "final", **more}
    return [job | shared | {"seed": 16 * job["vertices"]} for job in long_jobs(vertices, steps)]


def mlp_jobs(vertices: int = 8, widths: Numbers = (2, 3, 4, 6, 8, 12, 16), **more: Any) -> Jobs:
    """An MLP with 3d/2 hidden units has as many matrix entries as a second head."""
    shared = {"family": "complete", "vertices": vertices, "steps": 1000, **more}
    return [
        {**shared, "width": width, **shape}
        for width in widths
        for shape in ({"heads": 2}, {"mlp": 3 * width // 2})
    ]


def two_hop_jobs(vertices: Numbers = (4, 6, 8, 12), **more: Any) -> Jobs:
    """One head and two, at each size."""
    shared = {"family": "complete", "two_hop": True, **more}
    return [{**shared, **job} for job in grid(vertices=vertices, heads=[1, 2])]


def hedging_jobs(vertices: int = 8, steps: int = 2000, **more: Any) -> Jobs:
    """Cross-entropy, and then the bounded loss."""
    shared = shown_job("complete", vertices, steps=steps, **BOUNDED_COMPLETE, **more)
    return [{**shared, "loss": "cross-entropy"}, shared]


def ceiling_jobs(
    vertices: Numbers = (6, 8, 12, 16, 20, 28), steps: int = 2000, **more: Any
) -> Jobs:
    """One complete digraph of each size."""
    shared = {"family": "complete", "steps": steps, **BOUNDED_COMPLETE, **more}
    return [{**shared, "vertices": n} for n in vertices]


def random_jobs(
    vertices: Numbers = (8, 12, 16, 20, 32),
    graph_seeds: Numbers = range(5),
    steps: int = 1000,
    seeds: int = 32,
    **more: Any,
) -> Jobs:
    """Random digraphs with four arcs a vertex."""
    shared = {"family": "random", "steps": steps, "seeds": seeds, **BOUNDED_RANDOM, **more}
    graphs = grid(vertices=vertices, graph_seed=graph_seeds)
    return [{**shared, **graph, "size": 4 * graph["vertices"]} for graph in graphs]


def scope_jobs(vertices: int = 6, steps: int = 2000, **more: Any) -> Jobs:
    """One run for each of the ingredients."""
    shared = shown_job("complete", vertices, loss="bounded", q=(0.05, 1.0), steps=steps, **more)
    return [{**shared, **ingredient} for ingredient in INGREDIENTS.values()]


def staircase_jobs(largest_k: int = 5, **more: Any) -> Jobs:
    """Each k with each number of heads."""
    cells = grid(k=range(1, largest_k + 1), heads=range(1, largest_k + 2))
    return [{**cell, **more} for cell in cells]


_TINY: dict[str, Any] = {"width": 4, "steps": 4, "seeds": 2, "dtype": "float64"}
# One of these runs looks at its accuracy more often, or less, as soon as EVERY is not 20.
_LOOKS = [{**_TINY, "steps": steps} for steps in (20, 21)]
# To train_on_graph, and so to every study that it runs.
_CHANGES = [
    Change(
        miniatures=[
            {"family": "complete", "vertices": 3, "keep": keep, **job}
            for job, keep in zip(_LOOKS, ("final", "chances"), strict=True)
        ]
    ),
    Change(added={"decay": False}),
]
_FINAL = {"final": Column("accuracy after the last step")}
_ACCURACIES = _FINAL | {"best": Column("accuracy at the best moment")}
_ON_A_GRAPH = _ACCURACIES | {
    "ceiling": Column("one head's limit, 1 − |MFAS|/2m", lambda run: run.ceiling),
    "arcs": Column("m, the arcs of the graph", lambda run: run.arcs),
    "feedback_arcs": Column("|MFAS|, or the fewest found", lambda run: run.feedback_arcs),
    "weights": Column("the size of the model"),
}


def _training(
    name: str, jobs: Jobs, *variants: dict[str, Any], grown: Jobs | None = None
) -> Experiment:
    """The miniatures shrink the first and last ``jobs`` and the variants, so leave those alone.

    To add jobs, give the whole list of them as ``grown``.
    """
    small = {**_TINY, "vertices": 4, "keep": True}
    picked = [jobs[0], jobs[-1], *variants]
    miniatures = [{**job, **small, "size": min(job.get("size", 0), 5)} for job in picked]
    return Experiment(
        f"selection-{name}",
        train_on_graph,
        grown or jobs,
        miniatures,
        changes=_CHANGES,
        kind=GraphRun,
        columns=_ON_A_GRAPH,
        check=check_graph_run,
    )


#: One head and two, by graph and width.
TABLE = _training("table", table_jobs())
_MORE_GRAPHS = grid(family=["planted"], vertices=[12], size=[1, 2, 3], graph_seed=range(1, 5))
#: Graphs with a known number of feedback arcs.
PLANTED = _training("planted", [*planted_jobs(), *_MORE_GRAPHS])
#: One head on random graphs.
SCATTER = _training("scatter", scatter_jobs())
#: One head with an MLP, beside two heads. Where the MLP lags, both also train for longer.
MLP = _training("mlp", mlp_jobs(), grown=[*mlp_jobs(), *mlp_jobs(widths=(3, 4, 6), steps=4000)])
#: The 2-hop form of the task.
TWO_HOP = _training("two-hop", two_hop_jobs())
#: Runs that keep their weights, to be looked into.
SHOWN = _training(
    "shown",
    [
        shown_job("random", 7, size=20),
        shown_job("complete", 8, heads=2, width=5),
        *hedging_jobs(),
        *random_jobs([12], [0], keep=True),
    ],
)
#: The bounded loss on complete digraphs.
CEILING = _training("ceiling", ceiling_jobs())
#: The bounded loss on random digraphs.
RANDOM = _training("random", random_jobs())
#: The same runs with cross-entropy.
CONTROL = _training("control", random_jobs(loss="cross-entropy"))
#: One head on complete digraphs, trained for long.
LONG = _training("long", long_jobs())
# In pilots, 14 of 26 heads lay in the paper's range, which gives S7 a power of 97% with 48 seeds.
# On the 3-cycle, 12 of 12 were at most one input short of the optimum, and S9 needs 13 of 16.
#: The same with a falling rate, and on two cycles too.
DECAYED = _training("decayed", [*decayed_jobs(), cycle_job(3), cycle_job(12)])
# In pilots, 74 of 192 heads ended at 100%. To put that share above a fifth, as S15 does, 64 seeds
# have a power of 92%, and 128 of over 99%.
# The further seeds come first, so that a program that keeps the last run of each size gets the
# one that version 0.2.0 published.
_MORE_ESCAPES = [job | {"seed": job["seed"] + 16} for job in escape_jobs()]
#: The long runs with a bias in the norm.
ESCAPE = _training("escape", escape_jobs(), grown=[*_MORE_ESCAPES, *escape_jobs()])
#: One head with each ingredient.
SCOPE = _training("scope", scope_jobs(), *scope_jobs()[1:-1])
# In pilots, 24 of 48 seeds solved k = 2, and none of 48 solved k = 4 or 5. With 48 seeds, S14's
# interval clears one in eight from below even if one of them succeeds.
_MORE_STAIRS = [{"k": k, "heads": k + 1, "seed": 16, "seeds": 32} for k in range(1, 6)]
#: k-ESP, by k and by heads.
STAIRCASE = Experiment(
    "selection-staircase",
    train_on_parity,
    [*staircase_jobs(), *_MORE_STAIRS],
    [{"k": 1, "heads": 2, **_TINY}],
    changes=[
        Change(arrays=["history"], miniatures=[{"k": 1, "heads": 2, **job} for job in _LOOKS])
    ],
    columns=_ACCURACIES,
)
#: The bits that the two narrow heads need.
BITS = Experiment(
    "selection-bits",
    bits_needed,
    grid(vertices=[2**power for power in range(3, 12)]),
    grid(vertices=[7, 23, 130]),
    columns={"bits": Column("the shortest mantissa with which the two narrow heads stay right")},
)
#: Their accuracy in float32.
FLOAT32 = Experiment(
    "selection-float32",
    float32_accuracy,
    grid(vertices=[2**power for power in range(3, 16)]),
    grid(vertices=[7, 130]),
    columns={"accuracy": Column("of the two narrow heads on hard inputs, in float32")},
)
#: Four kinds of model of one size, on a complete digraph.
RIVALS = Experiment(
    name="selection-rivals",
    run=train_rival,
    jobs=grid(model=MODELS),
    miniatures=grid(model=MODELS, vertices=[3], steps=[2], seeds=[1], dtype=["float64"]),
    columns=_FINAL | {"weights": Column("the size of the model", lambda run: run["size"])},
)
