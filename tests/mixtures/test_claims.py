"""Each criterion passes on the real thing, and fails when it is fed something broken."""

import copy
import math
from dataclasses import replace

import numpy as np
import pytest

from twoheads.mixtures import Settings, attention, run_flow, theory
from twoheads.mixtures import experiments as stored
from twoheads.mixtures.claims import CLAIMS
from twoheads.mixtures.flow import staged
from twoheads.mixtures.solver import CROSSING
from twoheads.mixtures.statistics import power_law, share

BY_ID = {claim.id: claim for claim in CLAIMS}


def judge(name, **stand_ins):
    return BY_ID[name].judge(BY_ID[name].measure(**stand_ins))


def broken(experiment, key, change):
    """The published runs, with ``change(array, parameters)`` in place of one output."""
    runs = copy.deepcopy(experiment.published())
    return [(job, {**arrays, key: change(arrays[key], job)}) for job, arrays in runs]


def first_seed(value):
    def change(array, job):
        array = array.astype(object)
        array[0] = value
        return np.array(array.tolist())

    return change


def test_the_ledger_has_d1_to_d14_all_reconstructed():
    assert list(BY_ID) == [f"D{number}" for number in range(1, 15)]
    assert all(claim.reconstructed for claim in CLAIMS)


@pytest.mark.parametrize("name", BY_ID)
def test_the_published_verdicts(name):
    expected = {"D9": "partly supported", "D12": "not testable"}.get(name, "supported")
    assert BY_ID[name].evaluate()["verdict"] == expected


@pytest.mark.parametrize(
    ("name", "argument", "experiment", "key", "change", "expected"),
    [
        ("D1", "runs", stored.COMPONENTS, "outcome", first_seed("inconclusive"), "partly"),
        (
            "D1",
            "runs",
            stored.COMPONENTS,
            "outcome",
            lambda a, j: np.where(j["components"] > 2, "not learned", a),
            "not",
        ),
        (
            "D3",
            "sweep",
            stored.SEPARATION,
            "separation",
            lambda a, j: a - (j["scale"] * j["width"] < 1e-4),
            "not",
        ),
        ("D3", "runs", stored.SMALL_SCALE, "final_risk", first_seed(5e-7), "partly"),
        ("D4", "runs", stored.COMPONENTS, "last_crossing", first_seed([0.0, 0.0]), "not"),
        ("D4", "runs", stored.COMPONENTS, "resolved", lambda a, j: a // 2, "not"),
        ("D5", "runs", stored.COMPONENTS, "separation", first_seed(-1e-9), "not"),
        ("D5", "control", stored.CONTROL, "separation", lambda a, j: abs(a), "partly"),
        ("D5", "control", stored.CONTROL, "margin", lambda a, j: a / j["width"], "partly"),
        ("D5", "control", stored.CONTROL, "margin", lambda a, j: a * 0 + 1e-3, "partly"),
        ("D6", "runs", stored.COMPONENTS, "all_on", first_seed(math.inf), "partly"),
        ("D6", "runs", stored.COMPONENTS, "all_on", lambda a, j: a * 1e8, "not"),
        ("D7", "runs", stored.COMPONENTS, "margin", lambda a, j: a * 1.2, "partly"),
        ("D8", "runs", stored.COMPONENTS, "angle", lambda a, j: a + 5, "not"),
        ("D8", "runs", stored.COMPONENTS, "angle", lambda a, j: np.where(a < 99, 3.0, a), "partly"),
        ("D10", "runs", stored.DIP, "margin", lambda a, j: np.sort(a), "not"),
        (
            "D10",
            "runs",
            stored.DIP,
            "succeeded",
            lambda a, j: np.arange(80) < 4e3 / j["width"] ** 0.4,
            "partly",
        ),
        ("D11", "runs", stored.DIP, "times", lambda a, j: a * j["width"] ** 0.5, "not"),
        ("D11", "runs", stored.DIP, "margin", lambda a, j: a * (np.arange(38) < 37), "not"),
        ("D14", "runs", stored.TOGETHER, "unevenness", lambda a, j: a + 0.1, "not"),
        ("D14", "runs", stored.TOGETHER, "separation", lambda a, j: a * 0, "not"),
        ("D14", "runs", stored.TOGETHER, "conflicting", lambda a, j: a + 0.01, "not"),
    ],
)
def test_a_broken_result_fails(name, argument, experiment, key, change, expected):
    assert judge(name, **{argument: broken(experiment, key, change)}) == f"{expected} supported"


def test_d2_fails_if_the_reduced_flow_forgets_a_transpose(monkeypatch):
    right = attention.factor_velocity
    monkeypatch.setattr(attention, "factor_velocity", lambda r, m: right(r, m.swapaxes(1, 2)))
    assert judge("D2") == "not supported"


@pytest.mark.parametrize(
    ("name", "run"),
    [
        ("D7", lambda count, width: run_flow(count, width, t3=1e5)),
        ("D9", lambda count, width, **options: run_flow(count, 2, **options)),
        ("D12", lambda count, width, **options: run_flow(max(count, 3), width, **options)),
        ("D13", lambda count, width, **options: run_flow(count, 1, **options)),
    ],
)
def test_a_broken_flow_fails(name, run):
    assert judge(name, run=run) == "not supported"


def test_d13_notices_a_wrong_slope(monkeypatch):
    right = theory.separation_slope
    monkeypatch.setattr(theory, "separation_slope", lambda *given: 1.05 * right(*given))
    assert judge("D13") == "partly supported"


def test_gates_that_go_off_again_did_not_stay_on():
    stage = run_flow(2).stages[2]
    assert stored.all_on_time(stage) == stage.crossings["time"][-1]
    relapse = np.array([(1e9, 0, 0, False), (2e9, 0, 0, True)], CROSSING)
    for events in (stage.crossings[:-1], np.concatenate([stage.crossings, relapse])):
        assert stored.all_on_time(replace(stage, crossings=events)) == math.inf


def test_a_delay_ends_at_the_last_fall():
    margins = np.array([[1, 2, 3, 4], [3, 2, 3, 4], [1, 2, 1, 4]])
    assert list(stored.falls_first(margins)) == [False, True, False]
    assert list(stored.delays(np.tile([0, 10, 20, 30], (3, 1)), margins)) == [0, 10, 20]


def test_the_intervals_are_the_textbook_ones():
    z = 1.959964
    assert share([True] * 10).low == pytest.approx(10 / (10 + z**2))
    rng = np.random.default_rng(0)
    fits = [
        power_law({m: m**-0.5 * rng.lognormal(size=4) for m in (10, 100, 1000)}) for _ in range(400)
    ]
    assert np.mean([fit.low < -0.5 < fit.high for fit in fits]) == pytest.approx(0.95, abs=0.03)
    assert math.isnan(power_law({10: [1.0, 2.0, 3.0], 100: [0.0]}).exponent)


@pytest.mark.parametrize("width", [100, 10**6])
def test_the_stored_margins_are_those_of_a_much_tighter_solver(width):
    runs = stored.DIP.get(width=width)
    for seed in range(3):
        settings = Settings(3, width, 0.1, 0.1, seed, 12.0, 60.0, 0.0, tolerance=1e-11)
        flow = staged(settings, attention.draw_factor(3, width, seed), runs["times"][seed])
        tight = flow.stages[1].augmented_margin
        np.testing.assert_allclose(np.diff(runs["margin"][seed]), np.diff(tight), rtol=1e-2)
