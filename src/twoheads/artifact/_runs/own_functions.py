"""The runs of a reader's own function, and the cache that a reader may name for them."""

import dataclasses
import hashlib
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from enum import Enum
from pathlib import PurePath
from typing import Any, BinaryIO

from twoheads.artifact import paths
from twoheads.artifact._workers import isolation
from twoheads.artifact._workers.calls import Failure
from twoheads.artifact._workers.pool import compute
from twoheads.artifact.store import Parameters
from twoheads.errors import InputError, RunError
from twoheads.progress import progress_bar, warn

Results = dict[str, Any]


@contextmanager
def _opened(name: str) -> Iterator[tuple[dict[str, Results], BinaryIO]]:
    """The rows of a named cache, and its file, to which each write is added at once.

    Each line is a JSON object: a key with its results. A torn one is passed over.
    """
    if not (isinstance(name, str) and re.fullmatch(r"\w[\w .-]{0,59}", name)):
        raise InputError(f'cache must be a short name, such as "pilot", not {name!r}.')
    path = paths.cache_folder() / "functions" / f"{name}.jsonl"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab", buffering=0) as file:
            kept: dict[str, Results] = {}
            for line in path.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    kept |= json.loads(line)
            yield kept, file
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if hasattr(value, "tolist"):
        return value.tolist()
    raise InputError(f"Return numbers, text or arrays, not a {type(value).__name__}.")


def _results(value: Any) -> Results:
    """What a function returned, as it would come back from a cache."""
    if value is None:
        raise InputError("The function returned nothing. Return a number, or a dict of results.")
    if hasattr(value, "_asdict"):
        value = value._asdict()
    elif dataclasses.is_dataclass(value):
        value = _plain(value)
    named = hasattr(value, "keys") and hasattr(value, "items")
    found = {str(k): v for k, v in value.items()} if named else {"value": value}
    return json.loads(json.dumps(found, default=_plain))


def undefined(results: Results) -> str:
    """Why these results are a failure, if they are."""

    def holds_nan(value: Any) -> bool:
        if isinstance(value, list | dict):
            return any(map(holds_nan, value.values() if isinstance(value, dict) else value))
        return value != value

    return next((f"{k!r} is NaN." for k, v in results.items() if holds_nan(v)), "")


def _spelled(value: Any) -> Any:
    """A value of an axis as plain data that is the same in every process."""
    if value is None or isinstance(value, int | float | complex | str | Enum | PurePath):
        return repr(value)
    if isinstance(value, list | tuple | range):
        return [type(value).__name__, *map(_spelled, value)]
    if isinstance(value, dict):
        return sorted(map(str, map(_spelled, value.items())))
    try:
        return [type(value).__name__, _spelled(_plain(value))]
    except InputError:
        raise InputError(
            f"A cache cannot tell one {type(value).__name__} from another. "
            "Sweep over names, and look each one up inside the function."
        ) from None


def _keys(settings: list[Parameters]) -> list[str]:
    """A setting that is listed twice is two runs."""
    seen, keys = Counter[str](), []
    for text in map(ascii, map(_spelled, settings)):
        seen[text] += 1
        keys.append(hashlib.sha256(f"{text} {seen[text]}".encode()).hexdigest()[:32])
    return keys


def results(
    function: Callable[..., Any],
    settings: list[Parameters],
    cache: str | None,
    workers: int,
    scheduler: str | None,
) -> list[Results | Failure]:
    """What each setting gives. With no cache to resume from, a stop leaves the rest as failures."""
    keys = list(map(str, range(len(settings)))) if cache is None else _keys(settings)
    opened: Any = nullcontext(({}, None)) if cache is None else _opened(cache)
    with opened as (kept, file):
        found: dict[str, Any] = {key: kept[key] for key in keys if key in kept}
        todo = [call for call in zip(keys, settings, strict=True) if call[0] not in found]
        if found:
            warn(f"{len(found)} of {len(keys)} rows come from the cache {cache!r}.")
        torch, drawn = isolation.torch_settings(), isolation.draw_globally()

        def work(index: int) -> Results:
            key, setting = todo[index]
            isolation.set_torch(torch)
            isolation.seed_globally(drawn, key)
            return _results(function(**setting))

        outcomes, stop = compute(work, len(todo), workers, scheduler), Failure("")
        bar = progress_bar(f"{len(todo)} runs", len(todo), bool(todo))
        try:
            with closing(outcomes), isolation.isolated(), bar as advance:
                for index, row in outcomes:
                    found[key := todo[index][0]] = row
                    if file and not isinstance(row, Failure) and not undefined(row):
                        # With the break in front, a line never continues a torn one.
                        file.write(f"\n{json.dumps({key: row})}".encode())
                    advance(1)
        except (KeyboardInterrupt, RunError) as error:
            if file or not found:
                raise
            stop = Failure(str(error) or "The sweep was interrupted.")
        finally:
            isolation.seed_globally(drawn, "afterwards")  # the same, wherever the runs were
    return [found.get(key, stop) for key in keys]
