"""Shares, quantiles and fits. Every interval is a 95% one, over independent runs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import binom, binomtest, linregress, norm, sem, t

__all__ = [
    "Interval",
    "Line",
    "PowerLaw",
    "Quantile",
    "Share",
    "line",
    "mean",
    "power_law",
    "quantile",
    "ratio",
    "share",
]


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

    >>> from twoheads.artifact.statistics import share
    >>> print(share([True] * 30 + [False] * 10))
    30 of 40 runs (95% interval 0.60 to 0.86)
    """
    flags = np.asarray(successes, dtype=bool)
    count = int(flags.sum())
    low, high = binomtest(count, flags.size).proportion_ci(method="wilson")
    return Share(count, flags.size, float(low), float(high))


@dataclass(frozen=True)
class Interval:
    """A ``value`` from ``total`` runs, and the ends of its interval."""

    value: float
    total: int
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        value, low, high = (format(x, spec or ".3g") for x in (self.value, self.low, self.high))
        bounded = np.isfinite([self.low, self.high]).any()
        interval = f"95% interval {low} to {high}" if bounded else "no finite 95% interval"
        return f"{value} ({self.total} runs; {interval})"

    def __str__(self) -> str:
        return format(self)


def mean(values: ArrayLike) -> Interval:
    """The mean, with Student's interval, which suits values with no long tail.

    >>> from twoheads.artifact.statistics import mean
    >>> print(f"{mean([1, 2, 3, 4, 5]):.2f}")
    3.00 (5 runs; 95% interval 1.04 to 4.96)
    """
    numbers = np.ravel(values).astype(float)
    centre, half = numbers.mean(), t.ppf(0.975, numbers.size - 1) * sem(numbers)
    return Interval(float(centre), numbers.size, float(centre - half), float(centre + half))


def ratio(top: Share, bottom: Share) -> Interval:
    """The ratio of two independent shares, with Katz's interval on the logarithm.

    A half is added to each count and total, so that a count of 0 still has an interval.

    >>> from twoheads.artifact.statistics import ratio, share
    >>> print(f"{ratio(share([1, 0] * 50), share([1, 0, 0, 0] * 25)):.2f}")
    1.98 (200 runs; 95% interval 1.34 to 2.92)
    """
    counts, totals = np.add([[top.count, bottom.count], [top.total, bottom.total]], 0.5)
    value = float(np.divide(*(counts / totals)))
    factor = float(np.exp(norm.ppf(0.975) * np.sqrt(np.sum(1 / counts - 1 / totals))))
    return Interval(value, top.total + bottom.total, value / factor, value * factor)


class Quantile(Interval):
    """A quantile, with an interval that assumes no distribution."""


def quantile(values: ArrayLike, level: float = 0.5) -> Quantile:
    """The median, or another quantile, between two order statistics.

    An end is infinite when the values are too few for it: a median needs six.

    >>> from twoheads.artifact.statistics import quantile
    >>> print(f"{quantile(range(1, 17)):.1f}")
    8.5 (16 runs; 95% interval 4.0 to 13.0)
    """
    ranked = np.concatenate([[-np.inf], np.sort(values, axis=None), [np.inf]])
    total = len(ranked) - 2
    below, above = binom.ppf([0.025, 0.975], total, level).astype(int)
    value = float(np.quantile(ranked[1:-1], level))
    return Quantile(value, total, float(ranked[below]), float(ranked[above + 1]))


@dataclass(frozen=True)
class Line:
    """y ≈ ``slope`` · x + ``intercept``, to within ``residual`` at every point."""

    slope: float
    intercept: float
    residual: float


def line(x: ArrayLike, y: ArrayLike) -> Line:
    """The least-squares line."""
    xs, ys = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    slope, intercept = map(float, np.polyfit(xs, ys, 1))
    return Line(slope, intercept, float(np.abs(slope * xs + intercept - ys).max()))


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
