"""One search and one budget for every architecture, and the published rows that came from them."""

import io
import math
import time
from collections.abc import Sequence
from contextlib import redirect_stderr
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import torch
from torch import nn

from twoheads import baselines
from twoheads.artifact.experiment import Column, Experiment, grid
from twoheads.artifact.parameters import Dtype, Parameter, Seed, Seeds, Steps
from twoheads.artifact.statistics import quantile
from twoheads.artifact.store import Arrays
from twoheads.artifact.sweep import sweep
from twoheads.errors import InputError, RunError, check_int, check_name
from twoheads.foreign import Factory
from twoheads.markov.experiments.functions import Length, Order, Symbols, recipe_of
from twoheads.markov.language_models.loading import library
from twoheads.markov.scoring import evaluate
from twoheads.markov.training.loop import train
from twoheads.markov.training.recipe import Recipe
from twoheads.markov.training.rules import Rules
from twoheads.progress import warn

if TYPE_CHECKING:
    from pandas import DataFrame

BUDGET: dict[str, Any] = {"steps": 500, "targets": "soft"}
SEARCH = [("muon", 0.3), ("muon", 1.0), ("muon", 3.0), ("adam", 1.0), ("adam", 3.0), ("adam", 10.0)]
FURTHER = 4  # the longer test, in training lengths
OURS = {"two layers": 2, "one layer": 1}
# Each rival's initialisation was the best of three at order 3, on seed 500. The Llama's heads
# were chosen on seeds 500 and 501. The miniatures need no transformers, and so cannot see a change
# here: after one, delete these two models' published runs and recompute them.
CONFIGS: dict[str, dict[str, Any]] = {
    "Llama": {"model_type": "llama", "hidden_size": 16, "intermediate_size": 59}
    | {"num_attention_heads": 2},
    "Mamba-2": {"model_type": "mamba2", "hidden_size": 20, "num_heads": 1, "head_dim": 40}
    | {"state_size": 24, "n_groups": 1, "chunk_size": 16},
}
MODELS = (*OURS, "GRU", *CONFIGS)


def contestant(model: str, recipe: Recipe) -> nn.Module:
    """One of the published ``MODELS``, fresh from torch's seed."""
    if model in OURS:
        return replace(recipe, layers=OURS[model]).transformer(torch.initial_seed())
    if model == "GRU":
        gru = baselines.GRU(recipe.symbols, recipe.symbols, width=35)
        for gate in gru.get_parameter("recurrence.weight_hh_l0").data.chunk(3):
            nn.init.orthogonal_(gate)
        return gru
    start = model == "Llama"  # without a start token its attention finds shares, and no counts
    shared = {
        "vocab_size": recipe.symbols + start,
        "num_hidden_layers": 2,
        "initializer_range": 0.1,
    }
    plain = {"use_cache": False} | {f"{name}_token_id": None for name in ("bos", "eos", "pad")}
    with library(model) as transformers:
        config = transformers.AutoConfig.for_model(**CONFIGS[model], **shared, **plain)
        module = transformers.AutoModelForCausalLM.from_config(config)
    return baselines.WithStart(module) if start else module


def _trial(
    factory: Factory, recipe: Recipe, seed: int, longer: int, **options: Any
) -> dict[str, Any]:
    """Train one seed, and score it at any ``longer`` length too. What fails scores infinity."""
    start = time.process_time()
    found: dict[str, Any] = {"gap": math.inf, "far": math.inf, "size": 0, "note": ""}
    try:
        run = train(recipe, model=factory, seed=seed, checkpoints=1, progress=False, **options)
    except RunError as error:
        return found | {"note": str(error), "seconds": time.process_time() - start}
    found |= {"gap": run.gap_fraction[0], "size": baselines.count_parameters(run.model[0])}
    found["muon"] = "muon" in run.rules.values()
    try:
        if longer:
            score = evaluate(run.model[0], task=recipe.task(), length=longer, seed=seed)
            found["far"] = score.gap_fraction
    except Exception as error:  # each model has its own way to refuse a long sequence
        found["note"] = f"At length {longer}: {error!r}"
    return found | {"seconds": time.process_time() - start}


def _contest(
    factory: Factory, recipe: Recipe, seeds: range, where: dict[str, Any], **options: Any
) -> tuple[Arrays, float]:
    """Search on the seed after the last, then train the seeds. The number is the CPU time."""

    def trial(choice: int, longer: int, seed: int) -> dict[str, Any]:
        optimiser, rate = SEARCH[choice]
        chosen = replace(recipe, optimiser=optimiser, rate=rate)
        return _trial(factory, chosen, seed, longer, **options)

    def trials(**axes: Any) -> "DataFrame":
        table = sweep(trial, **where, **axes)
        if table.failed.any():
            raise InputError(f"The benchmark stopped. {table.failure.dropna().iloc[0]}")
        if np.isinf(table.gap).all():
            raise RunError(f"No run of the benchmark could be scored. {table.note[0]}")
        return table

    search = trials(choice=list(range(len(SEARCH))), longer=0, seeds=[seeds.stop])
    best = int(search.gap.argmin())
    final = trials(choice=best, longer=FURTHER * recipe.length, seeds=list(seeds))
    if note := max(final.note):
        warn(f"Some scores are infinite. {note}")
    found = {"gaps": final.gap, "longer": final.far, "search": search.gap, "size": final["size"]}
    found |= {"optimiser": "muon" if final.muon.any() else "adam", "rate": SEARCH[best][1]}
    return {k: np.asarray(v) for k, v in found.items()}, search.seconds.sum() + final.seconds.sum()


