"""A directed graph from a file."""

import os
import warnings
from collections.abc import Sequence
from typing import IO

from twoheads.readers.graph import load
from twoheads.selection.graphs import Graph


def read_graph(
    source: str | os.PathLike[str] | IO,
    *,
    header: bool | None = None,
    delimiter: str | None = None,
    columns: Sequence[int | str] | None = None,
    labels: str | None = None,
) -> Graph:
    r"""Read a directed graph from an edge list, GraphML, GML, SIF or node-link JSON.

    Labels are text. Duplicate arcs are merged and loops dropped; that, and each line or column that
    is skipped, is reported as a warning. A file that cannot be read, fits two readings, or has more
    than 5,000 vertices or 200,000 arcs raises ``InputError``.

    Args:
        source: A path, or an open file.
        header: Whether the first row of an edge list names its columns.
        delimiter: ``"comma"``, ``"semicolon"``, ``"tab"`` or ``"space"``.
        columns: The columns of the tails and the heads, by name or by number from 1.
        labels: The attribute that names the nodes of a GraphML file. None is their ids.

    An option of an edge list that is None is told from the file.

    Examples:
        >>> import io
        >>> from twoheads.selection import read_graph
        >>> read_graph(io.StringIO("007 7\n7 NA\nNA 007\n")).labels
        ('007', '7', 'NA')
    """
    names, arcs, notices = load(
        source, header=header, delimiter=delimiter, columns=columns, labels=labels
    )
    for notice in notices:
        warnings.warn(notice, stacklevel=2)
    return Graph(names, arcs)
