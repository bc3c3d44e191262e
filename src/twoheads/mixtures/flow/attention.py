"""Attention through the joint Gram factor, at a cost that does not depend on the width.

A head's weights W = [W_K, W_Q] enter the model only through WᵀW = ω²RᵀR. The factor R has at
most 4K rows, and it moves as W does. Arrays here start with the head: + first, then -.
"""

import math
from functools import cache

import numpy as np

from twoheads.mixtures.task import CONTEXT, Array, Population


def draw_factor(components: int, width: float, seed: int) -> Array:
    """Draw R for both heads, ``[head, row, 4K]``, as Gaussian weights of this width imply it."""
    size = 4 * components
    if math.isinf(width):
        return np.stack([np.eye(size)] * 2)
    rows = int(width)
    # The scale is left out of the seed, so that runs at different scales can be paired.
    rng = np.random.default_rng([seed, components, rows])
    if rows < size:
        return rng.standard_normal((2, rows, size)) / math.sqrt(rows)
    # Bartlett's decomposition: the law of the triangle in a Gaussian matrix's QR factorisation.
    factor = np.triu(rng.standard_normal((2, size, size)), 1)
    diagonal = np.arange(size)
    factor[:, diagonal, diagonal] = np.sqrt(rng.chisquare(rows - diagonal, (2, size)))
    return factor / math.sqrt(rows)


def score_matrix(factor: Array, scale: float) -> Array:
    """A = W_KᵀW_Q, ``[..., head, key axis, query axis]``."""
    half = factor.shape[-1] // 2
    return scale**2 * factor[..., :half].swapaxes(-1, -2) @ factor[..., half:]


@cache
def _lookup(inputs: Population) -> tuple[Array, Array]:
    """Where in the flattened A each score lies, and its sign, ``[head, key, query, input]``."""
    size = 2 * inputs.components
    axes, signs = inputs.axes.T, inputs.signs.T
    entry = axes[:, None] * size + axes[None, :]
    return np.stack([entry, entry + size**2]), signs[:, None] * signs[None, :]


def excess_attention(inputs: Population, scores: Array) -> Array:
    """p - 1/3 for ``[head, key, query, input]``, to full relative precision however small."""
    entry, sign = _lookup(inputs)
    logits = sign * scores.ravel()[entry]
    lifted = np.expm1(logits - logits.max(axis=1, keepdims=True))
    total = lifted.sum(axis=1, keepdims=True)
    return (lifted - total / 3) / (3 + total)


def excess_mass(inputs: Population, scores: Array) -> Array:
    """The attention that each key receives from all queries, less 1, ``[head, key, input]``."""
    return excess_attention(inputs, scores).sum(axis=2)


def separation(inputs: Population, scores: Array) -> float:
    """Δ: the least, over conflicting inputs, of y(q₊ - q₋) with q the mass on the context."""
    plus, minus = excess_mass(inputs, scores)[:, CONTEXT]
    return float((inputs.labels * (plus - minus))[inputs.conflicting].min())


def token_values(inputs: Population, readouts: Array) -> Array:
    """w·x for ``[head, key, input]``: what each key adds for a unit of attention."""
    return readouts[:, inputs.axes.T] * inputs.signs.T


def score_force(inputs: Population, weights: Array, values: Array, pull: Array) -> Array:
    """M = -∂L/∂A, given the attention ``weights`` and ``pull`` = -∂L/∂h for ``[head, input]``."""
    entry, sign = _lookup(inputs)
    mean = (weights * values[:, :, None]).sum(axis=1, keepdims=True)
    force = pull[:, None, None] * sign * weights * (values[:, :, None] - mean)
    size = 2 * inputs.components
    return np.bincount(entry.ravel(), force.ravel(), 2 * size**2).reshape(2, size, size)


def factor_velocity(factor: Array, force: Array) -> Array:
    """dR/dt = RB, with B = [[0, M], [Mᵀ, 0]]."""
    half = factor.shape[-1] // 2
    keys, queries = factor[..., :half], factor[..., half:]
    return np.concatenate([queries @ force.swapaxes(-1, -2), keys @ force], axis=-1)
