"""The measurements behind Part II's claims."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from twoheads.markov import construct, experiments
from twoheads.markov.constructions.checks import (
    Smoothed,
    bits_needed,
    errors,
    planted_case,
    rounded,
)
from twoheads.markov.constructions.kinds import paper_parameters
from twoheads.markov.inspection.circuits import pattern
from twoheads.markov.training import loop as training


def test_each_part_of_the_pattern_can_fail_alone():
    lags = np.array([[0, 1, 2, 0], [0, 2, 1, 0], [0, 1, 2, 1], [0, 1, 2, 0]])
    found = pattern({"lags": lags, "mass": np.array([1, 1, 1, 0.5]), "uniform": 0.2}, order=2)
    assert [np.flatnonzero(~shown).tolist() for shown in found.values()] == [[1], [2], [3]]


@pytest.mark.parametrize(("symbols", "length"), [(2, 16), (5, 100)])
def test_our_count_is_the_papers_less_four_vectors(symbols, length):
    short = 4 * (6 * symbols + 3) - symbols
    ours = construct(3, symbols, length).count_parameters()
    assert ours == paper_parameters("one-head", symbols, length) - short


@pytest.mark.parametrize("bits", [6, 15, 24])
def test_fixed_point_weights_are_integers_of_that_many_bits_in_one_unit(bits):
    model = rounded(planted_case(3, 3, 32, seed=0), bits, fixed=True)
    weights = torch.nn.utils.parameters_to_vector(model.parameters()).detach()
    integers = (weights * 2**30).long().numpy()
    assert (integers == weights.numpy() * 2**30).all()
    assert np.abs(integers).max() // np.gcd.reduce(integers) < 2 ** (bits - 1)


@pytest.mark.parametrize("fixed", [False, True])
def test_one_bit_fewer_than_needed_is_too_few(fixed):
    case = planted_case(4, 3, 32, seed=0)
    bits = bits_needed(case, fixed=fixed)
    few, enough = (errors(rounded(case, b, fixed), case.tokens, 4).max() for b in (bits - 1, bits))
    assert enough <= 1 / 32 < few


def test_the_bits_of_add_one_are_those_of_its_own_rule():
    case, build = (
        Smoothed(**vars(planted_case(3, 2, 32, seed=0))),
        partial(construct, kind="add-one"),
    )
    bits = bits_needed(case, build)
    few, enough = (case.errors(build, bits=b).max() for b in (bits - 1, bits))
    assert enough <= 1 / 32 < few


@pytest.mark.parametrize("table", ["keys", "values"])
def test_the_probe_sees_a_change_to_one_choice_of_positions(table, monkeypatch):
    before, real = experiments.TRAINING.behaviour, training.Recipe.architecture

    def mistaken(recipe):
        return real(replace(recipe, positions="both") if recipe.positions == table else recipe)

    monkeypatch.setattr(training.Recipe, "architecture", mistaken)
    assert replace(experiments.TRAINING).behaviour != pytest.approx(before)
