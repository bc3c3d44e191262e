"""Call ``work(0)``, ``work(1)`` and so on: here, on local processes or on a Dask cluster.

Workers only compute. Results come back to this process, which alone writes them, so a cluster
needs no shared file system. A call that fails, or kills its worker, takes no other with it.
"""

import functools
import hashlib
import io
import os
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from types import ModuleType
from typing import Any

from joblib.externals import loky

import twoheads
from twoheads.errors import InputError, RunError
from twoheads.progress import warn

try:
    import cloudpickle
except ImportError:  # older versions of joblib carry their own copy
    from joblib.externals import cloudpickle

CONNECT_SECONDS = 5
LARGE = 50_000  # bytes
NO_WORKERS = "The scheduler has no workers. Waiting for them; Ctrl-C keeps the finished runs."
BATCH_SECONDS = 0.1  # quick calls travel together, so a kill loses about this much of each worker
THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
Work = Callable[[int], Any]
Outcomes = Generator[tuple[int, Any], None, None]
_received: list[bytes] = []  # in a local worker, its work


@dataclass(frozen=True)
class Failure:
    """What comes back in place of a result."""

    message: str


DIED = Failure("Its worker process died, perhaps for lack of memory. Try fewer jobs.")


def _attempt(work: Work, index: int) -> Any:
    try:
        return work(index)
    except (InputError, RunError) as error:
        return Failure(str(error))
    except (Exception, SystemExit) as error:
        return Failure(" ".join(f"{type(error).__name__}: {error}".split()))


def _cached(function: Any, options: Any) -> Any:
    return functools.lru_cache(**options)(function)


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: Any) -> Any:
        """A cached function would travel by its name, which a notebook's workers do not know."""
        if isinstance(obj, functools._lru_cache_wrapper):
            return _cached, (obj.__wrapped__, obj.cache_parameters())
        return super().reducer_override(obj)


def _pack(work: Work, own: Iterable[ModuleType] = ()) -> bytes:
    """``own`` modules travel as they are in memory: a worker may find other files, or none."""
    buffer = io.BytesIO()
    added = [m for m in own if m.__name__ not in cloudpickle.list_registry_pickle_by_value()]
    try:
        with ExitStack() as undo:
            for module in added:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
            _Pickler(buffer).dump(work)
    except Exception as error:
        if added:
            return _pack(work)
        raise InputError(
            f"The function cannot be sent to a worker: {error}. Make that object inside the "
            "function, or run it here with jobs=1."
        ) from error
    return buffer.getvalue()


@functools.lru_cache(maxsize=1)
def _unpack(packed: bytes) -> Work:
    return pickle.loads(packed)


def _attempt_packed(packed: bytes, index: int) -> Any:
    return _attempt(lambda number: _unpack(packed)(number), index)


