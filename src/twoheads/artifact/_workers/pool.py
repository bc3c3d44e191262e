"""Call ``work(0)``, ``work(1)`` and so on: here, on local processes or on a Dask cluster.

Workers only compute. Results come back to this process, which alone writes them, so a cluster
needs no shared file system. A call that fails, or kills its worker, takes no other with it.
"""

import os
import threading
import time
from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from typing import Any

from joblib.externals import loky

from twoheads import provenance
from twoheads.artifact._workers.calls import (
    DIED,
    Failure,
    Outcomes,
    attempt,
    attempt_packed,
    identity,
)
from twoheads.artifact._workers.cluster import on_cluster
from twoheads.artifact._workers.packing import Work, pack
from twoheads.errors import InputError, parameter

BATCH_SECONDS = 0.1  # quick calls travel together, so a kill loses about this much of each worker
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


def _batch(indices: list[int]) -> list[Any]:
    """The outcomes of as many as start in time, and of at least one."""
    outcomes, end = [], time.monotonic() + BATCH_SECONDS
    for index in indices:
        outcomes.append(attempt_packed(_received[0], _received[1], index))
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
        threads, given = dict.fromkeys(THREADS, "1"), (os.getpid(), identity(), packed)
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
        while not all(future.running() or future.done() for future in running):
            time.sleep(0.01)  # loky's own thread crashes if it is stopped with a call still unsent
        for pool in pools:
            pool.shutdown(kill_workers=bool(running))


def compute(work: Work, count: int, workers: int = 1, scheduler: str | None = None) -> Outcomes:
    """Each index with its result or its :class:`Failure`, as they come. Low indices start first."""
    if not count or (workers == 1 and scheduler is None):
        yield from ((index, attempt(work, index)) for index in range(count))
        return
    if provenance.edited():
        raise InputError(
            "twoheads or a library has changed on disk since it was imported, so workers would "
            f"run other code. Restart Python, or compute here with {parameter('jobs', 1)}."
        )
    packed = pack(work)
    outcomes = (
        _locally(packed, count, workers)
        if scheduler is None
        else on_cluster(packed, count, scheduler)
    )
    with closing(outcomes):
        for index, outcome in outcomes:
            if isinstance(outcome, Failure) and outcome.refusal:
                raise outcome.kind(outcome.message)
            yield index, outcome
