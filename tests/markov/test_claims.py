"""Every criterion passes on the real thing, and fails on a model or result that is broken."""

from dataclasses import replace
from functools import cache, partial

import numpy as np
import pytest

from twoheads.markov import construct, experiments
from twoheads.markov.claims import CLAIMS
from twoheads.markov.inspection import pattern
from twoheads.markov.training import initialise

BY_ID = {claim.id: claim for claim in CLAIMS}
SMALL = {"sizes": [(2, 6)], "length": 400}
FEW = {"orders": [2, 3], "lengths": [32, 64]}


def judged(name, **broken):
    return BY_ID[name].judge(BY_ID[name].measure(**broken))


@cache
def untrained(**settings):
    """A stored run whose weights are put back to their start."""
    run = experiments.trained(**settings)
    return replace(run, model=initialise(run.model.architecture, run.seeds))


def test_the_ledger_has_all_twelve():
    assert list(BY_ID) == [f"M{number}" for number in range(1, 13)]


@pytest.mark.parametrize("name", ["M1", "M2", "M3"])
def test_exactness_needs_the_flag(name):
    assert judged(name, **SMALL) == "supported"
    assert judged(name, build=partial(construct, without="flag"), **SMALL) == "not supported"


def test_exactness_needs_the_stated_heads_and_enough_matches():
    def two_heads(*size, kind):
        return construct(*size, kind="two-heads")

    assert judged("M1", build=two_heads, **SMALL) == "not supported"
    assert judged("M1", sizes=[(2, 6)], length=20) == "not supported"


def test_a_count_that_grows_with_the_order_fails():
    def growing(order, symbols, length, kind):
        return construct(order, symbols, length + order - 1, kind=kind)

    assert judged("M4") == "supported"
    assert judged("M4", build=growing) == "not supported"


def test_a_model_that_wastes_bits_fails():
    def wasteful(order, *size, bits):
        return construct(order, *size, bits=max(1, bits - 4 * order))

    assert judged("M5", **FEW) == "supported"
    assert judged("M5", build=wasteful, **FEW) == "not supported"


def test_an_ablation_that_changes_nothing_fails():
    assert judged("M6", build=lambda *size, without: construct(*size)) == "not supported"


@pytest.mark.parametrize("name", ["M7", "M8", "M10"])
def test_untrained_weights_fail(name):
    assert judged(name, trained=untrained) == "not supported"


def test_each_part_of_the_pattern_can_fail_alone():
    lags = np.array([[0, 1, 2, 0], [0, 2, 1, 0], [0, 1, 2, 1], [0, 1, 2, 0]])
    found = pattern({"lags": lags, "mass": np.array([1, 1, 1, 0.5]), "uniform": 0.2}, order=2)
    assert [np.flatnonzero(~shown).tolist() for shown in found.values()] == [[1], [2], [3]]


def test_one_layer_that_learns_or_is_smaller_fails():
    def smaller(order):
        run = experiments.one_layer(order=order)
        return replace(run, model=construct(1, length=8))

    assert judged("M9", one_layer=experiments.trained) == "not supported"
    assert judged("M9", one_layer=smaller) == "not supported"


@pytest.mark.parametrize("name", ["lag_weights", "excess", "distance"])
def test_a_descent_that_stalls_fails(name):
    def stalled(length):
        run = experiments.DESCENT.get(length=length)
        return {**run, name: np.full_like(run[name], 0.1)}

    assert judged("M11", get=stalled) == "not supported"


def test_positions_that_make_no_difference_fail():
    def always_both(order, positions):
        return experiments.trained(order=order)

    assert judged("M12", trained=always_both) == "not supported"
