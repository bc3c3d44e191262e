"""The book's plot style, and the last call of every figure notebook."""

import gc
import io
import logging
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from twoheads.artifact._figures import plotted, tidy
from twoheads.artifact._figures.look import SESSION, Look, suit_dark_ground
from twoheads.artifact.experiment import REHEARSAL
from twoheads.artifact.outputs import write_atomically
from twoheads.progress import warn

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = ["COLOURS", "HEAT", "THEORY", "figure", "publish", "shades"]

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
COLOURS = {
    "one": "#D55E00",
    "two": "#0072B2",
    "three": "#009E73",
    "extra": "#CC79A7",
    "accent": "#E69F00",
    "sky": "#56B4E9",
    "theory": "#222222",
    "muted": "#8A8A8A",
    "right": "#0072B2",
    "wrong": "#D55E00",
}
THEORY: dict[str, Any] = {"color": COLOURS["theory"], "linestyle": "--", "linewidth": 1.1}
HEAT = "Blues"
WIDTH = 6.4  # inches
SLACK = 0.05  # inches by which the box of a text may pass the edge before its ink does
STYLE: dict[Any, Any] = {
    "font.size": 10.5,
    "axes.titlesize": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": cycler(color=[COLOURS[k] for k in ("two", "one", "three", "extra")]),
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "lines.markersize": 4.5,
    "figure.facecolor": "white",
    "savefig.facecolor": "white",
    "svg.hashsalt": "twoheads",  # the same ids, and so the same file, on every run
    "pdf.fonttype": 42,
}
FOLDER = "TWOHEADS_FIGURE_FOLDER"  # where to write the picture and its data


def shades(count: int) -> list[str]:
    """Colours for an ordered quantity, from dark to light."""
    ramp = matplotlib.colormaps["viridis"]
    return [matplotlib.colors.to_hex(ramp(x)) for x in np.linspace(0, 0.85, count)]


def settings(look: Look) -> dict[Any, Any]:
    """Matplotlib's defaults, then the book's style, then the reader's. Their own have no part."""
    theirs: dict[Any, Any] = dict(matplotlib.RcParams(look.settings))
    ours = dict(STYLE)
    if "font.size" in theirs:
        for key in ("axes.titlesize", "legend.fontsize"):
            ours[key] *= theirs["font.size"] / STYLE["font.size"]
    if "figure.facecolor" in theirs:
        ours["savefig.facecolor"] = "auto"
    defaults = matplotlib.rcParamsDefault
    chosen = {key: defaults[key] for key in defaults if not SESSION.match(key)} | ours | theirs
    return chosen | {"svg.hashsalt": STYLE["svg.hashsalt"]}


class _Loan:
    """Each mark reads the global settings as it is made, so ours hold until a figure is shown."""

    def __init__(self) -> None:
        self.open: weakref.WeakSet[Figure] = weakref.WeakSet()
        self.replaced: dict[Any, tuple[Any, Any]] = {}  # the reader's value, and ours

    def _in_force(self) -> bool:
        return matplotlib.rcParams["svg.hashsalt"] == STYLE["svg.hashsalt"]

    def take(self, ours: dict[Any, Any]) -> None:
        self._restore()
        theirs = {key: matplotlib.rcParams[key] for key in ours}
        matplotlib.rcParams.update(ours)
        self.replaced = {key: (theirs[key], matplotlib.rcParams[key]) for key in ours}

    def give_back(self, fig: Figure) -> None:
        if fig in self.open:
            self.open.remove(fig)
            if self.open:
                gc.collect()  # the others may have been abandoned
            if not self.open:
                self._restore()

    def _restore(self) -> None:
        """What the reader has set meanwhile stays."""
        if self._in_force():
            now = matplotlib.rcParams
            now.update({k: old for k, (old, ours) in self.replaced.items() if now[k] == ours})
        self.replaced = {}


_loan = _Loan()


class _Canvas(FigureCanvasAgg):
    def print_figure(self, *arguments: Any, **options: Any) -> Any:
        """Jupyter shows a figure by this call."""
        with _as_drawn(self.figure):
            return super().print_figure(*arguments, **options)


class _Figure(Figure):
    look = Look()
    showing = False

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with _as_drawn(self):
            super().savefig(*arguments, **options)


@contextmanager
def _as_drawn(fig: Figure) -> Iterator[None]:
    """Ticks are made when they are shown, so they need the figure's settings too."""
    if not isinstance(fig, _Figure) or fig.showing:
        yield
        return
    fig.showing = True
    try:
        with matplotlib.rc_context(settings(fig.look)):
            yield
    finally:
        fig.showing = False
        _loan.give_back(fig)


def figure(rows: int = 1, columns: int = 1, height: float = 3.4, **options: Any) -> Any:
    """Like ``pyplot.subplots``, in the book's style and at its width.

    Your own matplotlib settings are set aside until the figure is published, saved or shown.
    """
    look = Look.current()
    _loan.take(settings(look))
    width = look.width or WIDTH
    fig = _Figure(figsize=(width, look.height or height * width / WIDTH), layout="constrained")
    fig.look = look
    _Canvas(fig)
    _loan.open.add(fig)
    return fig, fig.subplots(rows, columns, **options)


def _render(fig: Figure, kind: str, **metadata: None) -> bytes:
    buffer, dpi = io.BytesIO(), Look.current().dpi or (110 if kind == "png" else 200)
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on the maths fonts' dates
    fig.savefig(buffer, format=kind, dpi=dpi, metadata=metadata)
    return buffer.getvalue()


def publish(fig: Figure, name: str, table: "DataFrame | None" = None) -> None:
    """Show the figure. Under ``twoheads``, also write it, with its marks and its ``table``."""
    if (plan := os.environ.get(REHEARSAL)) and Path(plan).exists():
        return  # it was drawn from stand-ins
    with _as_drawn(fig):
        _publish(fig, name, table)


def _publish(fig: Figure, name: str, table: "DataFrame | None") -> None:
    from IPython.display import display

    picture = _render(fig, "png", Software=None)
    fig.set_layout_engine("none")  # one layout for all formats
    tables = {"csv": plotted.to_csv(plotted.extract(fig))}
    if Look.current().settings and suit_dark_ground(fig):
        picture = _render(fig, "png", Software=None)
    if Look.current() != Look():
        (left, bottom), (right, top) = fig.get_tightbbox().get_points()
        if max(-left, -bottom, right - fig.get_figwidth(), top - fig.get_figheight()) > SLACK:
            warn("Some text runs off the figure. Give a larger size, or smaller fonts.")
    if table is not None:
        tables["table.csv"] = tidy.to_csv(table)
    if folder := os.environ.get(FOLDER):
        files: dict[str, bytes | str] = {
            "svg": _render(fig, "svg", Date=None, Creator=None),
            "pdf": _render(fig, "pdf", CreationDate=None, Creator=None, Producer=None),
            "png": picture,
            **tables,
        }
        for suffix, content in files.items():
            write_atomically(Path(folder) / f"{name}.{suffix}", content)
    display({"image/png": picture, "text/plain": f"<figure {name}>"}, raw=True)
