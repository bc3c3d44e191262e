"""What every claim's one test checks, and the means to hand a claim other models or runs."""

import functools
import os
from dataclasses import dataclass, field, replace
from unittest import mock

import pandas as pd

from twoheads.artifact import ledger, paths
from twoheads.artifact.experiment import AS_PUBLISHED, Experiment, Source
from twoheads.book import build, cache

WORDS = 70  # the most that a chapter's box may hold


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


@functools.cache
def shared_ledger():
    """The environment in which each claim is measured once, for the tests and the notebooks."""
    folder = paths.ROOT / "_build" / build.WORK / "notebooks"
    return {ledger.MEASURED: str(cache.measured(cache.surroundings(paths.ROOT), folder))}


def published(name):
    with mock.patch.dict(os.environ, shared_ledger()):
        return ledger.find(name).evaluate()


def check(name, *, from_table=None, broken=(), right=None):
    """The claim follows from its figure's table, fails when it should, and passes when it should.

    ``from_table`` gets the facts from the table alone. ``right`` and each of ``broken`` are the
    keywords of the claim's ``measure``. A supported claim has passed already, and needs no
    ``right``.
    """
    claim, entry = ledger.find(name), published(name)

    def verdict(source=AS_PUBLISHED, **stand_ins):
        return claim.entry(claim.measure(source, **stand_ins))["verdict"]

    assert len(f"{entry['statement']} {entry['measured']}".split()) <= WORDS

    if claim.figure:
        table = pd.read_csv(paths.DATA / "figures" / f"{claim.figure}.table.csv")
        with mock.patch.object(Experiment, "load", None):  # no stored run can be read now
            assert claim.entry(from_table(table)) == entry

    if entry["verdict"] == "not testable":
        return
    judged = [each for each in entry["estimates"] if each["state"]]
    assert bool(judged) == (entry["evidence"] == "sampled")
    assert broken
    for control in broken:  # a control that is only undecided has shown nothing
        assert verdict(**control) in ("not supported", "partly supported")
    if right is not None or entry["verdict"] != "supported":
        assert verdict(**right) == "supported"
