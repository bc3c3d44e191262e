"""A figure as a file, with no date or version in it."""

import io
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from twoheads.artifact.outputs import check_output, write_output
from twoheads.errors import InputError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_LEFT_OUT = {"png": "Software", "svg": "Date Creator", "pdf": "CreationDate Creator Producer"}


def render(fig: "Figure", kind: str, dpi: float = 200) -> bytes:
    buffer = io.BytesIO()
    logging.getLogger("fontTools").setLevel(logging.ERROR)  # it remarks on the maths fonts' dates
    fig.savefig(buffer, format=kind, dpi=dpi, metadata=dict.fromkeys(_LEFT_OUT[kind].split()))
    return buffer.getvalue()


def check_picture(path: Path) -> None:
    if path.suffix[1:].lower() not in _LEFT_OUT:
        raise InputError(f"Cannot draw to {path}. End the name in .png, .svg or .pdf.")
    check_output(path)


def write_picture(fig: "Figure", path: Path) -> None:
    write_output(path, render(fig, path.suffix[1:].lower()))
