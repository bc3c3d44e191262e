"""The measurements that the experiments store, each against a longhand or a known answer."""

import math
from dataclasses import replace

import numpy as np
import pytest

from twoheads.mixtures import Settings, run_flow, studies
from twoheads.mixtures import experiments as stored
from twoheads.mixtures.experiments import functions
from twoheads.mixtures.flow import attention
from twoheads.mixtures.flow.run import staged
from twoheads.mixtures.flow.solver import CROSSING


def test_the_miniatures_notice_a_control_that_trains_its_attention(monkeypatch):
    def always_trained(*given, t2, **options):
        return run_flow(*given, **options)

    honest = stored.CONTROL.behaviour
    monkeypatch.setattr(functions, "run_flow", always_trained)
    assert not np.allclose(replace(stored.CONTROL).behaviour, honest, rtol=stored.CONTROL.tolerance)


def test_the_max_margin_readout_attains_its_margin_and_a_longhand_agrees():
    flow = run_flow(3, t3=1e8)
    last = flow.stages[-1]
    assert studies.attained(flow, flow.max_margin.direction) == pytest.approx(1, abs=1e-4)
    assert last.gates[-1].all()  # so yf is w·φ
    longhand = last.agreement[-1].min() / np.linalg.norm(last.readouts[-1]) / flow.margin
    assert studies.attained(flow, last.readouts[-1]) == pytest.approx(longhand)


def test_the_shortcut_finds_the_falls_that_whole_runs_find():
    whole = stored.DIP.get(width=10**4)
    fell = (stored.falls_first(whole.margin) & whole.succeeded)[:6]
    assert 0 < fell.sum() < 6
    assert list(functions.first_move(components=3, width=10**4, seeds=6)["fell"]) == list(fell)


def test_a_planted_margin_falls_and_then_rises():
    _, margins = studies.planted_margin(3, width=10**10)
    assert margins[0] > margins[1] > 0
    assert margins.min() < margins[0] / 2 < margins[-1] / 10


def test_gates_that_go_off_again_did_not_stay_on():
    stage = run_flow(2).stages[2]
    assert functions.all_on_time(stage) == stage.crossings["time"][-1]
    relapse = np.array([(1e9, 0, 0, False), (2e9, 0, 0, True)], CROSSING)
    for events in (stage.crossings[:-1], np.concatenate([stage.crossings, relapse])):
        assert functions.all_on_time(replace(stage, crossings=events)) == math.inf


def test_a_delay_ends_at_the_last_fall():
    margins = np.array([[1, 2, 3, 4], [3, 2, 3, 4], [1, 2, 1, 4]])
    assert list(stored.falls_first(margins)) == [False, True, False]
    assert list(stored.delays(np.tile([0, 10, 20, 30], (3, 1)), margins)) == [0, 10, 20]


@pytest.mark.parametrize("width", [100, 10**6])
def test_the_stored_margins_are_those_of_a_much_tighter_solver(width):
    runs = stored.DIP.get(width=width)
    for seed in range(3):
        settings = Settings(3, width, 0.1, 0.1, seed, 12.0, 60.0, 0.0, tolerance=1e-11)
        flow = staged(settings, attention.draw_factor(3, width, seed), runs["times"][seed])
        tight = flow.stages[1].augmented_margin
        np.testing.assert_allclose(np.diff(runs["margin"][seed]), np.diff(tight), rtol=1e-2)
