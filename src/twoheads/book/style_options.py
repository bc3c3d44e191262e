"""The style sheet, size and resolution that a reader asks for, checked before any work."""

import os
import re
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure

from twoheads.artifact import plots
from twoheads.artifact._figures.export import render
from twoheads.artifact._figures.style import SESSION, Style
from twoheads.errors import InputError, check_name
from twoheads.readers.text import contents, decode

_BEFORE_COMMENT = re.compile(r'(?:[^#"]|"[^"]*")*')
_PER_INCH = {None: 1, "in": 1, "cm": 2.54, "mm": 25.4}
_LENGTH = r"(\d+\.?\d*|\.\d+)\s*(in|cm|mm)?"
INCHES, DPI, MAX_PIXELS = (1, 60), (10, 2400), 100_000_000


def parse_size(text: str) -> tuple[float, float | None]:
    """A width, and perhaps a height, in inches.

    >>> parse_size("10x5.6"), parse_size("12.7cm"), parse_size("254 x 127 mm")
    ((10.0, 5.6), (5.0, None), (10.0, 5.0))
    """
    if match := re.fullmatch(rf"{_LENGTH}(?:\s*[x×]\s*{_LENGTH})?", text.strip().lower()):
        across, unit, up, other = match.groups()
        width = float(across) / _PER_INCH[unit or other]
        height = float(up) / _PER_INCH[other or unit] if up else None
        if all(INCHES[0] <= side <= INCHES[1] for side in (width, height) if side is not None):
            return width, height
    raise InputError(
        f"The size must be WIDTH or WIDTHxHEIGHT, each from {INCHES[0]} to {INCHES[1]} inches, "
        f"as in 10x5.6 or 8.5cm, not {text!r}."
    )


def _parse_sheet(text: str, name: str) -> dict[str, str]:
    """A style sheet's settings. Matplotlib's own reader would pass over a line that is wrong."""
    settings, known = {}, matplotlib.rcParamsDefault
    for number, line in enumerate(text.splitlines(), 1):
        match = _BEFORE_COMMENT.match(line)
        if not (match and match[0].strip()):
            continue
        key, colon, value = (part.strip() for part in match[0].partition(":"))
        where = f"Line {number} of {name}"
        if not colon:
            raise InputError(f"{where} is not `setting: value`: {line.strip()[:60]!r}.")
        if SESSION.match(key):
            continue
        try:
            check_name("matplotlib setting", key, known)
            if not value and re.search(r":\s*#[0-9a-fA-F]{3}", line):
                raise ValueError("A # starts a comment. Leave it out, or put the colour in quotes.")
            settings[key] = value[1:-1] if re.fullmatch('".*"', value) else value
            matplotlib.RcParams({key: settings[key]})
        except (ValueError, TypeError) as error:
            raise InputError(f"{where}: {' '.join(str(error).split())[:200]}") from None
    if not settings:
        raise InputError(f"{name} holds no style. Each line of one is `setting: value`.")
    return settings


def read_style(style: str | None, size: str | None, dpi: float | None) -> Style:
    """A checked style. ``style`` is a style sheet's path, or the name of one of matplotlib's."""
    settings: dict[str, str] = {}
    if style is not None:
        sheets = Path(matplotlib.get_data_path()) / "stylelib"
        named = {path.stem: path for path in sheets.glob("[!_]*.mplstyle")}
        file = Path(style).expanduser()
        if not os.path.exists(file) and re.fullmatch(r"[\w-]+", style):
            check_name("style file, and no style of matplotlib's, called", style, named)
            file = named[style]
        settings = _parse_sheet(decode(contents(file, 1, "give a style sheet"))[0], style)
    theirs = matplotlib.RcParams(settings)
    if size is None and "figure.figsize" in theirs:
        size = "{:f}x{:f}".format(*theirs["figure.figsize"])
    for key in ("savefig.dpi", "figure.dpi"):
        if dpi is None and theirs.get(key) != "figure":
            dpi = theirs.get(key)
    if dpi is not None and not DPI[0] <= dpi <= DPI[1]:
        raise InputError("The dpi must be from {} to {}, not {:g}.".format(*DPI, dpi))
    width, height = (None, None) if size is None else parse_size(size)
    chosen = Style(settings, width, height, dpi)
    _try_out(chosen, style)
    return chosen


def _try_out(chosen: Style, style: str | None) -> None:
    """A style may need what is not here, such as a font or LaTeX."""
    width = chosen.width or plots.WIDTH
    if width * (chosen.height or width) * (chosen.dpi or 110) ** 2 > MAX_PIXELS:
        raise InputError(f"That is over {MAX_PIXELS:,} pixels. Lower the size or the dpi.")
    if not chosen.sheet:
        return
    with matplotlib.rc_context(now := chosen.over(plots.STYLE)):
        try:
            font_manager.findfont(font_manager.FontProperties(), fallback_to_default=False)
        except ValueError:
            family = now["font.family"][0]
            wanted = ", ".join(now.get(f"font.{family}", [family])[:3])
            if not now["text.usetex"]:
                raise InputError(f"{style} needs a font that is not installed: {wanted}.") from None
        try:
            trial = Figure(figsize=(2, 2))
            trial.subplots().plot([0, 1])
            render(trial, "png", dpi=50)
        except Exception as error:
            cause = " ".join(str(error).split())[:200]
            raise InputError(f"Nothing can be drawn with {style}: {cause}") from error
