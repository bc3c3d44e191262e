"""The picture of a report: the graph on the left, and the accuracies on the right."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from twoheads.artifact.plots import COLOURS, THEORY, figure
from twoheads.selection.drawing import draw_graph
from twoheads.selection.graphs import Graph
from twoheads.selection.report import short

if TYPE_CHECKING:
    from twoheads.selection.report import Report

DRAWN, NAMED = 8, 24  # the most vertices to draw with arrows, and to name along a matrix


def draw_report(report: Report) -> Figure:
    """The whole figure."""
    fig, (left, right) = figure(1, 2, height=3.8, width_ratios=[5, 3])
    graph, found = report.graph, report.feedback_arcs
    labels = [short(label, 13) for label in graph.labels]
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
        ax.set_xticks(range(graph.n), names, rotation=90, size=7, parse_math=False)
        ax.set_yticks(range(graph.n), names, size=7, parse_math=False)
    ax.set(xlabel="head, in the best order found", ylabel="tail")


def _accuracies(ax: Axes, report: Report) -> None:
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
