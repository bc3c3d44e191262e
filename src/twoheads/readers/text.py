"""Bytes to text, for files saved by editors, shells and spreadsheets on any system."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import IO, cast

from charset_normalizer import from_bytes

from twoheads.errors import InputError

Source = str | os.PathLike[str] | IO
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
LEGACY = "The input is not UTF-8, so it was read as Windows-1252."
MAX_LINE = 1_000_000  # characters in one line of a table, or in one value of a GML file
_LINE_END = re.compile(r"\r\n?|\n|\Z")
_CONTROLS = frozenset(map(chr, range(32))) - frozenset("\t\n\v\f\r\x1a\x1b")
_UTF8_LETTER = re.compile(rb"\A\xef\xbb\xbf|(?:[\xc2\xc3]|\xe2\x80)[\x80-\xbf]")


def contents(source: Source, megabytes: int, cure: str) -> bytes | str:
    """All that a path or an open file holds. Reading stops at the limit."""
    path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
    if path is None and not hasattr(source, "read"):
        raise InputError(f"Expected a path or an open file, not a {type(source).__name__}.")
    blocks, size = [], 0
    try:
        with nullcontext(cast(IO, source)) if path is None else open(path, "rb") as file:
            while block := file.read(1 << 20):
                blocks.append(block)
                if (size := size + len(block)) > megabytes * 10**6:
                    raise InputError(f"The input is over the limit of {megabytes} MB; {cure}.")
    except OSError as error:
        name = "the input" if path is None else repr(path)
        cause = (error.strerror or str(error)).lower()
        raise InputError(f"Cannot read {name}: {cause}; give the path of a text file.") from None
    return block.join(blocks)


def decode(data: bytes | str) -> tuple[str, list[str]]:
    r"""The text, with its line ends as they are, and a notice if its encoding is a guess.

    >>> decode("café".encode("utf-16")), decode(b"caf\xe9")[0]
    (('café', []), 'café')
    """
    if isinstance(data, str):
        return data, []
    # Labels are not prose, and scored as prose some valid UTF-8 loses to another encoding. With
    # an empty sample nothing is scored: a byte-order mark wins, then UTF-8, then Windows-1252.
    match = from_bytes(
        data, cp_isolation=ENCODINGS, steps=1, chunk_size=0, preemptive_behaviour=False
    ).best()
    if match is None or any(control in str(match) for control in _CONTROLS):
        raise InputError(
            "The input is binary (such as a spreadsheet or an archive), UTF-16 with no byte-order "
            "mark, or in an unknown encoding; unpack it, or save it as text or CSV in UTF-8."
        )
    if match.encoding == "cp1252" and _UTF8_LETTER.search(data):
        raise InputError("The input mixes UTF-8 with other bytes; save all of it as UTF-8.")
    return str(match), [LEGACY] * (match.encoding == "cp1252")


def lines_of(text: str, progress: Callable[[float], None]) -> Iterator[str]:
    """The lines without their ends. They are split a piece at a time, so as not to copy all."""
    start = 0
    while start < len(text) and (end := _LINE_END.search(text, start + MAX_LINE // 4)):
        piece = text[start : end.end()].replace("\r\n", "\n").replace("\r", "\n")
        yield from piece.removesuffix("\n").split("\n")
        progress(end.end() - start)
        start = end.end()


def line_at(text: str, place: int) -> int:
    """The number of the line that holds a place in the text."""
    return 1 + max(text.count("\n", 0, place), text.count("\r", 0, place))
