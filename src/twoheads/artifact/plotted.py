"""The data that a figure plots, read from its artists.

nbval lets a changed picture pass. Reading the numbers back from the picture, and not from a table
kept beside it, means that no change to what is drawn can slip past the comparison.
"""

import csv
import io
import json
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import collections, patches
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import AxesImage
from matplotlib.lines import Line2D
from matplotlib.text import Annotation, Text

from twoheads.errors import RunError

COLUMNS = ("panel", "x_axis", "y_axis", "series", "mark", "x", "y", "value", "text", "colour")
NUMBERS = ("x", "y", "value")
Row = dict[str, Any]


def _points(mark: str, points: Any, colours: Any = (), values: Any = None) -> Iterator[Row]:
    colours = [to_hex(colour) for colour in colours] or [""]
    for i, (x, y) in enumerate(np.ma.filled(np.ma.asarray(points, dtype=float), np.nan)):
        row = {"mark": mark, "x": x, "y": y, "colour": colours[i % len(colours)]}
        yield row if values is None else {**row, "value": values[i], "colour": ""}


def _cells(values: Any) -> Iterator[Row]:
    values = np.ma.filled(np.ma.asarray(values, dtype=float), np.nan)
    for (y, x), value in np.ndenumerate(values.mean(-1) if values.ndim == 3 else values):
        yield {"mark": "cell", "x": x, "y": y, "value": value}


def _marks(artist: Artist) -> Iterator[Row]:
    if isinstance(artist, Line2D):
        yield from _points("line", artist.get_xydata(), [artist.get_color()])
    elif isinstance(artist, AxesImage | collections.QuadMesh):
        yield from _cells(artist.get_array())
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


def _panel(number: int, ax: Axes) -> Iterator[Row]:
    title = ax.get_title() or ax.get_title("left")
    shared = {"panel": f"{number}: {title}" if title else str(number)}
    shared |= {"x_axis": ax.get_xlabel(), "y_axis": ax.get_ylabel()}
    groups = {id(part): box.get_label() for box in ax.containers for part in box.get_children()}
    for artist in (*ax.lines, *ax.collections, *ax.images, *ax.patches, *ax.texts):
        label = str(groups.get(id(artist)) or artist.get_label())
        for mark in _marks(artist):
            yield {**shared, "series": "" if label.startswith("_") else label, **mark}


def extract(fig: Figure) -> list[Row]:
    """One row for each point, cell, corner or label. Colour bars are left out."""
    panels = [ax for ax in fig.axes if ax.get_label() != "<colorbar>"]
    return [row for number, ax in enumerate(panels, 1) for row in _panel(number, ax)]


def _field(column: str, value: Any) -> str:
    if column in NUMBERS:
        return "" if value is None else f"{float(value) + 0.0:.8g}"
    text = " ".join((value or "").split())
    # A spreadsheet would run text that starts like a formula.
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def to_csv(rows: list[Row]) -> str:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([_field(column, row.get(column)) for column in COLUMNS] for row in rows)
    return out.getvalue()


def difference(old: str, new: str, rtol: float = 1e-4, atol: float = 1e-9) -> str | None:
    """The first way in which two tables differ by more than the tolerance, if there is one."""
    before, after = (list(csv.DictReader(io.StringIO(text))) for text in (old, new))
    if len(before) != len(after):
        return f"it has {len(after)} rows, not {len(before)}"
    for line, (was, now) in enumerate(zip(before, after, strict=True), 2):
        for column in COLUMNS:
            a, b = was[column], now[column]
            numbers = column in NUMBERS and a and b
            if a == b or (numbers and math.isclose(float(a), float(b), rel_tol=rtol, abs_tol=atol)):
                continue
            return f"{column} on line {line} is {b!r}, not {a!r}"
    return None


def check_published(book: Path, name: str, rows: list[Row]) -> None:
    """Fail unless the rows equal the figure's published data, within its notebook's tolerance."""
    notebook = json.loads((book / "chapters" / "figures" / f"{name}.ipynb").read_bytes())
    settings = notebook["metadata"].get("twoheads", {})
    tolerance = {key: settings[key] for key in ("rtol", "atol") if key in settings}
    published = (book / "data" / "figures" / f"{name}.csv").read_text(encoding="utf-8")
    if problem := difference(published, to_csv(rows), **tolerance):
        raise RunError(
            f"The plot {name} has changed: {problem}. If that is meant, run "
            "`twoheads book --update`."
        )
