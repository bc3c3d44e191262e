"""Stored runs: one ``.npz`` of arrays and one JSON record for each set of parameters."""

import hashlib
import io
import json
import platform
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

import numpy as np

from twoheads import __version__
from twoheads.errors import InputError, RunError
from twoheads.provenance import LIBRARIES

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


@dataclass(frozen=True, eq=False)
class Run(Mapping[str, np.ndarray]):
    """A run: ``run["best"]`` is an array, and ``run.best`` an array or else a parameter."""

    parameters: Parameters
    arrays: Arrays = field(repr=False)
    record: dict[str, Any] = field(default_factory=dict, repr=False)  # where and how it was made

    def __getitem__(self, name: str) -> np.ndarray:
        if name not in self.arrays:
            raise KeyError(f"This run has no array {name!r}, only {', '.join(self.arrays)}.")
        return self.arrays[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.arrays)

    def __len__(self) -> int:
        return len(self.arrays)

    def __getattr__(self, name: str) -> Any:
        for kind in ("arrays", "parameters"):
            if name in vars(self).get(kind, ()):  # neither is there yet while unpickling
                return vars(self)[kind][name]
        raise AttributeError(f"This run has no array or parameter {name!r}.")


@cache
def versions(*more: str) -> dict[str, str]:
    """Of twoheads, Python, the libraries that runs depend on, and any of ``more`` that is here."""
    found = {"twoheads": __version__, "python": platform.python_version()}
    for name in (*LIBRARIES, *more):
        with suppress(PackageNotFoundError):
            found[name] = version(name)
    return found


@cache
def machine() -> dict[str, Any]:
    """What a record says of the computer. It names no user, host or path."""
    cpu = platform.processor() or platform.machine()
    with suppress(OSError):
        for line in Path("/proc/cpuinfo").read_text().splitlines():
            if line.startswith("model name"):
                cpu = line.partition(":")[2].strip()
    return {"cpu": cpu, "versions": versions()}


def canonical(value: Any) -> Any:
    """Make 1 and 1.0, or a list and a tuple, the same key."""
    if isinstance(value, dict):
        return {name: canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def checksum(value: Any) -> str:
    return hashlib.sha256(json.dumps(canonical(value), sort_keys=True).encode()).hexdigest()[:16]


def _write(path: Path, content: bytes) -> None:
    """Whole or not at all. To take a lock and wait for the disk would cost more than a tiny run.

    The checksum finds a run that a power cut or a second writer has spoiled.
    """
    partial = path.with_name(f"{uuid.uuid4().hex}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        partial.unlink(missing_ok=True)
        raise RunError(f"Cannot write {path}: {error.strerror}.") from error


@dataclass(frozen=True)
class Store:
    folder: Path
    # Whether a file's name says what computed it, so that other code neither takes nor replaces it.
    by_maker: bool = True
    device: str = "cpu"  # on which new runs train

    def check_writable(self, experiment: str) -> None:
        """Before the work, which would otherwise be lost."""
        try:
            (self.folder / experiment).mkdir(parents=True, exist_ok=True)
            for folder in (self.folder, self.folder / experiment):
                tempfile.TemporaryFile(dir=folder).close()
        except OSError as error:
            raise InputError(f"Cannot keep runs in {self.folder}: {error.strerror}.") from error


def save_run(path: Path, arrays: Arrays, record: dict[str, Any]) -> None:
    """Write the arrays, then the record: a run counts as finished once it has a record."""
    buffer = io.BytesIO()
    # Not allow_pickle=False, which numpy before 2.2 takes for one more array.
    for name, array in arrays.items():
        if array.dtype.hasobject:
            raise RunError(f"{name!r} holds Python objects, and a stored run is never pickled.")
    np.savez_compressed(buffer, **arrays)  # type: ignore[arg-type]
    sha256 = hashlib.sha256(buffer.getvalue()).hexdigest()
    _write(path.with_suffix(".npz"), buffer.getvalue())
    save_record(path, {"format": FORMAT, **record, "sha256": sha256})


def save_record(path: Path, record: dict[str, Any]) -> None:
    _write(path, (json.dumps(record, indent=1) + "\n").encode())


def load_run(path: Path) -> tuple[Arrays, dict[str, Any]]:
    try:
        record = json.loads(path.read_bytes())
        if record["format"] != FORMAT:
            raise UnknownFormat(
                f"{path} has format {record['format']!r}, and this twoheads reads format "
                f"{FORMAT}. Upgrade twoheads, or use another folder."
            )
        sha256, then = record["sha256"], np.array(record["probe"], dtype=float)
        if then.ndim != 1 or not then.size or np.isnan(then).any():
            raise ValueError
    except (ValueError, KeyError, TypeError) as error:
        raise DamagedResult(f"{path} is damaged: it is not a whole record.") from error
    arrays = path.with_suffix(".npz")
    content = arrays.read_bytes() if arrays.exists() else b""
    if hashlib.sha256(content).hexdigest() != sha256:
        raise DamagedResult(f"{arrays} is damaged: it is missing, cut short or changed.")
    with np.load(io.BytesIO(content), allow_pickle=False) as file:
        return dict(file), record | {"probe": then.tolist()}
