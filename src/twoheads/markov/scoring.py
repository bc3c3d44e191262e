"""Score any model against the Bayes-optimal predictor."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy.special import rel_entr
from scipy.stats import bootstrap
from torch import Tensor

from twoheads.errors import InputError, check_int
from twoheads.foreign import ROUND_OFF, Model, borrowed, check_outputs, checked, logits_of
from twoheads.markov.model import MAX_LENGTH, Transformer
from twoheads.markov.task.chains import CELLS, generator, in_parts
from twoheads.markov.task.tasks import RandomChains, Task, check_members, law, sampled

HELD_OUT, AT_ONCE = 512, 32  # sequences in a test set, and at most in one call of a model
MAX_LOGITS = 2**20  # for one sequence
CUTS, SUSPECTS = 256, 32  # places at which causality is checked: spread out, and aimed


@dataclass(frozen=True, repr=False, eq=False)
class Score:
    """How far a model is from the task's best predictor, which on chains is Laplace's rule.

    Attributes:
        gap_fraction: The excess, as a share of the baseline's, or NaN if the task has none. So 0 is
            optimal, and on chains 1 is no better than counting with order k − 1.
        interval: Its 95% bootstrap interval over the test sequences. It says nothing of how
            another training seed would do.
        excess: KL(best predictor ‖ model) in nats, averaged over sequences and positions.
        by_position: The excess at each position.
    """

    gap_fraction: float
    interval: tuple[float, float]
    excess: float
    by_position: np.ndarray

    def __repr__(self) -> str:
        low, high = self.interval
        if np.isnan(self.gap_fraction):
            return f"Score(excess {self.excess:.4f} nats)"
        return (
            f"Score(gap fraction {self.gap_fraction:.3f}, 95% interval {low:.3f} to {high:.3f}; "
            f"excess {self.excess:.4f} nats)"
        )


def check_task(order: int, symbols: int, length: int, longest: int = MAX_LENGTH) -> None:
    """Refuse a task that is too short to score, or too large."""
    check_int("order", order, 1)
    check_int("symbols", symbols, 2)
    check_int("length", length, order + 2, longest)
    if length * symbols > MAX_LOGITS:
        raise InputError(
            f"length × symbols may be at most {MAX_LOGITS:,}, not {length:,} × {symbols:,}. Let a "
            "few tokens of a large vocabulary stand for the symbols, and return their logits alone."
        )


def held_out(task: Task, length: int, seed: int, count: int = HELD_OUT) -> np.ndarray:
    """Test sequences, from a stream of random numbers that no training run uses."""
    return sampled(task, count, length, generator(seed, "test"))


def excesses(best: np.ndarray, log_law: np.ndarray) -> np.ndarray:
    """KL(best ‖ law) at each position. From logarithms, a confident error stays finite."""
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = np.where(best > 0, best * (np.log(best) - log_law), 0)
    return np.maximum(0, terms.sum(-1))


def gaps_of(task: Task, tokens: np.ndarray, best: np.ndarray) -> np.ndarray:
    """The excess of the task's baseline on each sequence, or NaN if it has none."""
    if not hasattr(task, "baseline"):
        return np.full(len(tokens), np.nan)
    gaps = rel_entr(best, law(task, tokens, "baseline")).sum(-1).mean(-1)
    if np.isinf(gaps).any():
        raise InputError("The task's baseline rules out a possible symbol, so its gap is infinite.")
    return gaps


def _measure(log_law: np.ndarray, tokens: np.ndarray, task: Task) -> tuple[np.ndarray, ...]:
    """The excess ``[batch, position]``, the gap ``[batch]`` and the foresight ``[batch, cut]``.

    Foresight is the probability given to the symbol that comes next, less what can be expected
    from the past. For any causal model, however poor, its mean is zero.
    """
    best, said = law(task, tokens), np.exp(log_law[:, :-1])
    foresight = np.take_along_axis(said, tokens[:, 1:, None], -1)[..., 0]
    foresight -= np.einsum("bns,bns->bn", said, best[:, :-1])
    return excesses(best, log_law), gaps_of(task, tokens, best), foresight


def check_gap(gap: float, length: int) -> None:
    """Refuse a task whose baseline, on chains order k − 1, is as good as its best predictor."""
    if gap <= 0:
        raise InputError(
            f"In {length} symbols the baseline is as good as the best predictor, so there is no "
            "gap. On chains, contexts this long never repeat: lower the order, or raise the length."
        )


def _summarise(excess: np.ndarray, gaps: np.ndarray) -> Score:
    fraction = low = high = float(excess.mean() / gaps.mean())

    def ratio(above: np.ndarray, below: np.ndarray, axis: int) -> np.ndarray:
        return above.sum(axis) / np.maximum(below.sum(axis), 1e-300)

    if np.isfinite(fraction):
        pairs, rng = (excess.mean(-1), gaps), np.random.default_rng(0)
        found = bootstrap(pairs, ratio, paired=True, n_resamples=999, method="percentile", rng=rng)
        low, high = map(float, found.confidence_interval)
    return Score(fraction, (low, high), float(excess.mean()), excess.mean(0))


