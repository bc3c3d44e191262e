"""Any task, any prior and any length, against closed forms."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from scipy.special import betaln

import twoheads
from twoheads import InputError, markov
from twoheads.markov import RandomChains, Recipe, evaluate, train
from twoheads.markov.experiments import trained

TINY = Recipe(2, length=8, steps=5)


class Cycle:
    """The symbols 0, 1, 2 in turn, from a random start. Its best law has zeros."""

    symbols = 3

    def sample(self, count, length, rng):
        return (rng.integers(3, size=(count, 1)) + np.arange(length)) % 3

    def predict(self, tokens):
        return np.eye(3)[(tokens + 1) % 3]


def cycle(**changes):
    task = Cycle()
    vars(task).update(changes)
    return task


def even(tokens):
    return np.full((*tokens.shape, 3), 1 / 3)


def zeros(tokens):
    return np.zeros((*tokens.shape, 3))


@pytest.mark.parametrize("alpha", [0.1, 4.0])
def test_sequences_are_as_frequent_as_the_prior_says_and_as_add_alpha_predicts(alpha):
    tokens = markov.sample_chains(20_000, 4, order=1, alpha=alpha).tokens
    exact = 0.5 * math.exp(betaln(alpha + 3, alpha) - betaln(alpha, alpha))  # of 0, 0, 0, 0
    assert (tokens == 0).all(1).mean() == pytest.approx(exact, rel=0.08)
    laws = RandomChains(1, alpha=alpha).predict(np.zeros((1, 3), dtype=int))
    assert 0.5 * laws[0, :, 0].prod() == pytest.approx(exact)


def test_the_add_alpha_construction_scores_zero_on_its_own_prior_alone():
    model = markov.construct(2, length=12, kind="add-one", alpha=0.1)
    assert evaluate(model, 2, length=12, alpha=0.1).gap_fraction < 1e-6
    assert evaluate(model, 2, length=12).gap_fraction > 0.5


@pytest.mark.parametrize("targets", ["sampled", "soft"])
def test_the_books_chains_are_a_task_like_any_other(targets):
    chains, recipe = RandomChains(2, 3, 0.3), replace(TINY, targets=targets)
    names = "symbols", "sample", "predict", "baseline"
    task = SimpleNamespace(**{name: getattr(chains, name) for name in names})
    built_in = train(replace(recipe, symbols=3, alpha=0.3))
    given = train(replace(recipe, order=1), task=task)
    np.testing.assert_array_equal(given.excess, built_in.excess)
    assert given.gap_fraction == pytest.approx(built_in.gap_fraction)
    score = evaluate(given.model[0], task=task, length=8)
    assert score.gap_fraction == pytest.approx(given.gap_fraction[0])
    assert "α = 0.3" in repr(built_in) and train(recipe, task=chains).recipe == built_in.recipe


def test_a_task_has_a_gap_fraction_only_with_a_baseline():
    score = evaluate(zeros, task=Cycle(), length=5)
    assert score.excess == pytest.approx(math.log(3)) and math.isnan(score.gap_fraction)
    assert repr(score) == "Score(excess 1.0986 nats)"
    assert evaluate(zeros, task=cycle(baseline=even), length=5).gap_fraction == pytest.approx(1)
    certain = evaluate(lambda x: np.where(Cycle().predict(x.numpy()), 0, -np.inf), task=Cycle())
    assert certain.excess == 0


def test_a_task_is_learnt_and_its_run_says_which_it_was(tmp_path):
    run = train(Recipe(1, length=4, steps=60, rate=5), task=Cycle())
    assert run.excess[0, -1] < 0.1 < 1 < run.excess[0, 0] and np.isnan(run.gap_fraction[0])
    twoheads.save(run, tmp_path / "run")
    again = twoheads.load(tmp_path / "run")
    assert (again.task, again.rules, again.recipe.symbols) == ("Cycle", run.rules, 3)
    assert "Cycle" in repr(again) and "no weaker baseline" in repr(again)
    with pytest.raises(InputError, match="the run was on Cycle"):
        markov.circuit(again)


def test_noise_is_added_to_chains_of_the_runs_own_prior():
    recipe = Recipe(1, alpha=0.01)
    run = markov.Trained(recipe, (0,), [lambda x: np.log(recipe.task().predict(x))], *[None] * 3)
    found = markov.noise_losses(run, [0.0], count=64)
    assert found["model"] == pytest.approx(found["laplace"]) and found["model"] < 0.15


@pytest.mark.parametrize(
    ("task", "words"),
    [
        (Cycle, r"such as MyTask\(\)"),
        (object(), "symbols, sample and predict"),
        (cycle(symbols=2), "outside the alphabet"),
        (cycle(sample=lambda count, length, rng: np.zeros((length, count), int)), "has shape"),
        (cycle(predict=zeros), "predict must return probabilities"),
        (cycle(predict=lambda x: even(x)[:, 1:]), "predict must return probabilities"),
        (cycle(baseline=lambda x: np.log(even(x))), "baseline must return probabilities"),
        (cycle(baseline=lambda x: np.eye(3)[x]), "infinite"),
    ],
)
def test_a_bad_task_gets_one_line(task, words):
    with pytest.raises(InputError, match=rf"\A.*{words}.*\Z"):
        train(TINY, task=task)
    with pytest.raises(InputError, match=rf"\A.*{words}.*\Z"):
        evaluate(lambda x: zeros(x)[..., : task.symbols], task=task, length=4)


def test_what_a_task_cannot_have_is_refused():
    with pytest.raises(InputError, match="curriculum"):
        train(replace(TINY, curriculum=True), task=Cycle())
    with pytest.raises(InputError, match="no gap"):
        evaluate(zeros, task=cycle(baseline=Cycle().predict), length=4)
    with pytest.raises(InputError, match="alpha"):
        Recipe(1, alpha=0)


def test_a_distant_lag_gets_the_mean_of_the_farther_half():
    short = Recipe(1, length=6).transformer().double()
    weights = short.state_dict()
    for name in (name for name in weights if name.endswith("positions")):
        table = weights[name].mul_(50)  # so that a wrong row would show
        weights[name] = torch.stack([*table, *[(table[3] + table[4] + table[5]) / 3] * 9])
    written_out = markov.Transformer(replace(short.architecture, length=15))
    written_out.load_state_dict(weights)
    tokens = markov.sample_chains(3, 15, order=1).tokens
    np.testing.assert_allclose(short.predict(tokens), written_out.predict(tokens), atol=1e-12)
    np.testing.assert_allclose(short.predict(tokens)[:, :6], short.predict(tokens[:, :6]))


def test_a_trained_model_still_counts_at_twice_its_length():
    assert evaluate(trained(order=2).model[0], 2, length=64).gap_fraction < 0.2
