"""The lines of a table as rows of fields. `csv` splits them, once the delimiter is known."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from twoheads.errors import InputError, parameter
from twoheads.readers.collect import PADDING, Collector, clean
from twoheads.readers.columns import MEASURE
from twoheads.readers.text import MAX_LINE, lines_of

Row = tuple[int, list[str]]  # the number of a line, and its fields
DELIMITERS = {"tab": "\t", "semicolon": ";", "comma": ",", "space": " "}
_ALIGNED = "  "  # columns parted by several spaces, whose labels hold single ones
_HINT = re.compile(r'"?sep=([,;\t])"? *(?![^\r\n])', re.I)  # Excel's way to name the delimiter


def split(text: str, delimiter: str, into: Collector) -> Iterator[Row]:
    """The rows that hold something. Comments go to the collector."""
    mark, start = "\t" if delimiter == _ALIGNED else delimiter, 0
    special = re.compile("[#%{(']" + '|" ' * (mark != " "))
    dialect = re.compile(
        rf"(?:\A|(?<={mark})) *+(?:(?P<tuple>\([^(),\t\"]++, [^()\t\"]*+\))|'(?P<single>[^'\"]*+)')"
        rf"(?= *(?:{mark}|\Z)| \()"  # a label as Python prints it
        rf"|(?P<kept>\"[^\"]*+\"?)(?: ++(?={mark}|\Z))?"
        r"|[ \t,;] ?\{(?:'[^{}]*+)?\}\Z"  # networkx's dictionary of attributes
        r"|(?P<remark> # .*)" + r'|\A(?P<arc>[^ "]++ ++[^ "]++) ++[#%].*' * (mark == " ")
    )

    def as_csv(match: re.Match[str]) -> str:
        if match["remark"] and mark != " ":
            into.notice("remark", f"Line {start}: the text after ' # ' was read as a comment.")
        part = match[match.lastgroup] if match.lastgroup not in (None, "remark") else ""
        return f'"{part}"' if match.lastgroup in ("tuple", "single") else part

    def lines() -> Iterator[str]:
        nonlocal start
        every = lines_of(text, into.progress)
        for number, line in islice(enumerate(every, 1), bool(_HINT.match(text)), None):
            if len(line) > MAX_LINE:
                raise InputError(f"Line {number} has over {MAX_LINE:,} characters, the limit.")
            if start:  # a quoted field goes on
                yield "\n" + line
            elif (bare := line.lstrip(PADDING)).startswith(("#", "%")):
                into.comment(number, bare)
            elif bare.strip(PADDING + ',;"'):
                start = number
                if delimiter == _ALIGNED:
                    line = re.sub(" {2,}", "\t", clean(line))
                elif delimiter == " ":
                    line = clean(line).replace("\t", " ")
                yield dialect.sub(as_csv, line) if special.search(line) else line

    try:
        for cells in csv.reader(lines(), delimiter=mark, skipinitialspace=True, strict=True):
            yield start, cells
            start = 0
    except csv.Error as error:
        raise InputError(
            f"Line {start}: a quote is out of place, or a field is too long ({error}); enclose "
            'the whole field in quotes, and write a quote inside it as "".'
        ) from None


def usual_width(table: Sequence[list[str]]) -> int:
    """The commonest number of fields among the rows that have two; of equals, the smallest."""
    widths = Counter(len(cells) for cells in table if len(cells) >= 2)
    return min(widths, key=lambda width: (-widths[width], width), default=2)


def find_delimiter(text: str) -> str:
    """Of the delimiters that split the top lines, the one that makes most heads into tails too.

    Labels may hold spaces, so spaces need such labels, even rows, and no other delimiter inside.
    They also give way to tabs, unless those only set off a weight or a date.
    """
    if hint := _HINT.match(text):
        return hint[1]
    scores = {}
    tabbed = False
    for delimiter in (*DELIMITERS.values(), _ALIGNED):
        table: list[list[str]] = []
        with suppress(InputError):  # quotes are out of place under a wrong delimiter
            for _, cells in islice(split(text[:MAX_LINE], delimiter, Collector()), 200):
                table.append([clean(cell) for cell in cells])
        filled = [[cell for cell in cells if cell] for cells in table]
        arcs = [cells for cells in filled if len(cells) >= 2]
        if not arcs or (2 * len(arcs) < len(table) and min(map(len, filled[-2:])) < 2):
            continue
        shared = len({cells[0] for cells in arcs} & {cells[1] for cells in arcs})
        widths, width = [len(cells) for cells in table], usual_width(table)
        even = set(widths[widths.index(width) :]) == {width} and 2 * widths.count(width) > len(arcs)
        cut = any(re.fullmatch(r"\S*[,;]\S*", cell) for cell in arcs[-1][:2])
        if delimiter == "\t":
            tabbed = even and not MEASURE.fullmatch(arcs[-1][1])
        if " " not in delimiter or (shared and even and not cut and not tabbed):
            scores[delimiter] = shared, widths.count(width)
    best = max(scores, key=scores.__getitem__, default=" ")
    if best == ";" and scores.get(",") == scores[";"]:
        raise InputError(
            "Both semicolons and commas could part the fields; give "
            f"{parameter('delimiter', 'semicolon')} or {parameter('delimiter', 'comma')}."
        )
    return best
