"""Trained models as the arrays of a stored run, and back."""

import numpy as np
import torch

from twoheads.artifact.store import Arrays
from twoheads.markov.model import Transformer
from twoheads.markov.training.loop import Recipe, Trained


def pack(trained: Trained) -> Arrays:
    """Trained models as arrays."""
    weights = torch.nn.utils.parameters_to_vector(trained.model.parameters())
    return {
        "seeds": np.array(trained.seeds),
        "weights": weights.detach().cpu().numpy(),
        "steps": trained.steps,
        "excess": trained.excess,
        "baselines": trained.baselines,
    }


def unpack(recipe: Recipe, arrays: Arrays) -> Trained:
    """The inverse of :func:`pack`. The models are in float64, so that every CPU agrees on them."""
    seeds = tuple(arrays["seeds"].tolist())
    model = Transformer(recipe.architecture(), copies=len(seeds))
    weights = torch.tensor(arrays["weights"], dtype=torch.float64)
    torch.nn.utils.vector_to_parameters(weights, model.parameters())
    return Trained(recipe, seeds, model, arrays["steps"], arrays["excess"], arrays["baselines"])