def _calls(model: Model, tokens: np.ndarray, symbols: int) -> tuple[Tensor, ...]:
    """The batches that a model is called on. Our own holds length² weights of attention."""
    length = tokens.shape[1]
    size = CELLS // (length * max(symbols, length if isinstance(model, Transformer) else 64))
    return torch.from_numpy(tokens).split(min(AT_ONCE, max(1, size)))


def log_laws(model: Model, tokens: np.ndarray, symbols: int) -> np.ndarray:
    """The model's log-probabilities for the next symbol, ``[batch, position, symbol]``."""
    with borrowed(model):
        parts = [
            checked(logits_of(model, x, batch=len(x), position=x.shape[1], symbol=symbols))
            for x in _calls(model, tokens, symbols)
        ]
    return torch.cat(parts).log_softmax(-1).numpy()


def check_model(model: Model, tokens: np.ndarray, symbols: int, cuts: Sequence[int] = ()) -> None:
    """Check the outputs, and then change every symbol after a cut: no earlier prediction may move.

    By default there is a cut after every position, or in long sequences after ``CUTS`` of them.
    """
    x, length = _calls(model, tokens, symbols)[0], tokens.shape[1]
    check_outputs(model, x, batch=len(x), position=length, symbol=symbols)
    # In a random order, so that rows which a model wrongly mixes are cut far apart.
    anywhere = np.random.default_rng(0).permutation(max(AT_ONCE, length - 1)) % (length - 1)
    places = np.array(cuts or anywhere[:CUTS])
    for part in in_parts(len(places), length * symbols):
        before, later = tokens[part][: len(places[part])], np.arange(length) > places[part, None]
        after = np.where(later, (before + 1) % symbols, before)
        first, changed = (np.exp(log_laws(model, each, symbols)) for each in (before, after))
        if (moved := np.abs(first - changed)[~later].max()) > ROUND_OFF:
            raise InputError(
                f"The model reads the future: a prediction moved by {moved:.2g} when only later "
                "symbols changed. Give attention a causal mask, and torch's layers "
                "batch_first=True."
            )


def evaluate(
    model: Model,
    order: int = 2,
    symbols: int = 2,
    length: int = 32,
    *,
    seed: int = 0,
    alpha: float = 1.0,
    task: Task | None = None,
) -> Score:
    """Score any callable from tokens ``[batch, position]`` to logits ``[batch, position, symbol]``.

    The logits at a position are for the symbol after it. The task is
    ``RandomChains(order, symbols, alpha)``, unless a ``task`` takes the place of those three.
    The test set is fixed: it is ``task.sample(512, length, default_rng([seed, 2]))``.
    :func:`train` scores each of its seeds on the set of that ``seed``, and never trains on one.

    The model gets int64 tensors, on its own device if it is a module, and may return a tensor, an
    array, or an object with ``.logits``. A module runs in evaluation mode, and is left as it was.
    Ruling a symbol out scores infinity. Every construction does so but the kind ``"add-one"``.
    The length is at most 4,096, and the length times the symbols at most 2²⁰.

    >>> import numpy as np
    >>> from twoheads.markov import evaluate, laplace
    >>> evaluate(lambda tokens: np.log(laplace(tokens, order=1)), order=2)
    Score(gap fraction 1.000, 95% interval 1.000 to 1.000; excess 0.0... nats)
    """
    task = RandomChains(order, symbols, alpha) if task is None else task
    check_members(task)
    symbols = task.symbols
    check_task(task.order if isinstance(task, RandomChains) else 1, symbols, length)
    if isinstance(model, Transformer):
        if len(model) > 1:
            raise InputError(f"This is a stack of {len(model)} models; score each model[i].")
        if (own := model.architecture.symbols) != symbols:
            raise InputError(f"This model has {own} symbols, and the task has {symbols}.")
    tokens = held_out(task, length, seed)
    check_model(model, tokens, symbols)
    parts = (tokens[part] for part in in_parts(HELD_OUT, length * symbols))
    found = [_measure(log_laws(model, x, symbols), x, task) for x in parts]
    excess, gaps, foresight = map(np.concatenate, zip(*found, strict=True))
    if length - 1 > CUTS:  # a leak at a position that was not cut shows as foresight there
        suspects = np.abs(foresight.mean(0)).argsort()[-SUSPECTS:]
        check_model(model, tokens, symbols, suspects.tolist())
    check_gap(gaps.sum(), length)
    return _summarise(excess, gaps)
