"""The two lower bounds, as quantities that can be computed from any weights."""

import torch
from torch import Tensor

from twoheads.errors import InputError
from twoheads.foreign import check_ours
from twoheads.selection.graphs import Graph, cycle
from twoheads.selection.model import Architecture, Transformer, correct
from twoheads.selection.task import TWO_HOP, endpoint_task, layout, parity_task


def outside_scope(shape: Architecture) -> str | None:
    """What keeps the cleared logits from being a sum over positions, if anything does."""
    if shape.mlp:
        return "its MLP mixes the positions' terms nonlinearly"
    if shape.norm and (shape.norm_bias or shape.output_bias):
        return (
            "a bias after the layer norm is multiplied by the norm, which is no sum over positions"
        )
    return None


def _directions(model: Transformer) -> Tensor:
    """The o_c of the proof: a norm's gain and its centring fold into the readout."""
    if reason := outside_scope(model.architecture):
        raise InputError(f"The certificate does not cover this model: {reason}.")
    if not model.architecture.norm:
        return model.readout
    scaled = model.readout * model.weights["gain"].mT
    return scaled - scaled.mean(-1, keepdim=True)


@torch.no_grad()
def ranking(model: Transformer) -> Tensor:
    """The score φ that a single head gives each vertex, [model, vertex].

    If the head gets both inputs of the arc (u, v) right, then φ(u) > φ(v). A model outside the
    theorem's scope is refused, with the reason.

    >>> from twoheads.selection import one_head, ranking
    >>> ranking(one_head([2, 0, 1]))[0].argsort(descending=True).tolist()
    [2, 0, 1]
    """
    check_ours(model, Transformer)
    shape, w, n = model.architecture, model.weights, model.vertices
    if shape.heads > 1:
        raise InputError(
            f"The certificate does not cover this model: its {shape.heads} heads have different "
            "denominators."
        )
    directions, at = _directions(model), layout(model.length == TWO_HOP.length)
    tokens = endpoint_task(cycle(n), at is TWO_HOP).tokens[:2]
    # The exponentiated scores of the two selectors, up to a common factor that keeps them finite.
    weight = model.trace(tokens).scores[:, 0, :, at.selector].softmax(-1)
    values = (w["token"][:, n : n + 2] + w["position"][:, at.selector, None]) @ w["value"][:, 0].mT
    if shape.residual:
        values = values + model.query_input[:, None]
    votes = directions @ values.mT  # [model, vertex, selector]
    if shape.output_bias:
        votes = votes + w["output_bias"]
    return weight[:, :1] * votes[..., 0] - weight[:, 1:] * votes[..., 1]


def violations(model: Transformer, graph: Graph) -> Tensor:
    """For each model, the arcs that it gets fully right against its own ranking. Always none."""
    phi, (u, v) = ranking(model).cpu(), graph.arcs.T
    right = correct(model, endpoint_task(graph, model.length == TWO_HOP.length))
    return (right.unflatten(1, (-1, 2)).all(-1) & ~(phi[:, u] > phi[:, v])).sum(1)


@torch.no_grad()
def alternating_sum(model: Transformer) -> Tensor:
    """The obstruction to k-ESP on two symbols, for each model: Σ ±F / Σ ``abs(F)``.

    F is the logit gap times every head's denominator, and the sign is that of the right answer.
    A solution gives 1. With at most k heads the sum is 0, whatever the weights.

    >>> from twoheads.selection import alternating_sum, parity_heads
    >>> round(alternating_sum(parity_heads(3)).item(), 6)
    1.0
    """
    check_ours(model, Transformer)
    if model.vertices != 2 or model.length < 4:
        raise InputError("The alternating sum needs a model for parity_task(k, symbols=2).")
    directions, task = _directions(model), parity_task(model.length - 3)
    out = model.trace(task)
    logits = directions @ out.stream.mT
    if model.architecture.output_bias:
        logits = logits + model.weights["output_bias"]
    denominators = out.scores.logsumexp(-1).sum(1).softmax(-1)  # up to a common factor
    cleared = ((logits[:, 0] - logits[:, 1]) * denominators).cpu()
    total = cleared.abs().sum(1).clamp_min(torch.finfo(cleared.dtype).tiny)
    return (cleared * (1 - 2 * task.answers)).sum(1) / total
