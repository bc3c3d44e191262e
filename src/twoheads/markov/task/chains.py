"""Random Markov chains of any order: every sequence is drawn from a chain of its own."""

from dataclasses import dataclass

import numpy as np

from twoheads.errors import check_int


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
    count: int, length: int, *, order: int, symbols: int = 2, seed: int | np.random.Generator = 0
) -> Chains:
    """Draw ``count`` chains of order k over S symbols, and one sequence from each.

    Every row of a kernel is uniform on the simplex, and the first k symbols are uniform.
    A sequence visits at most ``length`` of the S^k rows, and no more than that are drawn.

    >>> sample_chains(4, 10, order=2, symbols=3)
    Chains(4 sequences of length 10 over 3 symbols)
    """
    check_int("count", count, 1)
    check_int("length", length, 1)
    check_int("order", order, 1)
    check_int("symbols", symbols, 2)
    if not isinstance(seed, np.random.Generator):
        check_int("seed", seed, 0)
    rng = np.random.default_rng(seed)
    contexts = symbols**order
    whole_kernel = contexts <= length
    slots = contexts if whole_kernel else length
    rows = rng.dirichlet(np.ones(symbols), size=count * slots)
    thresholds = np.ascontiguousarray(rows.cumsum(-1).T[:-1])
    first_row = np.arange(count) * slots

    tokens = np.empty((length, count), dtype=np.int64)
    tokens[:order] = rng.integers(symbols, size=tokens[:order].shape)
    used = np.empty((length, count), dtype=np.int64)
    code = np.zeros(count, dtype=np.int64)
    shared = np.zeros((length + 1, count), dtype=np.int32)
    for n in range(length):
        if whole_kernel:
            code = (code * symbols + tokens[n]) % contexts
        else:
            # shared[i + 1] is the length of the common suffix of the prefixes that end at i
            # and at n. A context owns the row of the position at which it first ended.
            shared[1 : n + 2] = (shared[: n + 1] + 1) * (tokens[: n + 1] == tokens[n])
            code = (shared[1 : n + 2] >= order).argmax(0)
        used[n] = first_row + code
        if order <= n + 1 < length:
            tokens[n + 1] = (rng.random(count) > thresholds.take(used[n], axis=1)).sum(0)
    truth = rows.take(used.T, axis=0)
    truth[:, : order - 1] = 1 / symbols
    return Chains(np.ascontiguousarray(tokens.T), truth)


def corrupt(tokens: np.ndarray, rate: float, symbols: int, seed: int) -> np.ndarray:
    """Replace each symbol, with probability ``rate``, by a uniform one (possibly the same)."""
    rng = np.random.default_rng(seed)
    replaced = rng.random(tokens.shape) < rate
    return np.where(replaced, rng.integers(symbols, size=tokens.shape), tokens)
