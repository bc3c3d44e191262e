"""How a single head with a biased layer norm uses the length of its output.

Multiplied by that length, the logit of vertex c is a vote that the ranking theorem covers, plus
the bias b_c times the length. So all that the theorem does not cover is in the length.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from twoheads.errors import InputError
from twoheads.foreign import check_ours
from twoheads.selection.graphs import Graph, as_graph
from twoheads.selection.model import NORM_EPSILON, Transformer, leads
from twoheads.selection.task import TWO_HOP, endpoint_task


@dataclass(frozen=True)
class Lengths:
    """The parts of a biased head's logits, on the inputs of a graph."""

    graph: Graph
    votes: Tensor
    """[model, arc, selector, vertex], the cleared logits without the bias's term"""
    bias: Tensor
    """[model, vertex], what the norm's bias adds to each logit"""
    length: Tensor
    """[model, arc, selector], Zσ, in units of its mean"""

    def product(self, heights: Tensor) -> Tensor:
        """The length in the construction's form, for these heights of the vertices.

        It keeps each arc's mean and each selector's mean. What depends on both is replaced by the
        closest multiple of ±(height of v − height of u). With equal heights nothing is left of it.
        """
        u, v = self.graph.arcs.T
        sign = torch.tensor([-1.0, 1.0], dtype=self.length.dtype)
        rise = heights[:, v] - heights[:, u]
        form = (rise - rise.mean(1, keepdim=True))[..., None] * sign
        size = form.square().sum((1, 2), keepdim=True).clamp_min(torch.finfo(form.dtype).tiny)
        factor = (form * self.length).sum((1, 2), keepdim=True) / size
        additive = self.length.mean(1, keepdim=True) + self.length.mean(2, keepdim=True) - 1
        return additive + factor * form

    def explained(self, heights: Tensor) -> Tensor:
        """Of the variance in the length that needs both arc and selector, the product's share."""
        left, whole = (self.length - self.product(each) for each in (heights, 0 * heights))
        return 1 - left.square().sum((1, 2)) / whole.square().sum((1, 2))

    def accuracy(self, length: Tensor) -> Tensor:
        """Each model's accuracy if the norm is made to divide by this length, and not its own."""
        logits = self.votes / length[..., None] + self.bias[:, None, None]
        answers = torch.from_numpy(self.graph.arcs).flatten()
        right = (leads(logits.flatten(1, 2), answers) > 0) & (length.flatten(1) > 0)
        return right.double().mean(1)


@torch.no_grad()
def lengths(model: Transformer, graph: Graph) -> Lengths:
    """Take apart the logits of single heads that end in a layer norm with a bias.

    >>> from twoheads.selection import biased_head, complete, lengths
    >>> parts = lengths(biased_head(6), complete(6))
    >>> parts.accuracy(parts.product(parts.bias)).item()
    1.0
    """
    check_ours(model, Transformer)
    shape, graph = model.architecture, as_graph(graph)
    if shape.heads > 1 or shape.mlp or shape.output_bias or not shape.norm_bias:
        raise InputError(
            "The length is defined for one head with norm_bias=True, and with no MLP or output "
            f"bias. This model has {shape}."
        )
    out = model.trace(endpoint_task(graph, model.length == TWO_HOP.length))
    denominator = out.scores[:, 0].logsumexp(-1).softmax(-1)  # up to a common factor
    length = denominator * (out.stream.var(-1, correction=0) + NORM_EPSILON).sqrt()
    length = length / length.mean(1, keepdim=True)
    bias = (model.readout @ model.weights["norm_bias"])[..., 0]
    votes = (out.logits - bias[:, None]) * length[..., None]
    return Lengths(graph, votes.unflatten(1, (-1, 2)), bias, length.unflatten(1, (-1, 2)))
