"""The book's plot style, and the last call of every figure notebook."""

import os
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.figure import Figure

from twoheads.artifact import csv_text
from twoheads.artifact._figures import marks
from twoheads.artifact._figures.dark_ground import suit_dark_ground
from twoheads.artifact._figures.export import render
from twoheads.artifact._figures.style import Style, StyledFigure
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
    "pdf.fonttype": 42,
}
FOLDER = "TWOHEADS_FIGURE_FOLDER"  # where to write the picture and its data


def shades(count: int) -> list[str]:
    """Colours for an ordered quantity, from dark to light."""
    ramp = matplotlib.colormaps["viridis"]
    return [matplotlib.colors.to_hex(ramp(x)) for x in np.linspace(0, 0.85, count)]


def figure(rows: int = 1, columns: int = 1, height: float = 3.4, **options: Any) -> Any:
    """Like ``pyplot.subplots``, in the book's style and at its width.

    Your own matplotlib settings are set aside until the figure is published, saved or shown.
    """
    style = Style.current()
    width = style.width or WIDTH
    size = (width, style.height or height * width / WIDTH)
    fig = StyledFigure(style.over(STYLE), figsize=size, layout="constrained")
    return fig, fig.subplots(rows, columns, **options)


def publish(fig: Figure, name: str, table: "DataFrame | None" = None) -> None:
    """Show the figure. Under ``twoheads``, also write it, with its marks and its ``table``."""
    from IPython.display import display

    style = Style.current()
    with fig.styled() if isinstance(fig, StyledFigure) else nullcontext():
        files: dict[str, bytes | str] = {"png": render(fig, "png", style.dpi or 110)}
        fig.set_layout_engine("none")  # one layout for all formats
        files["csv"] = marks.to_csv(marks.extract(fig))
        if table is not None:
            files["table.csv"] = csv_text.to_csv(table)
        if style.sheet and suit_dark_ground(fig):
            files["png"] = render(fig, "png", style.dpi or 110)
        if style != Style():
            (left, bottom), (right, top) = fig.get_tightbbox().get_points()
            if max(-left, -bottom, right - fig.get_figwidth(), top - fig.get_figheight()) > SLACK:
                warn("Some text runs off the figure. Give a larger size, or smaller fonts.")
        if folder := os.environ.get(FOLDER):
            files |= {kind: render(fig, kind, style.dpi or 200) for kind in ("svg", "pdf")}
            for suffix, content in files.items():
                write_atomically(Path(folder) / f"{name}.{suffix}", content)
    display({"image/png": files["png"], "text/plain": f"<figure {name}>"}, raw=True)
