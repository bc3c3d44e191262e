"""Where the book's sources are, and how files are written."""

import os
import uuid
from pathlib import Path

import platformdirs

from twoheads.errors import RunError

PARTS = ("selection", "markov", "mixtures")

_PACKAGE = Path(__file__).resolve().parents[1]
INSTALLED = (_PACKAGE / "_book").is_dir()
ROOT = _PACKAGE / "_book" if INSTALLED else _PACKAGE.parents[1]
CHAPTERS = ROOT / "chapters"
DATA = ROOT / "data"


def cache_folder() -> Path:
    """The folder for runs with a reader's own parameters."""
    return Path(os.environ.get("TWOHEADS_CACHE") or platformdirs.user_cache_dir("twoheads"))


def write_atomically(path: Path, content: bytes | str) -> None:
    """Leave either the old file or the whole new one, whenever the process dies."""
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("wb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(f"Cannot write {path}: {error.strerror}.") from error
