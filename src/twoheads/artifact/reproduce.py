"""Recompute the stored runs from nothing, and measure the claims on them."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from twoheads import provenance
from twoheads.artifact import ledger, registry
from twoheads.artifact._runs.jobs import Job, fill
from twoheads.artifact._runs.reports import FAILED, NOT_RERUN, Row
from twoheads.artifact._workers.calls import Failure
from twoheads.artifact._workers.pool import compute
from twoheads.artifact.experiment import PUBLISHED, Experiment, Source, experiments
from twoheads.artifact.store import MissingResult, Parameters, Run, Store
from twoheads.errors import InputError, RunError, check_name
from twoheads.progress import progress_bar

__all__ = ["plan", "select"]

Reads = list[tuple[str, Parameters]]  # each experiment's name, and a run's published parameters
_SHOWN = ("measured", "checks", "estimates", "verdict")


def select(names: Sequence[str]) -> list[Experiment]:
    """The experiments with these names, or in these parts. No name means all parts.

    A part leaves out those that download something.
    """
    chosen: dict[str, Experiment] = {}
    for name in names or registry.PARTS:
        known = experiments(registry.parts_of(name))
        check_name("experiment or part", name, [*known, *registry.PARTS])
        offline = {key: each for key, each in known.items() if not each.downloads}
        chosen |= offline if name in registry.PARTS else {name: known[name]}
    return list(chosen.values())


def plan(chosen: Sequence[Experiment], offset: int = 0) -> list[Job]:
    """Every published run, with the CPU seconds that it took as the estimate of its cost."""
    return list(_jobs(((each, job) for each in chosen for job in each.jobs), offset).values())


def _seconds(record: Path) -> float | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return max(float(json.loads(record.read_bytes())["seconds"]), 0.01)
    return None


def _jobs(runs: Iterable[tuple[Experiment, Parameters]], offset: int) -> dict[Path, Job]:
    """By the path of the published run, so that each comes once."""
    paths = {each.path(PUBLISHED, each.complete(job)): (each, job) for each, job in runs}
    return {
        path: Job(each, each.complete(job, offset), _seconds(path) or 1.0)
        for path, (each, job) in paths.items()
    }


def prune(each: Experiment) -> None:
    """Delete the published runs that the experiment no longer lists."""
    keep = {path.stem for path in _jobs(((each, job) for job in each.jobs), 0)}
    for path in (PUBLISHED.folder / each.name).glob("*"):
        if re.fullmatch(r"[0-9a-f]{16}\.(json|npz|probe)", path.name) and path.stem not in keep:
            path.unlink()


@dataclass(frozen=True)
class _Watched(Source):
    """A source that notes which runs it is asked for."""

    reads: Reads = field(default_factory=list)

    def runs(self, experiment: Experiment, jobs: Iterable[Parameters] | None = None) -> list[Run]:
        jobs = list(experiment.jobs if jobs is None else jobs)
        self.reads.extend((experiment.name, job) for job in jobs)
        return super().runs(experiment, jobs)


def _no_verdict(state: str, reason: str) -> ledger.Entry:
    return {"measured": reason, "checks": [], "estimates": [], "verdict": state}


def _measure(name: str, store: Store | None, offset: int) -> tuple[ledger.Entry, Reads]:
    """A claim that lacks one of its runs gets no verdict: no run is left out of a statistic."""
    source = _Watched(store, offset)
    try:
        entry = ledger.find(name).evaluate(source)
    except RunError as error:
        lacking = store is not None and isinstance(error, MissingResult)
        entry = _no_verdict(NOT_RERUN if lacking else FAILED, str(error))
    return {key: entry[key] for key in _SHOWN}, source.reads


class Rerun:
    """What one command recomputes, and the claims that it measures.

    ``names`` ask for all the published runs of experiments or parts, and ``ids`` for the runs that
    these claims read. With neither, it is the runs that any claim reads, but for downloads.
    """

    def __init__(self, names: Sequence[str], ids: Sequence[str], offset: int, workers: int) -> None:
        self.offset, self.workers, self.whole = offset, workers, not names and not ids
        self.names, self.named = names, select(names) if names else []
        parts = {part for name in names for part in registry.parts_of(name)}
        known = ledger.claims([p for p in registry.PARTS if p in parts or ids or self.whole])
        for name in ids:
            check_name("claim", name, known)
            if known[name].evidence == "none":
                raise InputError(f"{name} is withdrawn, so it has nothing to rerun.")
        beside = ledger.claims(parts)
        self.claims = {
            name: claim
            for name, claim in known.items()
            if claim.evidence != "none" and (self.whole or name in ids or name in beside)
        }
        self.followed = [name for name in self.claims if self.whole or name in ids]
        self.jobs = _jobs(((each, job) for each in self.named for job in each.jobs), offset)
        self.left_out = {
            name
            for name, each in experiments(set(names) & set(registry.PARTS)).items()
            if each.downloads and name not in names
        }
        self.published: dict[str, ledger.Entry] = {}
        self.new: dict[str, ledger.Entry] = {}
        self.read: dict[str, set[str]] = {name: set() for name in self.claims}

    def _measured(self, ids: list[str], store: Store | None) -> Iterator[tuple[str, ledger.Entry]]:
        """Measure these claims, and add the runs that the followed ones read to the jobs."""
        offset = self.offset if store else 0
        # After an edit during the runs, only this process still has the code that made them.
        workers = 1 if provenance.edited() else min(self.workers, len(ids))
        outcomes = compute(lambda index: _measure(ids[index], store, offset), len(ids), workers)
        title = f"Claims on the {'new' if store else 'published'} runs"
        with closing(outcomes), progress_bar(title, len(ids), bool(ids)) as advance:
            for index, outcome in outcomes:
                if isinstance(outcome, Failure):
                    outcome = _no_verdict(FAILED, outcome.message), []
                entry, reads = outcome
                self.read[ids[index]].update(name for name, _ in reads)
                if ids[index] in self.followed:
                    self._follow(reads)
                yield ids[index], entry
                advance(1)

    def _follow(self, reads: Reads) -> None:
        known = experiments({part for name, _ in reads for part in registry.parts_of(name)})
        downloads = {name for name, _ in reads if self.whole and known[name].downloads}
        self.left_out |= downloads
        self.jobs |= _jobs(((known[k], job) for k, job in reads if k not in downloads), self.offset)

    def measure_published(self, ids: Iterable[str]) -> None:
        """This also finds the runs that the claims read."""
        self.published |= self._measured(list(ids), None)

    def compute(self, store: Store, scheduler: str | None, ids: Iterable[str]) -> list[str]:
        """Fill the store, measure these claims on it, and return a line for each failed run.

        A claim stops at the first runs that it lacks, so it is measured until it asks for no more.
        """
        failures, tried, pending = [], set[Path](), list(ids)
        while True:
            failures += fill(
                [job for path, job in self.jobs.items() if path not in tried],
                store,
                self.workers,
                scheduler,
            )
            tried |= self.jobs.keys()
            self.new |= self._measured(pending, store)
            pending = [name for name in pending if self.new[name]["verdict"] in (NOT_RERUN, FAILED)]
            if tried == self.jobs.keys():
                return failures

    def concerned(self) -> set[str]:
        """The claims asked for by their id, by their part or by an experiment that they read."""
        reading = (name for name, read in self.read.items() if read & set(self.names))
        return {*self.followed, *reading, *ledger.claims(set(self.names) & set(registry.PARTS))}

    def rows(self) -> list[Row]:
        """For each claim, the published value and verdict beside the new ones."""
        return [
            {"id": name, "statement": claim.statement, "criterion": claim.criterion}
            | {"experiments": sorted(self.read[name]), "seed_offset": self.offset}
            | {"published": self.published[name], "new": self.new[name]}
            for name, claim in self.claims.items()
        ]

    def seconds(self, store: Store) -> dict[str, float]:
        """What each finished run cost, however often the command was resumed."""
        found = {}
        for job in self.jobs.values():
            each = job.experiment
            if seconds := _seconds(each.path(store, job.parameters)):
                found[f"{each.name}/{each.path(PUBLISHED, job.parameters).stem}"] = seconds
        return found
