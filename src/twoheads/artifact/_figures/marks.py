"""The data that a figure plots, read from its artists.

Pixels vary by machine, and a figure's table does not say how it was drawn. So the tests compare the
marks, which are read back from the picture.
"""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib import collections, patches
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.category import StrCategoryFormatter, StrCategoryLocator
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text
from matplotlib.ticker import FixedFormatter, FixedLocator, FuncFormatter

from twoheads.artifact.csv_text import inert

COLUMNS = ("panel", "x_axis", "y_axis", "series", "mark", "x", "y", "value", "text", "colour")
Row = dict[str, Any]


def _points(mark: str, points: Any, colours: Any = (), values: Any = None) -> Iterator[Row]:
    colours = [to_hex(colour) for colour in colours] or [""]
    for i, (x, y) in enumerate(np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)):
        row = {"mark": mark, "x": x, "y": y, "colour": colours[i % len(colours)]}
        yield row if values is None else {**row, "value": values[i], "colour": ""}


def _cells(artist: AxesImage | collections.QuadMesh) -> Iterator[Row]:
    values: np.ndarray = np.ma.filled(np.ma.asarray(artist.get_array(), dtype=float), np.nan)
    values = values.mean(-1) if values.ndim == 3 else values
    if isinstance(artist, AxesImage):
        left, right, bottom, top = artist.get_extent()
        first, last = (top, bottom) if artist.origin == "upper" else (bottom, top)
        xs = np.linspace(left, right, values.shape[1] + 1)
        corners = np.stack(np.meshgrid(xs, np.linspace(first, last, len(values) + 1)), -1)
    else:
        corners = np.asarray(artist.get_coordinates())
    centres = (corners[:-1, :-1] + corners[1:, 1:]) / 2
    for (x, y), value in zip(centres.reshape(-1, 2), values.ravel(), strict=True):
        yield {"mark": "cell", "x": x, "y": y, "value": value}


def _marks(artist: Artist) -> Iterator[Row]:
    if isinstance(artist, Line2D):
        yield from _points("line", artist.get_xydata(), [artist.get_color()])
    elif isinstance(artist, AxesImage | collections.QuadMesh):
        yield from _cells(artist)
    elif isinstance(artist, collections.PathCollection):
        colours = artist.get_facecolor() if len(artist.get_facecolor()) else artist.get_edgecolor()
        yield from _points("point", artist.get_offsets(), colours, artist.get_array())
    elif isinstance(artist, collections.Collection):
        for path in artist.get_paths():
            yield from _points("outline", path.vertices)
    elif isinstance(artist, patches.Rectangle):
        x, y, width, height = artist.get_bbox().bounds
        corners = [(x, y), (x + width, y + height)]
        yield from _points("bar", corners, [artist.get_facecolor()])
    elif isinstance(artist, patches.FancyArrowPatch):
        # Its path depends on the layout, and matplotlib has no getter for its two ends.
        yield from _points("arrow", vars(artist)["_posA_posB"] or [], [artist.get_edgecolor()])
    elif isinstance(artist, patches.Patch):
        outline = artist.get_patch_transform().transform(artist.get_path().vertices)
        yield from _points("outline", outline, [artist.get_facecolor()])
    elif isinstance(artist, Text):
        x, y = artist.xy if isinstance(artist, Annotation) else artist.get_unitless_position()
        yield {"mark": "text", "x": x, "y": y, "text": artist.get_text()}
        if isinstance(artist, Annotation) and artist.arrow_patch is not None:
            yield from _points("arrow", [artist.xyann, artist.xy])


def _categories(axis: Axis) -> dict[int, str]:
    """An axis is categorical if it was given labels for ticks that stand one apart."""
    places = np.asarray(axis.get_majorticklocs())
    formatter = axis.get_major_formatter()
    named = isinstance(formatter, FuncFormatter | FixedFormatter | StrCategoryFormatter)
    fixed = isinstance(axis.get_major_locator(), FixedLocator | StrCategoryLocator)
    steps = np.abs(np.diff(places))
    if not (named and fixed and axis.get_scale() == "linear") or (places % 1).any():
        return {}
    if len(steps) and steps.min() != 1:
        return {}
    return dict(zip(map(int, places), formatter.format_ticks(list(places)), strict=True))


def _in_data(artist: Artist, ax: Axes) -> Sequence[bool]:
    """Whether x and y are the axes' values. A line across a panel has only one of the two."""
    if isinstance(artist, Annotation):
        systems = artist.xycoords if isinstance(artist.xycoords, tuple) else (artist.xycoords,) * 2
        return [system == "data" for system in systems]
    if isinstance(artist, collections.PathCollection):
        transform = artist.get_offset_transform()
    elif isinstance(artist, patches.Patch):
        transform = artist.get_data_transform()
    else:
        transform = artist.get_transform()
    return transform.contains_branch_seperately(ax.transData)


def _series(artist: Artist, label: object, ax: Axes) -> str:
    """A leading underscore keeps a name out of the legend, and matplotlib's own names are none."""
    name = re.sub(r"^_(child\d+|container\d+|nolegend_)$|^_", "", str(label or ""))
    bar = getattr(artist, "colorbar", None)
    if not name and bar:
        name = bar.ax.get_ylabel() or bar.ax.get_xlabel()
    if not name and (isinstance(artist, Text) or not ax.axison):
        name = "annotation" if isinstance(artist, Text) else "drawing"
    return name


def _panel(number: int, ax: Axes) -> Iterator[Row]:
    title = ax.get_title() or ax.get_title("left")
    shared = {"panel": f"{number}: {title}" if title else str(number)}
    across, up = ax.get_shared_x_axes().get_siblings(ax), ax.get_shared_y_axes().get_siblings(ax)
    shared["x_axis"] = ax.get_xlabel() or max(each.get_xlabel() for each in across)
    shared["y_axis"] = ax.get_ylabel() or max(each.get_ylabel() for each in up)
    categories = {"x": _categories(ax.xaxis), "y": _categories(ax.yaxis)}
    groups = {id(part): box.get_label() for box in ax.containers for part in box.get_children()}
    for artist in (*ax.lines, *ax.collections, *ax.images, *ax.patches, *ax.texts):
        series = _series(artist, groups.get(id(artist)) or artist.get_label(), ax)
        in_data = _in_data(artist, ax)
        for mark in _marks(artist):
            for (key, labels), real in zip(categories.items(), in_data, strict=True):
                if not real and ax.axison:
                    mark[key] = None
                elif labels and math.isfinite(mark[key]):
                    mark[key] = labels.get(round(mark[key]))
            yield {**shared, "series": series, **mark}


def extract(fig: Figure) -> list[Row]:
    """One row for each point, cell, corner or label. Colour bars are left out."""
    panels = [ax for ax in fig.axes if ax.get_label() != "<colorbar>"]
    return [row for number, ax in enumerate(panels, 1) for row in _panel(number, ax)]


def _field(value: Any) -> str:
    if value is None or isinstance(value, str):
        return inert(" ".join((value or "").split()))
    return f"{float(value) + 0.0:.8g}"


def to_csv(rows: list[Row]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([_field(row.get(column)) for column in COLUMNS] for row in rows)
    return out.getvalue()
