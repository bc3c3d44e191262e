"""The runs of a reader's own function, and the cache that a reader may name for them."""

import dataclasses
import hashlib
import json
import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from enum import Enum
from pathlib import Path, PurePath
from typing import Any

from twoheads.artifact import paths
from twoheads.artifact._workers import isolation
from twoheads.artifact._workers.calls import Failure
from twoheads.artifact._workers.pool import compute
from twoheads.artifact.store import Parameters
from twoheads.errors import InputError, RunError
from twoheads.progress import progress_bar, warn

Results = dict[str, Any]


@dataclasses.dataclass(frozen=True)
class Journal:
    """A named cache: a line for each run, added in one write.

    A line is a JSON list of a checksum, a key and the results. A torn one is passed over.
    """

    path: Path

    @staticmethod
    def _line(key: str, results: str) -> bytes:
        rest = f'"{key}", {results}]'.encode()
        return b'["%08x", %s' % (zlib.crc32(rest), rest)

    def read(self) -> dict[str, str]:
        """The JSON text of each key."""
        found = {}
        with suppress(FileNotFoundError, NotADirectoryError):
            for line in self.path.read_bytes().splitlines():
                key, _, results = line[14:-1].decode(errors="replace").partition('", ')
                if line == self._line(key, results):
                    found[key] = results
        return found

    @contextmanager
    def adding(self) -> Iterator[Callable[[str, str], object]]:
        """Yield a function that takes a key and its JSON text."""
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab", buffering=0) as file:
                # With the break in front, a line never continues a torn one.
                yield lambda key, results: file.write(b"\n" + self._line(key, results))
        except OSError as error:
            raise InputError(f"Cannot write {self.path}: {error.strerror}.") from error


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
    journal, labels = None, list(map(str, range(len(settings))))
    if cache is not None:
        if not (isinstance(cache, str) and re.fullmatch(r"\w[\w .-]{0,59}", cache)):
            raise InputError(f'cache must be a short name, such as "pilot", not {cache!r}.')
        journal = Journal(paths.cache_folder() / "functions" / f"{cache}.jsonl")
        labels = _keys(settings)
    kept = journal.read() if journal else {}
    found = {index: json.loads(kept[key]) for index, key in enumerate(labels) if key in kept}
    todo = [index for index in range(len(settings)) if index not in found]
    if found:
        warn(f"{len(found)} of {len(settings)} rows come from the cache {cache!r}.")

    calls = [(settings[index], labels[index]) for index in todo]
    torch, drawn = isolation.TorchSettings.current(), isolation.draw_globally()

    def work(place: int) -> str:
        with isolation.torch_as(torch):
            isolation.seed_globally(drawn, calls[place][1])
            return _results(function(**calls[place][0]))

    outcomes, stop = compute(work, len(todo), workers, scheduler), ""
    bar = progress_bar(f"{len(todo)} runs", len(todo), bool(todo))
    adding = journal.adding() if journal and todo else nullcontext(None)
    try:
        with adding as add, closing(outcomes), isolation.one_thread(), bar as advance:
            for place, outcome in outcomes:
                failed = isinstance(outcome, Failure)
                found[todo[place]] = row = outcome if failed else json.loads(outcome)
                if add and not failed and not undefined(row):
                    add(calls[place][1], outcome)
                advance(1)
    except (KeyboardInterrupt, RunError) as error:
        if journal or not found:
            raise
        stop = str(error) or "The sweep was interrupted."
    finally:
        isolation.seed_globally(drawn, "afterwards")  # the same, wherever the runs were
    return [found.get(index, Failure(stop)) for index in range(len(settings))]
