"""The one rule that turns a claim's conditions into its verdict."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from twoheads.artifact.statistics import Interval, Share

State = Literal["holds", "fails", "open"]
Verdict = Literal[
    "supported", "partly supported", "not supported", "undecided", "not testable", "withdrawn"
]


@dataclass(frozen=True)
class Check:
    """A condition that no choice of seeds can change, such as what a proof predicts.

    A claim is still partly supported if only a ``detail`` of it fails.
    """

    name: str
    holds: bool
    detail: bool = False

    @property
    def state(self) -> State:
        return "holds" if self.holds else "fails"

    def plain(self) -> dict[str, Any]:
        """For JSON."""
        return {"name": self.name, "state": self.state, "detail": self.detail}


@dataclass(frozen=True)
class Estimate:
    """A sampled number, with its 95% interval over independent ``runs``.

    With a ``threshold`` it is a condition: the number must lie on that ``side`` of it.
    Without one it is only reported. ``detail`` is as in :class:`Check`.

    >>> from twoheads.artifact.ledger import Estimate
    >>> [Estimate("Share", 0.7, 0.6, 0.8, 80, threshold).state for threshold in (0.5, 0.65, 0.9)]
    ['holds', 'open', 'fails']
    """

    name: str
    value: float
    low: float
    high: float
    runs: int
    threshold: float | None = None
    side: Literal["above", "below"] = "above"
    detail: bool = False

    @classmethod
    def of(
        cls,
        name: str,
        found: Share | Interval,
        threshold: float | None = None,
        side: Literal["above", "below"] = "above",
        detail: bool = False,
    ) -> "Estimate":
        """From a result of :mod:`.statistics`."""
        return cls(name, found.value, found.low, found.high, found.total, threshold, side, detail)

    @property
    def state(self) -> State | None:
        """It holds or fails only if its whole interval is on one side of the threshold."""
        if self.threshold is None:
            return None
        if not (self.low > self.threshold or self.high < self.threshold):
            return "open"
        return "holds" if (self.low > self.threshold) == (self.side == "above") else "fails"

    def plain(self) -> dict[str, Any]:
        """For JSON, to three digits, with None for an unbounded end."""
        numbers = {key: getattr(self, key) for key in ("value", "low", "high", "threshold")}
        rounded = {
            key: float(f"{x:.3g}") if x is not None and math.isfinite(x) else None
            for key, x in numbers.items()
        }
        side = None if self.threshold is None else self.side
        judged = {"side": side, "state": self.state, "close": self.state == "open"}
        return {
            "name": self.name,
            "runs": int(self.runs),
            **rounded,
            **judged,
            "detail": self.detail,
        }


def verdict(conditions: Iterable[Check | Estimate]) -> Verdict:
    """The verdict, which is undecided if an open condition could change it.

    >>> verdict([Check("Exact", True), Estimate("Share", 0.7, 0.6, 0.8, 80, 0.65)])
    'undecided'
    """
    judged = [each for each in conditions if each.state]
    main, details = ({c.state for c in judged if c.detail == kind} for kind in (False, True))
    if not main:
        return "not testable"
    if "fails" in main:
        return "not supported"
    if "open" in main:
        return "undecided"
    if "fails" in details:
        return "partly supported"
    return "undecided" if "open" in details else "supported"
