"""Part II at larger sizes: the construction's memory, the time to count, and longer training."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable

import numpy as np

from twoheads.markov import Recipe, construct, kgram, train
from twoheads.markov.constructions.checks import errors, planted


def _peak_megabytes() -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def _construction(length: int) -> None:
    assert errors(construct(3, 4, length), planted(1, length, 3, 4, seed=0), 3).max() < 1e-8


def _counting(length: int) -> None:
    kgram(np.random.default_rng(0).integers(8, size=(8, length)), order=6, symbols=8)


def _training(length: int) -> None:
    train(Recipe(order=3, length=length, steps=60))


def _cost(work: Callable[[int], None], length: int) -> tuple[float, float, float]:
    """CPU seconds, peak megabytes, and the megabytes above a warm process."""
    work(24)
    before, start = _peak_megabytes(), time.process_time()
    work(length)
    return time.process_time() - start, _peak_megabytes(), _peak_megabytes() - before


def cost(work: Callable[[int], None], length: int) -> tuple[float, float, float]:
    """The cost in a process of its own, whose peak no earlier work has raised."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_cost, (work, length))


def measure() -> list[dict]:
    half, full = cost(_construction, 2048), cost(_construction, 4096)
    short, long = cost(_counting, 4096), cost(_counting, 40960)
    usual, tenfold = cost(_training, 32), cost(_training, 320)
    rows = [
        ("Construction at length 4,096: peak memory", "", full[1], "MB", "under 2,000"),
        (
            "Construction at length 4,096: added memory",
            "length 2,048",
            full[2] / half[2],
            "times as much",
            "at most 4",
        ),
        (
            "Counting at length 40,960: time",
            "length 4,096",
            long[0] / short[0],
            "times as long",
            "about 10",
        ),
        (
            "Training at length 320: time",
            "length 32",
            tenfold[0] / usual[0],
            "times as long",
            "under 100",
        ),
        ("Training at length 320: peak memory", "", tenfold[1], "MB", "under 2,000"),
    ]
    keys = ("what", "baseline", "value", "unit", "target")
    return [dict(zip(keys, row, strict=True)) for row in rows]
