"""``twoheads.sweep``: an experiment or a reader's function over a grid, as one table."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from twoheads.artifact._runs import own_functions
from twoheads.artifact._runs.axes import MARKS, of_experiment, of_function
from twoheads.artifact._runs.own_functions import Results, undefined
from twoheads.artifact._workers.calls import Failure
from twoheads.artifact.experiment import Experiment, Job, find, run_jobs
from twoheads.artifact.seeds import seeds_of
from twoheads.artifact.store import Parameters, Store, canonical
from twoheads.errors import InputError, check_int
from twoheads.progress import warn

if TYPE_CHECKING:
    from pandas import DataFrame

Row = tuple[Parameters, Results | Failure]
Found = dict[tuple[str, int], Results | Failure]  # by setting and seed


def sweep(
    what: str | Experiment | Callable[..., Any],
    /,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    cache: str | None = None,
    **axes: Any,
) -> "DataFrame":
    """Run every combination of the values, and return a row for each setting and seed.

    An experiment's finished runs are kept, and used again while the code stays the same.
    Your own function is computed afresh, unless you name a ``cache``.

    Args:
        what: The name of one of the book's experiments, or a function of your own. That takes
            the axes as keywords, and returns a number, or a dict or dataclass of results.
        jobs: The number of local processes. With 1, the runs are computed in this one.
        scheduler: The address of a Dask scheduler, to run there instead.
        cache: A name under which to keep the rows of your function, and to find them again,
            whatever has changed since.
        axes: For each parameter, a list of values or a single one. ``seeds`` is a count or a
            list, and your function gets each as ``seed``. With no axes, an experiment gives its
            published runs.

    Returns:
        The parameters, the results, ``failed``, and the reason in ``failure``.

    >>> from twoheads import sweep
    >>> sweep(lambda x, seed: {"y": x + seed}, x=[10, 20], seeds=2)[["x", "seed", "y", "failed"]]
        x  seed   y  failed
    0  10     0  10   False
    1  10     1  11   False
    2  20     0  20   False
    3  20     1  21   False
    """
    check_int("jobs", jobs, 1, 1024)
    if isinstance(what, str | Experiment):
        if cache is not None:
            raise InputError("An experiment's runs are always kept. Leave cache out.")
        each = find(what) if isinstance(what, str) else what
        rows = _computed(each, axes, jobs, scheduler) if axes else _published(each)
        return _table(rows, [name for name in each.columns if not name.startswith("<")])
    if not callable(what):
        raise InputError(f"Give an experiment's name or a function, not a {type(what).__name__}.")
    settings = of_function(what, axes, cache is not None)
    results = own_functions.results(what, settings, cache, jobs, scheduler)
    return _table(list(zip(settings, results, strict=True)))


def _table(rows: Sequence[Row], columns: Sequence[str] = ()) -> "DataFrame":
    """The ``columns`` are there even if every run failed."""
    import pandas as pd

    records, reasons = [], []
    for setting, results in rows:
        reason = results.message if isinstance(results, Failure) else undefined(results)
        found = dict.fromkeys(columns, math.nan) if isinstance(results, Failure) else results
        named = {f"result_{k}" if k in setting or k in MARKS else k: v for k, v in found.items()}
        records.append(setting | named)
        reasons.append(reason or None)
    if failed := [reason for reason in reasons if reason]:
        warn(f"{len(failed)} of {len(rows)} rows are marked as failed. The first: {failed[0]}")
    marks = {"failed": [bool(reason) for reason in reasons], "failure": reasons}
    return pd.DataFrame(records).assign(**marks)


def _identity(parameters: Parameters) -> str:
    """What runs have in common that differ only in their seeds."""
    kept = {k: v for k, v in parameters.items() if k not in ("seed", "seeds")}
    return json.dumps(canonical(kept), sort_keys=True)


def _shown(experiment: Experiment, parameters: Parameters, seed: int) -> Parameters:
    """The cells of a row that say what was run."""
    declared = experiment.parameters
    names = [name for name in declared if name not in ("seed", "seeds")]
    cells = {name: _cell(declared[name].checked(parameters[name])) for name in names}
    return cells | {"seed": seed} if "seed" in declared else cells


def _cell(value: Any) -> Any:
    """A list as the command line spells it, since a table cannot be grouped by a list."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return json.dumps(value) if isinstance(value, dict) else value


def _published(experiment: Experiment) -> list[Row]:
    rows = {
        (_identity(run.parameters), seed): (_shown(experiment, run.parameters, seed), results)
        for run in experiment.many()
        for seed, results in experiment.rows(run).items()
    }
    return list(rows.values())


def _stored(experiment: Experiment, store: Store, wanted: Iterable[tuple[str, int]]) -> Found:
    """The wanted rows that this very code has computed before."""
    found, lacking = Found(), set(wanted)
    for job in experiment.stored(store):
        setting = _identity(job)
        useful = any((setting, seed) in lacking for seed in seeds_of(job))
        if useful and (run := experiment.usable(store, job)) is not None:
            rows = {(setting, seed): row for seed, row in experiment.rows(run).items()}
            found |= {key: row for key, row in rows.items() if key in lacking}
            lacking -= rows.keys()
    return found


def _jobs(each: Experiment, setting: Parameters, seeds: Iterable[int], most: int) -> list[Job]:
    """Consecutive seeds train together, in groups that do not depend on the number of workers."""
    groups: list[list[int]] = []
    for seed in sorted(seeds):
        if not groups or groups[-1][-1] != seed - 1 or len(groups[-1]) == most:
            groups.append([])
        groups[-1].append(seed)
    taken = ("seed", "seeds") & each.parameters.keys()
    numbers = ({"seed": group[0], "seeds": len(group)} for group in groups)
    return [Job(each, setting | {k: n[k] for k in sorted(taken)}, n["seeds"]) for n in numbers]


def _computed(each: Experiment, axes: Parameters, workers: int, scheduler: str | None) -> list[Row]:
    listed, seeds = of_experiment(each, axes)
    settings = {_identity(setting): setting for setting in listed}
    wanted = [(key, seed) for key in settings for seed in seeds]
    most = each.parameters["seeds"].default if "seeds" in each.parameters else 1
    with each.cache() as store:
        found, todo = _stored(each, store, wanted), []
        for key, setting in settings.items():
            todo += _jobs(each, setting, (n for n in seeds if (key, n) not in found), most)
        if found and todo:
            warn(f"{len(found)} of {len(wanted)} rows are stored. Computing the others.")
        while todo:
            batch, todo = todo, []
            for job, outcome in run_jobs(batch, store, workers, scheduler):
                key, numbers = _identity(job.parameters), seeds_of(job.parameters)
                if not isinstance(outcome, Failure):
                    rows = each.rows(each.kind(job.parameters, outcome.arrays))
                    found |= {(key, seed): row for seed, row in rows.items()}
                elif len(numbers) == 1:
                    found[key, numbers[0]] = outcome
                else:  # one seed can spoil its group, so each is tried alone
                    todo += _jobs(each, job.parameters, numbers, 1)
    return [(_shown(each, settings[key], seed), found[key, seed]) for key, seed in wanted]
