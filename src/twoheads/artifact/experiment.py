"""An experiment: a function, the parameters of its published runs, and a check of staleness."""

import inspect
import itertools
import json
import os
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from twoheads import provenance
from twoheads.artifact import paths, registry
from twoheads.artifact._workers.calls import Failure
from twoheads.artifact._workers.isolation import isolated, set_torch
from twoheads.artifact._workers.pool import compute
from twoheads.artifact.parameters import Parameter, declared
from twoheads.artifact.seeds import by_seed, seeds_of
from twoheads.artifact.store import (
    Arrays,
    DamagedResult,
    MissingResult,
    Parameters,
    Run,
    StaleResult,
    Store,
    checksum,
    load_run,
    machine,
    save_run,
    versions,
)
from twoheads.errors import RunError, check_name
from twoheads.progress import progress_bar, warn

PUBLISHED = Store(paths.DATA / "results", by_maker=False)
PUBLISHED_ONLY = "TWOHEADS_PUBLISHED_ONLY"  # set while the book is built or checked
JOBS = "TWOHEADS_JOBS"  # the number of workers that compute a notebook's missing runs


def grid(**axes: Sequence[Any]) -> list[Parameters]:
    """Every combination of the values.

    >>> grid(heads=[1, 2], width=[8])
    [{'heads': 1, 'width': 8}, {'heads': 2, 'width': 8}]
    """
    return [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]


def execute(run: Callable[..., Arrays], parameters: Parameters, device: str = "cpu") -> Run:
    """One run on one thread, and with torch as it starts, so that only its parameters matter."""
    where = {"device": device} if "device" in inspect.signature(run).parameters else {}
    start = time.process_time()
    with isolated():
        set_torch(None)
        arrays = {name: np.asarray(value) for name, value in run(**parameters, **where).items()}
    seconds = round(time.process_time() - start, 2)
    for name, array in arrays.items():
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise RunError(f"The run diverged: {name!r} holds NaN.")
    return Run(parameters, arrays, {**machine(), **where, "threads": 1, "seconds": seconds})


def _plain(parameters: Parameters) -> Parameters:
    return json.loads(json.dumps(parameters, default=lambda number: number.tolist()))


def _summary(array: np.ndarray) -> float:
    """A mean with uneven weights, which notices a change of sign or of order."""
    if array.dtype.kind not in "biuf":
        array = np.frombuffer("".join(map(str, array.flat)).encode(), dtype=np.uint8)
    values = np.nan_to_num(array.astype(float).ravel(), posinf=-1.0, neginf=-2.0)
    weights = 2 + np.sin(np.arange(values.size))
    return float(weights @ (np.abs(values) + values / 2) / max(values.size, 1))


@dataclass(frozen=True)
class Change:
    """How an experiment grew after runs were stored. It keeps those runs in use."""

    added: Parameters = field(default_factory=dict)  # each with the value that behaves as before
    arrays: Sequence[str] = ()  # new outputs
    miniatures: Sequence[Parameters] = ()


@dataclass(frozen=True)
class Column:
    """A result in a sweep. ``read`` gives a run's value for each seed, or one for all of them.

    By default it is the array of the column's name. A name in <brackets> stands for several
    columns, which ``read`` returns as a dict.
    """

    meaning: str
    read: Callable[[Any], Any] | None = None


def _flat(run: Run) -> Arrays:
    shapes = ((), (len(seeds_of(run.parameters)),))
    return {name: array for name, array in run.items() if array.shape in shapes}


