"""Which two columns of a table hold the tails and the heads."""

import re
from collections.abc import Sequence
from itertools import combinations, product, zip_longest
from operator import eq

from twoheads.errors import InputError, parameter
from twoheads.readers.collect import quoted

Pair = tuple[int, int]
Table = Sequence[list[str]]
MAX_COLUMNS = 100  # in a table whose ends are not named
NUMBER = re.compile(r"[-+−]?(\d+([.,]\d*)?|[.,]\d+)([eE][-+]?\d+)?")
MEASURE = re.compile(rf"{NUMBER.pattern}|\d+[-/.]\d+[-/.]\d+.*|NA|NaN|nan")  # or a date
WEIGHT = re.compile("weights?|value|count|freq(uency)?", re.I)
_KEY = re.compile(r"(edge|row)?[ _]?(id|index|key|no\.?|nr)|date|time(stamp)?|year", re.I)
_FILLER = r"((?>(?:node|vertex|id|name|label|airport|city|station|user|page|[\W_])*))"
_TAIL = re.compile(rf"{_FILLER}(source|src|from|origin|winner|subject|start_id.*){_FILLER}")
_HEAD = re.compile(rf"{_FILLER}(target|tgt|dst|dest|destination|to|loser|object|end_id.*){_FILLER}")
_PARTNERS = {"source": "target", "src": "dst", "from": "to", "winner": "loser"}


def named(cells: Sequence[str]) -> Pair | None:
    """The columns that this row calls tails and heads. Names that mirror each other come first.

    >>> named(["source", "to_id", "from_id"])
    (2, 1)
    """
    tails, heads = (
        [(i, match) for i, cell in enumerate(cells) if (match := end.fullmatch(cell.lower()))][:9]
        for end in (_TAIL, _HEAD)
    )
    pairs = [
        (tail.expand(rf"\g<1>{_PARTNERS.get(tail[2])}\3") != head[0], i, j)
        for (i, tail), (j, head) in product(tails, heads)
    ]
    return min(pairs)[1:] if pairs else None


def chosen(columns: Sequence[int | str], cells: Sequence[str]) -> Pair:
    """The two columns that the user gave by number, or by their names in this row."""
    found = []
    for column in map(str, columns):
        if re.fullmatch(r"[1-9]\d{0,5}", column):
            found.append(int(column) - 1)
        elif column in cells and not column.isdigit():
            found.append(cells.index(column))
        else:
            raise InputError(
                f"No column is called {quoted(column)}; columns are numbered from 1, and the "
                f"first row has {', '.join(map(quoted, cells[:8]))}."
            )
    if len(set(found)) != 2 or len(found) != 2:
        raise InputError("Columns must be two different ones: the tails, then the heads.")
    return found[0], found[1]


def transposed(table: Table) -> list[tuple[str, ...]]:
    """The columns of a table, with empty cells where a row is short."""
    return list(zip_longest(*table, fillvalue=""))


def overlap(tails: Sequence[str], heads: Sequence[str]) -> float:
    """The share of their labels that two columns both hold, less the share of loops."""
    left, right = set(tails) - {""}, set(heads) - {""}
    loops = sum(map(eq, tails, heads)) / len(tails)
    return len(left & right) / max(1, len(left | right)) * (1 - loops)


def _kind(column: Sequence[str]) -> str:
    labels = set(column) - {""}
    if labels and all(map(str.isdecimal, labels)):
        return "whole"
    return "measure" if all(map(MEASURE.fullmatch, labels)) else "word"


def check_first_two(table: Table, ends: Pair, names: Sequence[str]) -> None:
    """Refuse to take the first two columns for the ends if two others could be.

    Those are two columns of words, or two of whole numbers. They are no rivals to first columns
    that share words. Numbers meet by chance, so there it counts how well they overlap. The
    header's ``names`` can mark a weight, or an id: as can one name too few.
    """
    if max(map(len, table)) > MAX_COLUMNS:
        raise InputError(f"There are over {MAX_COLUMNS} columns; give {parameter('columns')}.")
    columns = transposed(table)
    short = 0 < len(names) < len(columns)
    weights = {i for i, name in enumerate(names) if WEIGHT.fullmatch(name) and not short}
    kinds = ["measure" if i in weights else _kind(column) for i, column in enumerate(columns)]
    rivals = {
        (i, j): overlap(columns[i], columns[j])
        for i, j in combinations(range(ends[0], len(columns)), 2)
        if kinds[i] == kinds[j] != "measure" and (i, j) != ends
    }
    if weights.intersection(ends):
        raise InputError(f"The header calls one end a weight; give {parameter('columns')}.")
    if not rivals:
        return
    best = max(rivals, key=lambda pair: (rivals[pair], pair[0] == ends[1]))
    tails, heads = (columns[i] for i in ends)
    ours, could_be_ids = overlap(tails, heads), len(set(tails)) == len(tails)
    if {kinds[i] for i in ends} != {"whole"}:
        clear = ours > (0 if kinds[ends[0]] == kinds[ends[1]] else rivals[best])
    elif short or (names and _KEY.fullmatch(names[ends[0]])):
        clear = False
    else:
        clear = rivals[best] <= ours > 0 if could_be_ids else rivals[best] <= 2 * ours
    if not clear:
        readings = (
            f"{parameter('columns', (i + 1, j + 1))} for {quoted(columns[i][0])} to "
            + quoted(columns[j][0])
            for i, j in (best, ends)
        )
        raise InputError(
            f"It is unclear which columns hold the arcs; give {', or '.join(readings)}. "
            "Quote any label that holds the delimiter."
        )
