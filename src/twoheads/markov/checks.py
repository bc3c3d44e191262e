"""Sequences on which a construction could fail, and its error on them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from twoheads.errors import check_int
from twoheads.markov.constructions import construct
from twoheads.markov.counting import kgram
from twoheads.markov.model import Transformer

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
        model = build(self.order, self.symbols, self.tokens.shape[1], **options)
        return errors(model, self.tokens, self.order)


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


def bits_needed(case: Case, build: Build = construct) -> int:
    """The fewest bits from which on rounded weights keep the error within 1 / length.

    Rounding can be lucky at one width, so the next two must pass as well. 54 means never.
    """
    passed = 0
    for bits in range(1, 54):
        fine = case.errors(build, bits=bits).max() <= 1 / case.tokens.shape[1]
        passed = passed + 1 if fine else 0
        if passed == 3:
            return bits - 2
    return 54


def wrong_shares(
    without: str | None, symbols: int = 2, length: int = 10, build: Build = construct
) -> list[float]:
    """At orders 1 to 4, the share of matched positions at which a probability is off by 0.01."""
    cases = exhaustive_cases([(symbols, length)])
    return [float((case.errors(build, without=without) > 0.01).mean()) for case in cases]
