"""``twoheads.sweep``: an experiment or a reader's function over a grid, as one table."""

import dataclasses
import hashlib
import inspect
import itertools
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, MappingView, Sequence
from contextlib import closing, nullcontext, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from twoheads.artifact import paths, registry
from twoheads.artifact._runs.fingerprint import Fingerprint, Opaque
from twoheads.artifact._runs.workers import Failure, compute
from twoheads.artifact.experiment import PUBLISHED, Experiment, experiments, find, grid, one_thread
from twoheads.artifact.parameters import REQUIRED
from twoheads.artifact.seeds import seeds_of
from twoheads.artifact.store import Journal, Parameters, Store, cache, canonical
from twoheads.artifact.sweep import Job, run_jobs
from twoheads.errors import InputError, check_int, check_name
from twoheads.progress import progress_bar, warn

if TYPE_CHECKING:
    from pandas import DataFrame

MAX_ROWS = 1_000_000
MARKS = ("failed", "failure")
Results = dict[str, Any]
Row = tuple[Parameters, Results | Failure]


def sweep(
    what: str | Experiment | Callable[..., Any],
    /,
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    **axes: Any,
) -> "DataFrame":
    """Run every combination of the values, and return a row for each setting and seed.

    Finished runs are kept in your cache, so a second call computes only what is new.

    Args:
        what: The name of one of the book's experiments, or a function of your own. That takes
            the axes as keywords, and returns a number, or a dict or dataclass of results.
        jobs: The number of local processes. With 1, the runs are computed in this one.
        scheduler: The address of a Dask scheduler, to run there instead.
        axes: For each parameter, a list of values or a single one. ``seeds`` is a count or a
            list, and your function gets each as ``seed``. With no axes, an experiment gives its
            published runs.

    Returns:
        The parameters, the results, ``failed``, and the reason in ``failure``.

    >>> sweep(lambda x, seed: {"y": x + seed}, x=[10, 20], seeds=2)[["x", "seed", "y", "failed"]]
        x  seed   y  failed
    0  10     0  10   False
    1  10     1  11   False
    2  20     0  20   False
    3  20     1  21   False
    """
    check_int("jobs", jobs, 1, 1024)
    if isinstance(what, str | Experiment):
        experiment = find(what) if isinstance(what, str) else what
        columns = [name for name in experiment.columns if not name.startswith("<")]
        return _table(_experiment_rows(experiment, axes, jobs, scheduler), columns)
    if not callable(what):
        raise InputError(f"Give an experiment's name or a function, not a {type(what).__name__}.")
    return _table(_function_rows(what, _function_grid(what, axes), jobs, scheduler))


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


def _table(rows: Sequence[Row], columns: Sequence[str] = ()) -> "DataFrame":
    """The ``columns`` are there even if every run failed."""
    import pandas as pd

    records, reasons = [], []
    for setting, results in rows:
        reason = results.message if isinstance(results, Failure) else _undefined(results)
        found = dict.fromkeys(columns, math.nan) if isinstance(results, Failure) else results
        named = {f"result_{k}" if k in setting or k in MARKS else k: v for k, v in found.items()}
        records.append(setting | named)
        reasons.append(reason or None)
    if failed := [reason for reason in reasons if reason]:
        warn(f"{len(failed)} of {len(rows)} rows are marked as failed. The first: {failed[0]}")
    marks = {"failed": [bool(reason) for reason in reasons], "failure": reasons}
    return pd.DataFrame(records).assign(**marks)


def _undefined(results: Results) -> str:
    """Why these results are a failure, if they are."""

    def holds_nan(value: Any) -> bool:
        if isinstance(value, list | dict):
            return any(map(holds_nan, value.values() if isinstance(value, dict) else value))
        return value != value

    return next((f"{k!r} is NaN." for k, v in results.items() if holds_nan(v)), "")


# The book's experiments