def _published(
    *,
    model: Annotated[str, Parameter("the architecture", choices=MODELS)],
    order: Order,
    symbols: Symbols = Recipe.symbols,
    length: Length = Recipe.length,
    steps: Steps = BUDGET["steps"],
    seed: Seed = 0,
    seeds: Seeds = 8,
    dtype: Dtype = "float32",
) -> Arrays:
    recipe, numbers = recipe_of(BUDGET | locals()), range(seed, seed + seeds)
    with redirect_stderr(io.StringIO()):  # whoever runs an experiment shows its progress
        return _contest(lambda: contestant(model, recipe), recipe, numbers, {}, dtype=dtype)[0]


_TINY = {"order": 1, "length": 3, "steps": 2, "seeds": 1, "dtype": "float64"}
#: The published rows of :func:`.benchmark`, and two of its models on larger alphabets.
BENCHMARK = Experiment(
    name="markov-benchmark",
    run=_published,
    jobs=[
        *grid(model=MODELS, order=[3, 2, 1]),
        *grid(model=["two layers", "GRU"], order=[1], symbols=[4, 8, 16]),
    ],
    miniatures=[_TINY | {"model": model} for model in ("two layers", "GRU")],
    columns={
        "gap_fraction": Column("at the training length", lambda run: run["gaps"]),
        "longer": Column("the same at four times that length"),
        "optimiser": Column("the one that the search chose"),
        "rate": Column("its factor on the learning rates"),
        "weights": Column("the size of the model", lambda run: run["size"]),
    },
    check=recipe_of,
    downloads=True,
)


def _rows(name: str, recipe: Recipe, found: Any, seconds: float) -> list[dict[str, Any]]:
    used = {"optimiser": str(found["optimiser"]), "rate": float(found["rate"])}
    cost = {"parameters": int(found["size"].max()), "cpu_seconds": round(seconds)}
    rows = []
    for times, gaps in ((1, found["gaps"]), (FURTHER, found["longer"])):
        with np.errstate(invalid="ignore"):  # between two infinite scores
            median = quantile(gaps)
        score = {"gap_fraction": np.median(gaps), "low": median.low, "high": median.high}
        task = {"model": name, "order": recipe.order, "length": times * recipe.length}
        rows.append(task | score | used | cost | {"by_seed": gaps.tolist()})
    return rows


def benchmark(
    factory: Factory | None = None,
    name: str = "yours",
    *,
    orders: Sequence[int] = (1, 2, 3),
    seed: int = 0,
    seeds: int = 8,
    assign: Rules | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    **settings: Any,
) -> "DataFrame":
    """Train a model of your own on the same terms as the published ones, and compare them.

    At each order, Muon and Adam are tried at three rates each on one seed. The best of the six
    then trains ``seeds`` other seeds, which are scored at the training length and at four times it.
    A run has 500 steps, on soft targets. One that diverges, or cannot read the longer sequences,
    scores infinity there. After an interruption, the orders that were finished are returned.

    Args:
        factory: What makes a fresh module, as for :func:`train`. Without it nothing is trained.
        name: What the table calls it.
        orders: The orders of the chains.
        seed: The first seed. The search uses the one after the last.
        seeds: How many seeds are scored. An interval needs six.
        assign: Overrides the sorting of its weights, as in :func:`train`.
        jobs: The number of local processes.
        scheduler: The address of a Dask scheduler, to run there instead.
        settings: Other ``symbols``, ``length``, ``alpha``, ``steps`` or ``targets``, as in a
            :class:`Recipe`. Published rows are shown only where they have the same ones.

    Returns:
        A row for each ``model``, ``order`` and ``length``. It has the median ``gap_fraction``, its
        95% interval from ``low`` to ``high``, the ``optimiser`` and ``rate`` that were used, the
        ``parameters``, the ``cpu_seconds`` of that order with its search, and the scores
        ``by_seed``.
    """
    import pandas as pd

    for key in settings:
        check_name("setting", key, ("symbols", "length", "alpha", *BUDGET))
    if not (isinstance(orders, Sequence) and orders):
        raise InputError(f"orders must list at least one order, such as [2], not {orders!r}.")
    check_int("seed", seed, 0)
    check_int("seeds", seeds, 1)
    if name in MODELS:
        raise InputError(f"A published model is called {name!r}; give yours another name.")
    recipes = [Recipe(order, **BUDGET | settings) for order in orders]
    runs = BENCHMARK.many(job for job in BENCHMARK.jobs if recipe_of(BUDGET | job) in recipes)
    rows: list[dict[str, Any]] = []
    numbers, where = range(seed, seed + seeds), {"jobs": jobs, "scheduler": scheduler}
    try:
        for recipe in recipes:
            if factory is not None:
                warn(f"Order {recipe.order}: the search, and then {seeds} seeds.")
                found = _contest(factory, recipe, numbers, where, assign=assign)
                rows += _rows(name, recipe, *found)
    except (InputError, RunError, KeyboardInterrupt) as error:
        if not rows:
            raise
        warn(f"Your rows end before order {recipe.order}. {error}")
    for run in runs:
        rows += _rows(run.model, recipe_of(run.parameters), run, run.record["seconds"])
    return pd.DataFrame(sorted(rows, key=lambda row: (row["order"], row["length"])))
