"""Tables as CSV text that a spreadsheet will not run."""

import re
from typing import TYPE_CHECKING, Any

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
