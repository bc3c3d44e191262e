"""Directed graphs from files: edge lists, GraphML, GML and node-link JSON.

networkx reads these too, but it takes in the whole file before a limit can be checked, refuses
duplicate arcs in GML and expands XML entities. These readers work on a stream instead.
"""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import chain
from pathlib import Path
from typing import IO

from twoheads.errors import InputError
from twoheads.selection.files import edgelist, gml, graphml, lookalikes, nodelink
from twoheads.selection.files.collect import Collector, quoted
from twoheads.selection.files.fields import DELIMITERS
from twoheads.selection.files.stream import PIECE, pieces
from twoheads.selection.graphs import Graph

# Labels such as <b> and [red] may open an edge list, so a first character settles nothing.
_OPENINGS = {
    graphml.read: re.compile(r"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?graphml[\s>]|gexf\s)", re.I),
    nodelink.read: re.compile(
        r'\s*(\{\s*("[^"\n]*"\s*:|\}\s*\Z)|\[\s*(\{\s*"|\[\s*["\d])|\[\s*\]\s*\Z)'
    ),
    gml.read: re.compile(r'(\s*+(#.*+|(?!graph\b)\w+ +("[^"]*"|[\d.]+)))*+\s*graph\s*\[\s', re.I),
}
_SUFFIXES = {".graphml": graphml.read, ".json": nodelink.read, ".gml": gml.read}
_KEYWORDS = {
    "--header": "header=True",
    "--no-header": "header=False",
    "--columns 1 2": "columns=(1, 2)",
    "--columns 1 3": "columns=(1, 3)",
    "--columns": "columns=",
    "--delimiter": "delimiter=",
}


def read_graph(
    source: str | os.PathLike[str] | IO,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    columns: Sequence[int | str] | None = None,
) -> Graph:
    r"""Read a directed graph from an edge list, GraphML, GML or node-link JSON.

    Labels are text. Duplicate arcs are merged and loops dropped; that, and each guess about the
    file, is reported as a warning. A file that cannot be read, or has more than 5,000 vertices
    or 200,000 arcs, raises ``InputError``.

    Args:
        source: A path, or an open file.
        header: Whether the first row of an edge list names its columns. None is a guess.
        delimiter: ``"comma"``, ``"semicolon"``, ``"tab"`` or ``"space"``. None is a guess.
        columns: The columns of the tails and the heads, by name or by number from 1.

    Examples:
        >>> import io
        >>> read_graph(io.StringIO("007 7\n7 NA\nNA 007\n")).labels
        ('007', '7', 'NA')
    """
    try:
        graph, notices = load(source, header=header, delimiter=delimiter, columns=columns)
    except InputError as error:
        raise InputError(_in_python(str(error))) from None
    for notice in notices:
        warnings.warn(_in_python(notice), stacklevel=2)
    return graph


def load(
    source: str | os.PathLike[str] | IO,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    columns: Sequence[int | str] | None = None,
) -> tuple[Graph, list[str]]:
    """`read_graph` for the command line: it returns the notices."""
    delimiter = DELIMITERS.get(delimiter or "", delimiter)
    if delimiter is not None and delimiter not in DELIMITERS.values():
        raise InputError(f"Unknown delimiter {quoted(delimiter)}; give {', '.join(DELIMITERS)}.")
    into = Collector()
    name = os.fspath(source) if isinstance(source, str | os.PathLike) else ""
    try:
        with _opened(source) as file:
            texts, start = pieces(file, into), ""
            while len(start) < PIECE and (text := next(texts, None)) is not None:
                start += text
            start = start.removeprefix("\ufeff")
            if not start.strip() and len(start) < PIECE:
                raise InputError("The input is empty; give one arc on each line, such as 'a,b'.")
            reader = next((r for r, opening in _OPENINGS.items() if opening.match(start)), None)
            reader = reader or _SUFFIXES.get(Path(name).suffix.lower())
            if reader is None:
                lookalikes.check_format(start)
                texts = chain([start], texts)
                edgelist.read(texts, into, header=header, delimiter=delimiter, columns=columns)
            else:
                if (header, delimiter, columns) != (None, None, None):
                    into.notice(
                        "options", "The input is no edge list, so its options were ignored."
                    )
                # XML allows nothing before its declaration, but pasted files often have a blank.
                reader(chain([start.lstrip() if reader is graphml.read else start], texts), into)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise InputError(f"Cannot read {name!r}: {cause}; give the path of a graph file.") from None
    return into.graph(), list(into.notices.values())


def _opened(source: str | os.PathLike[str] | IO) -> AbstractContextManager[IO]:
    if isinstance(source, str | os.PathLike):
        return open(source, "rb")
    if not hasattr(source, "read"):
        raise InputError(f"Expected a path or an open file, not a {type(source).__name__}.")
    return nullcontext(source)


def _in_python(message: str) -> str:
    """A message with keywords in place of the flags that it names."""
    for flag, keyword in _KEYWORDS.items():
        message = message.replace(flag, keyword)
    return message
