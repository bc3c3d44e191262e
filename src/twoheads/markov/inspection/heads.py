"""Score any attention head against the positions that an induction head should read."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from twoheads.errors import InputError, check_int
from twoheads.foreign import as_tensor
from twoheads.markov.task.chains import in_parts
from twoheads.markov.task.counting import match_map


@dataclass(frozen=True, eq=False)
class InductionScores:
    """How much each head acts as an induction head of order k.

    Attributes:
        mass: Its attention on the matches, averaged over the queries that have one. A match is a
            key whose k symbols before it are the k that end at the query.
        selectivity: a/(a + b), where a is its mean weight on a match, and b on a near miss, which
            differs in the oldest of the k symbols alone. Both are averaged over the queries that
            have keys of both kinds. A head that weighs both kinds alike has one half. One that
            attends to a fixed recent position can have more, since chains repeat themselves.
    """

    mass: np.ndarray
    selectivity: np.ndarray


def induction_scores(attention: ArrayLike, tokens: ArrayLike, order: int = 2) -> InductionScores:
    """Score each head of ``attention`` ``[batch, head, query, key]`` on ``[batch, position]``.

    The tokens may be any whole numbers, such as a tokenizer's.

    >>> from twoheads.markov import construct, induction_scores, sample_chains
    >>> tokens = sample_chains(8, 32, order=2).tokens
    >>> scores = induction_scores(construct(2, length=32).trace(tokens).attention[-1], tokens, 2)
    >>> scores.mass.round(6), scores.selectivity.round(6)
    (array([1.]), array([1.]))
    """
    check_int("order", order, 1)
    return from_sums(head_sums(attention, tokens, order))


def head_sums(attention: ArrayLike, tokens: ArrayLike, order: int) -> np.ndarray:
    """What adds up over batches, ``[sum, head]``: the mass, a, b, and the queries behind them."""
    if isinstance(attention, tuple | list) and any(np.ndim(each) == 4 for each in attention):
        raise InputError("Give the attention of one layer at a time, such as attentions[5].")
    weights: Any = attention if hasattr(attention, "shape") else as_tensor("attention", attention)
    sequences, shape = as_tensor("tokens", tokens).cpu().numpy(), tuple(weights.shape)
    if sequences.ndim != 2 or shape[:1] + shape[2:] != (*sequences.shape, sequences.shape[1]):
        raise InputError(
            "Give attention [batch, head, query, key] and its tokens [batch, position], not shapes "
            f"{list(shape)} and {list(sequences.shape)}."
        )
    count, heads, length, _ = shape
    total = np.zeros((5, heads))
    for rows in in_parts(count, heads * length**2):
        matches = match_map(sequences[rows], order)
        near = match_map(sequences[rows], order - 1) & ~matches
        near[..., :order] = False  # these keys have no symbol k places before them
        for queries in in_parts(length, len(matches) * heads * length):
            total += _sums(weights[rows, :, queries], matches[:, queries], near[:, queries])
    return total


def _sums(attention: ArrayLike, matches: np.ndarray, near: np.ndarray) -> np.ndarray:
    weights = as_tensor("attention", attention).detach().cpu().double().numpy()
    if not ((weights >= 0).all() and (weights.sum(-1) < 1.05).all()):
        raise InputError("Give attention after its softmax: no NaN, no row above 1, none below 0.")
    both = matches.any(-1, keepdims=True) & near.any(-1, keepdims=True)
    means = (keys * both / np.maximum(1, keys.sum(-1, keepdims=True)) for keys in (matches, near))
    sums = [np.einsum("bhqk,bqk->h", weights, keys) for keys in (matches, *means)]
    return np.stack(np.broadcast_arrays(*sums, matches.any(-1).sum(), both.sum()))


def from_sums(sums: np.ndarray) -> InductionScores:
    mass, a, b, matched, both = sums
    if not both.all():
        raise InputError(
            "No query has both a match and a near miss. Use a lower order, fewer distinct tokens "
            "or longer sequences."
        )
    selectivity = np.divide(a, a + b, out=np.full_like(a, 0.5), where=a + b > 0)
    return InductionScores(mass / matched, selectivity)
