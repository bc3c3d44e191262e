"""The evidence: each claim's statement, measurement and criterion. No part imports this."""

from typing import Any

from twoheads.artifact.experiment import Experiment, Source
from twoheads.artifact.store import Run


def chosen(source: Source, experiment: Experiment, **where: Any) -> list[Run]:
    """The runs that have these parameters. A claim reads no others, so no others are rerun."""
    jobs = [job for job in experiment.jobs if where.items() <= experiment.complete(job).items()]
    return source.runs(experiment, jobs)
