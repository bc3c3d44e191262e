"""Recompute the stored runs from nothing, and measure the claims on them."""

import json
import re
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from pathlib import Path

from twoheads import provenance
from twoheads.artifact import ledger, registry
from twoheads.artifact._runs.reports import FAILED, NOT_RERUN, Row
from twoheads.artifact._workers.calls import Failure
from twoheads.artifact._workers.pool import compute
from twoheads.artifact.experiment import PUBLISHED, Experiment, Job, Source, experiments, run_jobs
from twoheads.artifact.store import MissingResult, Parameters, Run, Store, save_record
from twoheads.errors import InputError, RunError, check_name
from twoheads.progress import progress_bar, warn

__all__ = ["plan", "select"]

Reads = list[tuple[str, Parameters]]  # each experiment's name, and a run's published parameters
Entries = dict[str, ledger.Entry]  # by the claim's id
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


def fill(
    jobs: Sequence[Job], store: Store, workers: int = 1, scheduler: str | None = None
) -> list[str]:
    """Store each run that the store lacks, and return one line for each run that failed."""
    todo = [job for job in jobs if job.experiment.usable(store, job.parameters) is None]
    if len(todo) < len(jobs):
        warn(f"Keeping {len(jobs) - len(todo)} finished runs of {len(jobs)}.")
    failures = []
    for job, outcome in run_jobs(todo, store, workers, scheduler):
        if isinstance(outcome, Failure):
            failures.append(f"{job.experiment.label(job.parameters)} failed. {outcome.message}")
            warn(failures[-1])
    return failures


def tidy(each: Experiment) -> None:
    """Delete the published runs that no job lists, and add newer miniatures to the others."""
    listed = _jobs(((each, job) for job in each.jobs), 0)
    for path in (PUBLISHED.folder / each.name).glob("*"):
        is_run = re.fullmatch(r"[0-9a-f]{16}\.(json|npz)", path.name)
        if is_run and path.with_suffix(".json") not in listed:
            path.unlink()
    for path, job in listed.items():
        with suppress(RunError):  # it could not be computed, which has been said
            record = each.load(PUBLISHED, job.parameters).record
            if newer := each.behaviour[len(record["probe"]) :]:
                save_record(path, record | {"probe": record["probe"] + newer})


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
        self.names, self.offset, self.workers = names, offset, workers
        self.whole, self.named = not names and not ids, select(names) if names else []
        parts = [p for p in registry.PARTS if any(p in registry.parts_of(name) for name in names)]
        needed = registry.PARTS if ids or self.whole else parts
        self.experiments, known = experiments(needed), ledger.claims(needed)
        for name in ids:
            check_name("claim", name, known)
            if known[name].evidence == "none":
                raise InputError(f"{name} is withdrawn, so it has nothing to rerun.")
        standing = {name: claim for name, claim in known.items() if claim.evidence != "none"}
        self.followed = [name for name in standing if self.whole or name in ids]
        near = {*self.followed, *ledger.claims(parts)}
        self.claims = {name: claim for name, claim in standing.items() if name in near}
        self.reads: dict[str, Reads] = {name: [] for name in self.claims}

    def jobs(self) -> dict[Path, Job]:
        """The named runs, and those that the followed claims have asked for so far."""
        runs = [(each, job) for each in self.named for job in each.jobs]
        for claim in self.followed:
            runs += [(self.experiments[name], job) for name, job in self.reads[claim]]
        return _jobs((run for run in runs if not (self.whole and run[0].downloads)), self.offset)

    def left_out(self) -> list[str]:
        """The experiments that would have run if they downloaded nothing."""
        asked = experiments(registry.PARTS if self.whole else {*self.names} & {*registry.PARTS})
        running = {job.experiment.name for job in self.jobs().values()}
        return [name for name, each in asked.items() if each.downloads and name not in running]

    def measure(self, ids: Sequence[str], store: Store | None = None) -> Entries:
        """On the store, or else on the published runs. This also finds the runs that they read."""
        entries, offset = Entries(), self.offset if store else 0
        # After an edit during the runs, only this process still has the code that made them.
        workers = 1 if provenance.edited() else min(self.workers, len(ids))
        outcomes = compute(lambda index: _measure(ids[index], store, offset), len(ids), workers)
        title = f"Claims on the {'new' if store else 'published'} runs"
        with closing(outcomes), progress_bar(title, len(ids), bool(ids)) as advance:
            for index, outcome in outcomes:
                if isinstance(outcome, Failure):
                    outcome = _no_verdict(FAILED, outcome.message), []
                entries[ids[index]], reads = outcome
                self.reads[ids[index]] += reads
                advance(1)
        return entries

    def published(self) -> Entries:
        """The claims asked for by their id, by their part or by an experiment that they read."""
        entries = self.measure(list(self.claims))
        asked = {*self.followed, *ledger.claims({*self.names} & {*registry.PARTS})}
        asked |= {name for name in entries if any(k in self.names for k, _ in self.reads[name])}
        # One that failed may not have come to the experiment that was named.
        return {k: entries[k] for k in self.claims if k in asked or entries[k]["verdict"] == FAILED}

    def compute(
        self, store: Store, scheduler: str | None, ids: list[str]
    ) -> tuple[Entries, list[str]]:
        """Fill the store and measure these claims on it. The list has a line for each failed run.

        A claim stops at the first runs that it lacks, so it is measured until it asks for no more.
        """
        entries, failures, tried = Entries(), [], set[Path]()
        while True:
            jobs = {path: job for path, job in self.jobs().items() if path not in tried}
            failures += fill(list(jobs.values()), store, self.workers, scheduler)
            tried |= jobs.keys()
            entries |= self.measure(ids, store)
            ids = [name for name in ids if entries[name]["verdict"] in (NOT_RERUN, FAILED)]
            if tried == self.jobs().keys():
                return entries, failures

    def rows(self, published: Entries, new: Entries) -> list[Row]:
        """For each claim, the published value and verdict beside the new ones."""
        return [
            {"id": name, "statement": claim.statement, "criterion": claim.criterion}
            | {"experiments": sorted(dict(self.reads[name])), "seed_offset": self.offset}
            | {"published": published[name], "new": new[name]}
            for name, claim in self.claims.items()
            if name in published
        ]

    def seconds(self, store: Store) -> dict[str, float]:
        """What each finished run cost, however often the command was resumed."""
        found = {}
        for job in self.jobs().values():
            each = job.experiment
            if seconds := _seconds(each.path(store, job.parameters)):
                found[f"{each.name}/{each.path(PUBLISHED, job.parameters).stem}"] = seconds
        return found
