"""The look that a reader asks for, checked before any work."""

import io
import os
import re
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from twoheads.artifact import plots
from twoheads.artifact._figures import look
from twoheads.errors import InputError, check_name
from twoheads.readers.text import contents, decode


def read_look(style: str | None, size: str | None, dpi: float | None) -> look.Look:
    """A checked look. ``style`` is a style sheet's path, or the name of one of matplotlib's."""
    settings: dict[str, str] = {}
    if style is not None:
        sheets = Path(matplotlib.get_data_path()) / "stylelib"
        named = {path.stem: path for path in sheets.glob("[!_]*.mplstyle")}
        file = Path(style).expanduser()
        if not os.path.exists(file) and re.fullmatch(r"[\w-]+", style):
            check_name("style file, and no style of matplotlib's, called", style, named)
            file = named[style]
        settings = look.parse_style(decode(contents(file, 1, "give a style sheet"))[0], style)
    theirs = matplotlib.RcParams(settings)
    if size is None and "figure.figsize" in theirs:
        size = "{:f}x{:f}".format(*theirs["figure.figsize"])
    for key in ("savefig.dpi", "figure.dpi"):
        if dpi is None and theirs.get(key) != "figure":
            dpi = theirs.get(key)
    if dpi is not None and not look.DPI[0] <= dpi <= look.DPI[1]:
        raise InputError("The dpi must be from {} to {}, not {:g}.".format(*look.DPI, dpi))
    width, height = (None, None) if size is None else look.parse_size(size)
    chosen = look.Look(settings, width, height, dpi)
    _try_out(chosen, style)
    return chosen


def _try_out(chosen: look.Look, style: str | None) -> None:
    """A style may need what is not here, such as a font or LaTeX."""
    width = chosen.width or plots.WIDTH
    if width * (chosen.height or width) * (chosen.dpi or 110) ** 2 > look.MAX_PIXELS:
        raise InputError(f"That is over {look.MAX_PIXELS:,} pixels. Lower the size or the dpi.")
    if not chosen.settings:
        return
    with matplotlib.rc_context(plots.settings(chosen)):
        try:
            font_manager.findfont(font_manager.FontProperties(), fallback_to_default=False)
        except ValueError:
            now = plots.settings(chosen)
            family = now["font.family"][0]
            wanted = ", ".join(now.get(f"font.{family}", [family])[:3])
            if not now["text.usetex"]:
                raise InputError(f"{style} needs a font that is not installed: {wanted}.") from None
        try:
            trial = Figure(figsize=(2, 2))
            trial.subplots().plot([0, 1])
            trial.savefig(io.BytesIO(), format="png", dpi=50)
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"Nothing can be drawn with {style}: {cause}") from error
