"""Files that split into fields like an edge list but mean something else. Each is refused."""

import re
from collections import Counter
from collections.abc import Sequence

from twoheads.errors import InputError, parameter
from twoheads.readers.collect import clean, undirected
from twoheads.readers.columns import NUMBER, WEIGHT, Pair, Table
from twoheads.readers.rows import usual_width

_ZERO = re.compile(r" *([-+]?0+([.,]0*)?(e[-+]0+)?|false) *", re.I)
_ONE_ARC = "give one arc on each line and quote any label that holds the delimiter"
_OTHER_FORMATS = {
    "a Matrix Market adjacency matrix": r"\A%%MatrixMarket",
    "Graphviz DOT": r'^(strict +)?(di)?graph( +(\w+|"[^"\n]*"))?\s*\{',
    "a Pajek network": r"^\*vertices +\d",
    "DIMACS": r"^p +[a-z]+ +\d+ +\d+ *\n(c.*\n)*[aen] \d",
    "GDF": r"^nodedef>",
    "a UCINET DL file": r"\Adl[\s,]+n *=",
}


def check_format(start: str) -> None:
    """Refuse the graph formats that are not read."""
    for name, pattern in _OTHER_FORMATS.items():
        if re.search(pattern, start, re.I | re.M):
            raise InputError(
                f"The input is {name}, which is not read; "
                "give an edge list, GraphML, GML, SIF or node-link JSON."
            )


def check_preamble(lines: Sequence[tuple[int, str]]) -> None:
    """Refuse a graph that a comment or title calls undirected or bipartite, as in KONECT."""
    for number, text in lines:
        if re.fullmatch(r"%\s*bip\s+\w+\s*", text):
            raise InputError(
                f"Line {number} calls the graph bipartite, so one number is two vertices; give "
                "each side its own labels, and remove that line."
            )
        if re.match(r"[#%\s]*(undirected\b|sym\s+(un|multi|pos|sig|wei|dyn))", text, re.I):
            raise undirected(f"line {number} says so", "list both directions, and remove that line")


def check_row(number: int, cells: list[str], ends: Pair, width: int, spaces: bool) -> None:
    """Refuse a row that Gephi marks as undirected, or not of the table's width but for a weight."""
    if "undirected" in map(str.lower, map(str.strip, cells[2:])):
        raise undirected(f"line {number} says so", "list both directions, and remove that mark")
    if any(map(clean, cells[width:])) or (spaces and max(ends) < len(cells) < width):
        extra = list(filter(None, map(clean, cells[max(ends) + 1 :])))
        whole = clean(cells[ends[0]]).isdecimal() and any(map(str.isdecimal, extra))
        if whole or not all(map(NUMBER.fullmatch, extra)):
            found = f"Line {number} has {len(cells)} fields where others have {width}"
            raise regardless(f"{found}; {_ONE_ARC}", ends)


def regardless(problem: str, ends: Pair = (0, 1)) -> InputError:
    """The refusal of a table whose rows may be arcs after all."""
    columns = parameter("columns", (ends[0] + 1, ends[1] + 1))
    return InputError(f"{problem}, or give {columns} to read every row as an arc.")


def check_matrix(table: Table, complete: bool) -> None:
    """Refuse a table with the same labels across and down, or with a square of numbers in it."""
    side, across = [cells[0] for cells in table[1:]], table[0][1 - len(table[-1]) :]
    same = sorted(side) == sorted(across) if complete else side == across[: len(side)]
    telling = len(side) >= 4 or not table[0][0] or not any(map(NUMBER.fullmatch, across))
    arcs = all(cells[1:2] and cells[1] in across for cells in table[1:])
    blocks = ([cells[left:] for cells in table[top:]] for top in (0, 1) for left in (0, 1))
    labelled = len(side) >= 2 and same and telling and not arcs
    if labelled or any(_is_square(b, complete) for b in blocks if b):
        raise regardless("The input looks like an adjacency matrix; give one arc on each line")


def _is_square(block: Table, complete: bool) -> bool:
    """A small square may be weighted arcs, unless its diagonal is zero or it holds only 0 and 1."""
    size = len(block[0]) - (block[0][-1:] == [""])
    if size < 3 or len(block) > size or (complete and len(block) < size):
        return False
    entries = [cell for cells in block for cell in cells if cell]
    if len(entries) != size * len(block) or not all(map(NUMBER.fullmatch, entries)):
        return False
    hollow = all(map(_ZERO.fullmatch, entries[:: size + 1]))
    return size >= 6 or hollow or set(entries) <= {"0", "1", "0.0", "1.0"}


def check_list(table: Table, ends: Pair) -> None:
    """Refuse vertices that follow the arcs, as in an adjacency list or in unquoted labels."""
    last, width = max(ends) + 1, usual_width(table)
    labels = {cell for cells in table for cell in cells[min(ends) : last]}
    later = {cell for row in table for cell in row[last:width] if cell not in ("", *row[:last])}
    uneven = len({sum(map(bool, cells)) for cells in table}) > 1
    once = len({cells[0] for cells in table}) == len(table)
    listed = (later and later <= labels and once and uneven) or all(c[0][-1:] == ":" for c in table)
    if listed or not all(map(NUMBER.fullmatch, later & labels)):
        raise regardless(f"Rows hold over two vertices, as in an adjacency list; {_ONE_ARC}", ends)


class Zeros:
    """The rows of weight zero. In a matrix that was melted into rows, they mean "no arc".

    A lone further column with no such name as "weight" counts if every pair is listed both ways.
    """

    def __init__(self, top: list[str], ends: Pair) -> None:
        self.named = [i for i, cell in enumerate(top) if WEIGHT.fullmatch(cell) and i not in ends]
        lone = len(top) - 1 if len(top) == max(ends) + 2 else None
        self.column, self.ends = self.named[0] if self.named else lone, ends
        self.count = self.line = 0

    def see(self, number: int, cells: list[str]) -> None:
        """Count this row if its weight is zero."""
        if self.column is not None and any(map(_ZERO.fullmatch, cells[self.column :][:1])):
            self.count, self.line = self.count + 1, self.line or number

    def check(self, arcs: Counter[tuple[str, str]]) -> None:
        """Refuse a table in which some weights are zero, and some are not."""
        if 0 < self.count < arcs.total() and (self.named or all(a[::-1] in arcs for a in arcs)):
            found = f"Line {self.line} has the weight zero, which may mean that there is no arc"
            raise regardless(f"{found}; remove such rows", self.ends)
