"""Theorem 4: two stages of gradient descent on a reduced model, for chains of order 1.

Only the lag scores p of layer 1 and the scale a₂ of layer 2 train. Everything else stays at its
value in the construction, so the forward pass is a few lines.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from twoheads.devices import check_memory, dtype_name, resolve
from twoheads.errors import check_int
from twoheads.markov.task.chains import sample_chains
from twoheads.markov.task.counting import divergence, kgram

BATCH = 256
BATCHES_AT_ONCE = 10
EPSILON = 1e-3
SECOND_RATE = 10.0


def reduced_model(one_hot: Tensor, lag_scores: Tensor, scale: Tensor, normalise: bool) -> Tensor:
    """Map ``[symbol, batch, position]`` to the last prediction, ``[symbol, batch]``."""
    n = torch.arange(one_hot.shape[-1], device=one_hot.device)
    lag = n[:, None] - n
    first = lag_scores[lag.clamp(min=0)].masked_fill(lag < 0, -torch.inf).softmax(-1)
    history = one_hot @ first.T
    if normalise:
        history = history * history.square().sum(0).rsqrt()
    second = (scale * (history * one_hot[..., -1:]).sum(0)).softmax(-1)
    return (second * one_hot).sum(-1)


@dataclass(frozen=True, repr=False)
class Descent:
    """The course of one two-stage run.

    Attributes:
        lag_weights: softmax(p) at lags 0, 1 and 2, before each step and after the last.
        scale: a₂ at the same times.
        excess: KL(true row ‖ smoothed prediction) at the last position of fresh sequences.
        counting: The same for the conditional 1-gram, taken as uniform where it has no match.
        distance: The mean greatest difference between the model and that 1-gram.
    """

    lag_weights: np.ndarray
    scale: np.ndarray
    excess: float
    counting: float
    distance: float

    def __repr__(self) -> str:
        return (
            f"Descent(weight on lag 1 {self.lag_weights[-1, 1]:.2f}, scale {self.scale[-1]:.1f}, "
            f"excess {self.excess:.3f} nats)"
        )


def two_stage(
    length: int,
    *,
    symbols: int = 2,
    steps: int = 300,
    seed: int = 0,
    held_out: int = 4096,
    dtype: str | torch.dtype = "float64",
    device: str = "cpu",
) -> Descent:
    """Train p for ``steps`` steps without the norm, and then a₂ for as many with it.

    The start is p = 0 and a₂ = 1, because at a₂ = 0 the gradient of p vanishes.
    On a device with no float64, such as ``"mps"``, give ``dtype="float32"``.

    >>> from twoheads.markov import two_stage
    >>> run = two_stage(16, steps=100)
    >>> int(run.lag_weights[-1].argmax()), bool(run.scale[-1] > 1)
    (1, True)
    """
    check_int("length", length, 3, 1024)
    check_int("steps", steps, 1)
    check_int("seed", seed, 0)
    check_int("symbols", symbols, 2)
    check_int("held_out", held_out, 1)
    dtype = dtype_name(dtype)
    # The test sequences' true laws, counts and shares are held together, in eight bytes a number.
    check_memory(24 * held_out * length * symbols, "Use fewer symbols, or hold out fewer.")
    rng = np.random.default_rng([seed, length])
    lag_scores = torch.zeros(length, dtype=getattr(torch, dtype), device=resolve(device, dtype))
    scale = lag_scores.new_ones(())

    def encode(tokens: np.ndarray) -> Tensor:
        return torch.from_numpy(tokens == np.arange(symbols)[:, None, None]).to(scale)

    def state() -> list[float]:
        return [*lag_scores.softmax(0)[:3].tolist(), scale.item()]

    course = [state()]
    for parameter, rate, normalise in ((lag_scores, length, False), (scale, SECOND_RATE, True)):
        parameter.requires_grad_(True)
        for step in range(steps):
            if step % BATCHES_AT_ONCE == 0:
                count = BATCH * min(BATCHES_AT_ONCE, steps)
                drawn = sample_chains(count, length, order=1, symbols=symbols, seed=rng)
                tokens = drawn.tokens.reshape(-1, BATCH, length)
                rows = torch.tensor(drawn.truth[:, -1].reshape(-1, BATCH, symbols)).to(scale)
            part = step % BATCHES_AT_ONCE
            output = reduced_model(encode(tokens[part]), lag_scores, scale, normalise)
            loss = -(rows[part].T * (output + EPSILON).log()).sum(0).mean()
            parameter.data -= rate * torch.autograd.grad(loss, parameter)[0]
            course.append(state())
        parameter.requires_grad_(False)

    test = sample_chains(held_out, length, order=1, symbols=symbols, seed=rng)
    output = reduced_model(encode(test.tokens), lag_scores, scale, normalise=True)
    predicted = output.T.cpu().double().numpy()
    counted = np.nan_to_num(kgram(test.tokens, 1, symbols)[:, -1], nan=1 / symbols)

    def excess(law: np.ndarray) -> float:
        smoothed = (law + EPSILON) / (1 + symbols * EPSILON)
        return float(divergence(test.truth[:, -1:], smoothed[:, None]))

    history = np.array(course)
    distance = float(np.abs(predicted - counted).max(-1).mean())
    return Descent(history[:, :3], history[:, 3], excess(predicted), excess(counted), distance)
