"""Calls on a Dask cluster."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from twoheads.artifact._workers.calls import DIED, Failure, Outcomes, attempt_packed, identity
from twoheads.errors import InputError, RunError
from twoheads.progress import warn

CONNECT_SECONDS = 5
LARGE = 50_000  # bytes
NO_WORKERS = "The scheduler has no workers. Waiting for them; Ctrl-C keeps the finished runs."
THREADED = (
    "A worker computes one run at a time. For speed, start more workers with one thread each."
)


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A client of this scheduler. A lost connection is one error, without Dask's tracebacks."""
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask. In a clone of twoheads, run: pip install '.[cluster]'"
        ) from error

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, "
            "and pass the address that it prints."
        ) from error
    log = logging.getLogger("distributed.client")
    silent, log.disabled = log.disabled, True
    try:
        with client:
            _check_workers(client)
            yield client
    except OSError as error:
        raise RunError(f"The Dask scheduler at {address!r} stopped answering.") from error
    finally:
        log.disabled = silent


def on_cluster(packed: bytes, count: int, address: str) -> Outcomes:
    def outcomes(indices: Iterable[int]) -> Outcomes:
        from distributed import KilledWorker

        # Much data is sent once, as a task that the scheduler can repeat if it is lost.
        sent = client.submit(bytes, packed, pure=False) if len(packed) > LARGE else packed
        futures = {
            client.submit(attempt_packed, identity(), sent, i, pure=False, priority=-i): i
            for i in indices
        }
        for future in _finished(client, list(futures)):
            if future.cancelled():
                raise ConnectionError
            try:
                outcome = future.result()
            except KilledWorker:
                outcome = DIED
            except InputError:
                raise
            except Exception as error:
                outcome = Failure(f"The cluster lost it ({type(error).__name__}: {error}).")
            yield futures.pop(future), outcome
            future.release()

    with connected(address) as client:
        if max(client.nthreads().values(), default=1) > 1:
            warn(THREADED)
        suspects = []
        for index, outcome in outcomes(range(count)):
            if outcome is DIED:
                suspects.append(index)
            else:
                yield index, outcome
        for index in suspects:  # Dask also blames the calls that were waiting on a dead worker
            yield from outcomes([index]) if len(suspects) > 1 else [(index, DIED)]


def _check_workers(client: Any) -> None:
    def theirs() -> str:
        """Being nested, it travels by value, and so runs on a worker with any twoheads or none."""
        try:
            from twoheads.artifact._workers.calls import identity
        except ImportError:
            return "no twoheads, or an older one"
        return identity()

    for worker, found in client.run(theirs).items():
        if found != identity():
            raise InputError(
                f"The worker {worker} has {found}, and this command has {identity()}. "
                "Install the same versions on both."
            )


def _finished(client: Any, futures: list[Any]) -> Iterator[Any]:
    """As they come. More workers may join, so having none is only reported."""
    done, deserted = SimpleQueue[Any](), False
    for future in futures:
        future.add_done_callback(done.put)
    for _ in futures:
        while True:
            with suppress(Empty):
                future = done.get(timeout=CONNECT_SECONDS)
                break
            if client.status != "running":
                raise ConnectionError
            before, deserted = deserted, not client.nthreads()
            if deserted and not before:
                warn(NO_WORKERS)
        yield future