def _settings(experiment: Experiment, axes: Parameters) -> list[tuple[Parameters, list[int]]]:
    """Each checked setting, with every default, and its seeds."""
    declared = experiment.parameters
    fixed = [name for name in declared if name not in ("seed", "seeds")]

    def seeds(given: Parameters) -> list[int]:
        first = declared["seed"].default if "seed" in declared else 0
        return _seeds(given, first, declared["seeds"].default if "seeds" in declared else 1)

    if not axes:
        asked = [(job, seeds(job)) for job in map(experiment.complete, experiment.jobs)]
    else:
        values = {}
        for name, value in axes.items():
            known = [*declared, *["seeds"] * ("seed" in declared)]
            check_name(f"parameter of {experiment.name} called", name, known)
            if name in fixed:
                value = value.tolist() if hasattr(value, "tolist") else value
                one = declared[name].many and isinstance(value, list | tuple)
                one = one and not any(map(_is_axis, value))  # a flat list, where one is expected
                values[name] = list(
                    map(declared[name].checked, _axis(name, [value] if one else value))
                )
        _check_given(experiment.name, (k for k in fixed if declared[k].default is REQUIRED), values)
        numbers = seeds(axes)
        _check_size(len(numbers), *map(len, values.values()))
        defaults = {name: declared[name].default for name in fixed}
        asked = [
            (defaults | experiment.implied(defaults | given) | given, numbers)
            for given in grid(**values)
        ]
    merged: dict[str, tuple[Parameters, list[int]]] = {}
    for given, numbers in asked:
        setting = {name: declared[name].checked(given[name]) for name in fixed}
        experiment.check(setting)
        merged.setdefault(_identity(setting), (setting, []))[1].extend(numbers)
    return [(setting, list(dict.fromkeys(numbers))) for setting, numbers in merged.values()]


def _identity(setting: Parameters, ignored: Sequence[str] = ()) -> str:
    """What runs have in common that differ only in their seeds."""
    kept = {k: v for k, v in setting.items() if k not in ("seed", "seeds", *ignored)}
    return json.dumps(canonical(kept), sort_keys=True)


def _stored(experiment: Experiment) -> Iterable[tuple[Experiment, Store, Parameters]]:
    """The runs of this function that there may be, under any experiment's name, published first."""
    parts = registry.parts_of(experiment.name)
    book = [each for each in experiments(parts).values() if each.run is experiment.run]
    kin = list(dict.fromkeys([experiment, *book]))
    for each in (each for each in kin if each in book):
        yield from ((each, PUBLISHED, each.complete(job)) for job in each.jobs)
    for each in kin:
        for key in cache().keys(each.name):
            with suppress(TypeError):  # a later version's run
                yield each, cache(), each.from_key(key)


def _stacks(seeds: Iterable[int], most: int) -> list[list[int]]:
    """Consecutive seeds train together, in stacks that do not depend on the number of workers."""
    stacks: list[list[int]] = []
    for seed in sorted(seeds):
        if not stacks or stacks[-1][-1] != seed - 1 or len(stacks[-1]) == most:
            stacks.append([])
        stacks[-1].append(seed)
    return stacks


def _experiment_rows(
    experiment: Experiment, axes: Parameters, workers: int, scheduler: str | None
) -> list[Row]:
    asked = _settings(experiment, axes)
    declared = inspect.signature(experiment.run).parameters
    wanted: dict[str, tuple[Parameters, set[int]]] = {}
    for setting, seeds in asked:
        wanted.setdefault(_identity(setting, experiment.ignored), (setting, set()))[1].update(seeds)
    found: dict[str, dict[int, Results | Failure]] = {key: {} for key in wanted}

    for each, store, job in _stored(experiment):
        if (key := _identity(job, experiment.ignored)) in wanted:
            useful = any(n in wanted[key][1] and n not in found[key] for n in seeds_of(job))
            if useful and (run := each.usable(store, job)) is not None:
                found[key] = experiment.rows(run) | found[key]

    def jobs(setting: Parameters, seeds: Iterable[int], most: int) -> Iterable[Job]:
        for stack in _stacks(seeds, most):
            numbers = {
                k: v for k, v in (("seed", stack[0]), ("seeds", len(stack))) if k in declared
            }
            yield Job(experiment, setting | numbers, len(stack))

    most = declared["seeds"].default if "seeds" in declared else 1
    todo = [
        job
        for key, (setting, seeds) in wanted.items()
        for job in jobs(setting, seeds - found[key].keys(), most)
    ]
    _announce(sum(int(job.cost) for job in todo), sum(len(seeds) for _, seeds in wanted.values()))
    while todo:
        batch, todo = todo, []
        for done, outcome in run_jobs(batch, cache(), workers, scheduler):
            results = found[_identity(done.parameters, experiment.ignored)]
            if not isinstance(outcome, Failure):
                results |= experiment.rows(experiment.kind(done.parameters, outcome.arrays))
            elif done.cost == 1:
                results[done.parameters.get("seed", 0)] = outcome
            else:  # one seed can spoil a stack, so each is tried alone
                todo += jobs(done.parameters, seeds_of(done.parameters), 1)

    rows: list[Row] = []
    for setting, seeds in asked:
        shown = {name: _cell(value) for name, value in setting.items()}
        results = found[_identity(setting, experiment.ignored)]
        rows += [(shown | ({"seed": n} if "seed" in declared else {}), results[n]) for n in seeds]
    return rows


