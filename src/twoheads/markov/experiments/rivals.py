"""Other kinds of model on Part II's task, at the size of ours."""

import numpy as np

from twoheads import baselines
from twoheads.artifact.experiment import Experiment
from twoheads.artifact.store import Arrays
from twoheads.markov.training.loop import Recipe, train

#: The best of the rates 1, 3, 10 and 30 on seed 500, which was the same at each order.
RATES = {"GRU": 3.0, "stock transformer": 10.0}


def _train(
    *,
    model: str,
    order: int,
    length: int = Recipe.length,
    rate: float = Recipe.rate,
    steps: int = Recipe.steps,
    seed: int = 0,
    seeds: int = 6,
    dtype: str = "float32",
    device: str = "cpu",
) -> Arrays:
    recipe = Recipe(order, length=length, rate=rate, steps=steps)
    make = baselines.of_size(model, recipe.transformer().count_parameters(), 2, 2, length, layers=2)
    done = train(
        recipe, model=make, seed=seed, seeds=seeds, dtype=dtype, device=device, progress=False
    )
    size = np.array(baselines.count_parameters(done.model[0]))
    return {"gaps": done.gap_fraction, "excess": done.excess, "size": size}


_TINY = {"order": 1, "length": 4, "steps": 2, "seeds": 1, "dtype": "float64"}
#: A GRU and a stock transformer, by the recipe's data and schedule.
RIVALS = Experiment(
    name="markov-rivals",
    run=_train,
    jobs=[
        {"model": model, "order": order, "rate": rate, "seeds": seeds}
        for model, rate in RATES.items()
        for order, seeds in ((1, 3), (2, 3), (3, 6))
    ],
    miniatures=[{"model": model, **_TINY} for model in RATES],
)
