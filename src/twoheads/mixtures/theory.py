"""Closed forms at infinite width. The flow never uses them, so each side checks the other."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, wrightomega

from twoheads.errors import check_int
from twoheads.mixtures.settings import BIASES, check_range
from twoheads.mixtures.task import MAX_COMPONENTS, Array

__all__ = ["force_terms", "gap_terms", "readout"]
GATES_CROSS, CONTEXT_WINS = "T1 > t*", "μ > 0"


def crossing_time(components: int, bias: float) -> float:
    """t*: when each consistent input's wrong head switches off."""
    return components * (bias / 2 + math.expm1(2 * bias) / 4)


def readout(components: int, bias: float, time: float) -> tuple[float, float]:
    """(a, β) at this time of stage 1, where w± = βΣc ± aΣv."""

    def solve(total: float) -> float:  # F + exp(F) = total
        return math.log(wrightomega(total))

    late = time - crossing_time(components, bias)
    if late <= 0:
        return solve(1 + 4 * time / components) / 4, 0.0
    beta = (solve(2 * bias + math.exp(2 * bias) + 5 * late / (4 * components)) - 2 * bias) / 5
    return bias / 2 + 2 * beta, beta


def rates(components: int, bias: float, t1: float) -> tuple[float, float]:
    """(κ, μ): the pulls on attention when stage 2 starts. They hold for T1 > t*."""
    count = components
    a, beta = readout(count, bias, t1)
    pull = float(expit(-(beta + 2 * a + bias))) * (a - beta)
    return pull / 36, (count * beta - (count - 2) * pull) / (36 * count * (count - 1))


def force_terms(components: int, bias: float, t1: float) -> tuple[Array, Array]:
    """What the conflicting and the consistent inputs each add to the force on head +.

    Both are ``[key axis, query axis]``, at uniform attention and for T1 > t*.
    """
    _, beta = readout(components, bias, t1)
    kappa, _ = rates(components, bias, t1)
    eye = np.eye(components)
    others = (1 - eye) / (components - 1)
    apart, both = eye - others, eye + others
    conflicting = beta / 36 * np.block([[0 * eye, 2 * apart], [-apart, 0 * eye]])
    consistent = kappa * np.block([[-2 * eye, -2 * both], [both, 2 * both]])
    return conflicting / components, consistent / components


def initial_force(components: int, bias: float, t1: float) -> Array:
    """M = -∂L/∂A at uniform attention, ``[head, key axis, query axis]``, for T1 > t*."""
    plus = np.add(*force_terms(components, bias, t1))
    flip = np.repeat([1.0, -1.0], components)
    return np.stack([plus, flip[:, None] * plus * flip])


def separation_slope(components: int, bias: float, t1: float) -> float:
    """dΔ/dt over ω² when stage 2 starts."""
    if t1 <= crossing_time(components, bias):
        return 0.0
    return 20 / 9 * rates(components, bias, t1)[1]


def gap_terms(components: int, bias: float, t1: float) -> tuple[float, float]:
    """(λ₁, λ₃) in gap / ω² = λ₁t + λ₃t³ + …, for T1 > t*."""
    kappa, mu = rates(components, bias, t1)
    x = 2 * kappa / components
    z = x * (components - 2) / (components - 1)
    return 2 * z / 3, 4 / 9 * (2 * mu**2 * x + 5 * mu**2 * z + z**3)


@dataclass(frozen=True, repr=False)
class Admissibility:
    """Whether stage 1 runs long enough for stage 2 to start in the right direction.

    Attributes:
        broken: The first condition that fails, ``"T1 > t*"`` or ``"μ > 0"``, or ``None``.
        crossing_time: t*, when the gates cross at infinite width.
        least_t1: Every T1 above this is admissible, and no other.
    """

    broken: str | None
    crossing_time: float
    least_t1: float

    @property
    def admissible(self) -> bool:
        """Whether both conditions hold."""
        return self.broken is None

    def __repr__(self) -> str:
        return f"Admissibility(broken={self.broken!r}, least_t1={self.least_t1:.3f})"


def admissibility(components: int, t1: float, bias: float = 0.1) -> Admissibility:
    """Test a duration of stage 1 against the two conditions, at infinite width.

    >>> from twoheads.mixtures import admissibility
    >>> admissibility(3, t1=12.0).admissible
    True
    >>> admissibility(3, t1=0.4)
    Admissibility(broken='μ > 0', least_t1=0.548)
    """
    check_int("components", components, 2, MAX_COMPONENTS)
    check_range("t1", t1, 0, 1e12)
    check_range("bias", bias, *BIASES)
    start = crossing_time(components, bias)

    def mu(time: float) -> float:
        return rates(components, bias, time)[1]

    # μ rises with T1. At t* it is 0 for two components and negative for more.
    least = start if components == 2 else brentq(mu, start, 100 * start)
    broken = GATES_CROSS if t1 <= start else CONTEXT_WINS if t1 <= least else None
    return Admissibility(broken, start, least)
