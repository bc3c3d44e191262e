"""The heads' features, in a basis that keeps their small parts apart from their large ones.

Attention stays within about ω² of uniform, and the conflicting inputs are told apart by that
small part alone. Added to features of size 1 it would be lost to round-off. So the readouts are
written in an orthonormal basis with two kinds of direction: *slow* ones, along which uniform
attention gives h₊ - h₋ exactly 0 on every conflicting input, and *fast* ones. The slow ones are
w₊ + w₋, and the mean of w₊ - w₋ over the signals.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.linalg import block_diag

from twoheads.mixtures.flow.attention import excess_mass
from twoheads.mixtures.task import Array, Population


def _contrasts(size: int) -> Array:
    """Orthonormal columns that each sum to 0: half against half, recursively, so few non-zeros."""
    if size == 1:
        return np.zeros((1, 0))
    left, right = size // 2, size - size // 2
    split = np.repeat([1 / left, -1 / right], [left, right])
    inner = block_diag(_contrasts(left), _contrasts(right))
    return np.column_stack([split / np.linalg.norm(split), inner])


@cache
def _rotation(components: int, augmented: bool) -> Array:
    """The basis for w₊ - w₋. An augmented readout has one more axis, the last, for its bias."""
    mean = np.full(components, components**-0.5)
    signals = np.column_stack([mean, _contrasts(components)])
    if not augmented:
        return block_diag(np.eye(components), signals)
    # Every input holds one context, so the sum of the contexts less the bias is slow too.
    basis = block_diag(signals, signals, 1.0)
    cos, sin = np.sqrt(np.array([components, 1]) / (components + 1))
    basis[:, [0, -1]] = basis[:, [0, -1]] @ np.array([[cos, sin], [-sin, cos]])
    return basis


@dataclass(frozen=True, eq=False)
class Features:
    """Both pre-activations as linear maps: h± = (common ± contrast) @ coordinates + b."""

    common: Array  # [input, coordinate]
    contrast: Array  # [input, coordinate]
    slow: Array  # [coordinate], bool
    size: float  # how far any key's attention is from uniform
    basis: Array  # [head and axis, coordinate], orthonormal

    def readouts(self, coordinates: Array) -> Array:
        """Turn ``[..., coordinate]`` into ``[..., head, axis]``."""
        return (coordinates @ self.basis.T).reshape(*coordinates.shape[:-1], 2, -1)

    def coordinates(self, readouts: Array) -> Array:
        """Turn ``[head, axis]`` into ``[coordinate]``."""
        return readouts.ravel() @ self.basis


def features(inputs: Population, scores: Array, augmented: bool = False) -> Features:
    """The features under the score matrices A, ``[head, key axis, query axis]``."""
    tokens, mass = inputs.tokens, excess_mass(inputs, scores)
    uniform = tokens.sum(axis=1)
    shared = np.einsum("jn,nja->na", (mass[0] + mass[1]) / 2, tokens)
    apart = np.einsum("jn,nja->na", (mass[0] - mass[1]) / 2, tokens)
    if augmented:
        uniform = np.column_stack([uniform, np.ones(len(inputs))])
        shared, apart = (np.column_stack([z, np.zeros(len(inputs))]) for z in (shared, apart))

    rotation = _rotation(inputs.components, augmented)
    rotated = uniform @ rotation
    rotated[np.abs(rotated) < 1e-12] = 0.0  # these are 0 on paper, and must be 0 here
    eye = np.eye(len(rotation))
    return Features(
        common=np.hstack([uniform + shared, apart @ rotation]) / np.sqrt(2),
        contrast=np.hstack([apart, rotated + shared @ rotation]) / np.sqrt(2),
        slow=np.concatenate([np.ones(len(eye), bool), ~rotated[inputs.conflicting].any(axis=0)]),
        size=float(np.abs(mass).max()),
        basis=np.block([[eye, rotation], [eye, -rotation]]) / np.sqrt(2),
    )