@dataclass(frozen=True, eq=False)
class Experiment:
    """``run(**parameters)`` returns arrays, and ``jobs`` lists the published parameters.

    ``miniatures`` are tiny float64 runs. Their outputs are stored with each run, which is stale
    once they come out differently by more than the relative ``tolerance``. ``changes`` only ever
    grows at its end. Runs are read as ``kind``, which may add properties to ``Run``.
    One that ``downloads``, or otherwise needs transformers, is recomputed only when it is named.
    Its miniatures do neither.
    A sweep reports the ``columns``. ``check`` refuses what no one parameter's range can.
    """

    name: str
    run: Callable[..., Arrays]
    jobs: Sequence[Parameters]
    miniatures: Sequence[Parameters]
    tolerance: float = 1e-6
    changes: Sequence[Change] = ()
    kind: type[Run] = Run
    downloads: bool = False
    columns: Mapping[str, Column] = field(
        default_factory=lambda: {"<array>": Column("each array with one value a seed", _flat)}
    )
    check: Callable[[Parameters], object] = lambda setting: None
    implied: Callable[[Parameters], Parameters] = lambda given: {}  # defaults that follow others

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """What a sweep may set. A value that all the published runs share is the default."""
        found, published = declared(self.run), [self.complete(job) for job in self.jobs]
        found.pop("device", None)
        for name, value in published[0].items() if published else ():
            if all(job[name] == value for job in published):
                found[name] = replace(found[name], default=value)
        return found

    def rows(self, run: Run) -> dict[int, dict[str, Any]]:
        """The values of the ``columns``, by seed."""
        values: dict[str, Any] = {}
        for name, column in self.columns.items():
            found = column.read(run) if column.read else run[name]
            values |= found if name.startswith("<") else {name: found}
        listed = {name: array.tolist() for name, array in by_seed(run, values).items()}
        seeds = enumerate(seeds_of(run.parameters))
        return {seed: {k: v[place] for k, v in listed.items()} for place, seed in seeds}

    def complete(self, parameters: Parameters, offset: int = 0) -> Parameters:
        """All parameters of a run, defaults included, as plain data."""
        bound = inspect.signature(self.run).bind(**parameters)
        bound.apply_defaults()
        bound.arguments.pop("device", None)
        if "seed" in bound.arguments:
            bound.arguments["seed"] += offset
        return _plain(bound.arguments)

    def key(self, parameters: Parameters) -> Parameters:
        """Complete parameters as the oldest code that could run them would have stored them."""
        return {k: v for k, v in parameters.items() if (k, v) not in self._added.items()}

    @cached_property
    def _added(self) -> Parameters:
        return _plain({k: v for change in self.changes for k, v in change.added.items()})

    @cached_property
    def trains(self) -> bool:
        """Whether it takes a torch device. The others always run on the CPU."""
        return "device" in inspect.signature(self.run).parameters

    @cached_property
    def code(self) -> dict[str, Any]:
        """The source and the libraries that its runs depend on, as their records list them.

        The function of a part can reach neither another part nor a claim.
        """
        module = set(str(getattr(self.run, "func", self.run).__module__).split("."))
        of_a_part = "experiments" in module and "twoheads" in module
        apart = {"claims", *registry.PARTS} - module if of_a_part else set()
        more = ["transformers"] if self.downloads else []
        return {"source": provenance.digest(apart), "versions": versions(*more)}

    def _ending(self, store: Store) -> str:
        """What a stored run's name must share with a new one's, to be taken in its place."""
        device = store.device.partition(":")[0] if self.trains else "cpu"
        return f"-{checksum([self.code, device])}.json" if store.by_maker else ".json"

    def path(self, store: Store, parameters: Parameters) -> Path:
        """The record's path. The arrays lie beside it."""
        return store.folder / self.name / (checksum(self.key(parameters)) + self._ending(store))

    def stored(self, store: Store) -> Iterator[Parameters]:
        """The complete parameters of each of this code's runs that has a readable record."""
        for path in sorted((store.folder / self.name).glob(f"*{self._ending(store)}")):
            with suppress(OSError, ValueError, KeyError, TypeError):
                yield self.complete(self._added | json.loads(path.read_bytes())["parameters"])

    @cached_property
    def behaviour(self) -> list[float]:
        """The miniatures' outputs, in a few numbers. Each change adds its own at the end."""
        runs: list[Run] = []
        numbers: dict[tuple[int, str], float] = {}
        for age, change in enumerate([Change(miniatures=self.miniatures), *self.changes]):
            later = self.changes[age:]
            as_then = {k: v for each in later for k, v in each.added.items()}
            unborn = {name for each in later for name in each.arrays}
            for small in change.miniatures:
                runs.append(execute(self.run, self.complete(as_then | small)))
            for index, run in enumerate(runs):
                numbers |= {(index, k): _summary(run[k]) for k in sorted(set(run) - unborn)}
        return list(numbers.values())

    def label(self, parameters: Parameters) -> str:
        """The experiment's name with the parameters that differ from the defaults."""
        usual = declared(self.run)
        given = (f"{k}={v}" for k, v in parameters.items() if v != usual[k].default)
        return f"{self.name}({', '.join(given)})"

    def save(self, store: Store, run: Run) -> None:
        what = {"experiment": self.name, "parameters": self.key(run.parameters)}
        record = {**what, "probe": self.behaviour, **self.code, **run.record}
        record["versions"] = self.code["versions"] | record["versions"]  # a worker's own builds
        save_run(self.path(store, run.parameters), run.arrays, record)

    def load(self, store: Store, parameters: Parameters) -> Run:
        """A stored run, once the miniatures come out as they did when it was made."""
        try:
            arrays, record = load_run(self.path(store, parameters))
        except (FileNotFoundError, NotADirectoryError):
            raise MissingResult(f"There is no stored run {self.label(parameters)}.") from None
        then = record["probe"]
        now = self.behaviour[: len(then)]
        if len(then) != len(now) or not np.allclose(then, now, rtol=self.tolerance, atol=1e-9):
            raise StaleResult(
                f"The stored run {self.label(parameters)} is stale: the code behaves differently."
            )
        return self.kind(parameters, arrays, record)

    def get(self, **parameters: Any) -> Run:
        """One run: the published one if there is one, or else the reader's own."""
        return self.many([parameters])[0]

    def many(self, jobs: Iterable[Parameters] | None = None) -> list[Run]:
        """These runs, or the published ones. What nobody has stored is computed into the cache."""
        complete = [self.complete(job) for job in (self.jobs if jobs is None else jobs)]
        with self.cache() as store:
            found = [self._find(store, parameters) for parameters in complete]
            missing = [each for each, run in zip(complete, found, strict=True) if run is None]
            for parameters in missing:
                self.check(parameters)
            if missing:
                where = "" if provenance.edited() else " into your cache"
                warn(f"{self.name}: computing {len(missing)} of {len(complete)} runs{where}.")
            workers = min(int(os.environ.get(JOBS) or 1), len(missing))
            for _, outcome in run_jobs([Job(self, each) for each in missing], store, workers):
                if isinstance(outcome, Failure):
                    cause = RunError(outcome.trace) if outcome.trace else None
                    raise outcome.kind(outcome.message) from cause
            return [
                self.load(store, parameters) if run is None else run
                for parameters, run in zip(complete, found, strict=True)
            ]

    @contextmanager
    def cache(self) -> Iterator[Store]:
        """The reader's runs or, if nobody can tell which code is loaded, a store for this call."""
        if not provenance.edited():
            yield Store(paths.cache_folder())
            return
        vars(self).pop("behaviour", None)
        with tempfile.TemporaryDirectory() as folder:
            yield Store(Path(folder))

    def published(self) -> list[tuple[Parameters, Run]]:
        """Every published run, after its parameters."""
        return [(run.parameters, run) for run in self.many()]

    @cached_property
    def _published_paths(self) -> set[str]:
        return {self.path(PUBLISHED, self.complete(job)).name for job in self.jobs}

    def _find(self, store: Store, parameters: Parameters) -> Run | None:
        if self.path(PUBLISHED, parameters).name in self._published_paths:
            try:
                return self.load(PUBLISHED, parameters)
            except (MissingResult, DamagedResult, StaleResult) as error:
                cure = f"Refresh it with `twoheads reproduce {self.name} --update`."
                raise type(error)(f"{error} {cure}") from error
        if os.environ.get(PUBLISHED_ONLY):
            raise MissingResult(f"The book needs {self.label(parameters)}: add it to the jobs.")
        # Earlier releases recorded no source, so the miniatures alone vouch for their runs.
        for each in (store, replace(store, by_maker=False)):
            if (run := self.usable(each, parameters)) is not None:
                return run
        return None

    def usable(self, store: Store, parameters: Parameters) -> Run | None:
        """The stored run, unless it has to be computed."""
        try:
            return self.load(store, parameters)
        except (DamagedResult, StaleResult) as error:
            warn(f"{error} Computing it again.")
        except MissingResult:
            pass
        return None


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
    if not jobs:
        return
    for name in {job.experiment.name for job in jobs}:
        store.check_writable(name)
    # The longest first, so that no worker is left alone with a long run at the end.
    todo = sorted(jobs, key=lambda job: -job.cost)
    tasks = [(job.experiment.run, job.parameters, store.device) for job in todo]
    outcomes = compute(lambda index: execute(*tasks[index]), len(todo), workers, scheduler)
    title = f"{len(todo)} runs" if len(todo) > 1 else "1 run"
    with closing(outcomes), progress_bar(title, sum(job.cost for job in todo)) as advance:
        for index, outcome in outcomes:
            if not isinstance(outcome, Failure):
                todo[index].experiment.save(store, outcome)
            yield todo[index], outcome
            advance(todo[index].cost)


