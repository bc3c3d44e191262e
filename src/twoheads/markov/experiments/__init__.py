"""The stored runs of Part II, and the way back from their arrays to models."""

from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from typing import Any

import numpy as np

from twoheads.artifact.experiment import AS_PUBLISHED, Change, Column, Experiment, Source, grid
from twoheads.errors import check_int, check_name
from twoheads.markov.experiments.benchmarking import BENCHMARK
from twoheads.markov.experiments.functions import (
    descend,
    recipe_of,
    train_by_recipe,
    train_rival,
    unpack,
)
from twoheads.markov.experiments.pretrained import ABLATION, GPT2, KNOWN, PRETRAINED, SMOL
from twoheads.markov.training.loop import Trained
from twoheads.markov.training.recipe import Recipe

__all__ = [
    "ABLATION",
    "BENCHMARK",
    "DESCENT",
    "FURTHER",
    "GPT2",
    "HIGHER",
    "KNOWN",
    "PRETRAINED",
    "REDUCED",
    "RETUNED",
    "RIVALS",
    "SAMPLES",
    "SMOL",
    "TRAINING",
    "VARIANTS",
    "one_layer",
    "sample",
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
_CURRICULUM = {"curriculum": True, "rate": 0.5, "decay": 0.6}
#: The settings of models of order 3 that lack something, chosen on seeds 500 to 505.
REDUCED: dict[str, dict[str, Any]] = {
    "blind to content": {"order": 3, "seeds": 6, "blind": True, "steps": 2400},
    "no MLP": {"order": 3, "seeds": 6, "mlp": False, "steps": 3000, **_CURRICULUM},
}
REDUCED["attention only"] = REDUCED["no MLP"] | {"norm": False}
#: For orders 5 and 6, the settings of each group of seeds. Those of order 6 were not tuned.
HIGHER: dict[int, list[dict[str, Any]]] = {
    5: [
        {"order": 5, "length": 96, "steps": 4000, "seed": seed, "seeds": 2, **_CURRICULUM}
        for seed in (0, 2, 4)
    ],
    6: [
        {"order": 6, "length": 128, "steps": 3200, "seed": seed, "seeds": 1, **_CURRICULUM}
        for seed in (0, 1)
    ],
}


def _groups(count: int, **job: Any) -> list[dict[str, Any]]:
    return [{**job, "seed": n * job["seeds"]} for n in range(count)]


#: The groups of seeds that the claims judge, by name.
SAMPLES: dict[str, list[dict[str, Any]]] = {
    # About 1 seed in 20 fails to learn order 3, and none failed at orders 1 and 2. The interval
    # of a median allows no failure among 6 seeds, one among 9, and two among 12.
    "order 1": _groups(2, order=1, seeds=SEEDS),
    "order 2": _groups(3, order=2, seeds=SEEDS),
    # Layer 1's weights rose in 39 of 45 pilots, at which rate 30 seeds have a power of 99%. They
    # dropped, and layer 2 found the matches, in 15 of 15.
    "order 3": _groups(6, order=3, seeds=SEEDS),
    # The attention's share had a mean of 0.65 and a deviation of 0.14, so 1 in 20 may pass 0.9.
    "order 4": _groups(4, **BEYOND[0]),
    "Adam alone": _groups(2, order=3, **VARIANTS["Adam alone"], **RETUNED["Adam alone"]),
    # Its pilots left 0.72 to 0.75 of the gap open, against a threshold of 0.1.
    "one layer": _groups(2, **ONE_LAYER_LONGER[-1]),
    # Its pilots had a focus of at most 0.36, against a threshold of 0.5.
    "attention only": _groups(2, **REDUCED["attention only"]),
}
INSPECTED = {order: SAMPLES[f"order {order}"][: 3 if order > 1 else 1] for order in (1, 2, 3, 4)}
#: The best of the rates 1, 3, 10 and 30 on seed 500, which was the same at each order.
RIVAL_RATES = {"GRU": 3.0, "stock transformer": 10.0}

_GAP = "the excess as a share of that of order k − 1: 0 is Bayes-optimal"
_EXCESS = Column("KL from the Bayes-optimal law at the end, in nats", lambda r: r["excess"][:, -1])
_TRAINED = {
    "gap_fraction": Column(_GAP, lambda r: unpack(recipe_of(r.parameters), r.arrays).gap_fraction),
    "excess": _EXCESS,
    "weights": Column("the size of the model", lambda run: run["weights"].size // len(run.seeds)),
}
_SIZE = {"width": 16, "heads": 1, "hidden": 64}
# The published runs that depart from these are markov-further's.
_USUAL = {"decay": 0.4, "curriculum": False, "mlp": True, "norm": True, "blind": False, **_SIZE}
_TINY = {"order": 2, "length": 5, "steps": 3, "seeds": 1, "dtype": "float64"}
_PRIOR = Change(added={"alpha": 1.0}, miniatures=[{**_TINY, "alpha": 0.3}])
#: Transformers trained by a recipe.
TRAINING = Experiment(
    name="markov-training",
    run=train_by_recipe,
    jobs=[
        *({"order": 3, **change} for change in VARIANTS.values()),
        *grid(order=ORDERS[:-1]),
        *BEYOND,
        *grid(order=ORDERS, layers=[1], rate=ONE_LAYER_RATES, seeds=[FEWER_SEEDS]),
        *({"order": 3, **VARIANTS[name], **tuning} for name, tuning in RETUNED.items()),
        *ONE_LAYER_LONGER,
        *(job for name in SAMPLES if name != "attention only" for job in SAMPLES[name][1:]),
    ],
    miniatures=[_TINY, {**_TINY, "layers": 1, "optimiser": "adam", "targets": "soft"}],
    changes=[
        Change(miniatures=[{**_TINY, "positions": table} for table in ("keys", "values")]),
        Change(added=_USUAL),
        _PRIOR,
    ],
    columns=_TRAINED,
    check=recipe_of,
)
_SMALL = {"order": 3, "length": 12, "steps": 4, "dtype": "float64"}
#: The same trainer, with a part of the model taken out or with a curriculum.
FURTHER = Experiment(
    name="markov-further",
    run=partial(train_by_recipe, seeds=1),
    jobs=[*HIGHER[5], *REDUCED.values(), *HIGHER[6], *SAMPLES["attention only"][1:]],
    miniatures=[{**_SMALL, "blind": True}, {**_SMALL, "mlp": False, "norm": False, **_CURRICULUM}],
    changes=[
        Change(added=_SIZE, miniatures=[{**_SMALL, "width": 4, "heads": 2, "hidden": 3}]),
        _PRIOR,
    ],
    columns=_TRAINED,
    check=recipe_of,
)
#: A GRU and a stock transformer by Adam alone. For a fair comparison, see ``markov.benchmark``.
RIVALS = Experiment(
    name="markov-rivals",
    run=train_rival,
    jobs=[
        {"model": model, "order": order, "rate": rate, "seeds": seeds}
        for model, rate in RIVAL_RATES.items()
        for order, seeds in ((1, 3), (2, 3), (3, 6))
    ],
    miniatures=[
        _TINY | {"model": model, "order": 1, "length": 4, "steps": 2} for model in RIVAL_RATES
    ],
    columns={
        "gap_fraction": Column(_GAP, lambda run: run["gaps"]),
        "excess": _EXCESS,
        "weights": Column("the size of the model", lambda run: run["size"]),
    },
    check=recipe_of,
)
#: Two-stage descent, at each length.
DESCENT = Experiment(
    name="markov-descent",
    run=descend,
    jobs=grid(length=LENGTHS),
    miniatures=[{"length": 6, "steps": 3, "seeds": 1, "dtype": "float64"}],
    columns={
        "excess": Column("KL from the true law at the last position, in nats"),
        "counting": Column("the same for the conditional 1-gram"),
        "distance": Column("the mean greatest difference from that 1-gram"),
        "lag_weight": Column("layer 1's weight on lag 1", lambda run: run.lag_weights[:, -1, 1]),
        "scale": Column("layer 2's final scale a₂", lambda run: run["scale"][:, -1]),
    },
)


def trained(
    source: Source = AS_PUBLISHED, *, seed: int = 0, seeds: int = SEEDS, **settings: Any
) -> Trained:
    """The models of a ``Recipe`` with these settings: stored ones, or else trained now."""
    recipe = Recipe(**settings)
    job = asdict(recipe)
    experiment = TRAINING if _USUAL.items() <= job.items() else FURTHER
    (run,) = source.runs(experiment, [{"seed": seed, "seeds": seeds, **job}])
    return unpack(recipe, run.arrays)


def stored(
    order: int, source: Source = AS_PUBLISHED, load: Callable[..., Trained] = trained
) -> list[Trained]:
    """The models of this order that the book looks inside, from order 5 on by a curriculum."""
    check_int("order", order, 1, max(HIGHER))
    return [load(source, **job) for job in (INSPECTED | HIGHER)[order]]


def sample(
    name: str, source: Source = AS_PUBLISHED, load: Callable[..., Trained] = trained
) -> list[Trained]:
    """The models of one of the :data:`SAMPLES`."""
    check_name("sample", name, SAMPLES)
    return [load(source, **job) for job in SAMPLES[name]]


def one_layer(
    rates: list[float] = ONE_LAYER_RATES,
    seeds: int = FEWER_SEEDS,
    source: Source = AS_PUBLISHED,
    **settings: Any,
) -> Trained:
    """One layer at the rate with the best median. Choosing on the test set can only flatter it."""
    runs = [trained(source, layers=1, rate=rate, seeds=seeds, **settings) for rate in rates]
    return min(runs, key=lambda run: float(np.median(run.gap_fraction)))
