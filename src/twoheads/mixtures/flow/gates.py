"""The ReLU with a rounded corner, along which a solver can slide without chattering.

The rounding is the softplus δ·ln(1 + exp(h/δ)). A sliding gate is often held open by as little
as ω², and an exponential tail spreads such slopes over several δ. A corner of bounded width
would squeeze them against its edge, where Newton's method fails.
"""

import numpy as np

from twoheads.mixtures.task import Array

FAR = 200.0  # in units of δ; the tail is cut here, before it reaches slow subnormal numbers


def corner(h: Array, rounding: float) -> tuple[Array, Array]:
    """What the rounding adds to the ReLU's value, and to its slope."""
    tail = np.exp(-np.minimum(np.abs(h) / rounding, FAR))
    return rounding * np.log1p(tail), np.where(h > 0, -tail, tail) / (1 + tail)


def rounded_relu(h: Array, rounding: float) -> tuple[Array, Array]:
    """The value and the slope."""
    value, slope = corner(h, rounding)
    return np.maximum(h, 0.0) + value, (h > 0) + slope
