"""Part I's stored runs.

Each ``*_jobs`` function lists the runs of one study. Its defaults are the published ones, and a
figure notebook calls it with the reader's parameters.
"""

from collections.abc import Sequence
from typing import Any

from twoheads.artifact.experiment import Experiment, grid
from twoheads.selection.precision import bits_needed, float32_accuracy
from twoheads.selection.runs import train_on_graph, train_on_parity

Jobs = list[dict[str, Any]]
Numbers = Sequence[int]

# Chosen on random graphs with seeds from 100, none of which is scored in the book.
BOUNDED_RANDOM = {"loss": "bounded", "q": (0.05, 1.0), "width": 24, "rate": 0.02}
BOUNDED_COMPLETE = {"loss": "bounded", "q": (0.5, 0.9), "width": 24, "rate": 0.01}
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
    shapes = [(1, width) for width in one_head] + [(2, width) for width in two_heads]
    return [
        {**graph, "heads": heads, "width": width, "rate": min(0.02, 0.5 / width), **more}
        for graph in grid(family=["tournament", "complete"], vertices=vertices)
        for heads, width in shapes
    ]


def planted_jobs(
    vertices: int = 12, feedback_arcs: Numbers = (0, 1, 2, 3, 6, 12, 24, 44, 66), **more: Any
) -> Jobs:
    graphs = grid(family=["planted"], vertices=[vertices], size=feedback_arcs, heads=[1, 2])
    return [{**graph, **more} for graph in graphs]


def scatter_jobs(vertices: int = 8, arcs: Numbers = range(8, 57, 4), **more: Any) -> Jobs:
    shared = {"family": "random", "vertices": vertices, **more}
    return [{**shared, "size": size, "graph_seed": size} for size in arcs]


def shown_job(family: str, vertices: int, **more: Any) -> dict[str, Any]:
    return {"family": family, "vertices": vertices, "keep": True, **more}


def mlp_jobs(vertices: int = 8, widths: Numbers = (2, 3, 4, 6, 8, 12, 16), **more: Any) -> Jobs:
    """An MLP with 3d/2 hidden units has as many matrix entries as a second head."""
    shared = {"family": "complete", "vertices": vertices, "steps": 1000, **more}
    return [
        {**shared, "width": width, **shape}
        for width in widths
        for shape in ({"heads": 2}, {"mlp": 3 * width // 2})
    ]


def two_hop_jobs(vertices: Numbers = (4, 6, 8, 12), **more: Any) -> Jobs:
    shared = {"family": "complete", "two_hop": True, **more}
    return [{**shared, **job} for job in grid(vertices=vertices, heads=[1, 2])]


def hedging_jobs(vertices: int = 8, steps: int = 2000, **more: Any) -> Jobs:
    shared = shown_job("complete", vertices, steps=steps, **BOUNDED_COMPLETE, **more)
    return [{**shared, "loss": "cross-entropy"}, shared]


def ceiling_jobs(
    vertices: Numbers = (6, 8, 12, 16, 20, 28), steps: int = 2000, **more: Any
) -> Jobs:
    shared = {"family": "complete", "steps": steps, **BOUNDED_COMPLETE, **more}
    return [{**shared, "vertices": n} for n in vertices]


def random_jobs(
    vertices: Numbers = (8, 12, 16, 20, 32),
    graph_seeds: Numbers = range(5),
    steps: int = 1000,
    seeds: int = 32,
    **more: Any,
) -> Jobs:
    shared = {"family": "random", "steps": steps, "seeds": seeds, **BOUNDED_RANDOM, **more}
    graphs = grid(vertices=vertices, graph_seed=graph_seeds)
    return [{**shared, **graph, "size": 4 * graph["vertices"]} for graph in graphs]


def scope_jobs(vertices: int = 6, steps: int = 2000, **more: Any) -> Jobs:
    shared = shown_job("complete", vertices, loss="bounded", q=(0.05, 1.0), steps=steps, **more)
    return [{**shared, **ingredient} for ingredient in INGREDIENTS.values()]


def staircase_jobs(largest_k: int = 5, **more: Any) -> Jobs:
    cells = grid(k=range(1, largest_k + 1), heads=range(1, largest_k + 2))
    return [{**cell, **more} for cell in cells]


_TINY: dict[str, Any] = {"width": 4, "steps": 4, "seeds": 2, "dtype": "float64"}


def _training(name: str, jobs: Jobs, *variants: dict[str, Any]) -> Experiment:
    """The probe shrinks the study's first and last runs, and any other variants given."""
    small = {**_TINY, "vertices": 4, "keep": True}
    picked = [jobs[0], jobs[-1], *variants]
    miniatures = [{**job, **small, "size": min(job.get("size", 0), 5)} for job in picked]
    return Experiment(f"selection-{name}", train_on_graph, jobs, miniatures)


TABLE = _training("table", table_jobs())
_MORE_GRAPHS = grid(family=["planted"], vertices=[12], size=[1, 2, 3], graph_seed=range(1, 5))
PLANTED = _training("planted", [*planted_jobs(), *_MORE_GRAPHS])
SCATTER = _training("scatter", scatter_jobs())
MLP = _training("mlp", mlp_jobs())
TWO_HOP = _training("two-hop", two_hop_jobs())
SHOWN = _training(
    "shown",
    [
        shown_job("random", 7, size=20),
        shown_job("complete", 8, heads=2, width=5),
        *hedging_jobs(),
        *random_jobs([12], [0], keep=True),
    ],
)
CEILING = _training("ceiling", ceiling_jobs())
RANDOM = _training("random", random_jobs())
SCOPE = _training("scope", scope_jobs(), *scope_jobs()[1:-1])
STAIRCASE = Experiment(
    "selection-staircase", train_on_parity, staircase_jobs(), [{"k": 1, "heads": 2, **_TINY}]
)
BITS = Experiment(
    "selection-bits",
    bits_needed,
    grid(vertices=[2**power for power in range(3, 12)]),
    grid(vertices=[7, 23, 130]),
)
FLOAT32 = Experiment(
    "selection-float32",
    float32_accuracy,
    grid(vertices=[2**power for power in range(3, 16)]),
    grid(vertices=[7, 130]),
)
EXPERIMENTS = [TABLE, PLANTED, SCATTER, MLP, TWO_HOP, SHOWN, BITS, FLOAT32]
EXPERIMENTS += [CEILING, RANDOM, SCOPE, STAIRCASE]
