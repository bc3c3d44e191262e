"""One call of the work, here or on a worker, with what can come of it."""

import functools
import pickle
import threading
import traceback
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

from twoheads import provenance
from twoheads.artifact._workers.isolation import isolated
from twoheads.artifact._workers.packing import Work, unpack
from twoheads.artifact.store import versions
from twoheads.errors import InputError, RunError

Outcomes = Generator[tuple[int, Any], None, None]
_ONE_AT_A_TIME = threading.Lock()  # a worker's threads would share torch's generator and settings


@dataclass(frozen=True)
class Failure:
    """What comes back in place of a result."""

    message: str
    kind: type[Exception] = RunError
    trace: str = ""  # of an error that nobody expected


DIED = Failure("Its worker process died, perhaps for lack of memory. Try fewer jobs.")
_SHARED_GENERATOR = (
    "The function uses a random generator that was made outside it, so every worker would repeat "
    "the same draws. Make the generator inside the function, from a seed."
)


def attempt(work: Work, index: int) -> Any:
    try:
        return work(index)
    except (InputError, RunError) as error:
        return Failure(str(error), InputError if isinstance(error, InputError) else RunError)
    except (Exception, SystemExit) as error:
        message = " ".join(f"{type(error).__name__}: {error}".split())
        return Failure(message, trace=traceback.format_exc())


@functools.cache
def identity() -> str:
    """What a worker must have in common with its sender. Builds and patches may differ."""
    found = {name: number.partition("+")[0] for name, number in versions().items()}
    found["twoheads"] += f"+{provenance.digest()[:8]}"
    found["python"] = found["python"].rpartition(".")[0]
    return ", ".join(map(" ".join, found.items()))


def attempt_packed(sender: str, packed: bytes, index: int) -> Any:
    """On a worker, which may have joined after the first check. What it raises ends all calls."""
    if identity() != sender:
        raise InputError(f"A worker has {identity()}, not {sender}.")
    with _ONE_AT_A_TIME:
        try:
            work, generators = unpack(packed)
        except Exception as error:
            raise InputError(f"A worker cannot load the function: {error!r}.") from error
        before = pickle.dumps(generators)
        with isolated():
            outcome = attempt(work, index)
        if pickle.dumps(generators) != before:
            raise InputError(_SHARED_GENERATOR)
        return outcome
