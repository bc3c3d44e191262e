"""Stored runs past the paper's: models with a part taken out, and orders 5 and 6."""

from typing import Any

from twoheads.artifact.experiment import Change, Experiment
from twoheads.artifact.store import Arrays
from twoheads.markov.experiments.packing import pack
from twoheads.markov.training.loop import Recipe, train

# What markov-training cannot change.
ITS_OWN = {"decay", "curriculum", "mlp", "norm", "blind", "width", "heads", "hidden"}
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
    decay: float = Recipe.decay,
    curriculum: bool = Recipe.curriculum,
    mlp: bool = Recipe.mlp,
    norm: bool = Recipe.norm,
    blind: bool = Recipe.blind,
    width: int = Recipe.width,
    heads: int = Recipe.heads,
    hidden: int = Recipe.hidden,
    seed: int = 0,
    seeds: int = 1,
    dtype: str = "float32",
    device: str = "cpu",
) -> Arrays:
    usual = (order, symbols, length, layers, positions, targets, optimiser, rate, steps)
    recipe = Recipe(*usual, decay, curriculum, mlp, norm, blind, width, heads, hidden)
    return pack(train(recipe, seed=seed, seeds=seeds, dtype=dtype, device=device))


_TINY = {"order": 3, "length": 12, "steps": 4, "dtype": "float64"}
#: Transformers with a part taken out, of another size, or trained by a curriculum.
FURTHER = Experiment(
    name="markov-further",
    run=_train,
    jobs=[*HIGHER[5], *REDUCED.values(), *HIGHER[6]],
    miniatures=[{**_TINY, "blind": True}, {**_TINY, "mlp": False, "norm": False, **_CURRICULUM}],
    changes=[
        Change(
            added={"width": 16, "heads": 1, "hidden": 64},
            miniatures=[{**_TINY, "width": 4, "heads": 2, "hidden": 3}],
        )
    ],
)
