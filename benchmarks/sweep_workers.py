"""Two workers against one, on a slice of the published runs of every part."""

import tempfile
import time
from pathlib import Path

from twoheads.artifact import reproduce
from twoheads.artifact.store import Store
from twoheads.artifact.sweep import sweep


def wall_seconds(jobs, workers):
    with tempfile.TemporaryDirectory() as folder:
        start = time.monotonic()
        if failures := sweep(jobs, Store(Path(folder)), workers=workers):
            raise SystemExit(failures[0])
        return time.monotonic() - start


def measure():
    jobs = [job for job in reproduce.plan(reproduce.select([])) if job.cost < 20][::4]
    for job in jobs:
        job.experiment.probe  # noqa: B018 (computed once, before either timing)
    ratio = wall_seconds(jobs, 1) / wall_seconds(jobs, 2)
    what = f"Wall time of {len(jobs)} stored runs on two workers, with their start-up"
    row = {"what": what, "baseline": "one worker", "value": ratio}
    return [{**row, "unit": "times less", "target": "at least 1.7"}]
