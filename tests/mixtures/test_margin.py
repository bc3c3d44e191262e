import math

import numpy as np
import pytest
import torch
from scipy.optimize import linprog, minimize

from twoheads.errors import InputError
from twoheads.mixtures import TwoHeadModel, max_margin, population, run_flow
from twoheads.mixtures.flow import margin


def vectors_and_scores(count, seed, augmented):
    model, inputs = TwoHeadModel(count, 6, scale=1.0, seed=seed), population(count)
    z = model.features(torch.tensor(inputs.tokens)).detach().numpy()
    if augmented:
        z = np.concatenate([z, np.ones((2, len(inputs), 1))], axis=-1)
    scores = (model.keys.mT @ model.queries).detach().numpy()
    return inputs.labels[:, None] * np.hstack([z[0], -z[1]]), scores


@pytest.mark.parametrize("augmented", [False, True])
@pytest.mark.parametrize(("count", "seed"), [(2, 0), (2, 1), (3, 0), (3, 1), (4, 0)])
def test_the_margin_is_that_of_a_general_solver(count, seed, augmented):
    vectors, scores = vectors_and_scores(count, seed, augmented)
    found = max_margin(population(count), scores, augmented)
    ones, size = np.ones(len(vectors)), vectors.shape[1]
    start = linprog(np.zeros(size), -vectors, -ones, bounds=(None, None)).x
    rule = {"type": "ineq", "fun": lambda w: vectors @ w - 1, "jac": lambda w: vectors}
    best = minimize(lambda w: w @ w / (start @ start), start, constraints=rule, tol=1e-14).x
    assert found.value == pytest.approx(1 / np.linalg.norm(best), rel=1e-5)
    assert (vectors @ found.direction.ravel()).min() == pytest.approx(found.value, rel=1e-9)
    assert 0 <= found.gap < 1e-9 * found.value


def test_the_margin_is_zero_exactly_when_a_linear_programme_finds_no_separator():
    seen = set()
    for seed in range(12):
        vectors, scores = vectors_and_scores(7, seed, augmented=False)
        programme = linprog(np.zeros(28), -vectors, -np.ones(len(vectors)), bounds=(None, None))
        assert (max_margin(population(7), scores).value > 0) == programme.success
        seen.add(programme.success)
    assert False in seen


@pytest.mark.parametrize("augmented", [False, True])
def test_a_tiny_margin_scales_with_the_scores(augmented):
    _, scores = vectors_and_scores(3, 0, augmented)
    small, tiny = (max_margin(population(3), s * scores, augmented) for s in (1e-6, 1e-12))
    assert tiny.value * 1e6 == pytest.approx(small.value, rel=1e-4)
    assert tiny.value > 0


def test_at_infinite_width_the_best_readout_compares_attention_to_the_context():
    flow = run_flow(3, math.inf, t3=0)
    assert flow.margin == pytest.approx(flow.separation / math.sqrt(6), rel=1e-4)


def test_a_wrong_support_is_caught_by_the_duality_gap(monkeypatch):
    _, scores = vectors_and_scores(3, 0, augmented=False)
    monkeypatch.setattr(margin, "_nearest_to_origin", lambda vectors: np.eye(len(vectors))[0])
    with pytest.raises(RuntimeError, match="only known to lie"):
        max_margin(population(3), scores)


@pytest.mark.parametrize("scores", [np.zeros((2, 6, 6)), np.full((2, 4, 4), np.nan)])
def test_scores_that_do_not_fit_are_refused(scores):
    with pytest.raises(InputError, match="scores must be"):
        max_margin(population(2), scores)


@pytest.mark.parametrize("size", [1.0, 1e-5, 1e-10, 1e-13])
@pytest.mark.parametrize("count", [2, 3, 5])
def test_the_bounds_meet_at_every_size_of_score(count, size):
    trained = run_flow(count, math.inf, t3=0).stages[1].scores[-1]
    rng = np.random.default_rng(count)
    for noise in [1e-4, 1e-3, 1e-2] * 8:
        scores = size * (100 * trained + noise * rng.normal(size=trained.shape))
        found = max_margin(population(count), scores)
        assert found.value > 0 and found.gap < 1e-4 * found.value + 2e-15


def test_a_tiny_margin_is_certified_when_a_consistent_input_binds():
    for seed in range(1000, 1010):
        tiny, larger = (run_flow(3, 256, scale=s, seed=seed, t3=0).margin for s in (1e-6, 1e-3))
        assert tiny * 1e6 == pytest.approx(larger, rel=1e-3)
