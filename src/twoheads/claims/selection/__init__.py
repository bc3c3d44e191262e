"""The claims of Part I, and what they share."""

from collections.abc import Callable, Iterable

from twoheads.artifact.statistics import Share
from twoheads.selection.model import Transformer

Build = Callable[..., Transformer]
SOMETIMES = 1 / 8  # the least share of seeds that we count as a way in which training can go


def listed(values: Iterable[object], spec: str = "") -> str:
    """Two or more values as a sentence lists them.

    >>> listed([0.5, 0.25, 1], ".0%")
    '50%, 25% and 100%'
    """
    *first, last = (format(value, spec) for value in values)
    return f"{', '.join(first)} and {last}"


def counts(shares: dict[int, Share]) -> str:
    """The counts of shares that have one total, as in "3, 5 and 2 of 16"."""
    (total,) = {each.total for each in shares.values()}
    return f"{listed(each.count for each in shares.values())} of {total}"
