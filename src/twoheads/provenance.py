"""Which code this process runs. The package imports this first, before any file can change."""

import hashlib
import os
from collections.abc import Collection
from importlib.util import find_spec
from pathlib import Path

LIBRARIES = ("numpy", "scipy", "torch", "networkx")
_PACKAGE = Path(__file__).parent


def _stamp(path: str | Path) -> tuple[int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


if "_CHECKSUMS" not in globals():  # reloading this module does not reload the others
    _FILES = sorted(path for path in _PACKAGE.rglob("*.py") if path.is_file())
    _FILES = [x for x in _FILES if x.relative_to(_PACKAGE).parts[0] not in ("book", "cli", "_book")]
    _ORIGINS = [spec.origin for spec in map(find_spec, LIBRARIES) if spec and spec.origin]
    _STAMPS = {path: _stamp(path) for path in (*map(str, _FILES), *_ORIGINS)}
    _CHECKSUMS = {
        path.relative_to(_PACKAGE).parts: hashlib.sha256(
            path.read_bytes().replace(b"\r\n", b"\n")
        ).hexdigest()
        for path in _FILES
    }


def digest(without: Collection[str] = ()) -> str:
    """Of the package's source as it was imported, less the site, the commands and these folders."""
    kept = [item for item in _CHECKSUMS.items() if not any(name in without for name in item[0])]
    return hashlib.sha256(repr(sorted(kept)).encode()).hexdigest()[:16]


def edited() -> bool:
    """Whether the package or a library was rewritten since the import.

    No digest then describes this process, in which old and reloaded modules may be mixed.
    """
    return any(_stamp(path) != stamp for path, stamp in _STAMPS.items())