def _start(parent: int, packed: bytes) -> None:
    """Keep the work, and end when the command is killed, which would leave this worker running."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    _received.append(packed)


def _batch(indices: list[int]) -> list[Any]:
    """The outcomes of as many as start in time, and of at least one."""
    outcomes, end = [], time.monotonic() + BATCH_SECONDS
    for index in indices:
        outcomes.append(_attempt_packed(_received[0], index))
        if time.monotonic() > end:
            break
    return outcomes


def _locally(packed: bytes, count: int, workers: int) -> Outcomes:
    """Each worker is a pool of its own, since a death breaks a pool and does not say whose it was.

    Workers are never kept for a later call, to which they would bring modules as they once were.
    """
    queue, suspects = deque(range(count)), deque[int]()
    pools: list[Any] = []
    running: dict[Future, tuple[Any, list[int]]] = {}

    def start() -> Any:
        threads, given = dict.fromkeys(THREADS, "1"), (os.getpid(), packed)
        pools.append(loky.ProcessPoolExecutor(1, initializer=_start, initargs=given, env=threads))
        return pools[-1]

    def feed(pool: Any, most: int) -> None:
        size = min(most, -(-len(queue) // workers))
        batch = [suspects.popleft()] if suspects else [queue.popleft() for _ in range(size)]
        if batch:
            try:
                running[pool.submit(_batch, batch)] = pool, batch
            except BrokenProcessPool:  # it died while idle
                queue.extendleft(reversed(batch))
                feed(start(), 1)

    try:
        for _ in range(min(workers, count)):
            feed(start(), 1)
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                pool, batch = running.pop(future)
                try:
                    outcomes = future.result()
                    queue.extendleft(reversed(batch[len(outcomes) :]))
                except BrokenProcessPool:
                    pool.shutdown()
                    pools.remove(pool)
                    pool, outcomes = start(), [DIED] if len(batch) == 1 else []
                    suspects.extend(batch[len(outcomes) :])
                feed(pool, max(1, 2 * len(outcomes)))
                yield from zip(batch, outcomes, strict=False)
            busy = [pool for pool, _ in running.values()]
            for pool in [pool for pool in pools if pool not in busy]:  # work may have come back
                feed(pool, 1)
    finally:
        for pool in pools:
            pool.shutdown(kill_workers=bool(running))


def package_identity() -> str:
    """The version with a digest of the source, since two checkouts can share a version."""
    digest = hashlib.sha256()
    for path in sorted(Path(twoheads.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return f"{twoheads.__version__}+{digest.hexdigest()[:8]}"


loaded_identity = functools.cache(package_identity)  # a later edit does not change loaded code


def _on_cluster(packed: bytes, count: int, address: str) -> Outcomes:
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "A scheduler needs Dask. In a clone of twoheads, run: pip install '.[cluster]'"
        ) from error

    # Nested functions travel by value, so that they run on a worker with any twoheads or none.
    def identity() -> str:
        try:
            from twoheads.artifact._runs.workers import loaded_identity
        except ImportError:
            return "no twoheads, or an older one"
        return f"twoheads {loaded_identity()}"

    ours = identity()

    def checked(packed: bytes, index: int) -> Any:
        """A worker may join after the first check."""
        if (theirs := identity()) != ours:
            raise RuntimeError(f"Its worker has {theirs}, not {ours}.")
        from twoheads.artifact._runs.workers import _attempt_packed

        return _attempt_packed(packed, index)

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, "
            "and pass the address that it prints."
        ) from error
    with client:
        workers = client.run(identity)
        for worker, theirs in workers.items():
            if theirs != ours:
                raise InputError(
                    f"The worker {worker} has {theirs}, and this command has {ours}. "
                    "Install the same version on both."
                )
        if not workers:
            warn(NO_WORKERS)

        def finished(futures: list[Any]) -> Iterator[Any]:
            """As they come. More workers may join, so losing the last one is only reported."""
            done, deserted = SimpleQueue[Any](), not workers
            for future in futures:
                future.add_done_callback(done.put)
            for _ in futures:
                while True:
                    with suppress(Empty):
                        future = done.get(timeout=CONNECT_SECONDS)
                        break
                    before, deserted = deserted, not client.nthreads()
                    if deserted and not before:
                        warn(NO_WORKERS)
                yield future

        def outcomes(indices: Iterable[int]) -> Outcomes:
            # Much data is sent once, as a task that the scheduler can repeat if it is lost.
            sent = client.submit(bytes, packed, pure=False) if len(packed) > LARGE else packed
            futures = {client.submit(checked, sent, i, pure=False, priority=-i): i for i in indices}
            for future in finished(list(futures)):
                try:
                    outcome = future.result()
                except distributed.KilledWorker:
                    outcome = DIED
                except Exception as error:
                    outcome = Failure(f"The cluster lost it ({type(error).__name__}: {error}).")
                yield futures.pop(future), outcome
                future.release()

        suspects = []
        for index, outcome in outcomes(range(count)):
            if outcome is DIED:
                suspects.append(index)
            else:
                yield index, outcome
        for index in suspects:  # Dask also blames the calls that were waiting on a dead worker
            yield from outcomes([index]) if len(suspects) > 1 else [(index, DIED)]


def compute(
    work: Work,
    count: int,
    workers: int = 1,
    scheduler: str | None = None,
    own: Iterable[ModuleType] = (),
) -> Outcomes:
    """Each index with its result or its :class:`Failure`, as they come. Low indices start first."""
    if count and scheduler is not None:
        yield from _on_cluster(_pack(work, own), count, scheduler)
    elif count and workers > 1:
        yield from _locally(_pack(work, own), count, workers)
    else:
        yield from ((index, _attempt(work, index)) for index in range(count))
