"""The reduced flow against autograd on the explicit weights."""

import numpy as np
import pytest
import torch
from scipy.stats import ks_2samp

from twoheads.mixtures import Settings, TwoHeadModel, population
from twoheads.mixtures.explicit import (
    follow_autograd,
    follow_stage_two,
    reduced_twin,
)
from twoheads.mixtures.flow.attention import draw_factor, excess_attention, score_matrix
from twoheads.mixtures.flow.features import features
from twoheads.mixtures.flow.readout import SPARSE_FROM, ReadoutField
from twoheads.mixtures.flow.stages import Network, train_both


def random_model(count, width):
    model = TwoHeadModel(count, width, scale=1.3, seed=width)
    model.readouts.data = torch.tensor(np.random.default_rng(1).normal(size=(2, 2 * count)))
    return model


@pytest.mark.parametrize(("count", "width"), [(2, 1), (3, 5), (3, 12), (3, 200), (5, 19), (5, 21)])
def test_the_gram_derivative_is_autograds(count, width):
    model, inputs = random_model(count, width), population(count)
    weights = torch.cat([model.keys, model.queries], dim=-1).detach().numpy()
    gradients = torch.autograd.grad(model.risk(inputs), [model.keys, model.queries])
    explicit = weights.swapaxes(1, 2) @ -torch.cat(gradients, dim=-1).numpy()
    factor = model.gram_factor()
    network = Network(inputs, model.bias, model.scale, rounding=1e-8)
    _, velocity = network.velocity(model.readouts.detach().numpy(), factor)
    reduced = model.scale**2 * factor.swapaxes(1, 2) @ velocity
    np.testing.assert_allclose(
        reduced + reduced.swapaxes(1, 2), explicit + explicit.swapaxes(1, 2), rtol=0, atol=1e-13
    )


@pytest.mark.parametrize("width", [3, 30])
def test_all_three_stages_follow_autograd(width):
    model, inputs = TwoHeadModel(2, width, scale=0.7), population(2)
    twin = reduced_twin(model, t3=30.0)
    trained = ([model.readouts], [model.keys, model.queries], [model.readouts])
    for stage, parameters in zip(twin.stages, trained, strict=True):
        explicit = follow_autograd(model, inputs, parameters, stage.times)
        np.testing.assert_allclose(stage.risk, explicit["risk"], rtol=1e-6)
        np.testing.assert_allclose(stage.readouts, explicit["readouts"], atol=1e-6)
        np.testing.assert_allclose(stage.scores, explicit["scores"], atol=1e-6)
    attention = model.attention(torch.tensor(inputs.tokens)).detach()
    np.testing.assert_allclose(twin.stages[2].attention[-1], attention, atol=1e-6)


def test_the_product_a_alone_does_not_close():
    model, rescaled = TwoHeadModel(2, 6, scale=0.7), TwoHeadModel(2, 6, scale=0.7)
    rescaled.keys.data *= 2
    rescaled.queries.data /= 2
    twin = reduced_twin(model)
    one, other = (follow_stage_two(each, twin)["scores"] for each in (model, rescaled))
    assert np.abs(one[0] - other[0]).max() < 1e-14 < 1e-2 < np.abs(one[-1] - other[-1]).max()


def test_training_together_follows_autograd():
    model, times = TwoHeadModel(2, 5, scale=0.7), np.linspace(0, 30, 7)
    settings = Settings(2, 5, 0.1, 0.7, 0, 0, 0, tolerance=1e-10, rounding=1e-8)
    run = train_both(settings, model.gram_factor(), times)
    explicit = follow_autograd(model, population(2), model.parameters(), times)
    np.testing.assert_allclose(run.readouts, explicit["readouts"], atol=1e-6)
    np.testing.assert_allclose(run.scores, explicit["scores"], atol=1e-6)


@pytest.mark.parametrize("count", [3, SPARSE_FROM])
def test_the_readout_velocity_and_jacobian_are_autograds(count):
    model, inputs, rounding = random_model(count, 7), population(count), 0.2
    frozen = features(inputs, score_matrix(model.gram_factor(), model.scale))
    z, labels = model.features(torch.tensor(inputs.tokens)).detach(), torch.tensor(inputs.labels)

    def risk(coordinates):
        readouts = (torch.tensor(frozen.basis) @ coordinates).reshape(2, 1, -1)
        heads = rounding * torch.log1p(torch.exp(((z * readouts).sum(-1) + 0.1) / rounding))
        return torch.log1p(torch.exp(-labels * (heads[0] - heads[1]))).mean()

    state = frozen.coordinates(model.readouts.detach().numpy())
    field, at = ReadoutField(inputs, frozen, 0.1, rounding), torch.tensor(state)
    np.testing.assert_allclose(frozen.basis.T @ frozen.basis, np.eye(4 * count), atol=1e-14)
    gradient = torch.autograd.functional.jacobian(risk, at)
    hessian = torch.autograd.functional.hessian(risk, at)
    np.testing.assert_allclose(field.velocity(state), -gradient, atol=1e-13)
    np.testing.assert_allclose(field.jacobian(state), -hessian, atol=1e-13)


@pytest.mark.parametrize("width", [3, 8, 40])
def test_the_drawn_factor_has_the_law_of_gaussian_weights(width):
    def statistics(factors):
        gram = factors.swapaxes(-1, -2) @ factors
        least = np.linalg.eigvalsh(gram)[:, -min(width, 8)]
        return gram[:, 0, 0], gram[:, -1, -1], gram[:, 0, 4], gram[:, 3, 7], least

    drawn = np.concatenate([draw_factor(2, width, seed) for seed in range(1000)])
    gaussian = np.random.default_rng(0).normal(0, width**-0.5, (2000, width, 8))
    for ours, theirs in zip(statistics(drawn), statistics(gaussian), strict=True):
        assert ks_2samp(ours, theirs).pvalue > 1e-3


def test_attention_keeps_its_precision_at_both_extremes():
    scores, inputs = np.random.default_rng(0).normal(size=(2, 4, 4)), population(2)
    logits = np.einsum("nja,sab,nlb->sjln", inputs.tokens, scores, inputs.tokens)
    linear = (logits - logits.mean(axis=1, keepdims=True)) / 3
    np.testing.assert_allclose(excess_attention(inputs, 1e-20 * scores) * 1e20, linear, atol=1e-14)
    hard = logits == logits.max(axis=1, keepdims=True)
    np.testing.assert_allclose(excess_attention(inputs, 1e6 * scores) + 1 / 3, hard, atol=1e-14)
