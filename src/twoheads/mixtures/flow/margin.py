"""The max-margin readout, with a certificate from both sides."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import qr, solve_triangular
from scipy.optimize import nnls

from twoheads.errors import InputError, RunError
from twoheads.mixtures.flow.features import features
from twoheads.mixtures.flow.solver import one_thread
from twoheads.mixtures.task import Array, Population

RELATIVE_GAP = 1e-4
ROUND_OFF = 2e-15  # the dual bound is the length of an average of vectors with entries near 1


@dataclass(frozen=True, eq=False, repr=False)
class Margin:
    """A hard margin, bracketed.

    Attributes:
        value: The margin that ``direction`` attains, so a lower bound; 0 if nothing separates.
        upper: The length of an average of the vectors, which no margin can exceed.
        direction: The unit readout, ``[head, axis]``; all zeros if nothing separates.
    """

    value: float
    upper: float
    direction: Array

    @property
    def gap(self) -> float:
        """The duality gap."""
        return self.upper - self.value

    def __repr__(self) -> str:
        return f"Margin(value={self.value:.4g})"


@one_thread
def max_margin(inputs: Population, scores: Array, augmented: bool = False) -> Margin:
    """The hard margin γ of the vectors y(z₊, -z₋), or of y(z₊, 1, -z₋, -1) if ``augmented``.

    Args:
        inputs: The population.
        scores: Each head's matrix A, ``[head, key axis, query axis]``.
        augmented: Whether each readout has a free bias, as one more axis.

    Raises:
        RuntimeError: If the duality gap exceeds one part in 10,000, beyond round-off.

    Under uniform attention nothing separates the inputs:

    >>> import numpy as np
    >>> from twoheads.mixtures import max_margin, population
    >>> max_margin(population(2), np.zeros((2, 4, 4)))
    Margin(value=0)
    """
    scores, shape = np.asarray(scores, dtype=float), (2, *[2 * inputs.components] * 2)
    if scores.shape != shape or not np.isfinite(scores).all():
        raise InputError(f"scores must be finite numbers of shape {shape}, a matrix for each head.")
    frozen = features(inputs, scores, augmented)
    vectors = 2 * inputs.labels[:, None] * frozen.contrast
    # Least squares cannot see margins under about 1e-7, so find the support vectors with the
    # slow directions stretched. The bounds then come from the true vectors.
    best = (0.0, np.inf, np.zeros(vectors.shape[1]))
    for floor in (1e-3, 1e-2, 1e-4, 1e-1, 1e-5):
        stretch = max(1.0, floor / max(frozen.size, 1e-16))
        weights = _nearest_to_origin(vectors * np.where(frozen.slow, stretch, 1.0))
        lower, upper, direction = _bounds(vectors, weights)
        best = (max(lower, best[0]), min(upper, best[1]), direction if lower > best[0] else best[2])
        if best[1] - best[0] <= RELATIVE_GAP * best[1] + ROUND_OFF:
            return Margin(best[0], max(best[:2]), frozen.readouts(best[2]))
    raise RunError(f"The margin is only known to lie in [{best[0]:.3g}, {best[1]:.3g}].")


def _nearest_to_origin(vectors: Array) -> Array:
    """Weights, summing to 1, of the point of the convex hull that is nearest to the origin."""
    lengths = np.linalg.norm(vectors, axis=1)
    system = np.vstack([vectors.T, np.ones(len(vectors))]) / lengths
    target = np.zeros(len(system))
    target[-1] = 1.0
    weights = nnls(system, target, maxiter=50 * len(vectors))[0] / lengths
    return weights / weights.sum()


def _bounds(vectors: Array, weights: Array) -> tuple[float, float, Array]:
    """A lower bound, an upper bound and a direction, from the support that ``weights`` name."""
    upper = float(np.linalg.norm(weights @ vectors))
    nothing = (0.0, upper, np.zeros(vectors.shape[1]))
    support = vectors[weights > 0]
    if len(support) > vectors.shape[1]:
        return nothing
    # The shortest w with support @ w = 1. Sorted rows and pivots keep small coordinates accurate.
    order = np.argsort(-np.abs(support).max(axis=0))
    q, r, pivots = qr(support.T[order], mode="economic", pivoting=True, check_finite=False)
    if np.abs(np.diag(r)).min() < 1e-30:
        return nothing
    support, w, dual = support[pivots], np.zeros(vectors.shape[1]), np.zeros(len(support))
    for _ in range(2):  # the second pass refines the first
        step = solve_triangular(r, 1 - support @ w, trans="T", check_finite=False)
        w[order] += q @ step
        dual += solve_triangular(r, step, check_finite=False)
    if (dual := np.maximum(dual, 0)).any():
        upper = min(upper, float(np.linalg.norm(dual @ support) / dual.sum()))
    # Beside a tiny margin, least squares can miss which of the easy inputs binds. A step along
    # the mean vector, which is short beside w, satisfies them all and leaves the others alone.
    mean = vectors.mean(axis=0)
    gain = vectors @ mean
    easy = gain > gain.max() / 2
    w += mean * ((1 - vectors @ w)[easy] / gain[easy]).max(initial=0.0)
    w /= np.linalg.norm(w)
    lower = float((vectors @ w).min())
    return (lower, upper, w) if lower > ROUND_OFF else (0.0, upper, nothing[2])
