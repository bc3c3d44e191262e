"""Write files without losing any: whole or not at all, and never over a user's own.

A command knows its earlier output by a receipt: an empty file in the user's state folder, named by
the checksum of the output's name and content. So nothing lies beside the output, a moved folder
is still known, and an edited file is not.
"""

import hashlib
import os
import shutil
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import platformdirs

from twoheads.artifact import paths
from twoheads.errors import InputError, RunError


def write_atomically(path: Path, content: bytes | str) -> None:
    """Leave the old file or the whole new one, with the old one's mode and links to it.

    The draft lies in a visible folder beside the file, which the next write clears after a kill.
    """
    target = Path(os.path.realpath(path))
    draft = target.with_name(f"{target.name}.twoheads.partial") / uuid.uuid4().hex
    if target.exists() and not (target.is_file() and os.access(target, os.W_OK)):
        raise RunError(f"Cannot write {path}: it is read-only, or not a file.")
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            file.write(content.encode() if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        # Another process, which wrote the same file meanwhile, may have cleared this draft.
        if not (isinstance(error, FileNotFoundError | FileExistsError) and target.is_file()):
            raise RunError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        shutil.rmtree(draft.parent, ignore_errors=True)


def check_folder(folder: Path) -> None:
    """Refuse a folder that is part of the published book, or in which no file can be made."""
    place = Path(os.path.realpath(folder))
    sources = [paths.ROOT.parent] if paths.INSTALLED else [paths.DATA, paths.CHAPTERS]
    if any(place.is_relative_to(each) for each in sources):
        raise InputError(f"{folder} is part of the published book. Choose another folder.")
    try:
        nearest = next(each for each in (place, *place.parents) if each.exists())
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"Cannot write into {folder}: {error.strerror}.") from error


def _receipt(path: Path, content: bytes) -> Path:
    checksum = hashlib.sha256(os.fsencode(path.resolve().name) + b"/" + content).hexdigest()
    return platformdirs.user_state_path("twoheads") / "written" / checksum


def is_own(path: Path) -> bool:
    """Whether a command wrote this file as it is."""
    return _receipt(path, path.read_bytes()).exists()


def mark_own(path: Path, content: bytes) -> None:
    receipt = _receipt(path, content)
    with suppress(OSError):  # without a receipt, the file is only safer
        receipt.parent.mkdir(parents=True, exist_ok=True)
        receipt.touch()


def would_be_lost(path: Path) -> InputError:
    return InputError(
        f"{path} would be lost: twoheads did not write it, or it was edited since. "
        "Move or delete it, or write elsewhere."
    )


def check_output(path: Path) -> None:
    """Before the work, refuse a file that cannot be written, or that holds a user's own work."""
    check_folder(Path(os.path.realpath(path)).parent)
    if path.exists() and not (path.is_file() and os.access(path, os.R_OK | os.W_OK)):
        raise InputError(f"Cannot write {path}: it is read-only, or not a file.")
    if path.exists() and path.stat().st_size and not is_own(path):
        raise would_be_lost(path)


def write_output(path: Path, content: bytes | str) -> None:
    """Write a command's result, so that a later command may replace it while it is unedited."""
    check_output(path)  # again, since it may have been edited during the work
    mark_own(path, content.encode() if isinstance(content, str) else content)
    write_atomically(path, content)
