"""The balanced orthogonal mixture: every input, so that the risk is an exact sum."""

from dataclasses import dataclass
from functools import cache
from itertools import permutations, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from twoheads.errors import check_int

Array = NDArray[Any]

MAX_COMPONENTS = 32
CONTEXT, SIGNAL, DISTRACTOR = 0, 1, 2


@dataclass(frozen=True, eq=False, repr=False)
class Population:
    """All 4K(K-1) inputs. Each is three tokens: a context, its signal and a distractor.

    The 2K orthonormal vectors are the coordinate axes, contexts first, so a token is an axis
    and a sign.

    Attributes:
        components: The number of components, K.
        axes: The axis of each token, ``[input, token]``.
        signs: The sign of each token, ``[input, token]``.
    """

    components: int
    axes: Array
    signs: Array

    @property
    def labels(self) -> Array:
        """The label y of each input, which is the sign of its signal."""
        return self.signs[:, SIGNAL]

    @property
    def conflicting(self) -> Array:
        """Whether each input's distractor has the sign opposite to its label."""
        return self.signs[:, DISTRACTOR] != self.labels

    @property
    def tokens(self) -> Array:
        """The tokens as vectors, ``[input, token, axis]``."""
        return self.signs[..., None] * np.eye(2 * self.components)[self.axes]

    def name(self, index: int) -> str:
        """Spell out one input, counting components from 1."""
        count = self.components
        context, signal, distractor = self.axes[index] + 1
        _, y, e = ("+" if sign > 0 else "-" for sign in self.signs[index])
        return f"c{context} {y}v{signal - count} {e}v{distractor - count}"

    def __len__(self) -> int:
        return len(self.axes)

    def __repr__(self) -> str:
        return f"Population(components={self.components}, inputs={len(self)})"


def population(components: int) -> Population:
    """List every input of the mixture with this many components (2 to 32).

    >>> from twoheads.mixtures import population
    >>> inputs = population(3)
    >>> len(inputs), int(inputs.conflicting.sum())
    (24, 12)
    >>> inputs.name(1), int(inputs.labels[1])
    ('c1 +v1 -v2', 1)
    """
    check_int("components", components, 2, MAX_COMPONENTS)
    return _enumerate(int(components))


@cache
def _enumerate(count: int) -> Population:
    cases = list(product(permutations(range(count), 2), (1.0, -1.0), (1.0, -1.0)))
    axes = np.array([(k, count + k, count + other) for (k, other), _, _ in cases])
    signs = np.array([(1.0, y, e) for _, y, e in cases])
    axes.flags.writeable = signs.flags.writeable = False  # shared by every caller
    return Population(count, axes, signs)
