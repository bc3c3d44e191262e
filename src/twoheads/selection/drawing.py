"""Pictures of small graphs, for the figures and for ``twoheads graph --plot``."""

from collections.abc import Sequence
from typing import Any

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
        place = np.column_stack([np.argsort(order), np.zeros(graph.n)])
        # An arc's bow is a share of its length on the page, so the axes must keep one scale.
        bend, spans = -0.3, np.diff(place[graph.arcs, 0]).ravel()
        low, high = (abs(bend) / 2 * span for span in (min(spans.min(), 0), max(spans.max(), 0)))
        ax.set(xlim=(-0.6, graph.n - 0.4), ylim=(low - 0.35, high + 0.35), aspect="equal")
    ax.set_axis_off()
    box = {"boxstyle": "round,pad=0.3", "facecolor": "white", "edgecolor": COLOURS["theory"]}
    size = 10 if graph.n <= 12 else 8
    style: dict[str, Any] = {"ha": "center", "va": "center", "size": size, "parse_math": False}
    boxes = [
        ax.text(x, y, label, bbox=box, **style).get_bbox_patch()
        for (x, y), label in zip(place, graph.labels, strict=True)
    ]
    for (u, v), bad in zip(graph.arcs, [False] * graph.m if wrong is None else wrong, strict=True):
        arrow = FancyArrowPatch(
            tuple(place[u]),
            tuple(place[v]),
            arrowstyle="-|>",
            mutation_scale=12,
            connectionstyle=f"arc3,rad={bend}",
            color=COLOURS["wrong" if bad else "right"],
            linestyle=(0, (4, 2)) if bad else "-",
            patchA=boxes[u],
            patchB=boxes[v],
            zorder=4,  # after the labels, whose boxes get their size when they are drawn
            label="wrong" if bad else "right",
        )
        ax.add_patch(arrow)
