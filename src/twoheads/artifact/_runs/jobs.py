"""Compute the runs that a store lacks."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

from twoheads.artifact._workers.calls import Failure
from twoheads.artifact._workers.pool import compute
from twoheads.artifact.experiment import Experiment, execute
from twoheads.artifact.store import Parameters, Run, Store
from twoheads.progress import progress_bar, warn


@dataclass(frozen=True)
class Job:
    """One run of an ``experiment``, with its ``parameters`` and an estimate of its ``cost``."""

    experiment: Experiment
    parameters: Parameters
    cost: float = 1.0  # in any unit: it orders the jobs and drives the estimate of the time left


def run_jobs(
    jobs: Sequence[Job], store: Store, workers: int = 1, scheduler: str | None = None
) -> Iterator[tuple[Job, Run | Failure]]:
    """Compute each job, and store it as soon as it is done."""
    for name in {job.experiment.name for job in jobs}:
        store.check_writable(name)
    # The longest first, so that no worker is left alone with a long run at the end.
    todo = sorted(jobs, key=lambda job: -job.cost)
    tasks = [(job.experiment.run, job.parameters, store.device) for job in todo]
    outcomes = compute(lambda index: execute(*tasks[index]), len(todo), workers, scheduler)
    total = sum(job.cost for job in todo)
    with closing(outcomes), progress_bar(f"{len(todo)} runs", total, bool(todo)) as advance:
        for index, outcome in outcomes:
            if not isinstance(outcome, Failure):
                todo[index].experiment.save(store, outcome)
            yield todo[index], outcome
            advance(todo[index].cost)


def fill(
    jobs: Sequence[Job], store: Store, workers: int = 1, scheduler: str | None = None
) -> list[str]:
    """Store each run that the store lacks, and return one line for each run that failed."""
    todo = []
    for job in jobs:
        each = job.experiment
        if (run := each.usable(store, job.parameters)) is None:
            todo.append(job)
        elif len(run.record["probe"]) < len(each.behaviour):
            store.extend_check(each.path(store, job.parameters), each.behaviour)
    if len(todo) < len(jobs):
        warn(f"Keeping {len(jobs) - len(todo)} finished runs of {len(jobs)}.")
    failures = []
    for job, outcome in run_jobs(todo, store, workers, scheduler):
        if isinstance(outcome, Failure):
            failures.append(f"{job.experiment.label(job.parameters)} failed. {outcome.message}")
            warn(failures[-1])
    return failures
