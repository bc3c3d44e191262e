"""Hand a claim a broken model or broken runs."""

from dataclasses import dataclass, field, replace

from twoheads.artifact import ledger
from twoheads.artifact.experiment import AS_PUBLISHED, Source


@dataclass(frozen=True)
class Altered(Source):
    experiment: object = None
    changes: dict = field(default_factory=dict)

    def runs(self, experiment, jobs=None):
        changes = self.changes if experiment is self.experiment else {}
        return [
            replace(run, arrays=run.arrays | {name: new(run) for name, new in changes.items()})
            for run in super().runs(experiment, jobs)
        ]


def altered(experiment, **changes):
    """The published runs, with ``change(run)`` in place of each named array of one experiment."""
    return Altered(experiment=experiment, changes=changes)


def judged(name, source=AS_PUBLISHED, **stand_ins):
    claim = ledger.find(name)
    return claim.entry(claim.measure(source, **stand_ins))["verdict"]
