"""Gradient flow of the readouts while the attention is frozen: stages 1 and 3."""

import numpy as np
from scipy.sparse import csr_array, issparse
from scipy.special import expit

from twoheads.mixtures.flow.features import Features
from twoheads.mixtures.flow.gates import corner
from twoheads.mixtures.task import Array, Population

SPARSE_FROM = 12  # components; below this, dense products are faster
TO_HEADS = np.array([[1.0, 1.0], [1.0, -1.0]])  # (common, contrast) to (h₊, h₋)
FROM_GATES = np.array([[1.0, -1.0], [1.0, 1.0]])  # the gates' slopes to ∂f/∂(common, contrast)


class ReadoutField:
    """The velocity -∇L and its Jacobian, in the coordinates of :class:`Features`."""

    def __init__(self, inputs: Population, frozen: Features, bias: float, rounding: float):
        design = np.vstack([frozen.common, frozen.contrast])
        sparse = inputs.components >= SPARSE_FROM
        self.design = csr_array(design) if sparse else design
        self.transposed = csr_array(design.T) if sparse else design.T
        self.common, self.contrast = self.design[: len(inputs)], self.design[len(inputs) :]
        self.labels, self.bias, self.rounding = np.array(inputs.labels), bias, rounding

    def preactivations(self, state: Array) -> Array:
        """h for ``[head, input]``."""
        return TO_HEADS @ (self.design @ state).reshape(2, -1) + self.bias

    def forward(self, state: Array) -> tuple[Array, Array, Array]:
        """The pre-activations, the agreement y·f, and ∂f/∂(common, contrast)."""
        parts = (self.design @ state).reshape(2, -1)
        h = TO_HEADS @ parts + self.bias
        on, sharp = h > 0, np.maximum(h, 0.0)
        value, slope = corner(h, self.rounding)
        # With both gates on, h₊ - h₋ can be a tiny part of either: take it from the contrast.
        output = np.where(on[0] & on[1], 2 * parts[1], sharp[0] - sharp[1]) + (value[0] - value[1])
        return h, self.labels * output, FROM_GATES @ on + FROM_GATES @ slope

    def velocity(self, state: Array) -> Array:
        """-∇L."""
        _, agreement, slopes = self.forward(state)
        pull = expit(-agreement) * self.labels
        return self.transposed @ (slopes * pull).ravel() / len(pull)

    def jacobian(self, state: Array) -> Array:
        """-∇²L: the loss's curvature along ∇f, and the corners of the gates that are turning."""
        h, agreement, slopes = self.forward(state)
        miss = expit(-agreement)
        on_common, on_contrast = (slopes * np.sqrt(miss * (1 - miss)))[..., None]
        rows = self.common * on_common + self.contrast * on_contrast
        total = -(rows.T @ rows)
        tail = np.abs(corner(h, self.rounding)[1])
        bend = tail * (1 - tail) / self.rounding * miss * self.labels
        for head, sign in enumerate((1, -1)):
            if len(turning := np.flatnonzero(tail[head] > 1e-40)):
                rows = self.common[turning] + sign * self.contrast[turning]
                total = total + sign * (rows.T @ (rows * bend[head, turning, None]))
        return (total.toarray() if issparse(total) else total) / len(miss)
