"""Sequences on which a construction could fail, and its error on them."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from twoheads.errors import check_int
from twoheads.markov.constructions.kinds import construct, sharpness
from twoheads.markov.model import Transformer
from twoheads.markov.task.counting import kgram, laplace

SCORES_AT_ONCE = 2**17
Build = Callable[..., Transformer]


def all_sequences(symbols: int, length: int) -> np.ndarray:
    """Every sequence of this length. By causality, they cover every shorter one too."""
    return np.indices((symbols,) * length).reshape(length, -1).T


def planted(count: int, length: int, order: int, symbols: int, seed: int) -> np.ndarray:
    """Random sequences full of repeats and near misses, which chance alone seldom gives.

    Each is made of pieces: a context of its own, half of the time with one symbol changed, and
    then a random symbol. Every other context is constant, since it has the closest neighbours.
    """
    rng = np.random.default_rng(seed)
    pieces = -(-length // (order + 1))
    contexts = rng.integers(symbols, size=(count, 1, order))
    contexts[::2] = contexts[::2, :, :1]
    changed = np.arange(order) == rng.integers(2 * order, size=(count, pieces, 1))
    near = (contexts + changed * rng.integers(1, symbols, size=changed.shape)) % symbols
    successors = rng.integers(symbols, size=(count, pieces, 1))
    return np.concatenate([near, successors], axis=-1).reshape(count, -1)[:, :length]


def errors(model: Transformer, tokens: np.ndarray, order: int) -> np.ndarray:
    """The greatest error in a probability, at each position whose context has a match."""
    counted = kgram(tokens, order, model.architecture.symbols)
    parts = min(len(tokens), -(-tokens.size * tokens.shape[1] // SCORES_AT_ONCE))
    predicted = np.concatenate([model.predict(part) for part in np.array_split(tokens, parts)])
    return np.abs(predicted - counted).max(-1)[~np.isnan(counted[..., 0])]


@dataclass(frozen=True)
class Case:
    """Sequences to score at one order."""

    order: int
    symbols: int
    tokens: np.ndarray

    def errors(self, build: Build = construct, **options: object) -> np.ndarray:
        """The errors of the model that ``build`` makes for this case."""
        return self._misses(build(self.order, self.symbols, self.tokens.shape[1], **options))

    def _misses(self, model: Transformer) -> np.ndarray:
        return errors(model, self.tokens, self.order)


@dataclass(frozen=True)
class Smoothed(Case):
    """Sequences to score against the add-α rule, at every position, matched or not."""

    alpha: float = 1.0

    def _misses(self, model: Transformer) -> np.ndarray:
        law = laplace(self.tokens, self.order, self.symbols, self.alpha)
        return np.abs(model.predict(self.tokens) - law).max(-1).ravel()


def exhaustive_cases(sizes: Iterable[tuple[int, int]] = ((2, 10), (3, 7), (4, 5))) -> list[Case]:
    """Every sequence for each (S, length), at each order up to 4."""
    return [
        Case(order, symbols, all_sequences(symbols, length))
        for symbols, length in sizes
        for order in range(1, 5)
    ]


def planted_case(order: int, symbols: int, length: int, seed: int, count: int = 8) -> Case:
    """Planted sequences at one size."""
    check_int("length", length, 2 * order + 2)
    return Case(order, symbols, planted(count, length, order, symbols, seed))


def near_misses(order: int, symbols: int, seed: int, count: int = 6) -> Case:
    """Sequences that end in a context which occurred twice, and was just missed in three ways.

    One miss has another newest symbol, one has another oldest, and one is cut short by the start of
    the sequence. The first two contexts are constant, with the lowest symbol and with the highest.
    """
    rng = np.random.default_rng(seed)
    context = rng.integers(symbols, size=(count, order))
    context[0], context[1] = 0, symbols - 1
    newest, oldest = context.copy(), context.copy()
    for miss, lag in ((newest, -1), (oldest, 0)):
        miss[:, lag] += np.where(miss[:, lag], -1, 1)  # a neighbour is the hardest to tell apart
    # Both copies are followed by one symbol and every miss by another, so that each leak shows.
    right = rng.integers(symbols, size=(count, 1))
    wrong = (right + 1) % symbols
    pieces = [context[:, 1:], wrong, context, right, newest, wrong, oldest, wrong, context, right]
    return Case(order, symbols, np.concatenate([*pieces, context], axis=-1))


def _before_the_point(case: Case, build: Build) -> tuple[Transformer, int]:
    """The model for an error of 1 / (2 length), and the bits of a sign and its largest weight."""
    length = case.tokens.shape[1]
    model = build(
        case.order, case.symbols, length, kappa=sharpness(case.order, length, 0.5 / length)
    )
    largest = max(p.max().item() for p in model.parameters())
    return model, 1 + math.ceil(math.log2(largest + 1))


def rounded(case: Case, bits: int, fixed: bool = False, build: Build = construct) -> Transformer:
    """The construction with each weight cut to a mantissa of ``bits``, or to that many in all.

    In ``fixed`` point, all weights share one format. It has room for the largest, 2κ, and spends
    the remaining bits after the point. The score that stands for minus infinity saturates.
    """
    if not fixed:
        return build(case.order, case.symbols, case.tokens.shape[1], bits=bits)
    check_int("bits", bits, 1, 1000)
    model, whole = _before_the_point(case, build)
    unit, most = 2.0 ** (whole - bits), 2.0 ** (bits - 1) - 1
    for p in model.parameters():
        p.data = (p.data / unit).round().clamp(-most, most) * unit
    return model


def bits_needed(case: Case, build: Build = construct, fixed: bool = False) -> int:
    """The fewest bits from which on rounded weights keep the error within 1 / length.

    Rounding can be lucky at one width, so the next two must pass as well. The search ends after
    53 widths, and then returns the next.
    """
    first, passed = _before_the_point(case, build)[1] if fixed else 1, 0
    for bits in range(first, first + 53):
        worst = case._misses(rounded(case, bits, fixed, build)).max(initial=0)
        passed = passed + 1 if worst <= 1 / case.tokens.shape[1] else 0
        if passed == 3:
            return bits - 2
    return first + 53


def wrong_shares(
    without: str | None, symbols: int = 2, length: int = 10, build: Build = construct
) -> list[float]:
    """At orders 1 to 4, the share of matched positions at which a probability is off by 0.01."""
    cases = exhaustive_cases([(symbols, length)])
    return [float((case.errors(build, without=without) > 0.01).mean()) for case in cases]
