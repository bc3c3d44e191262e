"""Score any model against the Bayes-optimal predictor."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy.stats import bootstrap

from twoheads.errors import InputError, check_int
from twoheads.foreign import Model, borrowed, checked, logits_of
from twoheads.markov.model import MAX_LENGTH, Transformer
from twoheads.markov.task.chains import sample_chains
from twoheads.markov.task.counting import laplace

HELD_OUT, AT_ONCE = 512, 32  # sequences in a test set, and in one call of a model
LEAK = 1e-4  # a change in a probability that is more than round-off


@dataclass(frozen=True, repr=False, eq=False)
class Score:
    """How far a model is from the Bayes-optimal predictor, Laplace's rule of order k.

    Attributes:
        gap_fraction: The excess, as a share of that of Laplace's rule of order k − 1. So 0 is
            optimal, and 1 is no better than counting with one symbol less.
        interval: Its 95% bootstrap interval over the test sequences. It says nothing of how
            another training seed would do.
        excess: KL(Laplace of order k ‖ model) in nats, averaged over sequences and positions.
        by_position: The excess at each position.
    """

    gap_fraction: float
    interval: tuple[float, float]
    excess: float
    by_position: np.ndarray

    def __repr__(self) -> str:
        low, high = self.interval
        return (
            f"Score(gap fraction {self.gap_fraction:.3f}, 95% interval {low:.3f} to {high:.3f}; "
            f"excess {self.excess:.4f} nats)"
        )


def held_out_set(
    order: int, symbols: int, length: int, seed: int, count: int = HELD_OUT
) -> np.ndarray:
    """Test sequences, from a stream of random numbers that no training run uses."""
    rng = np.random.default_rng([seed, 2])
    return sample_chains(count, length, order=order, symbols=symbols, seed=rng).tokens


def excesses(best: np.ndarray, log_law: np.ndarray) -> np.ndarray:
    """KL(best ‖ law) at each position. From logarithms, a confident error stays finite."""
    return np.maximum(0, (best * (np.log(best) - log_law)).sum(-1))


def score(log_law: np.ndarray, tokens: np.ndarray, order: int) -> Score:
    """The score of these log-probabilities ``[batch, position, symbol]``."""
    best, lower = (laplace(tokens, k, log_law.shape[-1]) for k in (order, order - 1))
    excess, gaps = excesses(best, log_law), excesses(best, np.log(lower)).mean(-1)
    if not gaps.any():
        raise InputError(
            f"Contexts this long never repeat in {tokens.shape[-1]} symbols, so there is no gap to "
            "the order below. Lower the order, or raise the length."
        )
    fraction = low = high = float(excess.mean() / gaps.mean())

    def ratio(above: np.ndarray, below: np.ndarray, axis: int) -> np.ndarray:
        return above.sum(axis) / np.maximum(below.sum(axis), 1e-300)

    if np.isfinite(fraction):
        pairs, rng = (excess.mean(-1), gaps), np.random.default_rng(0)
        found = bootstrap(pairs, ratio, paired=True, n_resamples=999, method="percentile", rng=rng)
        low, high = map(float, found.confidence_interval)
    return Score(fraction, (low, high), float(excess.mean()), excess.mean(0))


def log_laws(model: Model, tokens: np.ndarray, symbols: int) -> np.ndarray:
    """The model's log-probabilities for the next symbol, ``[batch, position, symbol]``."""
    with borrowed(model):
        parts = [
            logits_of(model, part, batch=len(part), position=part.shape[1], symbol=symbols)
            for part in torch.from_numpy(tokens).split(AT_ONCE)
        ]
    if isinstance(model, Transformer) and not model.architecture.standard:
        # A construction gives the law itself, and rules no symbol out if it gives none any weight.
        parts = [part.relu().log().where(part.amax(-1, keepdim=True) > 0, 0) for part in parts]
    logits = checked(torch.cat(parts))
    if logits.min() >= 0 and logits.std() > 0 and ((logits.sum(-1) - 1).abs() < 1e-4).all():
        raise InputError("The model returned probabilities; return logits, or their logarithm.")
    return logits.log_softmax(-1).numpy()


def check_causal(model: Model, tokens: np.ndarray, symbols: int) -> None:
    """Change every symbol after a cut, at each cut in turn. No earlier prediction may move."""
    length = tokens.shape[1]
    cuts = np.arange(max(AT_ONCE, length - 1)) % (length - 1)
    before = tokens[np.arange(len(cuts)) % len(tokens)]
    later = np.arange(length) > cuts[:, None]
    after = np.where(later, (before + 1) % symbols, before)
    first, changed, again = (np.exp(log_laws(model, x, symbols)) for x in (before, after, before))
    if np.abs(first - again).max() > LEAK:
        raise InputError(
            "The model gives different logits for the same tokens. Turn off its dropout, and let "
            "it keep no state between calls."
        )
    if (moved := np.abs(first - changed)[~later].max()) > LEAK:
        raise InputError(
            f"The model reads the future: a prediction moved by {moved:.2g} when only later "
            "symbols changed. Give attention a causal mask, and torch's layers batch_first=True."
        )


def evaluate(
    model: Model, order: int = 2, symbols: int = 2, length: int = 32, *, seed: int = 0
) -> Score:
    """Score any callable from tokens ``[batch, position]`` to logits ``[batch, position, symbol]``.

    The logits at a position are for the symbol after it. The test set is fixed: it is
    ``sample_chains(512, length, order=order, symbols=symbols, seed=default_rng([seed, 2]))``.
    :func:`train` scores each of its seeds on the set of that ``seed``, and never trains on one.

    The model gets int64 tensors, on its own device if it is a module, and may return a tensor, an
    array, or an object with ``.logits``. A module runs in evaluation mode, and is left as it was.
    Ruling a symbol out scores infinity. Every construction does so but the kind ``"add-one"``.

    >>> evaluate(lambda tokens: np.log(laplace(tokens, order=1)), order=2)
    Score(gap fraction 1.000, 95% interval 1.000 to 1.000; excess 0.0... nats)
    """
    check_int("order", order, 1)
    check_int("length", length, order + 2, MAX_LENGTH)
    check_int("seed", seed, 0)
    if isinstance(model, Transformer):
        shape = model.architecture
        if len(model) > 1:
            raise InputError(f"This is a stack of {len(model)} models; score each model[i].")
        if shape.symbols != symbols or shape.length < length:
            raise InputError(
                f"This model has {shape.symbols} symbols and a length of at most {shape.length}, "
                f"and the task has {symbols} and {length}."
            )
        model = model[0] if model.stack else model
    tokens = held_out_set(order, symbols, length, seed)
    check_causal(model, tokens, symbols)
    return score(log_laws(model, tokens, symbols), tokens, order)
