"""An experiment: a function, the parameters of its published runs, and a probe for staleness."""

import inspect
import itertools
import json
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from twoheads.artifact import paths
from twoheads.artifact.progress import progress_bar, warn
from twoheads.artifact.store import (
    Arrays,
    DamagedResult,
    MissingResult,
    Parameters,
    Result,
    StaleResult,
    Store,
    machine,
)
from twoheads.errors import RunError

PUBLISHED = Store(paths.DATA / "results")
PUBLISHED_ONLY = "TWOHEADS_PUBLISHED_ONLY"  # set while the book is built or checked

_source: ContextVar[tuple[Store | None, int]] = ContextVar("source", default=(None, 0))


@contextmanager
def reading_from(store: Store, offset: int = 0) -> Iterator[None]:
    """Serve every run from this store alone, with its seed shifted by ``offset``."""
    token = _source.set((store, offset))
    try:
        yield
    finally:
        _source.reset(token)


def seed_offset() -> int:
    """What to add to a seed that is used live. An experiment shifts its own ``seed``."""
    return _source.get()[1]


def grid(**axes: Sequence[Any]) -> list[Parameters]:
    """Every combination of the values.

    >>> grid(heads=[1, 2], width=[8])
    [{'heads': 1, 'width': 8}, {'heads': 2, 'width': 8}]
    """
    return [dict(zip(axes, row, strict=True)) for row in itertools.product(*axes.values())]


def execute(run: Callable[..., Arrays], parameters: Parameters, device: str = "cpu") -> Result:
    """One run on one thread, so that its numbers do not depend on how many run beside it."""
    where = {"device": device} if "device" in inspect.signature(run).parameters else {}
    start = time.process_time()
    with threadpool_limits(1):
        arrays = {name: np.asarray(value) for name, value in run(**parameters, **where).items()}
    seconds = round(time.process_time() - start, 2)
    for name, array in arrays.items():
        if array.dtype.kind == "f" and np.isnan(array).any():
            raise RunError(f"The run diverged: {name!r} holds NaN.")
    return Result(arrays, {**machine(), **where, "threads": 1, "seconds": seconds})


def _fingerprint(array: np.ndarray) -> float:
    """A mean with uneven weights, which notices a change of sign or of order."""
    if array.dtype.kind not in "biuf":
        array = np.frombuffer("".join(map(str, array.flat)).encode(), dtype=np.uint8)
    values = np.nan_to_num(array.astype(float).ravel(), posinf=-1.0, neginf=-2.0)
    weights = 2 + np.sin(np.arange(values.size))
    return float(weights @ (np.abs(values) + values / 2) / max(values.size, 1))


@dataclass(frozen=True, eq=False)
class Experiment:
    """``run(**parameters)`` returns arrays, and ``jobs`` lists the published parameters.

    ``miniatures`` are tiny float64 runs. Their outputs are stored with each result, and a result
    is stale once they come out differently by more than the relative ``tolerance``.
    """

    name: str
    run: Callable[..., Arrays]
    jobs: Sequence[Parameters]
    miniatures: Sequence[Parameters]
    tolerance: float = 1e-6

    def complete(self, parameters: Parameters, offset: int = 0) -> Parameters:
        """All parameters of a run, defaults included, as they stand in its record."""
        bound = inspect.signature(self.run).bind(**parameters)
        bound.apply_defaults()
        bound.arguments.pop("device", None)
        if "seed" in bound.arguments:
            bound.arguments["seed"] += offset
        return json.loads(json.dumps(bound.arguments, default=lambda number: number.tolist()))

    @cached_property
    def probe(self) -> list[float]:
        runs = (execute(self.run, self.complete(small)).arrays for small in self.miniatures)
        return [_fingerprint(arrays[name]) for arrays in runs for name in sorted(arrays)]

    def label(self, parameters: Parameters) -> str:
        """The experiment's name with the parameters that differ from the defaults."""
        declared = inspect.signature(self.run).parameters
        given = (f"{k}={v}" for k, v in parameters.items() if v != declared[k].default)
        return f"{self.name}({', '.join(given)})"

    def save(self, store: Store, parameters: Parameters, result: Result) -> None:
        identity = {"experiment": self.name, "parameters": parameters, "probe": self.probe}
        store.save(Result(result.arrays, {**identity, **result.record}))

    def load(self, store: Store, parameters: Parameters) -> Result:
        """A stored run, once its probe agrees with what the code does today."""
        result = store.load(self.name, parameters)
        then, now = result.record["probe"], self.probe
        if len(then) != len(now) or not np.allclose(then, now, rtol=self.tolerance, atol=1e-9):
            raise StaleResult(
                f"The stored run {self.label(parameters)} is stale: the code behaves differently."
            )
        return result

    def get(self, **parameters: Any) -> Arrays:
        """One run: the published one if there is one, or else the reader's own."""
        return self.many([parameters])[0]

    def many(self, jobs: Iterable[Parameters]) -> list[Arrays]:
        """Several runs. Those that nobody has stored are computed into the reader's cache."""
        complete = [self.complete(job, seed_offset()) for job in jobs]
        found = [self._find(parameters) for parameters in complete]
        missing = [index for index, result in enumerate(found) if result is None]
        if missing:
            warn(f"{self.name}: computing {len(missing)} of {len(found)} runs into your cache.")
            with progress_bar(self.name, len(missing)) as advance:
                for index in missing:
                    found[index] = result = execute(self.run, complete[index])
                    self.save(Store(paths.cache_folder()), complete[index], result)
                    advance(1)
        return [result.arrays for result in found if result is not None]

    def published(self) -> list[tuple[Parameters, Arrays]]:
        """The parameters and the arrays of every published run."""
        complete = [self.complete(job, seed_offset()) for job in self.jobs]
        return list(zip(complete, self.many(self.jobs), strict=True))

    @cached_property
    def _published_paths(self) -> set[str]:
        return {PUBLISHED.path(self.name, self.complete(job)).name for job in self.jobs}

    def _find(self, parameters: Parameters) -> Result | None:
        store = _source.get()[0]
        if store is not None:
            return self.load(store, parameters)
        if PUBLISHED.path(self.name, parameters).name in self._published_paths:
            try:
                return self.load(PUBLISHED, parameters)
            except (MissingResult, DamagedResult, StaleResult) as error:
                cure = f"Refresh it with `twoheads reproduce {self.name} --update`."
                raise type(error)(f"{error} {cure}") from error
        if os.environ.get(PUBLISHED_ONLY):
            raise MissingResult(f"The book needs {self.label(parameters)}: add it to the jobs.")
        try:
            return self.load(Store(paths.cache_folder()), parameters)
        except (DamagedResult, StaleResult) as error:
            warn(f"{error} Computing it again.")
        except MissingResult:
            pass
        return None


def experiments(parts: Iterable[str] = paths.PARTS) -> dict[str, Experiment]:
    """The experiments of these parts, by name."""
    modules = [import_module(f"twoheads.{part}.experiments") for part in parts]
    return {each.name: each for module in modules for each in module.EXPERIMENTS}
