"""What stands above the arcs of an edge list: titles, then perhaps a header."""

import re
from collections import Counter
from collections.abc import Sequence

from twoheads.errors import InputError, parameter
from twoheads.readers.collect import quoted
from twoheads.readers.columns import NUMBER, Table, named, overlap, transposed
from twoheads.readers.rows import Row, usual_width

MAX_TITLES = 10
# These could as well be vertices, so they count only when no other row uses them.
_LIKELY = re.compile(
    r"(node|vertex|id|gene|protein|user)[ _]?[ab12]|(col|column|var|level)[ _]?[ab012]|[uvij]"
    r"|head|tail|start|end|parent|child|predator|prey|sender|receiver|recipient|citing|cited"
    r"|caller|callee|before|after|von|nach|quelle|ziel|origen|destino",
    re.I,
)


def titles(sample: Sequence[Row], spaces: bool, asked: Sequence[str]) -> int:
    """How many rows stand above a row of known names, or else are too short or long for arcs."""
    table = [cells for _, cells in sample]
    width, found = usual_width(table[1:] or table), None
    for i, cells in enumerate(table[: MAX_TITLES + 1]):
        filled, labels = [cell for cell in cells if cell], _labels(table[i + 1 :])
        names = named(cells) and not (spaces and len(cells) > width)  # or else it is a sentence
        if names or (asked and set(asked) <= set(cells)):
            return i
        if len(filled) < 2:
            continue
        linked = not labels.isdisjoint([*filled[:2], filled[-1]])
        # Below several rows that could be arcs, such as a b and c d, the row i j is one too.
        if not linked and found in (None, i - 1) and all(map(_LIKELY.fullmatch, filled[:2])):
            return i
        apart = i + 1 < len(sample) and sample[i + 1][0] > sample[i][0] + 1
        numbers = NUMBER.fullmatch(filled[0]) and NUMBER.fullmatch(filled[1])
        if len(cells) == width or numbers or (linked and not apart) or _short(table[i:]):
            found = i if found is None else found
            if linked and len(cells) == width:
                break
    return found or 0


def _labels(table: Table) -> set[str]:
    return {cell for cells in table for cell in cells[:2]} - {""}


def _short(table: Table) -> bool:
    """Whether the first row has no numbers, and one field less than all the others."""
    top, *below = table
    return {len(cells) - 1 for cells in below} == {len(top)} and not any(map(NUMBER.fullmatch, top))


def has_row_names(table: Table, quotes: bool) -> bool:
    """Whether the first column names the rows, under an empty cell (pandas) or under none (R).

    A short first row may be a title, so R's names must be numbers that stand out, by ``quotes`` or
    beside words; or else the later columns must overlap.
    """
    top, *below = table
    keys = {cells[0] for cells in below} - {""}
    if len(keys) < len(below) or not below:
        return False
    if len(top) >= 3 and not top[0]:
        return all(map(str.isdecimal, keys)) or not any(map(NUMBER.fullmatch, top))
    if not _short(table) or len(top) < 2 or not _labels(below).isdisjoint(top):
        return False
    (i, j), columns = named(top) or (0, 1), transposed(below)
    later = overlap(columns[i + 1], columns[j + 1])
    numbered = all(map(str.isdecimal, keys)) and (quotes or not NUMBER.fullmatch(below[0][1]))
    return numbered or 0 < later >= overlap(columns[i], columns[j])


def is_header(sample: Sequence[Row], ends: tuple[str, str], rest: Counter[tuple[str, str]]) -> bool:
    """Judge a first row that has no known names by the ``rest`` of the arcs, or refuse to."""
    (number, top), rest = sample[0], rest - Counter({ends: rest[ends]})
    degree = Counter(label for arc in rest for label in arc)
    line = f"Line {number} ({quoted(ends[0])} to {quoted(ends[1])})"
    either = f"give {parameter('header', False)} or {parameter('header', True)}"
    if rest.total() >= 3 and all(map(str.isdecimal, [*ends, *degree])):
        vertices, arcs = map(float, ends)  # some programs start with these two counts
        if vertices >= max(len(degree), *map(float, degree)):
            if arcs == rest.total() and ends[1] not in degree and len(top) == 2:
                return True
            if arcs != vertices and arcs in (rest.total(), rest.total() * len(sample[-1][1])):
                raise InputError(
                    f"{line} could be an arc, or count the vertices and arcs; {either} if each "
                    "line below is one arc. Adjacency lists are not read."
                )
    if not rest or ends[0] == ends[1] or any(end in degree for end in ends):
        return False
    numeric = [any(c) and all(map(NUMBER.fullmatch, filter(None, c))) for c in _below(sample)]
    above = [bool(NUMBER.fullmatch(c)) for c, n in zip(top, numeric, strict=False) if c and n]
    if all(map(_LIKELY.fullmatch, ends)) or not all(above):  # a word above numbers
        return True
    if above or {*map(_shape, ends)} <= {*map(_shape, degree)}:
        return False
    if any(degree[tail] == degree[head] == 1 for tail, head in rest):  # others stand alone too
        raise InputError(f"{line} could be an arc or a header; {either}, and start a title with #.")
    return True


def _below(sample: Sequence[Row]) -> list[tuple[str, ...]]:
    return transposed([cells for _, cells in sample[1:] if cells != sample[0][1]])


def _shape(label: str) -> str:
    """What the labels of a series share, as 'v7' and 'v12', 'a' and 'b', or 'OSL' and 'LIM' do."""
    shape = re.sub(r"\d+", "9", label)
    return re.sub(r"[^\W\d]", "A", shape) if len(shape) == 1 or shape.isupper() else shape
