"""Predictors that count in context: the conditional k-gram and Laplace's add-one rule."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import rel_entr

from twoheads.errors import InputError, check_int, check_positive


def as_tokens(tokens: ArrayLike, symbols: int) -> np.ndarray:
    """Check that ``tokens`` holds sequences over 0 to ``symbols`` - 1, and return them as int64."""
    try:
        array = np.asarray(tokens)
    except ValueError:
        raise InputError("The sequences differ in length; give them one at a time.") from None
    if array.size == 0:
        raise InputError("The sequence is empty; give at least one symbol.")
    if array.ndim == 0 or array.dtype.kind not in "iub":
        raise InputError(f"Give a sequence as a list of whole numbers from 0 to {symbols - 1}.")
    outside = array[(array < 0) | (array >= symbols)]
    if outside.size:
        raise InputError(
            f"The symbol {outside[0]} is outside the alphabet 0 to {symbols - 1}; "
            "renumber it, or ask for more symbols."
        )
    return array.astype(np.int64)


def _context_numbers(batch: np.ndarray, order: int, symbols: int) -> np.ndarray:
    """Number the k symbols before each position i = k … length, equal contexts equally."""
    windows = np.lib.stride_tricks.sliding_window_view(batch, order, axis=1)
    if symbols**order <= max(batch.shape[1], 64):
        return windows @ symbols ** np.arange(order)
    numbers = np.empty(windows.shape[:2], dtype=np.int64)
    for row, contexts in zip(numbers, windows, strict=True):
        seen: dict[bytes, int] = {}
        row[:] = [seen.setdefault(context.tobytes(), len(seen)) for context in contexts]
    return numbers


def successor_counts(tokens: ArrayLike, order: int, symbols: int = 2) -> np.ndarray:
    """Count, at every position, what followed the earlier occurrences of the last k symbols.

    ``tokens`` is ``[..., position]`` and the result ``[..., position, symbol]``. One pass with
    a table of running counts makes the time linear in the length.

    >>> from twoheads.markov import successor_counts
    >>> successor_counts([0, 1, 0, 1, 0], order=1)[-1].tolist()
    [0, 2]
    """
    check_int("order", order, 0)
    check_int("symbols", symbols, 2)
    array = as_tokens(tokens, symbols)
    batch = array.reshape(-1, array.shape[-1])
    count, length = batch.shape
    counts = np.zeros((count, length, symbols), dtype=np.int64)
    if order < length:
        numbers = _context_numbers(batch, order, symbols)
        slots = int(numbers.max()) + 1
        numbers = numbers + slots * np.arange(count)[:, None]
        table = np.zeros((count * slots, symbols), dtype=np.int64)
        for n in range(order, length):
            table[numbers[:, n - order], batch[:, n]] += 1
            counts[:, n] = table[numbers[:, n - order + 1]]
    return counts.reshape(*array.shape, symbols)


def kgram(tokens: ArrayLike, order: int, symbols: int = 2) -> np.ndarray:
    """The conditional k-gram at every position; NaN where the context has no earlier match.

    >>> from twoheads.markov import kgram
    >>> kgram([0, 0, 1, 0, 0], order=2)[-2:].tolist()
    [[nan, nan], [0.0, 1.0]]
    """
    counts = successor_counts(tokens, order, symbols)
    with np.errstate(invalid="ignore"):
        return counts / counts.sum(-1, keepdims=True)


def laplace(tokens: ArrayLike, order: int, symbols: int = 2, alpha: float = 1.0) -> np.ndarray:
    """Add one, or α, to every count. That is Bayes-optimal for :func:`sample_chains` with this α.

    >>> from twoheads.markov import laplace
    >>> laplace([0, 1, 0, 1, 0], order=1)[-1].tolist()
    [0.25, 0.75]
    """
    check_positive("alpha", alpha)
    counts = successor_counts(tokens, order, symbols) + alpha
    return counts / counts.sum(-1, keepdims=True)


def match_map(tokens: ArrayLike, order: int) -> np.ndarray:
    """``[..., n, i]`` is true where i ≤ n and the k symbols before i are the k that end at n."""
    array = np.asarray(tokens)
    length = array.shape[-1]
    matches = np.zeros((*array.shape, length), dtype=bool)
    if order < length:
        same = array[..., :, None] == array[..., None, :]
        matches[..., order:, order:] = np.tri(length - order, dtype=bool)
        for j in range(order):
            ending, before = slice(order - j, length - j), slice(order - j - 1, length - j - 1)
            matches[..., order:, order:] &= same[..., ending, before]
    return matches


def divergence(target: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """KL(target ‖ prediction) in nats, averaged over the axes ``[batch, position]``."""
    return rel_entr(target, prediction).sum(-1).mean((-2, -1))
