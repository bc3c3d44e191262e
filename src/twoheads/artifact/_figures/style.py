"""The style that a reader asks for, and the isolation of a figure from their other settings."""

import gc
import json
import os
import re
import weakref
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from typing import Any

import matplotlib
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

#: Settings of the reader's session, which have no say in how a figure looks.
SESSION = re.compile(
    r"backend|interactive|toolbar|webagg|tk\.|keymap|docstring|date\.epoch|savefig\.directory"
    r"|figure\.(max_open_warning|raise_window)"
)
_VARIABLE = "TWOHEADS_FIGURE_STYLE"  # a Style as JSON, from the command to its kernel
_SALT = "twoheads"  # the same ids in an SVG, and so the same file, on every run


@dataclass(frozen=True)
class Style:
    sheet: dict[str, str] = field(default_factory=dict)  # as a style sheet spells them
    width: float | None = None  # in inches; without a height, the figure keeps its shape
    height: float | None = None
    dpi: float | None = None

    def environment(self) -> dict[str, str]:
        return {_VARIABLE: json.dumps(asdict(self))}

    @classmethod
    def current(cls) -> "Style":
        return cls(**json.loads(os.environ.get(_VARIABLE) or "{}"))

    def over(self, book: Mapping[str, Any]) -> dict[Any, Any]:
        """Every setting: matplotlib's defaults, then the book's, then this sheet's."""
        theirs: dict[Any, Any] = dict(matplotlib.RcParams(self.sheet))
        ours = dict(book)
        if "font.size" in theirs:
            for key in ("axes.titlesize", "legend.fontsize"):
                ours[key] *= theirs["font.size"] / book["font.size"]
        if "figure.facecolor" in theirs:
            ours["savefig.facecolor"] = "auto"
        defaults = matplotlib.rcParamsDefault
        chosen = {key: defaults[key] for key in defaults if not SESSION.match(key)} | ours | theirs
        return chosen | {"svg.hashsalt": _SALT}


# Each mark reads the global settings as it is made, so ours hold until every figure is shown.
_unshown: weakref.WeakSet[Figure] = weakref.WeakSet()
_replaced: dict[Any, tuple[Any, Any]] = {}  # the reader's value, and ours


def _give_back() -> None:
    """What the reader has set meanwhile stays."""
    now = matplotlib.rcParams
    if now["svg.hashsalt"] == _SALT:
        now.update({key: old for key, (old, ours) in _replaced.items() if now[key] == ours})
    _replaced.clear()


class _Canvas(FigureCanvasAgg):
    def print_figure(self, *arguments: Any, **options: Any) -> Any:
        """Jupyter shows a figure by this call."""
        with self.figure.styled():  # type: ignore[attr-defined]
            return super().print_figure(*arguments, **options)


class StyledFigure(Figure):
    """Ticks, fonts and a file's options come from the settings as late as the drawing."""

    def __init__(self, settings: dict[Any, Any], **options: Any) -> None:
        _give_back()
        now, self._settings = matplotlib.rcParams, settings
        theirs = {key: now[key] for key in settings}
        now.update(settings)
        _replaced.update({key: (theirs[key], now[key]) for key in settings})
        super().__init__(**options)
        _Canvas(self)
        _unshown.add(self)

    @contextmanager
    def styled(self) -> Iterator[None]:
        """Work in the figure's settings, after which the reader's own come back."""
        unshown = self in _unshown
        _unshown.discard(self)
        try:
            with matplotlib.rc_context(self._settings):
                yield
        finally:
            if unshown and _unshown:
                gc.collect()  # the others may have been abandoned
            if unshown and not _unshown:
                _give_back()

    def draw(self, renderer: Any) -> None:
        with matplotlib.rc_context(self._settings):
            super().draw(renderer)

    def savefig(self, *arguments: Any, **options: Any) -> None:
        with self.styled():
            super().savefig(*arguments, **options)