@dataclass(frozen=True)
class Source:
    """Where a claim gets its runs, and what it adds to each seed that it uses live.

    With a ``store``, every run comes from that alone, its seed shifted by ``offset``.
    """

    store: Store | None = None
    offset: int = 0

    def runs(self, experiment: Experiment, jobs: Iterable[Parameters] | None = None) -> list[Run]:
        """These runs of an experiment, or all of its jobs."""
        jobs = experiment.jobs if jobs is None else jobs
        shifted = [experiment.complete(job, self.offset) for job in jobs]
        if self.store is None:
            return experiment.many(shifted)
        return [experiment.load(self.store, parameters) for parameters in shifted]


AS_PUBLISHED = Source()


def pooled(runs: Iterable[Run], name: str, **where: Any) -> np.ndarray:
    """One array of the runs that have these parameters, joined along the seeds."""
    return np.concatenate([run[name] for run in runs if where.items() <= run.parameters.items()])


def experiments(parts: Iterable[str] = registry.PARTS) -> dict[str, Experiment]:
    """Every experiment that these parts or their claims define, by name."""
    found: dict[str, Experiment] = {}
    for module in (module for part in parts for module in registry.experiment_modules(part)):
        for each in vars(module).values():
            if isinstance(each, Experiment):
                found.setdefault(each.name, each)  # after a reload, a claim still has the old one
    return found


def find(name: str) -> Experiment:
    """One experiment. No other part is loaded."""
    known = experiments(registry.parts_of(name))
    check_name("experiment", name, known)
    return known[name]
