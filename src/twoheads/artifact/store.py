"""Stored runs: one ``.npz`` of arrays and one JSON record for each set of parameters."""

import hashlib
import io
import json
import platform
import uuid
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from twoheads import __version__
from twoheads.artifact.outputs import write_atomically
from twoheads.artifact.paths import cache_folder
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


@dataclass(frozen=True, eq=False)
class Run(Mapping[str, np.ndarray]):
    """A run: ``run["best"]`` is an array, and ``run.best`` an array or else a parameter."""

    parameters: Parameters
    arrays: Arrays = field(repr=False)
    record: dict[str, Any] = field(default_factory=dict, repr=False)  # where it ran; its probe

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


@lru_cache(maxsize=1)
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


def canonical(value: Any) -> Any:
    """Make 1 and 1.0, or a list and a tuple, the same key."""
    if isinstance(value, dict):
        return {name: canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [canonical(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _numbers(probe: Any) -> list[float]:
    if not isinstance(probe, list) or not probe:
        raise ValueError("A probe is a list of numbers.")
    return [float(number) for number in probe]


@dataclass(frozen=True)
class Store:
    folder: Path
    # Whether a writer takes the lock and waits for the disk, which cost more than a tiny run.
    durable: bool = True

    def path(self, experiment: str, parameters: Parameters) -> Path:
        """The record's path. The arrays lie beside it."""
        text = json.dumps(canonical(parameters), sort_keys=True)
        return self.folder / experiment / f"{hashlib.sha256(text.encode()).hexdigest()[:16]}.json"

    def save(self, experiment: str, run: Run) -> None:
        """Write the arrays, then the record: a run counts as finished once it has a record."""
        path, buffer = self.path(experiment, run.parameters), io.BytesIO()
        # Not allow_pickle=False, which numpy before 2.2 takes for one more array.
        for name, array in run.arrays.items():
            if np.asarray(array).dtype.hasobject:
                raise RunError(f"{name!r} holds Python objects, and a stored run is never pickled.")
        np.savez_compressed(buffer, **run.arrays)  # type: ignore[arg-type]
        record = {"format": FORMAT, "experiment": experiment, "parameters": run.parameters}
        record |= {**run.record, "sha256": hashlib.sha256(buffer.getvalue()).hexdigest()}
        with self._locked(path):
            # Another process may have stored this run meanwhile, and be reading it.
            with suppress(MissingResult, DamagedResult):
                if self.load(experiment, run.parameters).record["probe"] == record["probe"]:
                    return
            self._write(path.with_suffix(".npz"), buffer.getvalue())
            self._write(path, (json.dumps(record, indent=1) + "\n").encode())
            path.with_suffix(".probe").unlink(missing_ok=True)

    def _write(self, path: Path, content: bytes) -> None:
        if self.durable:
            return write_atomically(path, content)
        partial = path.with_name(f".{uuid.uuid4().hex}.partial")
        partial.write_bytes(content)
        partial.replace(path)

    def keys(self, experiment: str) -> Iterator[Parameters]:
        """The parameters of each run that has a readable record."""
        for path in sorted((self.folder / experiment).glob("*.json")):
            with suppress(OSError, ValueError, KeyError, TypeError):
                yield dict(json.loads(path.read_bytes())["parameters"])

    def extend_probe(self, experiment: str, parameters: Parameters, probe: list[float]) -> None:
        """Put a longer probe beside a run, whose own two files stay as they are."""
        path = self.path(experiment, parameters)
        with self._locked(path):
            write_atomically(path.with_suffix(".probe"), json.dumps(probe) + "\n")

    def load(self, experiment: str, parameters: Parameters) -> Run:
        path = self.path(experiment, parameters)
        try:
            record = json.loads(path.read_bytes())
            if record["format"] != FORMAT:
                raise UnknownFormat(
                    f"{path} has format {record['format']!r}, and this twoheads reads format "
                    f"{FORMAT}. Upgrade twoheads, or use another folder."
                )
            checksum, _, probe = record["sha256"], record["seconds"], _numbers(record["probe"])
            with suppress(FileNotFoundError):
                probe += _numbers(json.loads(path.with_suffix(".probe").read_bytes()))[len(probe) :]
        except (FileNotFoundError, NotADirectoryError):
            raise MissingResult(f"{experiment} has no stored run for {parameters}.") from None
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedResult(f"{path} is damaged: it is not a whole record.") from error
        arrays = path.with_suffix(".npz")
        content = arrays.read_bytes() if arrays.exists() else b""
        if hashlib.sha256(content).hexdigest() != checksum:
            raise DamagedResult(f"{arrays} is damaged: it is missing, cut short or changed.")
        with np.load(io.BytesIO(content), allow_pickle=False) as file:
            return Run(parameters, dict(file), {**record, "probe": probe})

    @contextmanager
    def _locked(self, path: Path) -> Iterator[None]:
        """Keep two writers from pairing one's arrays with the other's record."""
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / "write.lock") if self.durable else nullcontext():
                yield
        except OSError as error:
            raise RunError(f"Cannot write {path}: {error.strerror}.") from error


def cache() -> Store:
    """The reader's own runs. The checksum finds one that a power cut or a race has spoiled."""
    return Store(cache_folder(), durable=False)


@dataclass(frozen=True)
class Journal:
    """The results of one function of a reader's: a line for each run, added in one write.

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
            raise RunError(f"Cannot write {self.path}: {error.strerror}.") from error
