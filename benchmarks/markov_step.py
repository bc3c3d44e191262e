"""Where a training step of Part II spends its time, and its speed beside a large matrix product.

A step includes drawing its batch and both optimisers. Its arithmetic is that of its matrix
products alone, at two operations for each term, with the masked half of attention included.
"""

import statistics
import time
from collections import Counter
from itertools import islice

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from twoheads.markov import Recipe
from twoheads.markov.training.loop import BATCHES_AT_ONCE, descend, optimisers
from twoheads.markov.training.recipe import initialise

SIDE, ROUNDS, PROFILED = 1024, 3, 20
STEPS = {
    "order 3, length 32, five seeds stacked": (Recipe(order=3), 5),
    "order 5, length 96, one seed": (Recipe(order=5, length=96), 1),
}
KINDS = {
    "matrix products": ("mm",),
    "softmaxes": ("softmax",),
    "moving between lags and positions": ("gather", "scatter"),
    "layer norms": ("layer_norm",),
}


class Profile(TorchDispatchMode):
    """The CPU seconds in each kind of torch operation, and the arithmetic of the products."""

    def __init__(self) -> None:
        super().__init__()
        self.seconds: Counter[str] = Counter()
        self.arithmetic = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        start = time.process_time()
        result = operation(*args, **kwargs or {})
        spent = time.process_time() - start
        name = operation.overloadpacket.__name__
        kind = next((k for k, words in KINDS.items() if any(w in name for w in words)), "others")
        self.seconds[kind] += spent
        if kind == "matrix products":
            self.arithmetic += 2 * result.numel() * args[-1].shape[-2]
        return result


def seconds_each(calls, count: int) -> float:
    start = time.process_time()
    list(islice(calls, count))
    return (time.process_time() - start) / count


def step_rows(name: str, recipe: Recipe, copies: int) -> list[tuple]:
    seeds = range(500, 500 + copies)
    model = initialise(recipe.architecture(), seeds).float()
    updates = descend(model, recipe, seeds, optimisers(model, recipe))
    a, b, c = torch.randn(3, SIDE, SIDE)
    products = (torch.mm(a, b, out=c).shape for _ in range(10**6))
    next(updates), next(products)
    with Profile() as profile:
        seconds_each(updates, PROFILED)
    # Batches are drawn in bulk, so each round holds one draw.
    rounds = [
        (seconds_each(updates, BATCHES_AT_ONCE), seconds_each(products, 8)) for _ in range(ROUNDS)
    ]
    step, product = map(statistics.median, zip(*rounds, strict=True))
    ours, peak = profile.arithmetic / PROFILED / step, 2 * SIDE**3 / product
    total = profile.seconds.total()
    others = ", ".join(f"{kind} {profile.seconds[kind] / total:.0%}" for kind in list(KINDS)[1:])
    return [
        (
            f"Arithmetic of a step at {name} ({1e3 * step:.1f} ms, {ours / 1e9:.0f} GFLOP/s)",
            f"a float32 product of two matrices of side {SIDE:,} ({peak / 1e9:.0f} GFLOP/s)",
            100 * ours / peak,
            "% of its rate",
        ),
        (
            "Matrix products in that step",
            f"all of its torch operations ({others})",
            100 * profile.seconds["matrix products"] / total,
            "% of the time",
        ),
    ]


def measure() -> list[dict]:
    rows = [row for name, size in STEPS.items() for row in step_rows(name, *size)]
    keys = ("what", "baseline", "value", "unit", "target")
    return [dict(zip(keys, (*row, ""), strict=True)) for row in rows]
