"""What one run of each of Part II's training experiments takes and computes."""

from dataclasses import asdict, fields
from typing import Annotated, Any

import numpy as np
import torch

from twoheads import baselines
from twoheads.artifact.parameters import Dtype, Parameter, Seed, Seeds, Steps
from twoheads.artifact.seeds import each_seed
from twoheads.artifact.store import Arrays
from twoheads.markov.model import POSITIONS, Transformer
from twoheads.markov.training.descent import two_stage
from twoheads.markov.training.loop import Trained, train
from twoheads.markov.training.recipe import Recipe
from twoheads.markov.training.rules import sort_weights

Order = Annotated[int, Parameter("the order k of the chains", 1, 32)]
Symbols = Annotated[int, Parameter("the size of the alphabet", 2, 1024)]
Length = Annotated[int, Parameter("the length of each sequence", 3, 512)]
Factor = Annotated[float, Parameter("a factor on every learning rate", 1e-12)]
Positions = Annotated[str, Parameter("where relative positions enter", choices=POSITIONS)]
Targets = Annotated[str, Parameter("next symbols, or their best law", choices=("sampled", "soft"))]
Optimiser = Annotated[str, Parameter("for the blocks' matrices", choices=("muon", "adam"))]
Decay = Annotated[float, Parameter("the last share of the steps, where the rates fall", 1e-12, 1)]


def recipe_of(setting: dict[str, Any]) -> Recipe:
    """The recipe in a run's parameters. Making it checks them."""
    return Recipe(**{x.name: setting[x.name] for x in fields(Recipe) if x.name in setting})


def train_by_recipe(
    *,
    order: Order,
    symbols: Symbols = Recipe.symbols,
    length: Length = Recipe.length,
    layers: Annotated[int, Parameter("the depth, at about the same size", 1, 3)] = Recipe.layers,
    positions: Positions = Recipe.positions,
    targets: Targets = Recipe.targets,
    optimiser: Optimiser = Recipe.optimiser,
    rate: Factor = Recipe.rate,
    steps: Steps = Recipe.steps,
    decay: Decay = Recipe.decay,
    curriculum: Annotated[bool, Parameter("start with easier tasks")] = Recipe.curriculum,
    mlp: Annotated[bool, Parameter("have MLPs")] = Recipe.mlp,
    norm: Annotated[bool, Parameter("have layer norms")] = Recipe.norm,
    blind: Annotated[bool, Parameter("layer 1 attends by position alone")] = Recipe.blind,
    width: Annotated[int, Parameter("the dimension of the stream", 1, 512)] = Recipe.width,
    heads: Annotated[int, Parameter("heads in each layer", 1, 16)] = Recipe.heads,
    hidden: Annotated[int, Parameter("the hidden width of each MLP", 1, 4096)] = Recipe.hidden,
    alpha: Annotated[float, Parameter("the Dirichlet prior of the chains", 1e-12)] = Recipe.alpha,
    seed: Seed = 0,
    seeds: Seeds = 5,
    dtype: Dtype = "float32",
    device: str = "cpu",
) -> Arrays:
    return pack(train(recipe_of(locals()), seed=seed, seeds=seeds, dtype=dtype, device=device))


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
    steps, excess, lower = (arrays[name] for name in ("steps", "excess", "baselines"))
    return Trained(recipe, seeds, model, steps, excess, lower, sort_weights(model, recipe))


def train_rival(
    *,
    model: Annotated[str, Parameter("the kind of model", choices=baselines.KINDS)],
    order: Order,
    length: Length = Recipe.length,
    rate: Factor = Recipe.rate,
    steps: Steps = Recipe.steps,
    seed: Seed = 0,
    seeds: Seeds = 6,
    dtype: Dtype = "float32",
    device: str = "cpu",
) -> Arrays:
    """Another kind of model, at the size of ours, by Adam alone."""
    recipe = Recipe(order, length=length, rate=rate, steps=steps)
    make = baselines.of_size(model, recipe.transformer().count_parameters(), 2, 2, length, layers=2)
    run: dict[str, Any] = {"seed": seed, "seeds": seeds, "dtype": dtype, "device": device}
    done = train(recipe, model=make, assign={"*": "adam"}, progress=False, **run)
    size = np.array(baselines.count_parameters(done.model[0]))
    return {"gaps": done.gap_fraction, "excess": done.excess, "size": size}


@each_seed(5)
def descend(
    *,
    length: Annotated[int, Parameter("the length of each sequence", 3, 1024)],
    symbols: Symbols = 2,
    steps: Steps = 300,
    seed: Seed = 0,
    dtype: Dtype = "float32",
    device: str = "cpu",
) -> dict[str, Any]:
    return asdict(
        two_stage(length, symbols=symbols, steps=steps, seed=seed, dtype=dtype, device=device)
    )
