"""Training from a random start. Several seeds run as one stack, each with its own generator."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twoheads.devices import check_memory, dtype_name, resolve
from twoheads.errors import InputError, check_int
from twoheads.foreign import Factory, logits_of, must_move, started, update
from twoheads.markov.model import Transformer
from twoheads.markov.scoring import HELD_OUT, check_model, excesses, gaps_of, held_out, log_laws
from twoheads.markov.task.chains import generator
from twoheads.markov.task.counting import divergence, laplace
from twoheads.markov.task.tasks import RandomChains, Task, check_members, law, sampled
from twoheads.markov.training.recipe import Recipe, initialise
from twoheads.markov.training.rules import Rules, optimisers, sort_weights
from twoheads.progress import progress_bar
from twoheads.stacks import as_seeds
from twoheads.tables import html_table

BATCH = 32
WARM_UP = 50  # steps
BATCHES_AT_ONCE = 100
Batch = tuple[Tensor, Tensor]


def batches(recipe: Recipe, seed: int, task: Task | None = None) -> Iterator[Batch]:
    """Each step's fresh inputs ``[batch, position]`` and targets ``[batch, position, symbol]``."""
    rng, count = generator(seed, "training"), BATCH * min(BATCHES_AT_ONCE, recipe.steps)
    for order, length, steps in recipe.stages():
        stage = replace(recipe.task(), order=order) if task is None else task
        for done in range(0, steps, BATCHES_AT_ONCE):
            tokens = sampled(stage, count, length + 1, rng)[: BATCH * (steps - done)]
            inputs = tokens[:, :-1]
            if recipe.targets == "soft":
                targets = law(stage, inputs)
            else:
                targets = (tokens[:, 1:, None] == np.arange(stage.symbols)).astype(float)
            x, y = torch.from_numpy(inputs), torch.from_numpy(targets)
            yield from zip(x.split(BATCH), y.split(BATCH), strict=True)


def _schedule(recipe: Recipe, rules: list[torch.optim.Optimizer]) -> Iterator[int]:
    """Set the learning rates for each step, and yield its number, from 1."""
    groups = [(group, group["lr"]) for rule in rules for group in rule.param_groups]
    for step in range(recipe.steps):
        factor = min(1, (step + 1) / WARM_UP) * min(1, (1 - step / recipe.steps) / recipe.decay)
        for group, peak in groups:
            group["lr"] = peak * factor
        yield step + 1


def descend(
    model: Transformer,
    recipe: Recipe,
    seeds: Sequence[int],
    rules: list[torch.optim.Optimizer],
    task: Task | None = None,
) -> Iterator[int]:
    """Update the stack ``recipe.steps`` times, yielding the number of updates after each."""
    parameters = list(model.parameters())
    sources = [batches(recipe, seed, task) for seed in seeds]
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


def _descend_module(
    module: nn.Module, recipe: Recipe, source: Iterator[Batch], rules: list[torch.optim.Optimizer]
) -> Iterator[int]:
    """The same for one module of any kind."""
    for step, (x, y) in zip(_schedule(recipe, rules), source, strict=True):
        logits = logits_of(module, x, batch=len(x), position=x.shape[1], symbol=recipe.symbols)
        update(module, rules, nn.functional.cross_entropy(logits.mT, y.to(logits).mT), clip=1)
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
        excess: KL(best predictor ‖ model) on held-out sequences, ``[seed, checkpoint]``.
        baselines: The same for the Laplace predictors of order 0 to k - 1, ``[seed, order]``.
            A task of your own has one column, for its baseline.
        rules: For each weight's name, what moved it: ``"muon"``, ``"adam"`` or ``"table"``.
        task: The class of a task of your own, if one took the place of the recipe's chains.
    """

    recipe: Recipe
    seeds: tuple[int, ...]
    model: Any
    steps: np.ndarray
    excess: np.ndarray
    baselines: np.ndarray
    rules: Rules = field(default_factory=dict)
    task: str = ""

    @property
    def gap_fraction(self) -> np.ndarray:
        """For each seed, the final excess as a share of the baseline's (on chains, order k - 1).

        It is NaN with no baseline or no gap: in short sequences, long contexts never repeat.
        """
        gap = self.baselines[:, -1]
        return self.excess[:, -1] / np.where(gap > 0, gap, np.nan)

    def _gaps(self, places: int) -> list[str]:
        short = "contexts this long never repeated; lower the order"
        none = f"undefined ({'the task has no weaker baseline' if self.task else short})"
        return [none if np.isnan(gap) else f"{gap:.{places}f}" for gap in self.gap_fraction]

    def _summary(self) -> str:
        recipe = self.recipe
        model = f"{recipe.layers} layer{'s' * (recipe.layers > 1)}"
        if not isinstance(self.model, Transformer):
            used = "Muon and Adam" if "muon" in self.rules.values() else "Adam"
            model = f"{type(self.model[0]).__name__} by {used}"
        chains = f"order {recipe.order}" + f", α = {recipe.alpha:g}" * (recipe.alpha != 1)
        return (
            f"{self.task or chains}, {model}, "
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


def _test(recipe: Recipe, task: Task | None, seed: int) -> tuple[np.ndarray, ...]:
    """A seed's test set, its best law, and the excess of each baseline."""
    if task is None:
        tokens, orders = held_out(recipe.task(), recipe.length, seed), range(recipe.order + 1)
        *lower, best = (laplace(tokens, k, recipe.symbols, recipe.alpha) for k in orders)
        return tokens, best, np.array([divergence(best, each) for each in lower])
    tokens = held_out(task, recipe.length, seed)
    best = law(task, tokens)
    return tokens, best, gaps_of(task, tokens, best).mean(keepdims=True)


