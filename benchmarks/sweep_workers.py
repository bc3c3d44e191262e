"""Two workers against one, on a slice of the published runs of every part."""

import tempfile
import time
from pathlib import Path

from twoheads.artifact import reproduce
from twoheads.artifact.reproduce import fill
from twoheads.artifact.store import Store


def wall_seconds(jobs, workers):
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        if failures := fill(jobs, Store(Path(folder)), workers=workers):
            raise SystemExit(failures[0])
        return time.monotonic() - start


def measure():
    jobs = [job for job in reproduce.plan(reproduce.select([])) if job.cost < 20][::8]
    for job in jobs:
        job.experiment.behaviour  # noqa: B018 (computed once, before either timing)
    # In this order, a steady drift in the machine's speed cancels.
    one, two, two_again, one_again = (wall_seconds(jobs, workers) for workers in (1, 2, 2, 1))
    ratio = (one + one_again) / (two + two_again)
    what = f"Wall time of {len(jobs)} stored runs, twice over, on two workers"
    row = {"what": what, "baseline": "one worker", "value": ratio}
    return [{**row, "unit": "times less", "target": "at least 1.7"}]
