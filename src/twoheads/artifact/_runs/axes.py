"""From the keywords of a sweep to its checked settings."""

import inspect
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, MappingView
from contextlib import suppress
from typing import Any

import numpy as np

from twoheads.artifact.experiment import Experiment, grid
from twoheads.artifact.parameters import REQUIRED
from twoheads.artifact.store import Parameters
from twoheads.errors import InputError, check_int, check_name

MAX_ROWS = 1_000_000
MARKS = ("failed", "failure")


def _is_axis(value: Any) -> bool:
    """A container is an axis. Text, a dict, and a model or a graph that iterates, are values."""
    plain = isinstance(value, list | tuple | range | set | frozenset | Iterator | MappingView)
    return plain or (hasattr(value, "tolist") and np.ndim(value) > 0)


def _axis(name: str, value: Any) -> list[Any]:
    """The values of one axis, with numpy's and torch's numbers as Python's."""
    if isinstance(value, set | frozenset):
        with suppress(TypeError):
            value = sorted(value)
    values = list(itertools.islice(value, MAX_ROWS + 1)) if _is_axis(value) else [value]
    if not values:
        raise InputError(f"{name} has no values. Give at least one.")
    return [v.tolist() if getattr(v, "ndim", None) == 0 else v for v in values]


def _seeds(axes: Parameters, first: int, count: int) -> list[int]:
    """``seeds`` lists them, or counts from each ``seed``. A list as ``seed`` counts one each."""
    starts = _axis("seed", axes.get("seed", first))
    counts = _axis("seeds", axes.get("seeds", 1 if _is_axis(axes.get("seed")) else count))
    if _is_axis(axes.get("seeds")):
        if "seed" in axes:
            raise InputError("seed is where a count starts. Leave it out if you list seeds.")
        starts, counts = counts, [1]
    check_int("seeds", counts[0], 1, MAX_ROWS)
    for start in starts:
        check_int("A seed", start, 0, 2**32)
    _check_size(len(starts), counts[0])
    return list(dict.fromkeys(start + n for start in starts for n in range(counts[0])))


def _check_size(*lengths: int) -> None:
    if math.prod(lengths) > MAX_ROWS:
        raise InputError(f"This sweep has over {MAX_ROWS:,} rows. Give it fewer values or seeds.")


def _check_given(title: str, required: Iterable[str], given: Iterable[str]) -> None:
    if missing := [name for name in required if name not in given]:
        raise InputError(f"{title} needs a value for {' and '.join(missing)}.")


def of_experiment(experiment: Experiment, axes: Parameters) -> tuple[list[Parameters], list[int]]:
    """Each setting, with every default, and the seeds."""
    declared, values = experiment.parameters, {}
    defaults = {name: each.default for name, each in declared.items()}
    first, count = defaults.pop("seed", 0), defaults.pop("seeds", 1)
    for name, value in axes.items():
        known = [*declared, *["seeds"] * ("seed" in declared)]
        check_name(f"parameter of {experiment.name} called", name, known)
        if name in defaults:
            value = value.tolist() if hasattr(value, "tolist") else value
            one = declared[name].many and isinstance(value, list | tuple)
            one = one and not any(map(_is_axis, value))  # a flat list, where one is expected
            values[name] = _axis(name, [value] if one else value)
    _check_given(experiment.name, (k for k, v in defaults.items() if v is REQUIRED), values)
    seeds = _seeds(axes, first, count)
    _check_size(len(seeds), *map(len, values.values()))
    settings = []
    for given in grid(**{k: list(map(declared[k].checked, v)) for k, v in values.items()}):
        filled = defaults | experiment.implied(defaults | given) | given
        settings.append({name: declared[name].checked(value) for name, value in filled.items()})
        experiment.check(settings[-1])
    return settings, seeds


def of_function(function: Callable[..., Any], axes: Parameters, cached: bool) -> list[Parameters]:
    """The keywords of each call."""
    try:
        declared = inspect.signature(function).parameters.values()
    except ValueError:
        raise InputError("Wrap this function in one whose parameters have names.") from None
    named = {p.name: p for p in declared if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    open_ended = any(p.kind is p.VAR_KEYWORD for p in declared)
    for p in declared:
        if p.kind is p.POSITIONAL_ONLY and p.default is REQUIRED:
            raise InputError(f"A sweep passes values by name, so {p.name} cannot precede a /.")
    for name in ("jobs", "scheduler", *MARKS, *["cache"] * cached):
        if name in named or name in axes:
            raise InputError(f"A sweep has its own use for the name {name}. Rename the parameter.")
    values = {name: _axis(name, value) for name, value in axes.items()}
    if "seeds" in axes and "seeds" not in named:
        if "seed" not in named and not open_ended:
            raise InputError("To sweep over seeds, give the function a parameter called seed.")
        values = {k: v for k, v in values.items() if k not in ("seed", "seeds")}
        values["seed"] = _seeds(axes, 0, 1)
    for name in () if open_ended else values:
        check_name("parameter", name, named)
    _check_given("The function", (k for k, p in named.items() if p.default is REQUIRED), values)
    _check_size(*map(len, values.values()))
    return grid(**values)
