"""The claims of Part III. We have only the paper's abstract, so the model that they test is ours.

The abstract says "with high probability", and "for every K". :class:`Rate` is how we read that.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from twoheads.artifact.ledger import Estimate, Verdict, bound, verdict
from twoheads.artifact.statistics import Share, share
from twoheads.artifact.store import Run
from twoheads.mixtures.task import Array

COUNTS = (2, 3, 5, 8)  # the values of K at infinite width
OVERALL, EACH = 0.9, 0.8
USUALLY = f"at least {OVERALL:.0%} of all runs, and {EACH:.0%} at each K"
PARTLY = f"Partly supported if at least half of the values of K reach {EACH:.0%}."
SETTING = "We run 20 seeds at each of K = 2, 3, 4, 5, 8 and 16, with width 1,024."
FAILS = f"Fewer than {EACH:.0%} of its runs must pass."
SKIPPED = f"The control skips stage 2 (K = 3, 16 seeds at five widths from 16 to 4,096). {FAILS}"


@dataclass(frozen=True)
class Rate:
    """How often something happened, over all runs and at each K."""

    overall: Share
    each: dict[int, Share]

    @classmethod
    def of(cls, flags: Mapping[int, Iterable[bool]]) -> "Rate":
        listed = {count: list(each) for count, each in flags.items()}
        everything = [flag for each in listed.values() for flag in each]
        return cls(share(everything), {count: share(each) for count, each in listed.items()})

    @classmethod
    def over(cls, runs: Iterable[Run], happened: Callable[[Run], Array]) -> "Rate":
        flags: dict[int, list[bool]] = {}
        for run in runs:
            flags.setdefault(run.components, []).extend(happened(run))
        return cls.of(flags)

    @property
    def holds(self) -> bool:
        return self.overall.value >= OVERALL and all(s.value >= EACH for s in self.each.values())

    def verdict(self, control: Share, rest: bool = True) -> Verdict:
        """A criterion that its control meets too decides nothing. ``rest`` is its other part."""
        half = 2 * sum(s.value >= EACH for s in self.each.values()) >= len(self.each)
        return verdict(self.holds and rest, half) if control.value < EACH else "not testable"

    def estimates(self, what: str, control: Share | None = None) -> list[Estimate]:
        """The shares that :meth:`verdict` compares with a threshold."""
        count, worst = min(self.each.items(), key=lambda item: item[1].value)
        return [
            Estimate.of(f"Share {what}", self.overall, OVERALL),
            Estimate.of(f"The same at K = {count} (no K does worse)", worst, EACH),
            *([Estimate.of("The same in the control", control, EACH)] if control else []),
        ]

    def __str__(self) -> str:
        return counted(self.overall)


def counted(found: Share) -> str:
    """A share as a person would say it."""
    amount = {0: "none of the", found.total: "all"}.get(found.count, f"{found.count} of the")
    return f"{amount} {found.total}"


def under(value: float, floor: float) -> str:
    """A bound on round-off, in words."""
    return bound(value, floor).replace("<", "under")
