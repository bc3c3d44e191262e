"""Three results on what small transformers can represent and learn.

Each part of the book has its own flat API: :mod:`twoheads.selection`, :mod:`twoheads.markov` and
:mod:`twoheads.mixtures`. Names that a part's ``__all__`` does not list are internal.
"""

from importlib import import_module
from typing import Any

from twoheads import provenance  # noqa: F401 (it notes the source as it is now)
from twoheads.errors import InputError

__version__ = "0.3.0"
__all__ = ["InputError", "__version__", "load", "save", "sweep"]
_HOMES = {"load": "saving", "save": "saving", "sweep": "artifact.sweep"}


def __getattr__(name: str) -> Any:
    """Import on first use, since torch is slow to load."""
    if name not in _HOMES:
        raise AttributeError(f"module 'twoheads' has no attribute {name!r}")
    return getattr(import_module(f"twoheads.{_HOMES[name]}"), name)
