"""Cytoscape's SIF: a node, a relation and one or more nodes on each line, or a node alone."""

from twoheads.errors import InputError, parameter
from twoheads.readers.collect import Collector, clean
from twoheads.readers.rows import split


def read(text: str, into: Collector) -> None:
    """Collect the arcs. If the file has a tab, then spaces are part of the labels."""
    for number, fields in split(text, "\t" if "\t" in text else " ", into):
        cells = list(filter(None, map(clean, fields)))
        if len(cells) == 2:
            raise InputError(
                f"Line {number} has two fields, where SIF has a node, a relation and a node; "
                f"if the file is an edge list, give {parameter('columns', (1, 2))}."
            )
        for node in cells[:1] + cells[2:]:
            if node not in into.declared:
                into.declare(node, node)
        for head in cells[2:]:
            into.arc(cells[0], head)
    into.notice("sif", "Every relation of the SIF file was read as an arc from left to right.")
