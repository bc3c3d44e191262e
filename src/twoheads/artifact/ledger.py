"""Claims: a statement, a measurement and a criterion, from which the verdict is computed."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

from twoheads.artifact.paths import PARTS

Verdict = Literal["supported", "partly supported", "not supported", "not testable"]
Facts = dict[str, Any]
Entry = dict[str, Any]


def verdict(full: bool, partial: bool = False) -> Verdict:
    """The verdict, given whether the whole criterion holds and whether its weaker part does."""
    return "supported" if full else "partly supported" if partial else "not supported"


def bound(value: float, floor: float = 1e-9) -> str:
    """Round-off as a bound that reads the same on every CPU.

    >>> bound(3e-13), bound(4e-5)
    ('< 1e-09', '< 1e-04')
    """
    if not math.isfinite(value):
        return str(value)
    limit = floor if abs(value) < floor else 10.0 ** (math.floor(math.log10(abs(value))) + 1)
    return f"< {limit:.0e}"


@dataclass(frozen=True)
class Claim:
    """``measure`` gathers facts, ``measured`` words them, and ``judge`` applies the criterion."""

    id: str
    statement: str
    origin: Literal["paper", "ours"]
    reconstructed: bool
    evidence: Literal["proof", "exhaustive", "sampled"]
    reported: str
    criterion: str
    figure: str
    measure: Callable[..., Facts]
    measured: str | Callable[[Facts], str]
    judge: Callable[[Facts], Verdict]

    def evaluate(self) -> Entry:
        """Measure now, and return the claim's entry in the ledger."""
        facts = self.measure()
        words = self.measured(facts) if callable(self.measured) else self.measured.format(**facts)
        return {
            "id": self.id,
            "statement": self.statement,
            "origin": self.origin,
            "reconstructed": self.reconstructed,
            "evidence": self.evidence,
            "reported": self.reported,
            "measured": words,
            "criterion": self.criterion,
            "figure": self.figure,
            "verdict": self.judge(facts),
        }


def claims(parts: Iterable[str] = PARTS) -> dict[str, Claim]:
    """The claims of these parts, by id, in the order of the book."""
    modules = [import_module(f"twoheads.{part}.claims") for part in parts]
    return {claim.id: claim for module in modules for claim in module.CLAIMS}


def find(claim_id: str) -> Claim:
    """One claim. Only its own part is imported."""
    part = dict(zip("SMD", PARTS, strict=True))[claim_id[0]]
    return claims([part])[claim_id]
