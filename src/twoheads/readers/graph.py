"""Directed graphs from files: edge lists, GraphML, GML, SIF and node-link JSON.

GraphML and GML are read as streams. networkx builds a file's whole tree, which takes far over 2 GB
for some files within the limit on size: see ``benchmarks/selection_reading.py``.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from twoheads.errors import InputError, parameter
from twoheads.progress import progress_bar
from twoheads.readers import edgelist, gml, graphml, lookalikes, nodelink, sif
from twoheads.readers.collect import Arcs, Collector, quoted
from twoheads.readers.rows import DELIMITERS
from twoheads.readers.text import Source, contents, decode

MAX_MEGABYTES = 200
# Labels such as <b> and [red] may open an edge list, so a first character settles nothing.
_OPENINGS = {
    ".graphml": r"\s*<(\?xml|!--|!DOCTYPE|(\w+:)?graphml[\s>]|gexf\s)",
    ".json": r'\s*(\{\s*("[^"\n]*"\s*:|\}\s*\Z)|\[\s*(\{\s*"|\[\s*["\d])|\[\s*\]\s*\Z)',
    ".gml": r'(?>(?:\s*+(?:#.*+|(?!graph\b)\w+ +(?:"[^"]*"|[\d.]+)))*)\s*graph\s*\[\s',
}
_OWN_ENCODING = re.compile(r"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf|us-ascii)""", re.I)


def load(
    source: Source,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    columns: Sequence[int | str] | None = None,
    labels: str | None = None,
) -> Arcs:
    """Read a graph from a path or an open file. A large one shows its progress."""
    delimiter = DELIMITERS.get(delimiter or "", delimiter)
    if delimiter is not None and delimiter not in DELIMITERS.values():
        raise InputError(f"Unknown delimiter {quoted(delimiter)}; give {', '.join(DELIMITERS)}.")
    data = contents(source, MAX_MEGABYTES, "keep only the two ends of each arc")
    text, guesses = decode(data)
    text = text.removeprefix("\ufeff")
    data = data if guesses else b""  # frees the bytes, unless XML may have to decode them itself
    if not text or text.isspace():
        raise InputError("The input is empty; give one arc on each line, such as 'a,b'.")
    start = re.sub("\r\n?", "\n", text[: 1 << 16])
    suffix = Path(source).suffix.lower() if isinstance(source, str | os.PathLike) else ""
    kind = next((k for k, opening in _OPENINGS.items() if re.match(opening, start, re.I)), suffix)
    options = (header, delimiter, columns) != (None, None, None)
    with progress_bar("Reading", len(text), shown=len(text) > 10**7) as progress:
        into = Collector(progress)
        if labels is not None and kind != ".graphml":
            into.notice("labels", f"Ignored {parameter('labels')}: the input is not GraphML.")
        if kind in _OPENINGS and options:
            into.notice("options", "The input is no edge list, so its options were ignored.")
        if kind == ".graphml" and guesses and _OWN_ENCODING.match(start):
            graphml.read(data, into, labels)
            guesses = []
        elif kind == ".graphml":
            graphml.read(text, into, labels)
        elif kind in _OPENINGS:
            (gml if kind == ".gml" else nodelink).read(text, into)
        elif kind == ".sif" and not options:  # only its name tells SIF from a table
            sif.read(text, into)
        else:
            lookalikes.check_format(start)
            edgelist.read(text, into, header, delimiter, columns)
    return into.finish(guesses)
