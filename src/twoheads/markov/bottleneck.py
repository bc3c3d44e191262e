"""Why one layer is not enough: all that it knows of half the sequence is a few running sums.

Alice fills M slots with bits, and Bob marks one slot. The k-gram's answer is the bit in that slot.
A head hears Alice through d + 1 numbers, so two strings of her bits with the same numbers, *twins*,
get the same prediction whichever slot is marked.
"""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import ArrayLike
from scipy.spatial import KDTree

from twoheads.errors import check_int
from twoheads.foreign import check_ours
from twoheads.markov.constructions.checks import all_sequences
from twoheads.markov.constructions.windows import EXCLUDED
from twoheads.markov.model import Architecture, Layer, Transformer

__all__ = [
    "Twins",
    "answers",
    "lookup",
    "pigeonhole",
    "quiz",
    "random_model",
    "running_sums",
    "twins",
]

MARK = 2  # the third symbol, which only Bob writes
MAX_SLOTS = 20


def quiz_length(slots: int, order: int) -> int:
    """Each slot has k symbols of Bob's and one of Alice's, and k marks end the sequence."""
    return slots * (order + 1) + order


def quiz(bits: ArrayLike, asked: int, order: int = 1) -> np.ndarray:
    """The sequence whose k-gram is certain of the bit in slot ``asked``, for bits ``[..., slot]``.

    >>> from twoheads.markov.bottleneck import quiz
    >>> quiz([1, 0, 1], asked=1).tolist()
    [0, 1, 2, 0, 0, 1, 2]
    """
    array = np.asarray(bits)
    slots = array.shape[-1]
    check_int("asked", asked, 0, slots - 1)
    tokens = np.zeros((*array.shape[:-1], quiz_length(slots, order)), dtype=np.int64)
    tokens[..., order :: order + 1] = array
    start = asked * (order + 1)
    tokens[..., start : start + order] = tokens[..., -order:] = MARK
    return tokens


def answers(model: Transformer, bits: ArrayLike, order: int = 1) -> np.ndarray:
    """The model's probability of a 1 when each slot in turn is asked: ``[..., slot]``."""
    check_ours(model, Transformer)
    quizzes = [quiz(bits, asked, order) for asked in range(np.shape(bits)[-1])]
    return model.predict(np.stack(quizzes, axis=-2))[..., -1, 1]


def running_sums(model: Transformer, tokens: np.ndarray) -> np.ndarray:
    """The d numerators and the denominator of the last layer's one head, at the last position.

    They are in units of the weight that this position gives to itself.
    """
    check_ours(model, Transformer)
    trace = model.trace(tokens)
    names = list(trace.stream)
    at = names.index(f"attention {len(trace.attention)}")
    read = (trace.stream[names[at]] - trace.stream[names[at - 1]])[..., -1, :]
    own = trace.attention[-1][..., 0, -1, -1:]
    return np.concatenate([read, np.ones_like(own)], axis=-1) / own


def bit_effects(model: Transformer, slots: int, order: int = 1) -> np.ndarray:
    """What a 1 in each slot adds to the running sums: ``[slot, d + 1]``."""
    sums = running_sums(model, quiz(np.eye(slots + 1, slots, -1), 0, order))
    return sums[1:] - sums[0]


@dataclass(frozen=True)
class Twins:
    """The two strings of bits that a one-layer model comes closest to confusing.

    Attributes:
        bits: The strings, ``[2, slot]``.
        distance: The greatest difference in one of their running sums, as a share of its range.
    """

    bits: np.ndarray
    distance: float


def twins(model: Transformer, slots: int, order: int = 1) -> Twins:
    """Search all 2^M strings of Alice's for the two whose running sums are closest.

    >>> from twoheads.markov.bottleneck import lookup, twins
    >>> twins(lookup(slots=3, cells=2), slots=3).distance < 1e-12
    True
    """
    check_int("slots", slots, 1, MAX_SLOTS)
    effects = bit_effects(model, slots, order)
    ranges = np.abs(effects).sum(0)
    ranges[ranges <= 1e-9 * ranges.max()] = np.inf  # a sum that only round-off moves
    strings = all_sequences(2, slots)
    points = strings @ (effects / ranges)
    distances, _ = KDTree(points).query(points, k=2, p=np.inf)
    # Pairs with the same difference tie, so take the first, whatever round-off prefers.
    first = int(np.argmax(distances[:, 1] <= distances[:, 1].min() + 1e-12))
    close = np.abs(points - points[first]).max(-1) <= distances[first, 1] + 1e-12
    return Twins(strings[np.flatnonzero(close)[:2]], float(distances[first, 1]))


def pigeonhole(slots: int, width: int) -> float:
    """The distance within which every one-head layer of this width has twins."""
    return 1 / max(1, np.ceil(2 ** (slots / (width + 1))) - 1)


@torch.no_grad()
def random_model(slots: int, width: int, seed: int, order: int = 1, layers: int = 1) -> Transformer:
    """A standard transformer for the quiz, with a head and an MLP a layer, and random weights."""
    shape = Architecture(3, quiz_length(slots, order), width, (Layer(mlp=4 * width),) * layers)
    model, rng = Transformer(shape), np.random.default_rng(seed)
    for weights in model.parameters():
        weights.copy_(torch.from_numpy(rng.normal(0, width**-0.5, weights.shape)))
    return model


@torch.no_grad()
def lookup(slots: int, cells: int, order: int = 1) -> Transformer:
    """One layer of width 2 · cells + 4 that passes the quiz if each slot has a cell to itself.

    Slots share the cells in turn, and the answer is 1 if the marked slot's cell holds any 1.

    >>> from twoheads.markov.bottleneck import answers, lookup
    >>> answers(lookup(slots=3, cells=3), [1, 0, 1]).round(8).tolist()
    [1.0, 0.0, 1.0]
    """
    check_int("slots", slots, 1)
    check_int("cells", cells, 1)
    token, unit, cell, found = slice(0, 3), 3, slice(4, 4 + cells), slice(4 + cells, None)
    length = quiz_length(slots, order)
    model = Transformer(Architecture(3, length, 2 * cells + 4, (Layer(mlp=1),), standard=False))
    model.embedding[token] = torch.eye(3)
    (head,), (step,) = model.blocks[0].heads, model.blocks[0].mlp
    head.query[0, token], head.key[0, 0] = 1, EXCLUDED  # every symbol but 0 weighs the same
    head.value_positions[0, unit] = 1
    for slot in range(slots):
        lag, own = length - (slot + 1) * (order + 1), cell.start + slot % cells
        head.value_positions[lag, own] = 1  # Alice's bit
        head.value_positions[lag + 1, own] = slots  # Bob's mark, which no heap of bits outweighs
    step.weight[found, cell] = torch.eye(cells)
    step.weight[found, unit] = -(slots + 0.5)  # only a mark and a 1 together pass
    model.readout[1, found], model.readout[0, found], model.readout_bias[0] = 1, -1, 1
    return model
