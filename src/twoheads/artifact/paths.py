"""Where the book's sources and a reader's runs are."""

import os
import re
from pathlib import Path

import platformdirs

__all__ = ["DATA", "PARTS", "title"]

_PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (_PACKAGE / "_book").is_dir()
ROOT = _PACKAGE / "_book" if INSTALLED else _PACKAGE.parents[1]
CHAPTERS = ROOT / "chapters"
DATA = ROOT / "data"


def find_parts(package: Path, toc: Path) -> tuple[str, ...]:
    """The folders that have claims, in the order in which the table of contents has them."""
    listed = re.findall(r"chapters/(\w+)/", toc.read_text("utf-8")) if toc.exists() else []
    found = sorted(path.parent.name for path in package.glob("claims/*/__init__.py"))
    return tuple(sorted(found, key=[*listed, *found].index))


PARTS = find_parts(_PACKAGE, ROOT / "_toc.yml")


def title(part: str) -> str:
    """A part's name in the table of contents."""
    before = (ROOT / "_toc.yml").read_text("utf-8").partition(f"chapters/{part}/")[0]
    return re.findall(r'caption: "?(?:Part \w+: )?([^"\n]+)', before)[-1]


def cache_folder() -> Path:
    """The folder for runs with a reader's own parameters."""
    return Path(os.environ.get("TWOHEADS_CACHE") or platformdirs.user_cache_dir("twoheads"))
