"""Diagrams of what flows where in a model, all in one visual language."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch, Patch

from twoheads.artifact._figures.style import Style
from twoheads.artifact.plots import COLOURS, figure

__all__ = ["Step", "mechanism"]

# Each kind's name in the legend, its colour, and its corners' radius, which survives grey print.
_KINDS = {
    "input": ("input", COLOURS["muted"], 0.0),
    "head": ("attention head", COLOURS["two"], 0.16),
    "local": ("ReLU or norm", COLOURS["three"], 0.06),
    "output": ("output", COLOURS["accent"], 0.0),
}
_WIDTH, _GAP, _LINE, _PAD, _LEGEND = 4.8, 0.27, 0.185, 0.06, 0.3  # inches


@dataclass(frozen=True)
class Step:
    """A box, which ``span`` places on a scale from 0 to 12.

    ``reads`` names the earlier steps that feed it, each with its arrow's label.
    """

    name: str
    kind: Literal["input", "head", "local", "output"]
    span: tuple[float, float]
    words: str
    formula: str = ""
    reads: Mapping[str, str] = field(default_factory=dict)


def _lane(start: Step, end: Step, between: Sequence[Step]) -> float:
    """The middle of the widest way straight down from one box to the other."""
    low, high = max(start.span[0], end.span[0]), min(start.span[1], end.span[1])
    lanes = [(low, high)]
    for left, right in (step.span for step in between):
        lanes = [part for a, b in lanes for part in ((a, min(b, left)), (max(a, right), b))]
    left, right = max(lanes, key=lambda lane: lane[1] - lane[0])
    if left >= right:
        raise ValueError(f"No arrow can go straight from {start.name!r} to {end.name!r}.")
    return (left + right) / 2


def mechanism(*rows: Sequence[Step], formulas: bool = True) -> Figure:
    """Rows of steps, from the input at the top to the prediction at the bottom."""

    def lines(step: Step) -> list[str]:
        return step.words.splitlines() + step.formula.splitlines() * formulas

    heights = np.array([2 * _PAD + _LINE * max(len(lines(step)) for step in row) for row in rows])
    bottoms = np.cumsum(heights + _GAP) - _GAP
    tops, unit = bottoms - heights, _WIDTH / 12
    fig, ax = figure()
    wide, high = _WIDTH + 0.1, bottoms[-1] + 0.1 + _LEGEND
    style = Style.current()
    width = style.width or wide
    height = style.height or high * width / wide
    fig.set_size_inches(width, height)
    font = 9.5 * min(width / wide, height / high)  # the boxes are cut to fit their words
    fig.set_layout_engine("none")
    ax.set(position=(0, 0, 1, 1), xlim=(-0.05, _WIDTH + 0.05))
    ax.set_ylim(bottoms[-1] + 0.05 + _LEGEND, -0.05)
    ax.axis("off")
    ink, paper = ax.title.get_color(), np.array(to_rgb(fig.get_facecolor()))
    looks = {
        kind: {"ec": colour, "fc": 0.13 * np.array(to_rgb(colour)) + 0.87 * paper, "lw": 1.3}
        for kind, (_, colour, _) in _KINDS.items()
    }
    placed = {step.name: (level, step) for level, row in enumerate(rows) for step in row}
    for level, step in placed.values():
        left, right = unit * np.array(step.span)
        shape = f"round,pad=0,rounding_size={_KINDS[step.kind][2]}"
        size = (right - left, heights[level])
        ax.add_patch(FancyBboxPatch((left, tops[level]), *size, shape, **looks[step.kind]))
        first = tops[level] + (heights[level] - _LINE * len(lines(step))) / 2 + 0.75 * _LINE
        for number, line in enumerate(lines(step)):
            weight = "normal" if number else "bold"
            where = ((left + right) / 2, first + number * _LINE)
            ax.text(*where, line, ha="center", size=font, weight=weight)
        for name, label in step.reads.items():
            above, source = placed[name]
            x = unit * _lane(source, step, [s for row in rows[above + 1 : level] for s in row])
            arrow = {"arrowstyle": "-|>", "color": ink, "shrinkA": 0, "shrinkB": 0, "lw": 1}
            ax.annotate("", (x, tops[level]), (x, bottoms[above]), arrowprops=arrow)
            side = -1 if x > 0.85 * _WIDTH else 1
            align = {"ha": "left" if side > 0 else "right", "va": "center", "size": 0.95 * font}
            ax.text(x + 0.07 * side, tops[level] - _GAP / 2, label, style="italic", **align)
    used = [kind for kind in _KINDS if any(step.kind == kind for _, step in placed.values())]
    keys = [Patch(label=_KINDS[kind][0], **looks[kind]) for kind in used]
    spacing = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 1.2, "borderaxespad": 0}
    ax.legend(handles=keys, loc="lower center", ncols=4, fontsize=0.95 * font, **spacing)
    return fig
