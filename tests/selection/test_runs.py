"""Part I's stored runs, read back."""

from dataclasses import replace

import numpy as np
import pytest

from twoheads import InputError
from twoheads import selection as s
from twoheads.artifact.experiment import PUBLISHED
from twoheads.artifact.store import StaleResult
from twoheads.selection import experiments as e
from twoheads.selection import training
from twoheads.selection.runs import runs


def test_kept_weights_still_score_what_was_stored():
    for run in [*runs(e.SHOWN), *runs(e.SCOPE)]:
        assert np.array_equal(s.accuracy(run.model("best"), run.task), run.best)
    for run in runs(e.ESCAPE):
        assert np.array_equal(s.accuracy(run.model("final"), run.task), run.final)


def test_kept_chances_are_those_of_the_weights():
    job = {"family": "complete", "vertices": 3, "steps": 50, "seeds": 2, "dtype": "float64"}
    whole, chances = (e.LONG.get(**job, keep=keep) for keep in (True, "chances"))
    logits = whole.model("final")(whole.task.tokens).logits
    entropy = training.losses(logits, whole.task.answers, 0)
    assert np.allclose(-np.log(chances["final.chances"]).mean(1), entropy)
    assert whole.moments.tolist() == [0, 20, 40, 50]
    with pytest.raises(InputError, match="keep"):
        e.LONG.get(**job, keep="last")


def test_the_first_step_above_a_level():
    history = np.array([[0.5, 0.5, 0.8], [0.75, 0.9, 0.5], [0.5, 1.0, 1.0]])
    run = replace(runs(e.LONG)[0], arrays={"history": history})
    assert run.first_step(0.75).tolist() == [np.inf, 20, 0]


@pytest.mark.parametrize("every", [19, 21])
@pytest.mark.parametrize("study", [e.TWO_HOP, e.STAIRCASE], ids=lambda study: study.name)
def test_checking_accuracy_at_other_steps_makes_runs_stale(study, every, monkeypatch):
    job = study.complete(study.jobs[0])
    study.load(PUBLISHED, job)
    monkeypatch.setattr(training, "EVERY", every)
    with pytest.raises(StaleResult):
        replace(study).load(PUBLISHED, job)  # a copy, which computes its probe anew
