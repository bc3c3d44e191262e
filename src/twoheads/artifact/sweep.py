"""Compute the runs that a store lacks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from twoheads.artifact._runs.workers import Failure, compute
from twoheads.artifact.experiment import Experiment, execute
from twoheads.artifact.store import Parameters, Run, Store
from twoheads.errors import RunError
from twoheads.progress import progress_bar, warn


@dataclass(frozen=True)
class Job:
    experiment: Experiment
    parameters: Parameters
    cost: float = 1.0  # in any unit: it orders the jobs and drives the estimate of the time left


def local_pool(workers: int) -> Callable[[Iterable[Any]], Iterator[Any]]:
    """Like ``joblib.Parallel``, with results as they come, and workers that die with us."""

    def results(delayed: Iterable[Any]) -> Iterator[Any]:
        calls = list(delayed)

        def call(index: int) -> Any:
            function, arguments, keywords = calls[index]
            return function(*arguments, **keywords)

        with closing(compute(call, len(calls), workers)) as outcomes:
            for _, outcome in outcomes:
                if isinstance(outcome, Failure):
                    raise RunError(outcome.message)
                yield outcome

    return results


def _finished(job: Job, store: Store) -> bool:
    """Whether the store has the run. One whose probe is shorter than today's gets the rest."""
    each = job.experiment
    run = each.usable(store, job.parameters)
    if run is not None and len(run.record["probe"]) < len(each.behaviour):
        store.extend_probe(each.name, each.key(job.parameters), each.behaviour)
    return run is not None


def run_jobs(
    jobs: Sequence[Job],
    store: Store,
    workers: int = 1,
    scheduler: str | None = None,
    device: str = "cpu",
) -> Iterator[tuple[Job, Run | Failure]]:
    """Compute each job, and store it as soon as it is done."""
    # The longest first, so that no worker is left alone with a long run at the end.
    todo = sorted(jobs, key=lambda job: -job.cost)
    tasks = [(job.experiment.run, job.parameters, device) for job in todo]
    outcomes = compute(lambda index: execute(*tasks[index]), len(todo), workers, scheduler)
    total = sum(job.cost for job in todo)
    with closing(outcomes), progress_bar(f"{len(todo)} runs", total, bool(todo)) as advance:
        for index, outcome in outcomes:
            if not isinstance(outcome, Failure):
                todo[index].experiment.save(store, outcome)
            yield todo[index], outcome
            advance(todo[index].cost)


def sweep(
    jobs: Sequence[Job],
    store: Store,
    *,
    workers: int = 1,
    scheduler: str | None = None,
    device: str = "cpu",
) -> list[str]:
    """Store each run that the store lacks, and return one line for each run that failed."""
    todo = [job for job in jobs if not _finished(job, store)]
    if len(todo) < len(jobs):
        warn(f"Keeping {len(jobs) - len(todo)} finished runs of {len(jobs)}.")
    failures = []
    for job, outcome in run_jobs(todo, store, workers, scheduler, device):
        if isinstance(outcome, Failure):
            failures.append(f"{job.experiment.label(job.parameters)} failed. {outcome.message}")
            warn(failures[-1])
    return failures
