"""What a training run is: its task, its model at the start, and its schedule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from twoheads.errors import InputError, check_int, check_positive
from twoheads.markov.model import Architecture, Layer, Transformer
from twoheads.markov.scoring import check_task
from twoheads.markov.task.chains import generator
from twoheads.markov.task.tasks import RandomChains

EASIER = 0.7  # the share of a curriculum's steps that comes before the task itself
SHORTER = 2 / 3  # the length of one of its stages, as a share of the next one's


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
        optimiser: ``"muon"`` on the hidden matrices and Adam on the rest, or ``"adam"`` on all.
        rate: A factor on every learning rate.
        steps: The number of updates, each on 32 fresh sequences.
        decay: The last share of the steps, over which the rates fall to zero.
        curriculum: If true, easier tasks take the first 70% of the steps; see :meth:`stages`.
        mlp: False leaves out the MLPs.
        norm: False leaves out the layer norms.
        blind: If true, layer 1's attention depends on position alone, as in the paper's theorems.
        width: The dimension of the stream.
        heads: The heads in each layer, each as wide as the stream.
        hidden: The hidden width of each MLP, in a model of two layers.
        alpha: The Dirichlet prior of the chains' rows; see :func:`sample_chains`.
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
    decay: float = 0.4
    curriculum: bool = False
    mlp: bool = True
    norm: bool = True
    blind: bool = False
    width: int = 16
    heads: int = 1
    hidden: int = 64
    alpha: float = 1.0

    def __post_init__(self) -> None:
        check_task(self.order, self.symbols, self.length, longest=512)
        check_int("layers", self.layers, 1, 3)
        check_int("steps", self.steps, 1)
        check_int("width", self.width, 1, 512)
        check_int("heads", self.heads, 1, 16)
        check_int("hidden", self.hidden, 1, 4096)
        check_positive("rate", self.rate)
        check_positive("decay", self.decay)
        check_positive("alpha", self.alpha)
        if self.decay > 1:
            raise InputError(f"decay is a share of the steps, so at most 1, not {self.decay}.")
        for name in ("curriculum", "mlp", "norm", "blind"):
            if getattr(self, name) not in (True, False):
                raise InputError(f"{name} must be True or False, not {getattr(self, name)!r}.")
        if self.targets not in ("sampled", "soft"):
            raise InputError(f"targets is {self.targets!r}; use sampled or soft.")
        if self.optimiser not in ("muon", "adam"):
            raise InputError(f"optimiser is {self.optimiser!r}; use muon or adam.")
        self.architecture()

    def task(self) -> RandomChains:
        """The chains that it trains on, unless :func:`train` is given another task."""
        return RandomChains(self.order, self.symbols, self.alpha)

    def architecture(self) -> Architecture:
        """The model's shape, with MLPs that bring its size to at least that of two layers."""
        layer = Layer(self.heads, self.positions, self.hidden)
        two = Architecture(self.symbols, self.length, self.width, (layer, layer), norm=self.norm)
        bare = replace(two, layers=(replace(layer, mlp=0),) * self.layers)
        with torch.device("meta"):  # to count the weights, and not to hold them
            missing = Transformer(two).count_parameters() - Transformer(bare).count_parameters()
        hidden = max(1, -(-missing // (self.layers * (2 * self.width + 1))))
        first, *rest = (replace(layer, mlp=hidden if self.mlp else 0),) * self.layers
        return replace(two, layers=(replace(first, blind=self.blind), *rest))

    def transformer(self, seed: int = 0) -> Transformer:
        """A fresh random model in float32: the one from which :func:`train` starts this seed.

        >>> from twoheads.markov import Recipe
        >>> Recipe(order=2, width=32, heads=2).transformer()
        Transformer(heads=(2, 2), width=32, symbols=2, length=32, parameters=28930)
        """
        return initialise(self.architecture(), [seed])[0].float()

    def stages(self) -> list[tuple[int, int, int]]:
        """The order, length and number of steps of each stage of training.

        A curriculum climbs from order 2 to k on short sequences, and ends on the task itself.
        Each stage has two thirds of the next one's length.

        >>> from twoheads.markov import Recipe
        >>> Recipe(order=3, length=36, steps=1000, curriculum=True).stages()
        [(2, 16, 350), (3, 24, 350), (3, 36, 300)]
        """
        orders = range(2, self.order + 1) if self.curriculum else range(0)
        each = int(EASIER * self.steps / max(1, len(orders)))
        easier = [
            (k, max(k + 2, round(self.length * SHORTER ** (self.order + 1 - k))), each)
            for k in orders
        ]
        return [*easier, (self.order, self.length, self.steps - each * len(orders))]


def _spread(name: str, p: Tensor) -> float:
    """The standard deviation at the start: by fan-in inside a block, and small on the way out."""
    if name.endswith(("query", "key", "value", "up")):
        return 0.5 * p.shape[-1] ** -0.5
    return 1.0 if name == "embedding" else 0.02


def initialise(architecture: Architecture, seeds: Sequence[int]) -> Transformer:
    """A stack with one copy for each seed: normal weights and zero biases."""
    model = Transformer(architecture, copies=len(seeds))
    for copy, seed in enumerate(seeds):
        rng = generator(seed, "weights")
        for name, p in model.named_parameters():
            if not name.endswith("bias"):
                p.data[copy] = torch.from_numpy(rng.normal(0, _spread(name, p), p.shape[1:]))
    return model
