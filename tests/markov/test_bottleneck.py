import itertools

import numpy as np
import pytest

from twoheads.markov import kgram
from twoheads.markov.bottleneck import (
    answers,
    bit_effects,
    lookup,
    pigeonhole,
    quiz,
    random_model,
    running_sums,
    twins,
)
from twoheads.markov.constructions.checks import all_sequences

orders = pytest.mark.parametrize("order", [1, 2, 3])


@orders
def test_the_k_gram_is_certain_of_the_marked_bit(order):
    bits = all_sequences(2, 4)
    for asked in range(4):
        assert (kgram(quiz(bits, asked, order), order, 3)[:, -1, 1] == bits[:, asked]).all()


@orders
def test_one_layer_adds_up_the_bits_whatever_is_asked_and_two_do_not(order):
    bits = all_sequences(2, 4)
    for layers in (1, 2):
        model = random_model(4, 5, seed=0, order=order, layers=layers)
        sums = running_sums(model, quiz(bits, 2, order))
        adds = np.allclose(sums - sums[0], bits @ bit_effects(model, 4, order), atol=1e-10, rtol=0)
        assert adds == (layers == 1)


def test_twins_are_the_closest_of_all_pairs():
    model, bits = random_model(6, 3, seed=1), all_sequences(2, 6)
    sums = running_sums(model, quiz(bits, 4))
    apart = {
        (tuple(bits[a]), tuple(bits[b])): np.abs((sums[a] - sums[b]) / np.ptp(sums, axis=0)).max()
        for a, b in itertools.combinations(range(64), 2)
    }
    found = twins(model, 6)
    assert found.distance == pytest.approx(min(apart.values()))
    assert found.distance == pytest.approx(apart[tuple(map(tuple, found.bits))])


def test_the_pigeonhole_distance():
    # 4,096 points in 4 dimensions: 7⁴ boxes are too few for them, and 8⁴ are not.
    assert pigeonhole(12, width=3) == 1 / 7


@orders
def test_a_cell_for_each_slot_passes_and_one_fewer_has_twins(order):
    bits, narrow = all_sequences(2, 5), lookup(5, 4, order)
    np.testing.assert_allclose(answers(lookup(5, 5, order), bits, order), bits, atol=1e-10)
    found = twins(narrow, 5, order)
    assert found.bits.tolist() == [[0, 0, 0, 0, 1], [1, 0, 0, 0, 0]]
    np.testing.assert_allclose(*answers(narrow, found.bits, order), atol=1e-10)
