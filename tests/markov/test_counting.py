import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from twoheads.errors import InputError
from twoheads.markov import kgram, laplace, sample_chains
from twoheads.markov.task.chains import corrupt
from twoheads.markov.task.counting import divergence, match_map, successor_counts


def matches_longhand(x, n, k):
    return [i for i in range(k, n + 1) if x[i - k : i] == x[n - k + 1 : n + 1]]


def probability(x, k, symbols):
    """The probability of a sequence, from the Dirichlet integral of each row."""
    rows = {}
    for i in range(k, len(x)):
        rows.setdefault(x[i - k : i], [0] * symbols)[x[i]] += 1
    return symbols**-k * math.prod(
        math.factorial(symbols - 1)
        * math.prod(map(math.factorial, row))
        / math.factorial(sum(row) + symbols - 1)
        for row in rows.values()
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 2), min_size=1, max_size=40), st.integers(0, 6), st.integers(3, 9))
def test_counts_and_matches_equal_the_definition(x, k, symbols):
    counts, matches = successor_counts(x, k, symbols), match_map(x, k)
    for n in range(len(x)):
        where = matches_longhand(x, n, k)
        assert np.flatnonzero(matches[n]).tolist() == where
        assert counts[n].tolist() == [sum(x[i] == s for i in where) for s in range(symbols)]


@pytest.mark.parametrize("order", [2, 8])
def test_sequences_in_a_batch_do_not_share_counts(order):
    batch = np.random.default_rng(0).integers(2, size=(2, 3, 200))
    alone = [[successor_counts(x, order) for x in rows] for rows in batch]
    np.testing.assert_array_equal(successor_counts(batch, order), alone)


def test_the_kgram_is_undefined_without_a_match():
    assert np.isnan(kgram([0, 1, 1], 2)).all()


@pytest.mark.parametrize(("order", "symbols"), [(1, 3), (2, 2)])
def test_laplace_is_the_posterior_predictive(order, symbols):
    for x in itertools.product(range(symbols), repeat=5):
        joint = np.array([probability((*x, s), order, symbols) for s in range(symbols)])
        np.testing.assert_allclose(laplace(x, order, symbols)[-1], joint / joint.sum())


@pytest.mark.parametrize(
    ("order", "symbols", "length"), [(1, 2, 6), (1, 3, 4), (3, 2, 7), (2, 3, 5)]
)
def test_the_sampler_has_the_exact_law(order, symbols, length):
    """The last two sizes have more contexts than positions, and so draw rows on first use."""
    tokens = sample_chains(40_000, length, order=order, symbols=symbols, seed=1).tokens
    seen = np.bincount(tokens @ symbols ** np.arange(length)[::-1], minlength=symbols**length)
    every = itertools.product(range(symbols), repeat=length)
    expected = [len(tokens) * probability(x, order, symbols) for x in every]
    assert stats.chisquare(seen, expected).pvalue > 1e-3


@pytest.mark.parametrize("order", [2, 6])
def test_truth_is_one_row_for_each_context_and_is_calibrated(order):
    chains = sample_chains(2000, 30, order=order, seed=0)
    for x, truth in zip(chains.tokens[:20].tolist(), chains.truth[:20], strict=True):
        pairs = {(tuple(x[n - order + 1 : n + 1]), truth[n, 0]) for n in range(order - 1, 30)}
        assert len(pairs) == len(dict(pairs)) == len({row for _, row in pairs})
    p, came = chains.truth[:, :-1, 1], chains.tokens[:, 1:]
    assert came[p > 0.8].mean() == pytest.approx(p[p > 0.8].mean(), abs=0.01)


def test_a_kernel_too_large_to_hold_is_no_obstacle():
    assert sample_chains(2, 100, order=30, symbols=100).truth.shape == (2, 100, 100)


def test_corruption_changes_the_stated_share():
    assert corrupt(np.zeros(10**5, int), 0.2, 4, 0).astype(bool).mean() == pytest.approx(0.15, 0.05)


def test_divergence_equals_scipy():
    p, q = np.random.default_rng(0).dirichlet([1, 1, 1], size=(2, 4, 5))
    assert divergence(p, q) == pytest.approx(stats.entropy(p, q, axis=-1).mean())


@pytest.mark.parametrize(
    ("tokens", "cause"),
    [
        ([0, 2], "2 is outside the alphabet"),
        ([0, -1], "-1 is outside the alphabet"),
        ([], "empty"),
        ([0.5], "whole numbers"),
        ("010", "whole numbers"),
        ([[0], [0, 1]], "differ in length"),
    ],
)
def test_bad_sequences_are_named(tokens, cause):
    with pytest.raises(InputError, match=cause):
        kgram(tokens, 1)
