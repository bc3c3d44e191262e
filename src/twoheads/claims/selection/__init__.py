"""The claims of Part I, and what they share."""

from collections.abc import Iterable

from twoheads.artifact.statistics import Share

SOMETIMES = 1 / 8  # the least share of seeds that we count as a way in which training can go


def listed(values: Iterable[object]) -> str:
    """Two or more values as a sentence lists them.

    >>> listed([4, 6, 10])
    '4, 6 and 10'
    """
    *first, last = map(str, values)
    return f"{', '.join(first)} and {last}"


def counts(shares: dict[int, Share]) -> str:
    """The counts of shares that have one total, as in "3, 5 and 2 of 16"."""
    (total,) = {each.total for each in shares.values()}
    return f"{listed(each.count for each in shares.values())} of {total}"
