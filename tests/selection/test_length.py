from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from twoheads import InputError
from twoheads import selection as s
from twoheads.selection.experiments import ESCAPE, escape_jobs

GRAPH = s.complete(5)
TASK = s.endpoint_task(GRAPH)
SHAPE = s.Architecture(width=8, residual=True, norm=True, norm_bias=True)


@pytest.fixture
def model():
    model = s.Transformer(5, SHAPE, seeds=range(20)).requires_grad_(False)
    generator = torch.Generator().manual_seed(0)
    for name in ("norm_bias", "gain", "query"):
        model.weights[name].normal_(generator=generator)
    return model


def test_a_new_models_norm_is_pytorchs_default():
    fresh = s.Transformer(5, SHAPE)
    out = fresh.trace(TASK)
    expected = nn.LayerNorm(8, dtype=torch.float64)(out.stream) @ fresh.readout.mT
    torch.testing.assert_close(out.logits, expected)


def test_the_votes_are_sums_over_positions_and_the_parts_give_the_accuracy(model):
    parts = s.lengths(model, GRAPH)
    change = parts.votes[:, :, 0] - parts.votes[:, :, 1]
    torch.testing.assert_close(change, change[:, :1].expand_as(change))
    assert torch.equal(parts.accuracy(parts.length), s.accuracy(model, TASK))


def test_the_construction_has_the_length_of_its_proof():
    parts = s.lengths(s.biased_head(5), GRAPH)
    u, v = torch.from_numpy(GRAPH.arcs).double().T / 5
    expected = 1 + (v - u)[:, None] * torch.tensor([-1, 1]) / 2
    torch.testing.assert_close(parts.length[0], expected, atol=1e-3, rtol=0)
    assert parts.explained(parts.bias) > 0.999
    assert parts.accuracy(parts.product(0 * parts.bias)) <= 0.75


def test_the_product_is_a_least_squares_fit(model):
    graph = s.random_graph(5, 12)
    parts, (u, v) = s.lengths(model[0], graph), graph.arcs.T
    sign = torch.tensor([-1.0, 1.0]).repeat(12)
    rise = (parts.bias[0, v] - parts.bias[0, u]).repeat_interleave(2)
    design = torch.column_stack([torch.eye(12).repeat_interleave(2, 0), sign, sign * rise])
    fit = design @ torch.linalg.lstsq(design, parts.length.view(-1, 1)).solution
    torch.testing.assert_close(parts.product(parts.bias).view(-1, 1), fit)


def test_on_a_solved_two_cycle_the_length_follows_the_biases():
    run = ESCAPE.get(**escape_jobs()[1])
    model, (u, v) = run.model("final"), run.graph.arcs.T
    parts, back = s.lengths(model, run.graph), np.lexsort((u, v))  # the row of each arc's reverse
    assert np.array_equal(run.graph.arcs[back], run.graph.arcs[:, ::-1])
    change = parts.length.diff()[..., 0]
    follows = (parts.bias[:, v] - parts.bias[:, u]) * (change - change[:, back]) > 0
    right = s.correct(model, run.task).unflatten(1, (-1, 2)).all(-1)
    solved = right & right[:, back]
    assert solved.any() and follows[solved].all()


@pytest.mark.parametrize("change", [{"heads": 2}, {"mlp": 3}, {"norm_bias": False}])
def test_another_model_is_refused(change):
    with pytest.raises(InputError, match="one head with norm_bias"):
        s.lengths(s.Transformer(5, replace(SHAPE, **change)), GRAPH)
