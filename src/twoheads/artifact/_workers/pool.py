"""Call ``work(0)``, ``work(1)`` and so on: here, on local processes or on a Dask cluster.

Workers only compute. Results come back to this process, which alone writes them, so a cluster
needs no shared file system. A call that fails, or kills its worker, takes no other with it.
"""

import os
import threading
import time
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from typing import Any

from joblib.externals import loky

from twoheads import provenance
from twoheads.artifact._workers.calls import DIED, Outcomes, attempt, attempt_packed, identity
from twoheads.artifact._workers.cluster import on_cluster
from twoheads.artifact._workers.packing import Work, pack
from twoheads.errors import InputError, parameter

THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_received: list[Any] = []  # in a local worker, its sender's identity and its work


def _start(parent: int, sender: str, packed: bytes) -> None:
    """Keep the work, and end when the command is killed, which would leave this worker running."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
    _received.extend((sender, packed))


def _call(index: int) -> Any:
    return attempt_packed(_received[0], _received[1], index)


def _locally(packed: bytes, count: int, workers: int) -> Outcomes:
    """Each worker is a pool of its own, since a death breaks a pool and does not say whose it was.

    Workers are never kept for a later call, to which they would bring modules as they once were.
    """

    def start() -> Any:
        threads, given = dict.fromkeys(THREADS, "1"), (os.getpid(), identity(), packed)
        return loky.ProcessPoolExecutor(1, initializer=_start, initargs=given, env=threads)

    def send(worker: int, index: int) -> None:
        try:
            running[pools[worker].submit(_call, index)] = worker, index
        except BrokenProcessPool:
            pools[worker] = start()
            send(worker, index)

    pools = [start() for _ in range(min(workers, count))]
    waiting = iter(range(count))
    running: dict[Future, tuple[int, int]] = {}
    try:
        for worker in range(len(pools)):
            send(worker, next(waiting))
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, index = running.pop(future)
                died = isinstance(future.exception(), BrokenProcessPool)
                if (following := next(waiting, None)) is not None:
                    send(worker, following)
                yield index, DIED if died else future.result()
    finally:
        while not all(future.running() or future.done() for future in running):
            time.sleep(0.01)  # loky's own thread crashes if it is stopped with a call still unsent
        for pool in pools:
            pool.shutdown(kill_workers=bool(running))


def compute(work: Work, count: int, workers: int = 1, scheduler: str | None = None) -> Outcomes:
    """Each index with its result or its :class:`Failure`, as they come. Low indices start first."""
    if not count or (workers == 1 and scheduler is None):
        return ((index, attempt(work, index)) for index in range(count))
    if provenance.edited():
        raise InputError(
            "twoheads or a library has changed on disk since it was imported, so workers would "
            f"run other code. Restart Python, or compute here with {parameter('jobs', 1)}."
        )
    if scheduler is None:
        return _locally(pack(work), count, workers)
    return on_cluster(pack(work), count, scheduler)
