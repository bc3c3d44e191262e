"""A tiny experiment with a claim, which worker processes can import."""

import os
import time
from pathlib import Path

import numpy as np

from twoheads.artifact.experiment import Experiment, Job, grid
from twoheads.artifact.ledger import Claim, Estimate
from twoheads.artifact.reproduce import fill
from twoheads.artifact.store import Store

SCALE = 1.0


def draw(*, seed, size=5, pause=0.0, fault=""):
    if log := os.environ.get("TOY_LOG"):
        with open(log, "a") as file:
            print(seed, os.getpid(), file=file)
    time.sleep(pause)
    if fault == "crash":
        raise ZeroDivisionError("on purpose")
    if fault == "die":
        os._exit(1)
    values = SCALE * np.random.default_rng(seed).normal(size=size)
    return {"values": values * np.nan if fault == "nan" else values, "seed": seed}


def experiment(jobs=None):
    return Experiment("selection-toy", draw, jobs or grid(seed=range(4)), [{"seed": 0, "size": 3}])


def claim(each, jobs=None):
    """Holds for the published seeds, is undecided from 100 and fails from 200."""
    return Claim(
        id="S1",
        statement="The seeds are small.",
        reported="Nothing.",
        criterion="Under 100.",
        figure="demo",
        measure=lambda source: {"seed": max(int(run["seed"]) for run in source.runs(each, jobs))},
        measured="up to {seed}",
        conditions=lambda f: [
            Estimate("Seed", f["seed"], f["seed"] - 100, f["seed"], 4, 100, "below")
        ],
    )


def jobs(count=4, **parameters):
    each = experiment()
    return [Job(each, each.complete({"seed": seed, **parameters})) for seed in range(count)]


def slow_jobs():
    return jobs(12, pause=0.25)


def run_slow_jobs(folder):
    assert not fill(slow_jobs(), Store(Path(folder)), workers=2)


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).glob("*/*.npz")}


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