def train(
    recipe: Recipe,
    *,
    model: Factory | None = None,
    task: Task | None = None,
    assign: Rules | None = None,
    checkpoints: int = 12,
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

    ``model`` makes a fresh module of your own, of the kind that :func:`evaluate` takes, in place of
    the recipe's architecture. A ``task`` takes the place of its order, symbols and α. The test set
    is scored at the start and at ``checkpoints`` further steps. ``progress`` shows a bar on
    standard error, by default only for your own module.

    Every model's weights are sorted by one rule. Hidden matrices get the recipe's optimiser, and
    embeddings, the read-out and whatever is not a real matrix get Adam. An embedding is an
    ``nn.Embedding`` or has ``embed`` in its name, and a read-out has ``readout`` or ``lm_head``.
    Failing that, they are the first and the last matrix with a side as long as the alphabet, and
    for the read-out one with a row for each symbol is preferred.
    A weight or layer whose name ends in ``positions`` is a ``"table"``, which gets Adam at ten
    times the rate. ``assign={"gru.*": "adam"}`` overrides all this, and the result's ``rules``
    say what was used.

    >>> from twoheads.markov import Recipe, train
    >>> trained = train(Recipe(order=1, length=8, steps=5), seeds=2)
    >>> trained.model.predict([0, 1, 0]).shape
    (2, 3, 2)
    """
    if not isinstance(recipe, Recipe):
        raise InputError("Give a recipe first: train(Recipe(order=2), model=lambda: MyModel()).")
    check_int("checkpoints", checkpoints, 1)
    if type(task) is RandomChains:  # the recipe can record this task in full
        recipe, task = replace(recipe, **asdict(task)), None
    if task is not None:
        check_members(task)
        if recipe.curriculum:
            raise InputError("The curriculum climbs through the book's chains; leave it out.")
        recipe = replace(recipe, symbols=task.symbols)
    listed, kind = as_seeds(seeds, seed), "float32" if dtype is None else dtype_name(dtype)
    where = resolve(device, kind)
    least = len(listed) * _memory(recipe, kind, stacked=model is None and where.type == "cpu")
    check_memory(least, "Use fewer seeds at a time, shorter sequences or a smaller model.")
    numbers = tuple(listed)
    sets = [_test(recipe, task, number) for number in numbers]
    tests, best, baselines = map(np.stack, zip(*sets, strict=True))
    steps = np.unique(np.linspace(0, recipe.steps, checkpoints + 1).round().astype(int))
    name = "" if task is None else type(task).__name__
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
            rules = sort_weights(stack, recipe, assign)
            updates = descend(stack, recipe, numbers, optimisers(stack, recipe, rules), task)
            with must_move(stack):
                excess = curves(updates, stack, slice(None))
            return Trained(recipe, numbers, stack, steps, excess, baselines, rules, name)
        modules, rows = [], []
        for i, number in enumerate(numbers):
            with started(model, number, where, None if dtype is None else kind) as (module, _):
                modules.append(module)
                check_model(module, tests[i], recipe.symbols)
                rules, source = sort_weights(module, recipe, assign), batches(recipe, number, task)
                updates = _descend_module(module, recipe, source, optimisers(module, recipe, rules))
                with must_move(module):
                    rows.append(curves(updates, [module], slice(i, i + 1)))
                # A readout that starts at zero hides a leak until it has learned to use it.
                check_model(module.eval(), tests[i], recipe.symbols)
        return Trained(
            recipe, numbers, modules, steps, np.concatenate(rows), baselines, rules, name
        )