def _cell(value: Any) -> Any:
    """A list as the command line spells it, since a table cannot be grouped by a list."""
    if isinstance(value, list):
        return ",".join(map(str, value))
    return json.dumps(value) if isinstance(value, dict) else value


def _announce(missing: int, rows: int) -> None:
    if 0 < missing < rows:
        warn(f"{rows - missing} of {rows} rows are stored. Computing the other {missing}.")


# A reader's function

# A function may change what it reaches, as by counting its calls. That does not make it another
# function, so its digest after a sweep stands for the one before.
_before: dict[str, str] = {}


def _function_grid(function: Callable[..., Any], axes: Parameters) -> dict[str, list[Any]]:
    try:
        declared = inspect.signature(function).parameters.values()
    except ValueError:
        raise InputError("Wrap this function in one whose parameters have names.") from None
    named = {p.name: p for p in declared if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}
    open_ended = any(p.kind is p.VAR_KEYWORD for p in declared)
    for p in declared:
        if p.kind is p.POSITIONAL_ONLY and p.default is REQUIRED:
            raise InputError(f"A sweep passes values by name, so {p.name} cannot precede a /.")
    for name in ("jobs", "scheduler", *MARKS):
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
    return values


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"Return numbers, text or arrays, not a {type(value).__name__}.")


_encode = json.JSONEncoder(default=_plain).encode


def _results(value: Any) -> str:
    """What a function returned, as a JSON object."""
    if value is None:
        raise InputError("The function returned nothing. Return a number, or a dict of results.")
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = _plain(value)
    named = hasattr(value, "keys") and hasattr(value, "items")
    return _encode({str(k): v for k, v in value.items()} if named else {"value": value})


def _digest(function: Callable[..., Any], fingerprint: Fingerprint) -> str:
    text = f"{sys.version_info[:2]} {fingerprint(function)}"
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _function_rows(
    function: Callable[..., Any], axes: dict[str, list[Any]], workers: int, scheduler: str | None
) -> list[Row]:
    fingerprint, journal = Fingerprint(), None
    try:
        digest = _digest(function, fingerprint)
        digest = _before.get(digest, digest)
        labelled = {}
        for name, values in axes.items():
            prints = [Fingerprint() for _ in values]  # no value's digest depends on the others
            labelled[name] = {f"{name}={p(v)}": v for p, v in zip(prints, values, strict=True)}
            for each in prints:
                fingerprint.own |= each.own
                fingerprint.imported |= each.imported
        journal = Journal(paths.cache_folder() / "functions" / f"{digest}.jsonl")
    except Opaque as error:
        warn(f"Nothing is cached: the function uses {error}, so a change could go unnoticed.")
        labelled = {name: {f"{name}={i}": v for i, v in enumerate(vs)} for name, vs in axes.items()}
    settings = grid(**{name: list(values.values()) for name, values in labelled.items()})
    keys = [
        hashlib.sha256(ascii(sorted(labels)).encode()).hexdigest()[:32]
        for labels in itertools.product(*labelled.values())
    ]
    kept = journal.read() if journal else {}
    found = {i: json.loads(kept[key]) for i, key in enumerate(keys) if key in kept}
    todo = [index for index in range(len(keys)) if index not in found]
    _announce(len(todo), len(keys))

    calls = [settings[index] for index in todo]
    imported = fingerprint.imported

    def work(place: int) -> str:
        sys.modules.update(imported)  # a worker would read them from files that may have changed
        return _results(function(**calls[place]))

    outcomes = compute(work, len(todo), workers, scheduler, fingerprint.own)
    bar = progress_bar(f"{len(todo)} runs", len(todo), bool(todo))
    adding = journal.adding() if journal and todo else nullcontext(None)
    try:
        with adding as add, closing(outcomes), one_thread(), bar as advance:
            for place, outcome in outcomes:
                failed = isinstance(outcome, Failure)
                found[todo[place]] = results = outcome if failed else json.loads(outcome)
                if add and not failed and not _undefined(results):
                    add(keys[todo[place]], outcome)
                advance(1)
    finally:
        if journal and todo:
            with suppress(Opaque):
                _before.setdefault(_digest(function, Fingerprint()), digest)
    return [(setting, found[index]) for index, setting in enumerate(settings)]
