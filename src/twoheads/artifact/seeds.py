"""The seeds of a run. It has ``seeds`` consecutive ones, from ``seed`` on."""

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from twoheads.artifact.parameters import Seeds
from twoheads.artifact.store import Arrays, Parameters, Run


def seeds_of(parameters: Parameters) -> range:
    first = parameters.get("seed", 0)
    return range(first, first + parameters.get("seeds", 1))


def stack(rows: Iterable[Mapping[str, Any]]) -> Arrays:
    """One array for each key, with the rows along its first axis."""
    listed = list(rows)
    return {key: np.array([row[key] for row in listed]) for key in listed[0]}


def each_seed(seeds: int) -> Callable[[Callable[..., Mapping[str, Any]]], Callable[..., Arrays]]:
    """Give a function of one ``seed`` the parameter ``seeds``, with this default.

    >>> each_seed(3)(lambda *, seed=0: {"square": seed**2})(seed=2)
    {'square': array([ 4,  9, 16])}
    """

    def decorate(one: Callable[..., Mapping[str, Any]]) -> Callable[..., Arrays]:
        @functools.wraps(one)
        def run(*, seed: int = 0, seeds: int = seeds, **others: Any) -> Arrays:
            return stack(one(seed=number, **others) for number in range(seed, seed + seeds))

        given = inspect.signature(one).parameters
        count = given["seed"].replace(name="seeds", default=seeds, annotation=Seeds)
        vars(run)["__signature__"] = inspect.Signature([*given.values(), count])
        return run

    return decorate


def by_seed(run: Run, values: Mapping[str, Any]) -> Arrays:
    """The columns of a table with a row for each seed. A single value stands in every row."""
    count = len(seeds_of(run.parameters))
    return {name: np.broadcast_to(value, count) for name, value in values.items()}
