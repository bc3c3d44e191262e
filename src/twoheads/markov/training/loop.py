"""Training from a random start. Several seeds run as one stack, each with its own generator."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twoheads.devices import check_memory, dtype_name, resolve
from twoheads.errors import InputError
from twoheads.foreign import Factory, logits_of, must_move, started, update
from twoheads.markov.model import Transformer
from twoheads.markov.scoring import HELD_OUT, check_model, excesses, held_out_set, log_laws
from twoheads.markov.task.chains import generator, sample_chains
from twoheads.markov.task.counting import divergence, laplace
from twoheads.markov.training.muon import Muon
from twoheads.markov.training.recipe import Recipe, initialise
from twoheads.progress import progress_bar
from twoheads.stacks import as_seeds
from twoheads.tables import html_table

BATCH = 32
WARM_UP = 50  # steps
CHECKPOINTS = 12
BATCHES_AT_ONCE = 100
RATES = {"muon": 0.02, "tables": 0.03, "rest": 0.003}
MATRICES = ("query", "key", "value", "up", "down")
Batch = tuple[Tensor, Tensor]


def held_out(recipe: Recipe, seed: int, count: int = HELD_OUT) -> np.ndarray:
    """The sequences on which :func:`.evaluate` scores this task and seed."""
    return held_out_set(recipe.order, recipe.symbols, recipe.length, seed, count)


def _draw(recipe: Recipe, order: int, length: int, rng: np.random.Generator) -> Iterator[Batch]:
    symbols = recipe.symbols
    while True:
        count = BATCH * min(BATCHES_AT_ONCE, recipe.steps)
        drawn = sample_chains(count, length + 1, order=order, symbols=symbols, seed=rng)
        inputs = drawn.tokens[:, :-1]
        if recipe.targets == "soft":
            targets = laplace(inputs, order, symbols)
        else:
            targets = (drawn.tokens[:, 1:, None] == np.arange(symbols)).astype(float)
        yield from zip(
            torch.from_numpy(inputs).split(BATCH),
            torch.from_numpy(targets).split(BATCH),
            strict=True,
        )


def batches(recipe: Recipe, seed: int) -> Iterator[Batch]:
    """Fresh inputs ``[batch, position]`` and targets ``[batch, position, symbol]``, for ever."""
    rng = generator(seed, "training")
    *easier, _ = recipe.stages()
    for order, length, steps in easier:
        yield from islice(_draw(recipe, order, length, rng), steps)
    yield from _draw(recipe, recipe.order, recipe.length, rng)


def optimisers(model: Transformer, recipe: Recipe) -> list[torch.optim.Optimizer]:
    """The recipe's optimisers. Position tables learn ten times as fast as Adam's other weights."""
    matrices: list[Tensor] = []
    tables: list[Tensor] = []
    rest: list[Tensor] = []
    for name, p in model.named_parameters():
        if name.endswith(MATRICES) and recipe.optimiser == "muon":
            matrices.append(p)
        else:
            (tables if name.endswith("positions") else rest).append(p)
    groups = [
        {"params": tables, "lr": RATES["tables"] * recipe.rate},
        {"params": rest, "lr": RATES["rest"] * recipe.rate},
    ]
    adam = torch.optim.Adam(groups, betas=(0.9, 0.99), fused=model.embedding.is_cpu or None)
    return [adam, Muon(matrices, lr=RATES["muon"] * recipe.rate)] if matrices else [adam]


def _schedule(recipe: Recipe, rules: list[torch.optim.Optimizer]) -> Iterator[int]:
    """Set the learning rates for each step, and yield its number, from 1."""
    groups = [(group, group["lr"]) for rule in rules for group in rule.param_groups]
    for step in range(recipe.steps):
        factor = min(1, (step + 1) / WARM_UP) * min(1, (1 - step / recipe.steps) / recipe.decay)
        for group, peak in groups:
            group["lr"] = peak * factor
        yield step + 1


def descend(
    model: Transformer, recipe: Recipe, seeds: Sequence[int], rules: list[torch.optim.Optimizer]
) -> Iterator[int]:
    """Update the stack ``recipe.steps`` times, yielding the number of updates after each."""
    parameters = list(model.parameters())
    sources = [batches(recipe, seed) for seed in seeds]
    for step in _schedule(recipe, rules):
        inputs, targets = map(torch.stack, zip(*map(next, sources), strict=True))
        logits = model(inputs.to(model.embedding.device))
        # A softmax over a short last axis is slow, so the symbols go to the front.
        surprise = -logits.movedim(-1, 0).contiguous().log_softmax(0)
        loss = (targets.to(logits).movedim(-1, 0) * surprise).sum() / inputs[0].numel()
        gradients = torch.autograd.grad(loss, parameters)
        # Each copy's gradient is clipped to norm 1 by itself, so that the seeds stay independent.
        norms = torch.cat([g.flatten(1) for g in gradients], dim=1).norm(dim=1).clamp(min=1)
        for p, g in zip(parameters, gradients, strict=True):
            p.grad = (g / norms.view(-1, *[1] * (g.dim() - 1))).contiguous()
        for rule in rules:
            rule.step()
        yield step


def _descend_module(module: nn.Module, recipe: Recipe, seed: int) -> Iterator[int]:
    """The same for any module, by Adam alone: nothing says which of its weights would suit Muon."""
    adam = torch.optim.Adam(module.parameters(), RATES["rest"] * recipe.rate, betas=(0.9, 0.99))
    for step, (x, y) in zip(_schedule(recipe, [adam]), batches(recipe, seed), strict=False):
        logits = logits_of(module, x, batch=len(x), position=x.shape[1], symbol=recipe.symbols)
        update(module, adam, nn.functional.cross_entropy(logits.mT, y.to(logits).mT), clip=1)
        yield step


@dataclass(frozen=True, repr=False)
class Trained:
    """Trained models, one for each seed, and their learning curves.

    Attributes:
        recipe: How they were trained.
        seeds: The seeds, in the order of the stack.
        model: The stack of models; its outputs have a leading axis of seeds. ``model[i]`` is the
            model of ``seeds[i]``. Modules of your own come as a list, in evaluation mode.
        steps: The number of updates at each checkpoint.
        excess: KL(Laplace of order k ‖ model) on held-out sequences, ``[seed, checkpoint]``.
        baselines: The same for the Laplace predictors of order 0 to k - 1, ``[seed, order]``.
    """

    recipe: Recipe
    seeds: tuple[int, ...]
    model: Any
    steps: np.ndarray
    excess: np.ndarray
    baselines: np.ndarray

    @property
    def gap_fraction(self) -> np.ndarray:
        """For each seed, the final excess as a share of that of counting with order k - 1.

        It is NaN where there is no gap: in short sequences, long contexts never repeat.
        """
        gap = self.baselines[:, -1]
        return self.excess[:, -1] / np.where(gap > 0, gap, np.nan)

    def _gaps(self, places: int) -> list[str]:
        none = "undefined (contexts this long never repeated; lower the order)"
        return [none if np.isnan(gap) else f"{gap:.{places}f}" for gap in self.gap_fraction]

    def _summary(self) -> str:
        recipe = self.recipe
        model = f"{recipe.layers} layer{'s' * (recipe.layers > 1)}"
        if not isinstance(self.model, Transformer):
            model = type(self.model[0]).__name__
        return (
            f"order {recipe.order}, {model}, "
            f"{recipe.steps:,} steps on {recipe.targets} targets"
            f"{' with a curriculum' * recipe.curriculum}"
        )

    def __repr__(self) -> str:
        return f"Trained({self._summary()}; gap fraction {', '.join(self._gaps(2))})"

    def _repr_html_(self) -> str:
        rows = zip(self.seeds, (f"{x:.4f}" for x in self.excess[:, -1]), self._gaps(3), strict=True)
        header = ("Seed", "Excess (nats)", "Gap fraction")
        return html_table(rows, header, f"Trained: {self._summary()}")


def _memory(recipe: Recipe, dtype: str, stacked: bool) -> int:
    """The bytes that a seed cannot do without: its data, and its share of a stack on the CPU."""
    law = 8 * recipe.length * recipe.symbols
    data = (HELD_OUT * (recipe.order + 1) + 2 * BATCH * min(BATCHES_AT_ONCE, recipe.steps)) * law
    if not stacked:
        return data
    shape = recipe.architecture()
    with torch.device("meta"):
        weights = Transformer(shape).count_parameters()
    # What the backward pass keeps of each position. A table of positions adds an attention map.
    maps = 1 + {"both": 2, "none": 0}.get(recipe.positions, 1)
    head = maps * recipe.length + 3 * recipe.width
    kept = sum(layer.heads * head + layer.mlp + 3 * recipe.width for layer in shape.layers)
    number = getattr(torch, dtype).itemsize
    return data + number * (4 * weights + BATCH * recipe.length * kept)


def train(
    recipe: Recipe,
    *,
    model: Factory | None = None,
    seed: int = 0,
    seeds: int | Sequence[int] = 1,
    dtype: str | torch.dtype | None = None,
    device: str = "cpu",
    progress: bool | None = None,
) -> Trained:
    """Train one model for each seed: those that ``seeds`` lists, or that many from ``seed`` on.

    A seed's weights and data do not depend on which other seeds train beside it. ``dtype`` is
    float32 or float64, by name or as a ``torch.dtype``. Without it our models train in float32, and
    yours with the types that it has. A run in which no weight moved is an error.

    ``model`` makes a fresh module of your own, of the kind that :func:`evaluate` takes. It gets
    the same batches, schedule and clipping, and Adam at 0.003 × ``recipe.rate``. What the recipe
    says of the architecture and the optimiser is then unused. ``progress`` shows a bar on standard
    error, by default only for your own module.

    >>> trained = train(Recipe(order=1, length=8, steps=5), seeds=2)
    >>> trained.model.predict([0, 1, 0]).shape
    (2, 3, 2)
    """
    if not isinstance(recipe, Recipe):
        raise InputError("Give a recipe first: train(Recipe(order=2), model=lambda: MyModel()).")
    listed, kind = as_seeds(seeds, seed), "float32" if dtype is None else dtype_name(dtype)
    where = resolve(device, kind)
    least = len(listed) * _memory(recipe, kind, stacked=model is None and where.type == "cpu")
    check_memory(least, "Use fewer seeds at a time, shorter sequences or a smaller model.")
    numbers = tuple(listed)
    tests = np.stack([held_out(recipe, number) for number in numbers])
    *lower, best = (laplace(tests, k, recipe.symbols) for k in range(recipe.order + 1))
    baselines = np.stack([divergence(best, prediction) for prediction in lower], axis=1)
    steps = np.unique(np.linspace(0, recipe.steps, CHECKPOINTS + 1).round().astype(int))
    shown = model is not None if progress is None else progress

    with progress_bar("Training", recipe.steps * len(numbers), shown) as advance:

        def curves(updates: Iterator[int], models: Any, own: slice) -> np.ndarray:
            """The excess of the models of these seeds, ``[seed, checkpoint]``."""

            def now() -> np.ndarray:
                pairs = zip(models, tests[own], strict=True)
                laws = np.stack([log_laws(each, x, recipe.symbols) for each, x in pairs])
                return excesses(best[own], laws).mean((-2, -1))

            found = [now()]
            for step in updates:
                advance(len(tests[own]))
                if step in steps:
                    found.append(now())
            return np.stack(found, axis=1)

        if model is None:
            stack = initialise(recipe.architecture(), numbers).to(where, getattr(torch, kind))
            updates = descend(stack, recipe, numbers, optimisers(stack, recipe))
            with must_move(stack):
                excess = curves(updates, stack, slice(None))
            return Trained(recipe, numbers, stack, steps, excess, baselines)
        modules, rows = [], []
        for i, number in enumerate(numbers):
            with started(model, number, where, None if dtype is None else kind) as (module, _):
                modules.append(module)
                check_model(module, tests[i], recipe.symbols)
                updates = _descend_module(module, recipe, number)
                with must_move(module):
                    rows.append(curves(updates, [module], slice(i, i + 1)))
                # A readout that starts at zero hides a leak until it has learned to use it.
                check_model(module.eval(), tests[i], recipe.symbols)
        return Trained(recipe, numbers, modules, steps, np.concatenate(rows), baselines)
