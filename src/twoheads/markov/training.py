"""Training from a random start. Several seeds run as one stack, each with its own generator."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from twoheads.devices import resolve
from twoheads.errors import InputError, check_int, check_positive
from twoheads.markov.chains import sample_chains
from twoheads.markov.counting import divergence, laplace
from twoheads.markov.model import Architecture, Layer, Transformer
from twoheads.markov.muon import Muon

WIDTH, HIDDEN, BATCH = 16, 64, 32
WARM_UP = 50  # steps
DECAY = 0.4  # the last share of the steps, over which the rates fall to zero
CHECKPOINTS = 12
BATCHES_AT_ONCE = 100
HELD_OUT = 512
RATES = {"muon": 0.02, "tables": 0.03, "rest": 0.003}
MATRICES = ("query", "key", "value", "up", "down")
DTYPES = {"float32": torch.float32, "float64": torch.float64}


@dataclass(frozen=True)
class Recipe:
    """The task, the model and the optimiser of a training run.

    Attributes:
        order: The order k of the chains.
        symbols: The size of the alphabet.
        length: The length of each sequence.
        layers: The depth. The MLPs are sized so that every depth has about the parameters of two.
        positions: Where relative positions enter: ``"both"``, ``"keys"``, ``"values"``, ``"none"``.
        targets: ``"sampled"`` next symbols, or ``"soft"``: the Bayes-optimal law itself.
        optimiser: ``"muon"`` on the blocks' matrices and Adam on the rest, or ``"adam"`` on all.
        rate: A factor on every learning rate.
        steps: The number of updates, each on 32 fresh sequences.
    """

    order: int
    symbols: int = 2
    length: int = 32
    layers: int = 2
    positions: str = "both"
    targets: str = "sampled"
    optimiser: str = "muon"
    rate: float = 1.0
    steps: int = 1200

    def __post_init__(self) -> None:
        check_int("order", self.order, 1)
        check_int("length", self.length, self.order + 2, 512)
        check_int("layers", self.layers, 1, 3)
        check_int("steps", self.steps, 1)
        check_positive("rate", self.rate)
        if self.targets not in ("sampled", "soft"):
            raise InputError(f"targets is {self.targets!r}; use sampled or soft.")
        if self.optimiser not in ("muon", "adam"):
            raise InputError(f"optimiser is {self.optimiser!r}; use muon or adam.")
        self.architecture()

    def architecture(self) -> Architecture:
        """One head in each layer, and MLPs that bring the size to at least that of two layers."""
        layer = Layer(positions=self.positions, mlp=HIDDEN)
        two = Architecture(self.symbols, self.length, WIDTH, (layer, layer))
        bare = replace(two, layers=(replace(layer, mlp=0),) * self.layers)
        missing = Transformer(two).count_parameters() - Transformer(bare).count_parameters()
        hidden = max(1, -(-missing // (self.layers * (2 * WIDTH + 1))))
        return replace(two, layers=(replace(layer, mlp=hidden),) * self.layers)


def held_out(recipe: Recipe, seed: int, count: int = HELD_OUT) -> np.ndarray:
    """Test sequences, from a stream of random numbers that no training run uses."""
    rng = np.random.default_rng([seed, 2])
    return sample_chains(
        count, recipe.length, order=recipe.order, symbols=recipe.symbols, seed=rng
    ).tokens


def _spread(name: str, p: Tensor) -> float:
    """The standard deviation at the start: by fan-in inside a block, and small on the way out."""
    if name.endswith(("query", "key", "value", "up")):
        return 0.5 * p.shape[-1] ** -0.5
    return 1.0 if name == "embedding" else 0.02


def initialise(architecture: Architecture, seeds: Sequence[int]) -> Transformer:
    """A stack with one copy for each seed: normal weights and zero biases."""
    model = Transformer(architecture, copies=len(seeds))
    for copy, seed in enumerate(seeds):
        rng = np.random.default_rng([seed, 0])
        for name, p in model.named_parameters():
            if not name.endswith("bias"):
                p.data[copy] = torch.from_numpy(rng.normal(0, _spread(name, p), p.shape[1:]))
    return model


def batches(recipe: Recipe, seed: int) -> Iterator[tuple[Tensor, Tensor]]:
    """Fresh inputs ``[batch, position]`` and targets ``[batch, position, symbol]``, for ever."""
    rng = np.random.default_rng([seed, 1])
    order, symbols = recipe.order, recipe.symbols
    while True:
        count = BATCH * min(BATCHES_AT_ONCE, recipe.steps)
        drawn = sample_chains(count, recipe.length + 1, order=order, symbols=symbols, seed=rng)
        inputs = drawn.tokens[:, :-1]
        if recipe.targets == "soft":
            targets = laplace(inputs, order, symbols)
        else:
            targets = np.eye(symbols).take(drawn.tokens[:, 1:], axis=0)
        yield from zip(
            torch.from_numpy(inputs).split(BATCH),
            torch.from_numpy(targets).split(BATCH),
            strict=True,
        )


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


def descend(
    model: Transformer, recipe: Recipe, seeds: Sequence[int], rules: list[torch.optim.Optimizer]
) -> Iterator[int]:
    """Update the stack ``recipe.steps`` times, yielding the number of updates after each."""
    groups = [(group, group["lr"]) for rule in rules for group in rule.param_groups]
    parameters = list(model.parameters())
    sources = [batches(recipe, seed) for seed in seeds]
    for step in range(recipe.steps):
        factor = min(1, (step + 1) / WARM_UP) * min(1, (1 - step / recipe.steps) / DECAY)
        for group, peak in groups:
            group["lr"] = peak * factor
        inputs, targets = map(torch.stack, zip(*map(next, sources), strict=True))
        logits = model(inputs.to(model.embedding.device))
        # A softmax over a short last axis is slow, so the symbols go to the front.
        surprise = -logits.movedim(-1, 0).contiguous().log_softmax(0)
        loss = (targets.to(logits).movedim(-1, 0) * surprise).sum() / (BATCH * recipe.length)
        gradients = torch.autograd.grad(loss, parameters)
        # Each copy's gradient is clipped to norm 1 by itself, so that the seeds stay independent.
        norms = torch.cat([g.flatten(1) for g in gradients], dim=1).norm(dim=1).clamp(min=1)
        for p, g in zip(parameters, gradients, strict=True):
            p.grad = (g / norms.view(-1, *[1] * (g.dim() - 1))).contiguous()
        for rule in rules:
            rule.step()
        yield step + 1


@dataclass(frozen=True, repr=False)
class Trained:
    """Trained models, one for each seed, and their learning curves.

    Attributes:
        recipe: How they were trained.
        seeds: The seeds, in the order of the stack.
        model: The stack of models; its outputs have a leading axis of seeds.
        steps: The number of updates at each checkpoint.
        excess: KL(Laplace of order k ‖ model) on held-out sequences, ``[seed, checkpoint]``.
        baselines: The same for the Laplace predictors of order 0 to k - 1, ``[seed, order]``.
    """

    recipe: Recipe
    seeds: tuple[int, ...]
    model: Transformer
    steps: np.ndarray
    excess: np.ndarray
    baselines: np.ndarray

    @property
    def gap_fraction(self) -> np.ndarray:
        """For each seed, the final excess as a share of that of counting with order k - 1."""
        return self.excess[:, -1] / self.baselines[:, -1]

    def _summary(self) -> str:
        recipe = self.recipe
        return (
            f"order {recipe.order}, {recipe.layers} layer{'s' * (recipe.layers > 1)}, "
            f"{recipe.steps:,} steps on {recipe.targets} targets"
        )

    def __repr__(self) -> str:
        gaps = ", ".join(f"{gap:.2f}" for gap in self.gap_fraction)
        return f"Trained({self._summary()}; gap fraction {gaps})"

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{seed}</td><td>{excess:.4f}</td><td>{gap:.3f}</td></tr>"
            for seed, excess, gap in zip(
                self.seeds, self.excess[:, -1], self.gap_fraction, strict=True
            )
        )
        return (
            f"<table><caption>Trained: {html.escape(self._summary())}</caption><thead><tr>"
            "<th>Seed</th><th>Excess (nats)</th><th>Gap fraction</th></tr></thead>"
            f"<tbody>{rows}</tbody></table>"
        )


def train(
    recipe: Recipe, *, seed: int = 0, seeds: int = 1, dtype: str = "float32", device: str = "cpu"
) -> Trained:
    """Train one model for each of ``seeds`` seeds, counting from ``seed``.

    A seed's weights and data do not depend on which other seeds train beside it.

    >>> trained = train(Recipe(order=1, length=8, steps=5), seeds=2)
    >>> trained.model.predict([0, 1, 0]).shape
    (2, 3, 2)
    """
    check_int("seed", seed, 0)
    check_int("seeds", seeds, 1)
    if dtype not in DTYPES:
        raise InputError(f"dtype is {dtype!r}; use float32 or float64.")
    numbers = tuple(range(seed, seed + seeds))
    model = initialise(recipe.architecture(), numbers).to(resolve(device), DTYPES[dtype])
    tests = np.stack([held_out(recipe, number) for number in numbers])
    *lower, best = (laplace(tests, k, recipe.symbols) for k in range(recipe.order + 1))
    steps = np.unique(np.linspace(0, recipe.steps, CHECKPOINTS + 1).round().astype(int))
    excess = [divergence(best, predict_own(model, tests))]
    for step in descend(model, recipe, numbers, optimisers(model, recipe)):
        if step in steps:
            excess.append(divergence(best, predict_own(model, tests)))
    baselines = np.stack([divergence(best, prediction) for prediction in lower], axis=1)
    return Trained(recipe, numbers, model, steps, np.stack(excess, axis=1), baselines)


@torch.no_grad()
def predict_own(model: Transformer, tokens: np.ndarray) -> np.ndarray:
    """Each copy's prediction on sequences of its own, ``[copy, batch, position]``."""
    parts = torch.from_numpy(tokens).to(model.embedding.device).split(BATCH, dim=1)
    return torch.cat([model(part) for part in parts], dim=1).cpu().double().softmax(-1).numpy()
