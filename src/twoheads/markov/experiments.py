"""The stored runs of Part II, and the way back from their arrays to models."""

from dataclasses import asdict
from typing import Any

import numpy as np
import torch

from twoheads.artifact.experiment import Experiment, grid
from twoheads.markov.descent import two_stage
from twoheads.markov.model import Transformer
from twoheads.markov.training import Recipe, Trained, train

Arrays = dict[str, np.ndarray]

ORDERS = [1, 2, 3]
ONE_LAYER_RATES = [0.3, 1.0, 3.0, 10.0]
LENGTHS = [16, 32, 64, 128, 256]
SEEDS, FEWER_SEEDS = 5, 3
BEYOND: list[dict[str, Any]] = [
    {"order": 4, "length": 64, "seeds": FEWER_SEEDS},
    {"order": 2, "symbols": 3, "length": 64, "seeds": FEWER_SEEDS},
]
# The attention pattern varies more between seeds than the loss does, so it gets three stacks.
INSPECTED: list[dict[str, Any]] = [
    {"order": 2, "seeds": SEEDS},
    {"order": 3, "seeds": SEEDS},
    BEYOND[0],
]
STACKS = 3
VARIANTS: dict[str, dict[str, Any]] = {
    "the recipe": {},
    "positions in keys only": {"positions": "keys"},
    "positions in values only": {"positions": "values"},
    "Adam alone": {"optimiser": "adam"},
    "soft targets": {"targets": "soft"},
}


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


def _train(
    *,
    order: int,
    symbols: int = Recipe.symbols,
    length: int = Recipe.length,
    layers: int = Recipe.layers,
    positions: str = Recipe.positions,
    targets: str = Recipe.targets,
    optimiser: str = Recipe.optimiser,
    rate: float = Recipe.rate,
    steps: int = Recipe.steps,
    seed: int = 0,
    seeds: int = SEEDS,
    dtype: str = "float32",
    device: str = "cpu",
) -> Arrays:
    recipe = Recipe(order, symbols, length, layers, positions, targets, optimiser, rate, steps)
    return pack(train(recipe, seed=seed, seeds=seeds, dtype=dtype, device=device))


def _descend(
    *,
    length: int,
    symbols: int = 2,
    steps: int = 300,
    seed: int = 0,
    seeds: int = SEEDS,
    dtype: str = "float32",
    device: str = "cpu",
) -> Arrays:
    runs = [
        asdict(two_stage(length, symbols=symbols, steps=steps, seed=n, dtype=dtype, device=device))
        for n in range(seed, seed + seeds)
    ]
    return {name: np.array([run[name] for run in runs]) for name in runs[0]}


_TINY = {"order": 2, "length": 5, "steps": 3, "seeds": 1, "dtype": "float64"}
TRAINING = Experiment(
    name="markov-training",
    run=_train,
    jobs=[
        *({"order": 3, **change} for change in VARIANTS.values()),
        *grid(order=ORDERS[:-1]),
        *BEYOND,
        *({**job, "seed": n * job["seeds"]} for job in INSPECTED for n in range(1, STACKS)),
        *grid(order=ORDERS, layers=[1], rate=ONE_LAYER_RATES, seeds=[FEWER_SEEDS]),
    ],
    miniatures=[_TINY, {**_TINY, "layers": 1, "optimiser": "adam", "targets": "soft"}],
)
DESCENT = Experiment(
    name="markov-descent",
    run=_descend,
    jobs=grid(length=LENGTHS),
    miniatures=[{"length": 6, "steps": 3, "seeds": 1, "dtype": "float64"}],
)
EXPERIMENTS = [TRAINING, DESCENT]


def trained(*, seed: int = 0, seeds: int = SEEDS, **settings: Any) -> Trained:
    """The models of a :class:`Recipe` with these settings: stored ones, or else trained now."""
    recipe = Recipe(**settings)
    return unpack(recipe, TRAINING.get(seed=seed, seeds=seeds, **asdict(recipe)))


def one_layer(
    rates: list[float] = ONE_LAYER_RATES, seeds: int = FEWER_SEEDS, **settings: Any
) -> Trained:
    """One layer at the rate with the best median. Choosing on the test set can only flatter it."""
    runs = [trained(layers=1, rate=rate, seeds=seeds, **settings) for rate in rates]
    return min(runs, key=lambda run: float(np.median(run.gap_fraction)))
