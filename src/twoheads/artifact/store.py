"""Stored runs: one ``.npz`` of arrays and one JSON record for each set of parameters."""

import hashlib
import io
import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from twoheads import __version__
from twoheads.artifact.paths import write_atomically
from twoheads.errors import RunError

FORMAT = 1
Arrays = dict[str, np.ndarray]
Parameters = dict[str, Any]


class MissingResult(RunError):
    """The store holds no finished run with these parameters."""


class DamagedResult(RunError):
    """A file of a stored run is cut short or changed."""


class StaleResult(RunError):
    """The code no longer behaves as it did when the run was stored."""


class UnknownFormat(RunError):
    """The run was stored in a format that this version does not know. It is never overwritten."""


@dataclass(frozen=True)
class Result:
    arrays: Arrays
    record: dict[str, Any]


def machine() -> dict[str, Any]:
    """What a record says of the computer. It names no user, host or path."""
    cpu = platform.processor() or platform.machine()
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                cpu = line.partition(":")[2].strip()
    libraries = {name: version(name) for name in ("numpy", "scipy", "torch")}
    return {
        "cpu": cpu,
        "versions": {"twoheads": __version__, "python": platform.python_version(), **libraries},
    }


def _canonical(value: Any) -> Any:
    """Make 1 and 1.0, or a list and a tuple, the same key."""
    if isinstance(value, dict):
        return {name: _canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


@dataclass(frozen=True)
class Store:
    folder: Path

    def path(self, experiment: str, parameters: Parameters) -> Path:
        """The record's path. The arrays lie beside it."""
        text = json.dumps(_canonical(parameters), sort_keys=True)
        return self.folder / experiment / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"

    def save(self, result: Result) -> None:
        """Write the arrays, then the record: a run counts as finished once it has a record."""
        path = self.path(result.record["experiment"], result.record["parameters"])
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **result.arrays)
        checksum = hashlib.sha256(buffer.getvalue()).hexdigest()
        record = {"format": FORMAT, **result.record, "sha256": checksum}
        with self._locked(path):
            # Another process may have stored this run meanwhile, and be reading it.
            with suppress(MissingResult, DamagedResult):
                other = self.load(record["experiment"], record["parameters"])
                if other.record["probe"] == record["probe"]:
                    return
            write_atomically(path.with_suffix(".npz"), buffer.getvalue())
            write_atomically(path, json.dumps(record, indent=1) + "\n")

    def load(self, experiment: str, parameters: Parameters) -> Result:
        path = self.path(experiment, parameters)
        try:
            record = json.loads(path.read_bytes())
            if record["format"] != FORMAT:
                raise UnknownFormat(
                    f"{path} has format {record['format']!r}, and this twoheads reads format "
                    f"{FORMAT}. Upgrade twoheads, or use another folder."
                )
            checksum, _, _ = record["sha256"], record["probe"], record["seconds"]
        except (FileNotFoundError, NotADirectoryError):
            raise MissingResult(f"{experiment} has no stored run for {parameters}.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedResult(f"{path} is damaged: it is not a whole record.") from error
        arrays = path.with_suffix(".npz")
        content = arrays.read_bytes() if arrays.exists() else b""
        if hashlib.sha256(content).hexdigest() != checksum:
            raise DamagedResult(f"{arrays} is damaged: it is missing, cut short or changed.")
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            return Result(dict(file), record)

    @contextmanager
    def _locked(self, path: Path) -> Iterator[None]:
        """Keep two writers from pairing one's arrays with the other's record."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "write.lock"):
                yield
        except OSError as error:
            raise RunError(f"Cannot write {path}: {error.strerror}.") from error
