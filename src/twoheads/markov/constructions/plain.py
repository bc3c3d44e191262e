"""Induction heads from plain attention: positions enter the scores alone, and nothing is normed.

Layer 1 reads a window as one number v, in base b = S + 1. A head that also weighs each symbol x by
1 + sx divides by 1 + sv, which bends the line of contexts. The constructions are ours, and the
chapter "One head cannot, two can" proves them in the same notation.
"""

import math
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np
import torch

from twoheads.errors import InputError
from twoheads.markov.constructions.windows import EXCLUDED, MATCHING
from twoheads.markov.model import Architecture, Layer, Transformer


@dataclass(frozen=True)
class Reader:
    """A head of layer 1. From lag ``newest`` on, k lags weigh b^-lag times their symbol's weight.

    ``weight`` and ``value`` have an entry for each symbol. The start token counts as the symbol 0.
    """

    newest: int
    weight: np.ndarray
    value: np.ndarray


def spacing(order: int, symbols: int) -> Fraction:
    """Δ, the weight of a window's oldest symbol, and the least distance between two windows."""
    return Fraction(symbols, (symbols + 1) ** order - 1)


def tilt(order: int, symbols: int, heads: int) -> Fraction:
    """s, the step from one symbol's weight to the next."""
    if heads == 2:
        return spacing(order, symbols) / (3 * (symbols + 1) * (symbols - 1) ** 2)
    return Fraction(1, symbols - 1)


def gap(order: int, symbols: int, heads: int) -> Fraction:
    """At κ = 1, the least lead of a match over any other window."""
    divisor = {2: symbols + 1, 3: 8 * (symbols - 1) ** 2, 4: 4 * (symbols - 1) ** 2}[heads]
    return spacing(order, symbols) ** 2 / divisor


def round_off(order: int, symbols: int, heads: int) -> float:
    """An estimate of the round-off in a prediction, in units of κ times the machine precision.

    The terms of a score are near 1, but two heads subtract two numbers up to S - 1 and divide by s.
    """
    return float((symbols - 1) / tilt(order, symbols, 2)) / 2 if heads == 2 else 1


def design(order: int, symbols: int, heads: int) -> tuple[list[Reader], list[tuple]]:
    """In exact fractions: layer 1's heads, and layer 2's score at κ = 1 as a sum of products.

    A product is a pair of linear forms of the stream, for the query and for the key. The stream
    holds the symbol, the output, a constant, the start token's mark, the flag and each head's mean.
    """
    b, step, s = symbols + 1, spacing(order, symbols), tilt(order, symbols, heads)
    x, read = np.arange(symbols, dtype=object), np.eye(2 * symbols + 3 + heads, dtype=object)
    one, start, flag, v, *means = read[2 * symbols :]
    t, even = 1 + s * x, np.ones_like(x)
    # The present symbol enters, and the oldest stays in: u is within Δ/2 - Δ/b of the context.
    u = step * b ** (order - 1) * (x @ read[:symbols]) + (2 * v - step * (b - 2) * one) / Fraction(
        2 * b
    )
    short = (-one / step, flag - start if heads == 4 else flag)
    if heads == 2:  # 2uv - v² / (1 + sv)
        (bent,) = means
        return [Reader(1, even, x), Reader(1, t, x / t)], [(2 * u, v), (one, (bent - v) / s), short]
    readers = [Reader(1, even, x), Reader(1, t, 1 / t), Reader(0, t, 1 / t), Reader(0, even, x)]
    q, over_q, over_p = one + s * v, means[0], means[1]
    if heads == 3:  # -(1 + su) / q - q / p
        return readers[:3], [(-one - s * u, over_q), (-over_p, q), short]
    # 2 - p / q - q / p. The start token has q = 1, so its mark cancels each of its keys.
    p = one + s * means[2]
    return readers, [(-p, over_q - start), (-over_p, q - start), (2 * one, one - start), short]


def _floats(fractions: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(fractions.astype(float))


def weights(
    shape: Architecture,
    order: int,
    heads: int,
    kappa: float,
    flag: bool,
    content: bool,
    alpha: float,
) -> Transformer:
    """The :func:`design` as a model. With four heads, the start token casts αS votes."""
    size, one = shape.symbols, 2 * shape.symbols
    token, output, start, short = slice(size), slice(size, one), one + 1, one + 2
    if spacing(order, size) < 1e-30:
        raise InputError(
            f"No number format can tell the contexts of order {order} apart; lower it."
        )
    readers, products = design(order, size, heads)
    layers = (Layer(heads, "keys"), MATCHING)
    model = Transformer(replace(shape, width=one + 3 + heads, layers=layers, start=True))
    model.embedding[token, token] = model.readout[:, output] = torch.eye(size)
    model.embedding[one] = model.embedding[start, size] = 1

    first, (match,) = (block.heads for block in model.blocks)
    for mean, (head, reader) in enumerate(zip(first, readers, strict=True), short + 1):
        head.query[0, one] = 1
        head.key[0, token] = _floats(reader.weight).log() * content
        head.key_positions[:, 0] = EXCLUDED
        for j in range(order):
            head.key_positions[reader.newest + j, 0] = -j * math.log(size + 1)
        head.value[mean, token], head.value[mean, start] = (
            _floats(reader.value),
            float(reader.value[0]),
        )
    first[0].value[short, start] = 1  # at least Δ in a short window, and 0 in a full one

    for row, (query, key) in enumerate(products):
        match.query[row], match.key[row] = kappa * _floats(query), _floats(key)
    if not flag:
        match.query[row] = 0
    if heads == 4:
        match.query[row + 1, one], match.key[row + 1, start] = math.log(alpha) + math.log(size), 1
    match.value[output, token], match.value[output, start] = torch.eye(size), 1 / size
    return model
