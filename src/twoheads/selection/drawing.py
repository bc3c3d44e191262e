"""Pictures of small graphs, for the figures and for ``twoheads graph --plot``."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import MaxNLocator, PercentFormatter

from twoheads.artifact.plots import COLOURS, THEORY, figure
from twoheads.progress import warn
from twoheads.selection.graphs import Graph

__all__ = ["draw_graph", "fonts_for"]
DRAWN, NAMED = 8, 24  # the most vertices to draw with arrows, and to name along a matrix


def _fonts(labels: Iterable[str]) -> tuple[list[str], set[str]]:
    """The plot's font, then installed ones for what it lacks; and the characters that none has."""
    usual = font_manager.FontProperties()
    families = list(usual.get_family())

    def lacking(characters: Iterable[str], path: str) -> set[str]:
        font = font_manager.get_font(path)
        return {c for c in characters if c.isprintable() and not font.get_char_index(ord(c))}

    missing = lacking("".join(labels), font_manager.findfont(usual))
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: entry.name):
        # The Last Resort font has every character, as a box.
        plain = (entry.style, entry.weight) == ("normal", 400) and "Last Resort" not in entry.name
        if missing and plain and Path(entry.fname).is_file():
            if (left := lacking(missing, entry.fname)) != missing:
                families.append(entry.name)
            missing = left
    return families, missing


def fonts_for(labels: Iterable[str]) -> list[str]:
    """The ``family`` with which to draw these labels. A notice names what no installed font has."""
    families, missing = _fonts(labels)
    if missing:
        shown = " ".join(sorted(missing)[:5]) + " …" * (len(missing) > 5)
        warn(f"note: Matplotlib finds no font that has {shown}, so the plot shows boxes.")
    return families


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
    style["family"], _ = _fonts(graph.labels)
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


def draw_report(report: Any, labels: list[str]) -> Figure:
    """The picture of a report: the graph on the left, and the accuracies on the right.

    It neither follows the user's matplotlib settings nor changes them.
    """
    fig, (left, right) = figure(1, 2, height=3.8, width_ratios=[5, 3])
    graph, found = report.graph, report.feedback_arcs
    with fig.styled():
        if graph.n <= DRAWN and len(set(labels)) == graph.n:
            draw_graph(left, Graph(tuple(labels), graph.arcs), wrong=graph.backward(found.order))
        else:
            _matrix(left, graph, found.order, labels)
        left.set_title(f"Backward arcs: {found.upper:,} of {graph.m:,}")
        _accuracies(right, report)
        fig.legend(*right.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return fig


def _matrix(ax: Axes, graph: Graph, order: tuple[int, ...], labels: list[str]) -> None:
    """A mark for each arc, with the vertices in order: backward arcs lie below the diagonal."""
    tail, head = np.argsort(order)[graph.arcs].T
    backward = graph.backward(order)
    size = max(140 / graph.n, 1.5 if graph.m < 20_000 else 0.3)
    for arcs, colour in ((~backward, "right"), (backward, "wrong")):
        x, y = head[arcs], tail[arcs]
        ax.plot(x, y, "s", ms=size, mew=0, color=COLOURS[colour], rasterized=graph.m > 5_000)
    ends = -0.5, graph.n - 0.5
    ax.plot(ends, ends, color=COLOURS["muted"], linewidth=0.5)
    ax.set(xlim=ends, ylim=ends[::-1], aspect="equal")
    if graph.n <= NAMED:
        names = [labels[v] for v in order]
        style: dict[str, Any] = {"size": 7, "family": _fonts(names)[0], "parse_math": False}
        ax.set_xticks(range(graph.n), names, rotation=90, **style)
        ax.set_yticks(range(graph.n), names, **style)
    ax.set(xlabel="head, in the best order found", ylabel="tail")


def _accuracies(ax: Axes, report: Any) -> None:
    built = report.one_head_accuracy, report.two_head_accuracy
    for x, colour in enumerate((COLOURS["one"], COLOURS["two"])):
        hidden = "_" * x  # each kind of mark enters the legend once
        shift = 0.2 * bool(report.trained)
        ax.plot(x - shift, built[x], "D", ms=7, color=colour, label=f"{hidden}built")
        if report.trained:
            final = report.trained[x].final.numpy()
            spread = x + np.linspace(0.05, 0.35, len(final))
            ax.plot(spread, final, "o", mfc="none", color=colour, label=f"{hidden}trained")
    ceiling = "one-head ceiling" if report.feedback_arcs.exact else "bound on the one-head ceiling"
    ax.plot([-0.45, 0.45], [report.one_head_ceiling] * 2, label=ceiling, **THEORY)
    ax.set_xticks([0, 1], ["one head", "two heads"])
    ax.set(xlim=(-0.55, 1.55), ylim=(min(ax.get_ylim()[0], *built, 0.95) - 0.02, 1.01))
    ax.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    ax.set_title(
        f"Accuracy on a sample\nof {report.inputs_scored:,}" if report.sampled else "Accuracy"
    )
