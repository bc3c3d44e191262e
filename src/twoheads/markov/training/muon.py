"""Muon for matrices, and for stacks of them.

``torch.optim.Muon`` takes single matrices only and computes in bfloat16, which differs between
CPUs. This one has the same update, keeps the dtype, and treats all matrices of a shape at once.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
QUINTIC = (3.4445, -4.7750, 2.0315)


def orthogonalise(matrices: Tensor) -> Tensor:
    """Push the singular values of ``[batch, rows, columns]`` towards 1, for rows ≤ columns."""
    a, b, c = QUINTIC
    x = matrices / matrices.norm(dim=(-2, -1), keepdim=True).clamp(min=1e-7)
    for _ in range(5):  # Newton-Schulz steps
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Nesterov momentum, orthogonalised, for parameters ``[..., rows, columns]``."""

    def __init__(self, parameters: Iterable[Any], lr: float = 0.02) -> None:
        super().__init__(parameters, {"lr": lr})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        """Update every parameter from its gradient."""
        for group in self.param_groups:
            by_shape = defaultdict(list)
            for p in group["params"]:
                by_shape[p.shape, p.dtype].append(p)
            for ((*_, rows, columns), _), same in by_shape.items():
                # A weight that this batch did not use has no gradient.
                each = [torch.zeros_like(p) if p.grad is None else p.grad for p in same]
                gradient = torch.stack(each).view(-1, rows, columns)
                average = self.state[same[0]].setdefault("average", torch.zeros_like(gradient))
                direction = gradient.lerp(average.lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
                tall = rows > columns
                update = orthogonalise(direction.mT).mT if tall else orthogonalise(direction)
                rate = group["lr"] * max(1, rows / columns) ** 0.5
                for p, part in zip(same, update.chunk(len(same)), strict=True):
                    p.sub_(part.reshape(p.shape), alpha=rate)
