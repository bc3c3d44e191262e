"""The explicit model and the Gram flow, from the same weights, so that each checks the other."""

from collections.abc import Iterable

import numpy as np
import torch
from scipy.integrate import solve_ivp
from torch import nn

from twoheads.mixtures.flow.run import Flow, staged
from twoheads.mixtures.model import TwoHeadModel
from twoheads.mixtures.settings import Settings
from twoheads.mixtures.task import Array, Population

__all__ = ["both_routes", "follow_stage_two", "reduced_twin"]


def follow_autograd(
    model: TwoHeadModel, inputs: Population, trained: Iterable[nn.Parameter], times: Array
) -> dict[str, Array]:
    """Move these parameters by gradient flow, and record the risk, readouts and A at each time."""
    parameters = list(trained)

    def load(state: Array) -> None:
        nn.utils.vector_to_parameters(torch.tensor(state), parameters)

    def velocity(_: float, state: Array) -> Array:
        load(state)
        gradients = torch.autograd.grad(model.risk(inputs), parameters)
        return -torch.cat([gradient.reshape(-1) for gradient in gradients]).numpy()

    start = nn.utils.parameters_to_vector(parameters).detach().numpy()
    path = solve_ivp(velocity, (0, times[-1]), start, t_eval=times, rtol=1e-10, atol=1e-12)
    record: dict[str, list[Array]] = {"risk": [], "readouts": [], "scores": []}
    with torch.no_grad():
        for state in path.y.T:
            load(state)
            record["risk"].append(model.risk(inputs).numpy())
            record["readouts"].append(model.readouts.detach().numpy().copy())
            record["scores"].append((model.keys.mT @ model.queries).numpy())
    return {name: np.array(values) for name, values in record.items()}


def reduced_twin(model: TwoHeadModel, t3: float = 0.0) -> Flow:
    """The Gram flow from this model's attention weights, with the default durations."""
    _, width, axes = model.keys.shape
    count = axes // 2
    settings = Settings(
        count, width, model.bias, model.scale, 0, 4.0 * count, 20.0 * count, t3, 1e-11
    )
    return staged(settings, model.gram_factor())


def follow_stage_two(model: TwoHeadModel, twin: Flow) -> dict[str, Array]:
    """Give the model its twin's readouts, and train its attention weights by autograd."""
    stage = twin.stages[1]
    model.readouts.data = torch.tensor(stage.readouts[0])
    return follow_autograd(model, stage.inputs, [model.keys, model.queries], stage.times)


def both_routes(components: int, width: int, seed: int = 0) -> dict[str, Array]:
    """How far the scores have moved at each time of stage 2, by autograd and by the Gram flow.

    ``difference`` is the largest between the two routes' scores, as a share of the furthest that
    a score moves, to seven decimals. Nothing is returned if the Gram flow's solver stalls.
    """
    model = TwoHeadModel(components, width, seed=seed)
    twin = reduced_twin(model)
    if len(twin.stages) < 3:
        return {}
    stage, scores = twin.stages[1], follow_stage_two(model, twin)["scores"]
    difference = (
        np.abs(scores - stage.scores).max(axis=(1, 2, 3)) / np.abs(scores - scores[0]).max()
    )
    return {"time": stage.times, "difference": difference.round(7)} | {
        name: np.sqrt(((path - path[0]) ** 2).sum(axis=(1, 2, 3)))
        for name, path in (("autograd", scores), ("gram_flow", stage.scores))
    }
