"""The probe's estimate and its interval, on cheap predictors whose true scores are known."""

import inspect
import itertools

import numpy as np
import pytest
from scipy.special import rel_entr, softmax

from twoheads import markov
from twoheads.markov.language_models.estimating import Yardstick, temper
from twoheads.markov.scoring import held_out

DEFAULT = {name: p.default for name, p in inspect.signature(markov.probe).parameters.items()}
#: Logits for binary chains of order 2.
PREDICTORS = {
    "uniform": lambda x: np.zeros((*x.shape, 2)),
    "biased": lambda x: np.zeros((*x.shape, 2)) + np.array([0, 1]),
    "repeats": lambda x: np.eye(2)[x],
    "order 0": lambda x: np.log(markov.laplace(x, 0)),
    "order 2, overconfident": lambda x: 2 * np.log(markov.laplace(x, 2)),
    "order 3": lambda x: np.log(markov.laplace(x, 3)),
}


def truth(logits, tokens, weights=None):
    best = markov.laplace(tokens, 2)
    laws = softmax(logits, -1), markov.laplace(tokens, 1)
    excess, gap = (np.average(rel_entr(best, law).sum((1, 2)), weights=weights) for law in laws)
    return excess / gap


def test_the_interval_covers_the_exact_score_95_times_in_100():
    every = np.array(list(itertools.product((0, 1), repeat=10)))
    steps = np.take_along_axis(markov.laplace(every, 2)[:, :-1], every[:, 1:, None], -1)
    chances = steps.prod((1, 2))
    exact = {name: truth(f(every), every, chances) for name, f in PREDICTORS.items()}
    covered = {name: [] for name in PREDICTORS}
    for seed in range(10):
        yardstick = Yardstick(2, 2, 10, seed)
        assert yardstick.uniform == pytest.approx(exact["uniform"], rel=0.02)
        for tokens in np.split(held_out(markov.RandomChains(2), 10, seed, 10 * 96), 10):
            for name, predict in PREDICTORS.items():
                _, low, high = yardstick.score(predict(tokens), tokens)
                covered[name].append(low < exact[name] < high)
    assert min(map(np.mean, covered.values())) >= 0.85
    assert 0.92 < np.mean([*covered.values()]) < 0.98


@pytest.mark.release
def test_the_interval_allows_for_slopes_that_are_fitted_on_few_chains():
    yardstick, covered = Yardstick(2, 2, 64, 0), []
    many = held_out(yardstick.task, 64, 0, 400 * 32)
    for name in ("biased", "repeats", "order 2, overconfident"):
        logits = PREDICTORS[name](many)
        true = yardstick.score(logits, many)[0]
        trials = zip(np.split(logits, 400), np.split(many, 400), strict=True)
        _, low, high = np.transpose([yardstick.score(*trial) for trial in trials])
        covered.append(np.mean((low < true) & (true < high)))
    assert np.mean(covered) > 0.92  # short of 0.95, as a chain's excess is skewed


def test_the_two_ends_of_the_scale_are_exact():
    yardstick, tokens = Yardstick(2, 3, 16, 0), held_out(markov.RandomChains(2, 3), 16, 0, 32)
    for order, score in ((2, 0), (1, 1)):
        found = yardstick.score(np.log(markov.laplace(tokens, order, 3)), tokens)
        assert found == pytest.approx([score] * 3, abs=1e-9)


@pytest.mark.release
def test_by_default_the_score_is_within_a_tenth_and_inside_its_interval():
    """Each alphabet scales the logits by its own factor, as a language model's tokens do."""
    count, length, sequences = (DEFAULT[key] for key in ("alphabets", "length", "sequences"))
    scales, many = np.linspace(0.75, 2, count), held_out(markov.RandomChains(2), length, 999, 2**15)
    logits = {name: PREDICTORS[name](many) for name in ("biased", "repeats", "order 3")}
    true = {n: np.median([truth(s * x, many) for s in scales]) for n, x in logits.items()}
    found = {name: [] for name in logits}  # the three that the control variates help least
    for seed in range(5):
        yardstick = Yardstick(2, 2, length, seed)
        chains = held_out(markov.RandomChains(2), length, seed, 10 * count * sequences)
        for trial, name in itertools.product(chains.reshape(10, count, -1, length), logits):
            pairs = zip(scales, trial, strict=True)
            scores = [yardstick.score(s * PREDICTORS[name](x), x) for s, x in pairs]
            found[name].append(np.median(scores, 0) / true[name])
    for name, rows in found.items():
        value, low, high = np.transpose(rows)
        close, covered = np.mean(abs(value - 1) < 0.1), np.mean((low < 1) & (high > 1))
        assert close >= 0.95 and covered >= 0.95, name


def test_tempering_undoes_overconfidence_and_never_fits_what_it_scores():
    tokens = held_out(markov.RandomChains(1), 16, 0, 8)
    best = np.log(markov.laplace(tokens, 1))
    laws, temperature = temper(3 * best, tokens, 1)
    assert temperature == pytest.approx(3) and laws == pytest.approx(best, abs=1e-5)
    laws, _ = temper(best * np.tile([2, 4], 4)[:, None, None], tokens, 1)
    assert np.diff(laws[::2]) == pytest.approx(np.diff(best[::2]) / 2, abs=1e-5)
