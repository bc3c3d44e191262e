"""Pictures of small graphs, for the figures and for ``twoheads graph --plot``."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from twoheads.artifact.plots import COLOURS
from twoheads.selection.graphs import Graph


def draw_graph(
    ax: Axes,
    graph: Graph,
    wrong: Sequence[bool] | np.ndarray | None = None,
    order: Sequence[int] | np.ndarray | None = None,
) -> None:
    """Draw the vertices on a circle, or on a line in ``order``. ``wrong`` arcs are dashed.

    On a line, arcs that point forwards pass above it and arcs that point backwards below.
    """
    if order is None:
        angle = np.pi / 2 - 2 * np.pi * np.arange(graph.n) / graph.n
        place, bend = np.column_stack([np.cos(angle), np.sin(angle)]), -0.12
        ax.set(xlim=(-1.35, 1.35), ylim=(-1.25, 1.25), aspect="equal")
    else:
        place, bend = np.column_stack([np.argsort(order), np.zeros(graph.n)]), -0.4
        ax.set(xlim=(-0.6, graph.n - 0.4), ylim=(-1, 1))
    ax.set_axis_off()
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": COLOURS["theory"]}
    size = 10 if graph.n <= 12 else 8
    for (x, y), label in zip(place, graph.labels, strict=True):
        ax.text(x, y, label, ha="center", va="center", size=size, bbox=box, parse_math=False)
    for (u, v), bad in zip(graph.arcs, [False] * graph.m if wrong is None else wrong, strict=True):
        arrow = FancyArrowPatch(
            tuple(place[u]),
            tuple(place[v]),
            arrowstyle="-|>",
            mutation_scale=12,
            connectionstyle=f"arc3,rad={bend}",
            color=COLOURS["wrong" if bad else "right"],
            linestyle=(0, (4, 2)) if bad else "-",
            shrinkA=size + 2,
            shrinkB=size + 2,
            label="wrong" if bad else "right",
        )
        ax.add_patch(arrow)
