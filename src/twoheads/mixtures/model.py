"""The two-head model with explicit weights. It is the definition that the Gram flow must match."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from twoheads.errors import check_int, check_positive
from twoheads.mixtures.task import MAX_COMPONENTS, Array, Population


class TwoHeadModel(nn.Module):
    """f = ReLU(w₊·z₊ + b) - ReLU(w₋·z₋ + b), where z sums a head's output over the queries.

    Args:
        components: K.
        width: m, the number of rows of each W_K and W_Q, up to a million.
        bias: b, which is not trained.
        scale: ω. The entries of W_K and W_Q start with variance ω²/m, and the readouts at 0.
        seed: Picks those entries. :func:`run_flow` draws from the same law by another route,
            so equal seeds do not give equal weights.

    >>> from twoheads.mixtures import TwoHeadModel, population
    >>> model = TwoHeadModel(3, width=64)
    >>> print(f"{model.risk(population(3)).item():.4f}")  # ln 2
    0.6931
    """

    def __init__(
        self, components: int, width: int, *, bias: float = 0.1, scale: float = 0.1, seed: int = 0
    ):
        super().__init__()
        check_int("components", components, 2, MAX_COMPONENTS)
        check_int("width", width, 1, 10**6)
        check_positive("bias", bias)
        check_positive("scale", scale)
        check_int("seed", seed, 0)
        self.bias, self.scale = bias, scale
        shape = (2, 2, width, 2 * components)
        keys, queries = np.random.default_rng(seed).normal(0, scale / math.sqrt(width), shape)
        self.keys = nn.Parameter(torch.tensor(keys))  # [head, width, axis]
        self.queries = nn.Parameter(torch.tensor(queries))
        self.readouts = nn.Parameter(torch.zeros(2, 2 * components, dtype=torch.float64))

    def attention(self, tokens: Tensor) -> Tensor:
        """The softmax weights, ``[head, input, key, query]``, for ``[input, token, axis]``."""
        scores = self.keys.mT @ self.queries
        return (tokens @ scores[:, None] @ tokens.mT).softmax(dim=-2)

    def features(self, tokens: Tensor) -> Tensor:
        """z, ``[head, input, axis]``."""
        return (self.attention(tokens).sum(dim=-1, keepdim=True) * tokens).sum(dim=-2)

    def forward(self, tokens: Tensor) -> Tensor:
        """f for each input: the logit, or log-odds, of the label +1."""
        heads = torch.relu((self.features(tokens) * self.readouts[:, None]).sum(dim=-1) + self.bias)
        return heads[0] - heads[1]

    def risk(self, inputs: Population) -> Tensor:
        """The mean logistic loss over the population."""
        agreement = torch.tensor(inputs.labels) * self(torch.tensor(inputs.tokens))
        return -nn.functional.logsigmoid(agreement).mean()

    def gram_factor(self) -> Array:
        """An R with ω²RᵀR = WᵀW for W = [W_K, W_Q], ``[head, at most 4K rows, 4K]``."""
        joint = torch.cat([self.keys, self.queries], dim=-1).detach().numpy()
        return np.linalg.qr(joint).R / self.scale
