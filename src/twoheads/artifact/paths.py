"""Where the book's sources and a reader's runs are."""

import os
import re
from pathlib import Path

import platformdirs

from twoheads.artifact.registry import PARTS

__all__ = ["DATA", "PARTS", "title"]

_PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (_PACKAGE / "_book").is_dir()
ROOT = _PACKAGE / "_book" if INSTALLED else _PACKAGE.parents[1]
CHAPTERS = ROOT / "chapters"
DATA = ROOT / "data"


def title(part: str) -> str:
    """A part's name in the table of contents."""
    before = (ROOT / "_toc.yml").read_text("utf-8").partition(f"chapters/{part}/")[0]
    return re.findall(r'caption: "?(?:Part \w+: )?([^"\n]+)', before)[-1]


def cache_folder() -> Path:
    """The folder for runs with a reader's own parameters."""
    return Path(os.environ.get("TWOHEADS_CACHE") or platformdirs.user_cache_dir("twoheads"))
