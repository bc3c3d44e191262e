"""The three ways to train: the readouts alone, the attention alone, and both together."""

import numpy as np
from scipy.special import expit

from twoheads.mixtures.flow import attention
from twoheads.mixtures.flow.features import features
from twoheads.mixtures.flow.gates import rounded_relu
from twoheads.mixtures.flow.readout import ReadoutField
from twoheads.mixtures.flow.solver import Path, integrate
from twoheads.mixtures.flow.trajectory import Trajectory
from twoheads.mixtures.settings import Settings
from twoheads.mixtures.task import Array, Population, population

HEAD_SIGNS = np.array([[1.0], [-1.0]])


def train_readouts(
    settings: Settings, readouts: Array, factor: Array, times: Array, rounding: float
) -> Trajectory:
    """Stages 1 and 3: move the readouts under the attention that ``factor`` gives."""
    inputs = population(settings.components)
    scores = attention.score_matrix(factor, settings.scale)
    frozen = features(inputs, scores)
    field = ReadoutField(inputs, frozen, settings.bias, rounding)
    # A slow coordinate acts on the output through features of this size, and its velocity has
    # round-off to match. To ask for more than that would stall the solver.
    resolvable = 1e-15 / frozen.size if frozen.size * times[-1] > 1 else 0.0
    path = integrate(
        field.velocity,
        frozen.coordinates(readouts),
        times,
        preactivations=field.preactivations,
        jacobian=field.jacobian,
        rtol=settings.tolerance,
        atol=np.maximum(settings.tolerance, resolvable * frozen.slow),
        budget=settings.max_evaluations,
    )
    h, agreement, _ = (np.array(x) for x in zip(*map(field.forward, path.states), strict=True))
    every = np.broadcast_to(scores, (len(h), *scores.shape))
    moved = frozen.readouts(path.states)
    return Trajectory(
        inputs, path.times, moved, every, agreement, h > 0, path.crossings, path.finished
    )


class Network:
    """The model as a function of the readouts and the Gram factor, with its gradient flow."""

    def __init__(self, inputs: Population, bias: float, scale: float, rounding: float):
        self.inputs, self.bias, self.scale, self.rounding = inputs, bias, scale, rounding
        self.tokens = inputs.tokens.transpose(1, 0, 2).reshape(3 * len(inputs), -1)

    def forward(self, readouts: Array, factor: Array) -> tuple[Array, Array, Array]:
        """The attention weights, each key's value, and the pre-activations."""
        scores = attention.score_matrix(factor, self.scale)
        weights = attention.excess_attention(self.inputs, scores) + 1 / 3
        values = attention.token_values(self.inputs, readouts)
        return weights, values, (weights.sum(axis=2) * values).sum(axis=1) + self.bias

    def velocity(self, readouts: Array, factor: Array) -> tuple[Array, Array]:
        """dw/dt and dR/dt."""
        weights, values, h = self.forward(readouts, factor)
        output, slope = rounded_relu(h, self.rounding)
        labels = self.inputs.labels
        miss = expit(-labels * (output[0] - output[1]))
        pull = HEAD_SIGNS * slope * miss * labels / len(labels)
        force = attention.score_force(self.inputs, weights, values, pull)
        on_tokens = (weights.sum(axis=2) * pull[:, None]).reshape(2, -1)
        return on_tokens @ self.tokens, attention.factor_velocity(factor, force)

    def trajectory(self, path: Path, readouts: Array, factors: Array) -> Trajectory:
        """Measure the model at each sample of a path."""
        h = np.array([self.forward(*pair)[2] for pair in zip(readouts, factors, strict=True)])
        output, _ = rounded_relu(h, self.rounding)
        agreement = self.inputs.labels * (output[:, 0] - output[:, 1])
        scores = attention.score_matrix(factors, self.scale)
        return Trajectory(
            self.inputs, path.times, readouts, scores, agreement, h > 0, path.crossings,
            path.finished,
        )  # fmt: skip


def train_attention(
    settings: Settings, readouts: Array, factor: Array, times: Array, rounding: float
) -> tuple[Trajectory, Array]:
    """Stage 2: move the Gram factor under frozen readouts. Also returns the last factor."""
    network = Network(population(settings.components), settings.bias, settings.scale, rounding)
    path = integrate(
        lambda x: network.velocity(readouts, x.reshape(factor.shape))[1].ravel(),
        factor.ravel(),
        times,
        preactivations=lambda x: network.forward(readouts, x.reshape(factor.shape))[2],
        rtol=settings.tolerance,
        atol=settings.tolerance / 100,  # A is a small product of off-diagonal entries of R
        budget=settings.max_evaluations // 5,
    )
    factors = path.states.reshape(-1, *factor.shape)
    held = np.broadcast_to(readouts, (len(factors), *readouts.shape))
    return network.trajectory(path, held, factors), factors[-1]


def train_both(settings: Settings, factor: Array, times: Array) -> Trajectory:
    """Move the readouts, from 0, and the Gram factor at once."""
    inputs = population(settings.components)
    network = Network(inputs, settings.bias, settings.scale, settings.rounding)
    cut = 4 * settings.components

    def split(x: Array) -> tuple[Array, Array]:
        lead = x.shape[:-1]
        return x[..., :cut].reshape(*lead, 2, -1), x[..., cut:].reshape(*lead, *factor.shape)

    path = integrate(
        lambda x: np.concatenate([part.ravel() for part in network.velocity(*split(x))]),
        np.concatenate([np.zeros(cut), factor.ravel()]),
        times,
        preactivations=lambda x: network.forward(*split(x))[2],
        rtol=settings.tolerance,
        atol=settings.tolerance,
        budget=settings.max_evaluations,
    )
    return network.trajectory(path, *split(path.states))
