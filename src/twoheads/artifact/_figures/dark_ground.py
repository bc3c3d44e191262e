"""Keep a figure's colours visible when a reader's style has a dark ground."""

import colorsys
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import Collection, QuadMesh
from matplotlib.colors import to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text


def _brightness(colour: Any) -> float:
    return float(np.dot(to_rgb(colour), (0.299, 0.587, 0.114)))


def _shown_on(ground: Any, colours: Any, fill: bool) -> np.ndarray:
    """Dark ink turns light, and a pale grey fill turns as near to the ground as it was to white."""
    rows = to_rgba_array(colours).copy()
    for row in rows:
        hue, lightness, saturation = colorsys.rgb_to_hls(*row[:3])
        if _brightness(row[:3]) < 0.25:
            row[:3] = colorsys.hls_to_rgb(hue, max(1 - lightness, 0.65), saturation)
        elif fill and lightness > 0.8 and np.ptp(row[:3]) < 0.05:
            row[:3] = np.minimum(np.add(to_rgb(ground), 1.5 * (1 - lightness)), 1)
    return rows


def _marks(fig: Figure) -> Iterator[Any]:
    """What a notebook coloured. Axes, ticks, grids and frames have the style's colours already."""
    for legend in fig.findobj(Legend):
        yield from (part for part in legend.findobj() if part is not legend.get_frame())
    for ax in fig.findobj(Axes):
        if ax.findobj(lambda artist: isinstance(artist, AxesImage | QuadMesh)):
            continue  # a heat map is its own ground, and keeps its colours
        yield from (*ax.lines, *ax.collections, *ax.patches)
        for text in ax.texts:
            yield from (text.get_bbox_patch(), getattr(text, "arrow_patch", None))


def suit_dark_ground(fig: Figure) -> bool:
    """A notebook names its colours for white paper. On a dark ground, keep them visible.

    Returns whether the ground is dark.
    """
    ground = matplotlib.rcParams["axes.facecolor"]
    ground = ground if to_rgba_array(ground)[0, 3] else matplotlib.rcParams["figure.facecolor"]
    if not to_rgba_array(ground)[0, 3]:  # no ground at all: light text means a dark slide
        ground = "black" if _brightness(matplotlib.rcParams["text.color"]) > 0.5 else "white"
    if _brightness(ground) > 0.4:
        return False
    for mark in dict.fromkeys(_marks(fig)):
        if isinstance(mark, Line2D):
            paints = {"markerfacecolor": True, "markeredgecolor": False, "color": False}
        elif isinstance(mark, Patch) or (isinstance(mark, Collection) and mark.get_array() is None):
            paints = {"edgecolor": False, "facecolor": True}
        else:
            continue
        for name, fill in paints.items():
            colours = _shown_on(ground, getattr(mark, f"get_{name}")(), fill)
            if len(colours):
                mark.set(**{name: colours if isinstance(mark, Collection) else tuple(colours[0])})

    # A label may lie on a cell, a box or the ground, so look at what is behind it.
    labels = [text for ax in fig.findobj(Axes) for text in ax.texts if text.get_text()]
    inks = [text.get_color() for text in labels]
    for text in labels:
        text.set_color((0, 0, 0, 0))
    fig.canvas.draw()
    pixels = np.asarray(fig.canvas.buffer_rgba())[::-1] / 255  # type: ignore[attr-defined]
    for text, ink in zip(labels, inks, strict=True):
        x, y = Text.get_window_extent(text).get_points().mean(0)
        *colour, opacity = pixels[_within(y, len(pixels)), _within(x, pixels.shape[1])]
        behind = opacity * _brightness(colour) + (1 - opacity) * _brightness(ground)
        if abs(_brightness(ink) - behind) < 0.3:
            ink = "black" if behind > 0.5 else tuple(_shown_on(ground, ink, False)[0])
        text.set_color(ink)
    return True


def _within(place: float, size: int) -> int:
    return int(np.clip(np.nan_to_num(place), 0, size - 1))
