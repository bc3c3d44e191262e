"""Edge lists: one arc on each line, below any comments, title and header."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain

from twoheads.errors import InputError, parameter
from twoheads.readers import lookalikes
from twoheads.readers.collect import Collector, clean, quoted
from twoheads.readers.columns import Pair, Table, check_first_two, chosen, named, transposed
from twoheads.readers.header import has_row_names, is_header, titles
from twoheads.readers.rows import Row, find_delimiter, split, usual_width

SAMPLE = 200_000  # fields from which the layout is judged; a long one counts as several


def read(
    text: str,
    into: Collector,
    header: bool | None,
    delimiter: str | None,
    columns: Sequence[int | str] | None,
) -> None:
    """Collect the arcs of an edge list. An option that is None follows from the manual's rules."""
    delimiter = delimiter or find_delimiter(text)
    rows = split(text, delimiter, into)
    sample, complete = _sample(rows)
    asked = [str(column) for column in columns or () if not str(column).isdigit()]
    start = titles(sample, delimiter == " ", asked)
    above, sample = [(n, " ".join(cells).strip()) for n, cells in sample[:start]], sample[start:]
    (line, top), table = sample[0], [cells for _, cells in sample]
    lookalikes.check_preamble([each for each in [*into.comments, *above] if each[0] < line])
    if not columns and not named(top):
        lookalikes.check_matrix(table, complete)

    row_names = header is not False and has_row_names(table, text.startswith('"'))
    if row_names and top[0]:
        top.insert(0, "")
    names, width = None if header is False else named(top), usual_width(table)
    skip = header if header is not None else bool(asked or names or row_names) or None
    ends = chosen(columns, top) if columns else names or _first_two(table, row_names)
    if not columns and not (names and len(top) >= width):
        _check_ends(table, ends, skip, into)

    zeros = lookalikes.Zeros(top, ends)
    widest = max(width, len(top)) if skip else width
    for number, cells in chain(sample[1:] if skip else sample, rows):
        if len(cells) > 2 and not columns:
            zeros.see(number, cells)
            if number > line:  # the first row may yet prove to be a header
                lookalikes.check_row(number, cells, ends, widest, delimiter == " ")
        into.arc(*_arc(number, cells, ends))

    tail, head = (top[i] if i < len(top) else "" for i in ends)
    if skip is None and is_header(sample, (tail, head), into.arcs):
        skip = True
        into.arcs -= Counter([(tail, head)])
    if skip and header is None and not asked:
        found = f"Line {line} ({quoted(tail)} to {quoted(head)}) was read as a header"
        into.notice("header", f"{found}; {parameter('header', False)} makes it an arc.")
    used = (end for arc in into.arcs if arc != (tail, head) for end in arc)
    could_be_arc = tail.isdecimal() or not {tail, head}.isdisjoint(used)
    if skip and not could_be_arc and into.arcs.pop((tail, head), 0):
        into.notice("repeats", "Skipped the rows that repeat the header.")
    if not skip and not columns:
        lookalikes.check_row(line, top, ends, width, delimiter == " ")
    zeros.check(into.arcs)
    _account_for_skipped(above, into)


def _sample(rows: Iterator[Row]) -> tuple[list[Row], bool]:
    """The first rows, and whether they are all that there are."""
    sample, size = [], 0
    for number, cells in rows:
        sample.append((number, [clean(cell) for cell in cells]))
        if (size := size + len(cells) + len("".join(cells)) // 100) > SAMPLE:
            return sample, False
    if not sample:
        raise InputError(
            "The input is empty apart from comments; give one arc on each line, "
            "and quote a label that starts with # or %."
        )
    return sample, True


def _first_two(table: Table, row_names: bool) -> Pair:
    used = [i for i, column in enumerate(transposed(table)) if any(column) and i >= row_names]
    return (used[0], used[1]) if len(used) >= 2 else (0, 1)


def _check_ends(table: Table, ends: Pair, skip: bool | None, into: Collector) -> None:
    """Refuse columns that no header names, unless the rows bear them out."""
    top, *below = table
    labels = {cell for cells in below for cell in cells[min(ends) : max(ends) + 1]}
    names = top if below and (skip or (skip is None and labels.isdisjoint(top))) else []
    table = below if names else table
    check_first_two(table, ends, names)
    lookalikes.check_list(table, ends)
    if extra := next((cell for cells in table for cell in cells[max(ends) + 1 :] if cell), None):
        found = f"Ignored the fields beside the two labels, such as {quoted(extra)}"
        into.notice("columns", f"{found}; {parameter('columns')} picks others.")


def _arc(number: int, cells: list[str], ends: Pair) -> tuple[str, str]:
    """The two labels of a row."""
    i, j = ends
    if len(cells) <= max(ends) or not all(arc := (clean(cells[i]), clean(cells[j]))):
        raise InputError(
            f"Line {number}: {quoted(', '.join(cells))} is not an arc; give two labels, with "
            "the same comma, semicolon, tab or spaces on every line, or start the line with #."
        )
    return arc


def _account_for_skipped(above: list[tuple[int, str]], into: Collector) -> None:
    """Refuse a title or a comment that starts with a vertex, since it may be a broken arc."""
    vertices = set(into.undeclared())
    for number, text in [*above, *into.comments]:
        words = re.split(r"[\s,;]+", text)
        tag = re.match(r"[#%]\w", text) and len(words) >= 2
        if (tag or ((number, text) in above and len(words) <= 2)) and words[0] in vertices:
            raise InputError(
                f"Line {number} starts with the vertex {quoted(words[0])}, but is no arc; give two "
                "labels, and quote one that starts with # or %. Or start the line with '# '."
            )
        if tag and (len(words) == 2 or words[1] in vertices):
            into.notice("comment", f"Skipped line {number} as a comment; quote a label with #.")
    if above:
        first, last = above[0][0], above[-1][0]
        where = f"line {first}" if first == last else f"lines {first}-{last}"
        into.notice("title", f"Skipped {where} as a title ({quoted(above[0][1])}).")
