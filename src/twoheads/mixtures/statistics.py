"""Shares and exponents, each with what it rests on and a 95% interval."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binomtest, linregress, t


@dataclass(frozen=True)
class Share:
    """``count`` of ``total``, with Wilson's interval."""

    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.count / self.total

    def __str__(self) -> str:
        return f"{self.count} of {self.total} runs (95% interval {self.low:.2f} to {self.high:.2f})"


def share(successes: ArrayLike) -> Share:
    """The share of true entries.

    >>> print(share([True] * 30 + [False] * 10))
    30 of 40 runs (95% interval 0.60 to 0.86)
    """
    flags = np.asarray(successes, dtype=bool)
    count = int(flags.sum())
    low, high = binomtest(count, flags.size).proportion_ci(method="wilson")
    return Share(count, flags.size, float(low), float(high))


@dataclass(frozen=True)
class PowerLaw:
    """y ≈ ``factor`` · m ** ``exponent``, fitted for widths m from ``first`` to ``last``."""

    exponent: float
    low: float
    high: float
    factor: float
    first: float
    last: float

    def __str__(self) -> str:
        low, mid, high = (round(x, 2) + 0.0 for x in (self.low, self.exponent, self.high))
        span = f"m = {self.first:,.0f} to {self.last:,.0f}"
        return f"{mid:.2f} (95% interval {low:.2f} to {high:.2f}; {span})"


def power_law(samples: dict[int, ArrayLike]) -> PowerLaw:
    """Least squares on log axes over every positive value, given the values at each width.

    Without three such values over two widths there is no fit, and every number is NaN.
    """
    pairs = [(m, y) for m, values in samples.items() for y in np.ravel(values) if y > 0]
    widths = {m for m, _ in pairs}
    if len(pairs) < 3 or len(widths) < 2:
        return PowerLaw(*[np.nan] * 6)
    fit = linregress(*np.log(pairs).T)
    half = t.ppf(0.975, len(pairs) - 2) * fit.stderr
    slope = float(fit.slope)
    return PowerLaw(
        slope, slope - half, slope + half, np.exp(fit.intercept), min(widths), max(widths)
    )
