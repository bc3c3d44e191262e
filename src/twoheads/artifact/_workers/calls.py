"""One call of the work, here or on a worker, with what can come of it."""

import functools
import pickle
import threading
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

from twoheads import provenance
from twoheads.artifact._workers.isolation import one_thread
from twoheads.artifact._workers.packing import Work, unpack
from twoheads.artifact.store import versions
from twoheads.errors import InputError, RunError

Outcomes = Generator[tuple[int, Any], None, None]
_ONE_AT_A_TIME = threading.Lock()  # a worker's threads would share torch's generator and settings


@dataclass(frozen=True)
class Failure:
    """What comes back in place of a result. A ``refusal`` ends the whole computation."""

    message: str
    kind: type[Exception] = RunError
    refusal: bool = False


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
        return Failure(" ".join(f"{type(error).__name__}: {error}".split()))


@functools.cache
def identity() -> str:
    """What a worker must have in common with its sender. Builds and patches may differ."""
    found = {name: number.partition("+")[0] for name, number in versions().items()}
    found["twoheads"] += f"+{provenance.digest()[:8]}"
    found["python"] = found["python"].rpartition(".")[0]
    return ", ".join(map(" ".join, found.items()))


def attempt_packed(sender: str, packed: bytes, index: int) -> Any:
    """On a worker, which may have started or joined after the first check."""
    if identity() != sender:
        return Failure(f"A worker has {identity()}, not {sender}.", InputError, refusal=True)

    def checked(index: int) -> Any:
        work, generators = unpack(packed)
        before = pickle.dumps(generators)
        with one_thread():
            result = attempt(work, index)
        same = pickle.dumps(generators) == before
        return result if same else Failure(_SHARED_GENERATOR, InputError, refusal=True)

    with _ONE_AT_A_TIME:
        return attempt(checked, index)
