"""Random Markov chains of any order: every sequence is drawn from a chain of its own."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from twoheads.devices import check_memory
from twoheads.errors import check_int, check_positive

CELLS = 2**21  # numbers in one working array, which bounds the memory
PURPOSES = ("weights", "training", "test", "noise")


def generator(seed: int, purpose: str) -> np.random.Generator:
    """A seed's random numbers for one of the ``PURPOSES``, which share none."""
    check_int("seed", seed, 0)
    return np.random.default_rng([seed, PURPOSES.index(purpose)])


def in_parts(count: int, cells: int) -> list[slice]:
    """Cut ``count`` items, of this many numbers each, into parts that fit a working array."""
    size = max(1, CELLS // max(1, cells))
    return [slice(start, start + size) for start in range(0, count, size)]


@dataclass(frozen=True, repr=False)
class Chains:
    """A batch of sequences, with the law of the next symbol that each chain really has.

    Attributes:
        tokens: The symbols 0 to S - 1, ``[batch, position]``.
        truth: The law of the symbol after each position, ``[batch, position, symbol]``.
    """

    tokens: np.ndarray
    truth: np.ndarray

    def __repr__(self) -> str:
        count, length, symbols = self.truth.shape
        return f"Chains({count} sequences of length {length} over {symbols} symbols)"


def sample_chains(
    count: int,
    length: int,
    *,
    order: int,
    symbols: int = 2,
    seed: int | np.random.Generator = 0,
    alpha: float = 1.0,
) -> Chains:
    """Draw ``count`` chains of order k over S symbols, and one sequence from each.

    Every row of a kernel is Dirichlet(α, …, α): uniform on the simplex for α = 1, and nearly
    certain of one symbol for a small α. The first k symbols are uniform.
    A sequence visits at most ``length`` of the S^k rows, and no more than that are drawn.

    >>> from twoheads.markov import sample_chains
    >>> sample_chains(4, 10, order=2, symbols=3)
    Chains(4 sequences of length 10 over 3 symbols)
    """
    check_int("count", count, 1)
    check_int("length", length, 1)
    check_int("order", order, 1)
    check_int("symbols", symbols, 2)
    check_positive("alpha", alpha)
    if not isinstance(seed, np.random.Generator):
        check_int("seed", seed, 0)
    check_memory(16 * count * length * symbols, "Draw fewer or shorter sequences.")
    parts = list(walks(count, length, order, symbols, np.random.default_rng(seed), alpha))
    tokens, truth = zip(*((part.tokens, part.truth) for part in parts), strict=True)
    return Chains(np.concatenate(tokens), np.concatenate(truth))


def walks(
    count: int, length: int, order: int, symbols: int, rng: np.random.Generator, alpha: float = 1.0
) -> Iterator[Chains]:
    """The sequences of :func:`sample_chains`, a few at a time."""
    slots, parts = min(symbols**order, length), in_parts(count, length * symbols)

    def kernels(source: np.random.Generator, part: slice) -> np.ndarray:
        return source.dirichlet(np.full(symbols, alpha), size=(len(range(count)[part]), slots))

    # All the kernels come first in the stream of random numbers, and may be too large to hold.
    # So they are skipped here, and drawn again when their turn comes.
    again = copy.deepcopy(rng)
    for part in parts:
        kernels(rng, part)
    starts = rng.integers(symbols, size=(min(order, length), count))
    chances = rng.random((length - len(starts), count))
    for part in parts:
        yield _walk(kernels(again, part), starts[:, part], chances[:, part], order)


def _walk(kernels: np.ndarray, starts: np.ndarray, chances: np.ndarray, order: int) -> Chains:
    """Go on from ``starts``, with a uniform number in ``chances`` for each further symbol."""
    count, slots, symbols = kernels.shape
    length, contexts = len(starts) + len(chances), symbols**order
    rows, first_row = kernels.reshape(-1, symbols), np.arange(count) * slots
    thresholds = np.ascontiguousarray(rows.cumsum(-1).T[:-1])
    tokens, used = np.zeros((2, length, count), dtype=np.int64)
    tokens[:order] = starts
    code = np.zeros(count, dtype=np.int64 if contexts == slots else object)
    seen: list[dict[int, int]] = [{} for _ in range(count)] if contexts > slots else []
    for n in range(length):
        row: Any = (code := (code * symbols + tokens[n]) % contexts)
        if n + 1 < order:
            continue
        if seen:  # a context owns the row of the position at which it first ended
            row = [ends.setdefault(each, n) for ends, each in zip(seen, code, strict=True)]
        used[n] = first_row + row
        if n + 1 < length:
            tokens[n + 1] = (chances[n + 1 - order] > thresholds.take(used[n], axis=1)).sum(0)
    truth = rows.take(used.T, axis=0)
    truth[:, : order - 1] = 1 / symbols
    return Chains(np.ascontiguousarray(tokens.T), truth)


def corrupt(tokens: np.ndarray, rate: float, symbols: int, seed: int) -> np.ndarray:
    """Replace each symbol, with probability ``rate``, by a uniform one (possibly the same)."""
    rng = np.random.default_rng(seed)
    replaced = rng.random(tokens.shape) < rate
    return np.where(replaced, rng.integers(symbols, size=tokens.shape), tokens)
