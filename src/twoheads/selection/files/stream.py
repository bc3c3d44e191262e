"""A file as pieces of text, so that no reader holds the whole of it."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from twoheads.errors import InputError
from twoheads.selection.files.collect import Collector
from twoheads.text import check_text, encoding_of

PIECE = 1 << 16
MAX_BYTES = 200_000_000
MAX_LINE = 1_000_000  # characters in one line, or in one value of a JSON or GML file
_DECLARED = re.compile(rb"\s*<\?xml[^>]*encoding\s*=\s*[\"']((?!utf|us-ascii)[\w-]+)", re.I)


def pieces(file: IO, into: Collector) -> Iterator[str]:
    """The text of a binary or a text file, with every kind of line end turned into a newline."""
    blocks = _blocks(file)
    first = next(blocks, "")
    texts = chain([first], blocks) if isinstance(first, str) else _decoded(first, blocks, into)
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for text in texts:
        yield newlines.decode(check_text(text))
    yield newlines.decode("", final=True)


def lines(texts: Iterator[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines of a text that comes in pieces."""
    number, rest = 1, ""
    for text in texts:
        *whole, rest = (rest + text).split("\n")
        yield from enumerate(whole, number)
        number += len(whole)
        if len(rest) > MAX_LINE:
            raise InputError(
                f"Line {number} has over {MAX_LINE:,} characters, which is the limit; "
                "put one arc on each line."
            )
    yield number, rest


def _blocks(file: IO) -> Iterator:
    size = 0
    while block := file.read(PIECE):
        if (size := size + len(block)) > MAX_BYTES:
            raise InputError(
                f"The input is over {MAX_BYTES // 10**6} MB, which is the limit; "
                "keep only the two ends of each arc."
            )
        yield block


def _decoded(first: bytes, blocks: Iterator[bytes], into: Collector) -> Iterator[str]:
    encoding = encoding_of(first)
    unmarked = encoding in ("utf-8", "cp1252")
    decoder = codecs.getincrementaldecoder("utf-8" if unmarked else encoding)()
    declared = _DECLARED.match(first)
    legacy = declared[1].decode() if declared else "Windows-1252"
    plain, switched = True, False  # the first letter outside ASCII may come at any depth
    for block in chain([first], blocks, [b""]):
        pending = decoder.getstate()[0]
        try:
            try:
                text = decoder.decode(block, final=not block)
            except UnicodeDecodeError:
                if not (unmarked and plain):
                    raise
                b"?".decode(legacy)  # refuses codecs that are not text encodings
                decoder, switched = codecs.getincrementaldecoder(legacy)(), True
                text = decoder.decode(pending + block)
        except (UnicodeError, LookupError):
            raise InputError(
                "The input is binary, cut short or in a mixed or unknown encoding; "
                "save it as text in UTF-8."
            ) from None
        if switched and not declared:
            into.notice("encoding", "The input is not UTF-8, so it was read as Windows-1252.")
            check_text(text)
            if any(map(_is_utf8, block.splitlines()[:-1])):
                raise InputError("The input mixes UTF-8 with another encoding; save it as UTF-8.")
        plain = plain and text.isascii()
        yield text


def _is_utf8(line: bytes) -> bool:
    return not line.isascii() and "\ufffd" not in line.decode(errors="replace")
