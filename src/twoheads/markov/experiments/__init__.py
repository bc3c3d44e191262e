"""The stored runs of Part II, and the way back from their arrays to models."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np

from twoheads.artifact.experiment import AS_PUBLISHED, Change, Experiment, Source, grid
from twoheads.artifact.store import Arrays
from twoheads.errors import check_int
from twoheads.markov.experiments.further import FURTHER, HIGHER, ITS_OWN, REDUCED
from twoheads.markov.experiments.packing import pack, unpack
from twoheads.markov.experiments.pretrained import ABLATION, GPT2, KNOWN, PRETRAINED, SMOL
from twoheads.markov.experiments.rivals import RIVALS
from twoheads.markov.training.descent import two_stage
from twoheads.markov.training.loop import Recipe, Trained, train

__all__ = [
    "ABLATION",
    "DESCENT",
    "FURTHER",
    "GPT2",
    "HIGHER",
    "KNOWN",
    "PRETRAINED",
    "REDUCED",
    "RETUNED",
    "RIVALS",
    "SMOL",
    "TRAINING",
    "VARIANTS",
    "one_layer",
    "stored",
    "trained",
]

ORDERS = [1, 2, 3]
ONE_LAYER_RATES = [0.3, 1.0, 3.0, 10.0]
LENGTHS = [16, 32, 64, 128, 256]
SEEDS, FEWER_SEEDS = 5, 3
BEYOND: list[dict[str, Any]] = [
    {"order": 4, "length": 64, "seeds": FEWER_SEEDS},
    {"order": 2, "symbols": 3, "length": 64, "seeds": FEWER_SEEDS},
]
# Each of these is trained in STACKS groups of seeds.
INSPECTED: list[dict[str, Any]] = [
    {"order": 2, "seeds": SEEDS},
    {"order": 3, "seeds": SEEDS},
    BEYOND[0],
]
STACKS = 3
#: The recipe with one thing changed, by name.
VARIANTS: dict[str, dict[str, Any]] = {
    "the recipe": {},
    "positions in keys only": {"positions": "keys"},
    "positions in values only": {"positions": "values"},
    "Adam alone": {"optimiser": "adam"},
    "soft targets": {"targets": "soft"},
}
#: The rate and steps that suit a variant at order 3, chosen on seeds 500 to 511.
RETUNED: dict[str, dict[str, Any]] = {
    "positions in keys only": {"rate": 0.3, "steps": 3000, "seeds": 6},
    "positions in values only": {"rate": 0.3, "steps": 3000, "seeds": 6},
    "Adam alone": {"rate": 0.5, "steps": 4800, "seeds": 6},
}
# One layer is still improving when the recipe ends, and at order 1 it is nearest to success.
ONE_LAYER_LONGER: list[dict[str, Any]] = [
    {"order": order, "layers": 1, "rate": 0.5, "steps": steps, "seeds": FEWER_SEEDS}
    for order, steps in zip(ORDERS, (9600, 3000, 3000), strict=True)
]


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
#: Transformers trained by a recipe.
TRAINING = Experiment(
    name="markov-training",
    run=_train,
    jobs=[
        *({"order": 3, **change} for change in VARIANTS.values()),
        *grid(order=ORDERS[:-1]),
        *BEYOND,
        *({**job, "seed": n * job["seeds"]} for job in INSPECTED for n in range(1, STACKS)),
        *grid(order=ORDERS, layers=[1], rate=ONE_LAYER_RATES, seeds=[FEWER_SEEDS]),
        *({"order": 3, **VARIANTS[name], **tuning} for name, tuning in RETUNED.items()),
        *ONE_LAYER_LONGER,
    ],
    miniatures=[_TINY, {**_TINY, "layers": 1, "optimiser": "adam", "targets": "soft"}],
    changes=[Change(miniatures=[{**_TINY, "positions": table} for table in ("keys", "values")])],
)
#: Two-stage descent, at each length.
DESCENT = Experiment(
    name="markov-descent",
    run=_descend,
    jobs=grid(length=LENGTHS),
    miniatures=[{"length": 6, "steps": 3, "seeds": 1, "dtype": "float64"}],
)


def trained(
    source: Source = AS_PUBLISHED, *, seed: int = 0, seeds: int = SEEDS, **settings: Any
) -> Trained:
    """The models of a ``Recipe`` with these settings: stored ones, or else trained now."""
    recipe = Recipe(**settings)
    job = {k: v for k, v in asdict(recipe).items() if k not in ITS_OWN or v != getattr(Recipe, k)}
    experiment = FURTHER if ITS_OWN & job.keys() else TRAINING
    (run,) = source.runs(experiment, [{"seed": seed, "seeds": seeds, **job}])
    return unpack(recipe, run.arrays)


def stored(
    order: int, source: Source = AS_PUBLISHED, load: Callable[..., Trained] = trained
) -> list[Trained]:
    """Every stored group of seeds of this order: the recipe's up to 4, then the curriculum's."""
    check_int("order", order, 1, max(HIGHER))
    jobs = HIGHER.get(order) or [
        {**job, "seed": n * job["seeds"]}
        for job in INSPECTED
        for n in range(STACKS)
        if job["order"] == order
    ]
    return [load(source, **job) for job in jobs or [{"order": order}]]


def one_layer(
    rates: list[float] = ONE_LAYER_RATES,
    seeds: int = FEWER_SEEDS,
    source: Source = AS_PUBLISHED,
    **settings: Any,
) -> Trained:
    """One layer at the rate with the best median. Choosing on the test set can only flatter it."""
    runs = [trained(source, layers=1, rate=rate, seeds=seeds, **settings) for rate in rates]
    return min(runs, key=lambda run: float(np.median(run.gap_fraction)))
