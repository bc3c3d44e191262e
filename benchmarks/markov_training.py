"""Part II's trainer: CPU time to learn order 3, beside stock AdamW on the same model.

Both sides share the model, its start, the data, the clipping and the shape of the schedule. The
schedule decays to zero, so "time to a gap fraction of 0.1" is the shortest budget on a ladder at
which the median of three seeds ends under 0.1.
"""

import time
from collections.abc import Callable
from functools import cache

import numpy as np
import torch

from twoheads.markov import Recipe, Transformer, evaluate
from twoheads.markov.training.loop import descend, optimisers
from twoheads.markov.training.recipe import initialise

SEEDS = (9000, 9001, 9002)
LADDER = (600, 850, 1200, 1700, 2400, 3400)
ADAMW_RATES = (0.003, 0.01, 0.03)
Rules = Callable[[Transformer, Recipe], list[torch.optim.Optimizer]]


@cache
def adamw(rate: float) -> Rules:
    return lambda model, recipe: [torch.optim.AdamW(model.parameters(), lr=rate)]


@cache
def run(rules: Rules, steps: int, seeds: tuple[int, ...] = SEEDS) -> tuple[float, float]:
    """The median gap fraction, and the CPU seconds for each seed."""
    recipe = Recipe(order=3, steps=steps)
    model = initialise(recipe.architecture(), seeds).float()
    updates = descend(model, recipe, seeds, rules(model, recipe))
    start = time.process_time()
    list(updates)
    seconds = time.process_time() - start
    gaps = [evaluate(each, 3, seed=n).gap_fraction for each, n in zip(model, seeds, strict=True)]
    return float(np.median(gaps)), seconds / len(seeds)


def budget(rules: Rules, ladder: tuple[int, ...]) -> int:
    """The first budget that learns, or the last one."""
    return next((steps for steps in ladder if run(rules, steps)[0] < 0.1), ladder[-1])


def measure() -> list[dict]:
    rate = min(ADAMW_RATES, key=lambda rate: run(adamw(rate), 1200)[0])
    stock = adamw(rate)
    ours = budget(optimisers, LADDER)
    theirs = budget(stock, LADDER if run(stock, 1200)[0] < 0.1 else LADDER[3:])
    # Steps cost the same throughout a run, so the cost of other stack sizes comes from short ones.
    stock_alone = run(stock, 300, SEEDS[:1])[1] / 300
    ours_alone = run(optimisers, 300, SEEDS[:1])[1] / 300
    ours_stacked = run(optimisers, 300, tuple(range(9000, 9005)))[1] / 300
    gap = run(stock, theirs)[0]
    baseline = (
        f"AdamW, one seed at a time, at the best of three rates after 1,200 steps ({rate}); "
        f"it has {gap:.2f} after {theirs:,} steps"
    )
    goal = max(0.1, run(optimisers, ours)[0])
    what = f"Order 3 to a gap fraction of {goal:.2g} ({ours:,} steps)"
    unit = "times less" if gap < 0.1 else "times less, at least"
    ratio = theirs * stock_alone / ours
    step = "A training step, for each of five stacked seeds"
    rows = [
        (f"{what}, five seeds stacked", baseline, ratio / ours_stacked, unit, "at least 3"),
        (f"{what}, one seed", baseline, ratio / ours_alone, unit, ""),
        (step, "one seed alone", ours_alone / ours_stacked, "times less", ""),
    ]
    keys = ("what", "baseline", "value", "unit", "target")
    return [dict(zip(keys, row, strict=True)) for row in rows]
