"""Claims: a statement, a measurement and a criterion, from which the verdict is computed."""

import json
import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, get_args

from filelock import FileLock

from twoheads.artifact import registry
from twoheads.artifact._verdicts import Check, Estimate, Verdict, verdict
from twoheads.artifact._workers.isolation import isolated
from twoheads.artifact.experiment import AS_PUBLISHED, Source
from twoheads.artifact.outputs import write_atomically
from twoheads.artifact.paths import DATA, PARTS

__all__ = [
    "SOURCES",
    "Check",
    "Claim",
    "Estimate",
    "bound",
    "claims",
    "counted",
    "held_out",
    "reports",
    "tally",
    "withdrawn",
]

MEASURED = "TWOHEADS_MEASURED"  # set by a build: a folder in which its pages share each entry
Facts = dict[str, Any]
Entry = dict[str, Any]
#: What a verdict is a verdict on, by the claim's ``source``.
SOURCES = {
    "text": "a paper's own text",
    "summary": "a summary of a paper",
    "abstract": "our reconstruction from an abstract",
    "ours": "our own claims",
}


def bound(value: float, floor: float = 1e-9) -> str:
    """Round-off as a bound that reads the same on every CPU.

    >>> from twoheads.artifact.ledger import bound
    >>> bound(3e-13), bound(4e-5)
    ('< 1e-09', '< 1e-04')
    """
    if not math.isfinite(value):
        return str(value)
    limit = floor if abs(value) < floor else 10.0 ** (math.floor(math.log10(abs(value))) + 1)
    return f"< {limit:.0e}"


def checked(kind: Literal["boxes", "claims"], name: str) -> list[str]:
    """The formal statements that ``make proofs`` has checked for a theorem's box, or a claim."""
    theorems = json.loads((DATA / "proofs.json").read_bytes())["theorems"]
    return [theorem for theorem, covers in theorems.items() if name in covers[kind]]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """``measure`` gathers facts, ``measured`` words them, and ``conditions`` tests them.

    ``measure`` takes a :class:`.Source`, and by keyword any model that a test should break.
    ``conditions`` gives a :class:`Check` or an :class:`Estimate` for each part of the criterion.
    A claim with none is not testable. ``source`` is what we had of the paper, and ``figure`` names
    the figure that holds the claim's cases, or is empty. Unless it says otherwise, a claim is our
    own, needs nothing ``reconstructed``, and has only a sample as its ``evidence``.
    """

    id: str
    statement: str
    reconstructed: bool = False
    evidence: Literal["proof", "exhaustive", "sampled", "none"] = "sampled"
    reported: str
    measured: str | Callable[[Facts], str]
    criterion: str
    figure: str
    measure: Callable[..., Facts]
    conditions: Callable[[Facts], Iterable[Check | Estimate]] = lambda facts: ()
    source: Literal["text", "summary", "abstract", "ours"] = "ours"

    @property
    def origin(self) -> Literal["paper", "ours"]:
        """Whose claim it is."""
        return "ours" if self.source == "ours" else "paper"

    @isolated()  # on a busy machine, several threads take many times longer than one
    def evaluate(self, source: Source = AS_PUBLISHED) -> Entry:
        """Measure now, and return the claim's entry in the ledger."""
        if source is not AS_PUBLISHED or not os.environ.get(MEASURED):
            return self.entry(self.measure(source))
        path = Path(os.environ[MEASURED], f"{self.id}.json")
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write_atomically(path, json.dumps(self.entry(self.measure(source))))
        return json.loads(path.read_bytes())

    def entry(self, facts: Facts) -> Entry:
        """The claim's entry in the ledger, given what was measured."""
        words = self.measured(facts) if callable(self.measured) else self.measured.format(**facts)
        conditions = list(self.conditions(facts))
        stated = {key: value for key, value in vars(self).items() if not callable(value)}
        return stated | {
            "origin": self.origin,
            "measured": words,
            "checked": checked("claims", self.id),
            "checks": [each.plain() for each in conditions if isinstance(each, Check)],
            "estimates": [each.plain() for each in conditions if isinstance(each, Estimate)],
            "verdict": "withdrawn" if self.evidence == "none" else verdict(conditions),
        }


def withdrawn(id: str, statement: str, reason: str) -> Claim:
    """What remains of a claim of ours that we no longer make. Its id is never used again."""
    return Claim(
        id=id,
        statement=statement,
        evidence="none",
        reported="",
        measured=lambda _: reason,
        criterion="",
        figure="",
        measure=lambda _: {},
    )


def contradicts(published: Entry, new: Entry) -> bool:
    """Whether two verdicts on a claim differ, though the evidence decided both."""
    verdicts = {published["verdict"], new["verdict"]}
    return len(verdicts) == 2 and "undecided" not in verdicts


def state(condition: dict[str, Any]) -> str:
    """A word or two on one of an entry's ``checks`` or ``estimates``."""
    word = (condition["state"] or "not judged").capitalize()
    return f"{word} (a detail)" if condition["detail"] else word


def interval(estimate: dict[str, Any]) -> str:
    """One of an entry's ``estimates``, in words."""
    value, low, high = (
        "unbounded" if estimate[key] is None else f"{estimate[key] + 0.0:,g}"
        for key in ("value", "low", "high")
    )
    words = f"{estimate['name']}: {value} ({low} to {high}; {estimate['runs']:,} runs)"
    if estimate["side"]:
        words += f", which must be {estimate['side']} {estimate['threshold']:,g}"
    return words


def tally(entries: Iterable[Entry]) -> dict[str, Counter[str]]:
    """The number of each verdict, for each source."""
    pairs = [(entry["source"], entry["verdict"]) for entry in entries]
    return {source: Counter(v for s, v in pairs if s == source) for source in SOURCES}


def counted(verdicts: Counter[str]) -> str:
    """A count of verdicts, in words.

    >>> from collections import Counter
    >>> from twoheads.artifact.ledger import counted
    >>> counted(Counter({"not supported": 1, "supported": 2}))
    '2 supported, 1 not supported'
    """
    return ", ".join(f"{verdicts[v]} {v}" for v in get_args(Verdict) if verdicts[v]) or "none"


def reports() -> list[dict[str, Any]]:
    """The published reports of ``twoheads reproduce``, by seed offset."""
    found = (json.loads(path.read_bytes()) for path in DATA.glob("reports/*.json"))
    return sorted(found, key=lambda report: report["seed_offset"])


def held_out(entry: Entry) -> list[str]:
    """The verdict of this very criterion on each published rerun with shifted seeds."""
    rows = (row for report in reports() if report["seed_offset"] for row in report["claims"])
    same = (entry["id"], entry["criterion"])
    return [row["new"]["verdict"] for row in rows if (row["id"], row.get("criterion")) == same]


def claims(parts: Iterable[str] = PARTS) -> dict[str, Claim]:
    """The ``CLAIMS`` of every module in these parts' ``claims``, by id, in the book's order."""
    found: dict[str, Claim] = {}
    for part in parts:
        listed = [c for each in registry.claim_modules(part) for c in getattr(each, "CLAIMS", ())]
        for claim in sorted(listed, key=lambda claim: (len(claim.id), claim.id)):
            if found.setdefault(claim.id, claim) is not claim:
                raise ValueError(f"Two claims have the id {claim.id}.")
    return found


def find(claim_id: str) -> Claim:
    """One claim. Parts that are imported already come first, since torch is slow to load."""
    for part in sorted(PARTS, key=lambda part: f"twoheads.{part}" not in sys.modules):
        if claim := claims([part]).get(claim_id):
            return claim
    raise KeyError(claim_id)
