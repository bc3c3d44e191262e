"""Tables as CSV text, and their comparison with what was published."""

import csv
import io
import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twoheads.errors import RunError

if TYPE_CHECKING:
    from pandas import DataFrame

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


def inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe leads it."""
    risky = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky and not _NUMBER.fullmatch(value) else value


def to_csv(table: "DataFrame", digits: int = 9) -> str:
    """Nine digits hold a float32 exactly, and seventeen a float64."""
    text = table.select_dtypes(exclude=["number", "bool"])
    safe = table.copy()
    safe[text.columns] = text.astype(object).map(inert)
    safe = safe.rename(columns=inert)
    return safe.to_csv(index=False, lineterminator="\n", float_format=f"%.{digits}g")


def difference(old: str, new: str, rtol: float = 1e-4, atol: float = 1e-9) -> str | None:
    """The first way in which two tables differ by more than the tolerance, if there is one."""
    before, after = (list(csv.reader(io.StringIO(text))) for text in (old, new))
    if before[0] != after[0]:
        return f"its columns are {', '.join(after[0])}"
    if len(before) != len(after):
        return f"it has {len(after) - 1} rows, not {len(before) - 1}"
    for line, (was, now) in enumerate(zip(before, after, strict=True), 1):
        for column, a, b in zip(before[0], was, now, strict=True):
            if a == b:
                continue
            numbers = _NUMBER.fullmatch(a) and _NUMBER.fullmatch(b)
            if not (numbers and math.isclose(float(a), float(b), rel_tol=rtol, abs_tol=atol)):
                return f"{column} on line {line} is {b!r}, not {a!r}"
    return None


def check_published(book: Path, name: str, tables: Mapping[str, str]) -> None:
    """Fail unless a figure's tables, by suffix, are the published ones within its tolerance."""
    notebook = json.loads((book / "chapters" / "figures" / f"{name}.ipynb").read_bytes())
    settings = notebook["metadata"].get("twoheads", {})
    tolerance = {key: settings[key] for key in ("rtol", "atol") if key in settings}
    for suffix, text in tables.items():
        file = book / "data" / "figures" / f"{name}.{suffix}"
        old = file.read_text(encoding="utf-8") if file.exists() else None
        if problem := difference(old, text, **tolerance) if old else "it is not published":
            raise RunError(
                f"The plot {name} has changed: in {file.name}, {problem}. If that is meant, run "
                "`twoheads book --update`."
            )
