"""One causal transformer with relative positions, for the constructions and for training.

Position n scores position i by ⟨W_K x_i + p^K[n - i], W_Q x_n⟩ and reads W_V x_i + p^V[n - i].
Every parameter may carry a leading axis of independent copies, so that several seeds train in one
pass. Shapes below leave that axis out.
"""

import math
from dataclasses import dataclass
from typing import Any, Self, SupportsIndex

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from twoheads.devices import check_memory
from twoheads.errors import InputError, check_int
from twoheads.markov.task.counting import as_tokens
from twoheads.stacks import Stack

MAX_LENGTH = 4096
POSITIONS = ("both", "keys", "values", "none")


@dataclass(frozen=True)
class Layer:
    """The shape of one layer.

    Attributes:
        heads: Attention heads, each as wide as the stream. Their outputs are added.
        positions: Which tables of relative positions each head has: ``"both"``, ``"keys"``,
            ``"values"`` or ``"none"``.
        mlp: The hidden width of a standard MLP, or the number of steps of a theorem's. 0 for none.
        blind: If true, queries and keys read a constant in place of the stream, so that attention
            depends on position alone.
    """

    heads: int = 1
    positions: str = "both"
    mlp: int = 0
    blind: bool = False

    def __post_init__(self) -> None:
        check_int("heads", self.heads, 1)
        check_int("mlp", self.mlp, 0)
        if self.positions not in POSITIONS:
            raise InputError(f"positions is {self.positions!r}; use one of {', '.join(POSITIONS)}.")


@dataclass(frozen=True)
class Architecture:
    """Everything about a :class:`Transformer` but its weights.

    Attributes:
        symbols: The size S of the alphabet.
        length: The longest sequence that the position tables cover. A standard model reads longer
            ones too: in each table, every further lag gets the mean of the table's farther half.
        width: The dimension d of the stream.
        layers: The layers, first to last.
        standard: If true, the usual pre-norm blocks, scores divided by √d and a final softmax.
            If false, the theorems' form: MLP steps h ← h + Norm(ReLU(Wh + b)) and a final ReLU.
        relu: False removes the ReLU from the theorems' MLP steps.
        norm: False removes their norm, or every layer norm of a standard model.
        start: If true, the forward pass puts a start token first, as the symbol S. Symbols,
            lengths, outputs and traces leave it out, so a row of attention may sum to less than 1.
            Forward hooks see it.
    """

    symbols: int
    length: int
    width: int
    layers: tuple[Layer, ...]
    standard: bool = True
    relu: bool = True
    norm: bool = True
    start: bool = False

    def __post_init__(self) -> None:
        check_int("symbols", self.symbols, 2)
        check_int("length", self.length, 1, MAX_LENGTH)
        check_int("width", self.width, 1)


@dataclass(frozen=True, repr=False)
class Trace:
    """What a forward pass did.

    Attributes:
        prediction: The law of the next symbol, ``[..., position, symbol]``.
        attention: For each layer, its weights ``[..., head, query, key]``.
        stream: The stream ``[..., position, width]`` after each sublayer, by name.
    """

    prediction: np.ndarray
    attention: list[np.ndarray]
    stream: dict[str, np.ndarray]

    def __repr__(self) -> str:
        return f"Trace(prediction {self.prediction.shape}; stream after {', '.join(self.stream)})"


def _zeros(*shape: int) -> nn.Parameter:
    check_memory(8 * math.prod(shape), "Use fewer symbols or copies, or a smaller width.")
    return nn.Parameter(torch.zeros(shape, dtype=torch.float64))


def _linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Wx + b on ``[batch, position, in]``, as one matrix product for each copy."""
    y = x.flatten(-3, -2) @ weight.mT
    if bias is not None:
        y += bias.unsqueeze(-2)
    return y.unflatten(-2, x.shape[-3:-1])


def _rows(table: Tensor, length: int) -> Tensor:
    """A row for each lag below ``length``. The last row alone has had too little training."""
    known = table.shape[-2]
    if length <= known:
        return table[..., :length, :]
    distant = table[..., known // 2 :, :].mean(-2, keepdim=True)
    return torch.cat([table, distant.repeat_interleave(length - known, -2)], -2)


@dataclass
class _Pass:
    """What the layers of one forward pass share, and where they record it."""

    lag: Tensor
    future: Tensor
    attention: list[Tensor] | None
    stream: dict[str, Tensor]
    layer_norm: bool
    skip: int  # 1 for a start token, which is not recorded
    depth: int = 0
    writer: str = "embedding"

    def read(self, h: Tensor, reader: str) -> Tensor:
        """A sublayer's input. The stream is recorded here, after any hook has changed it."""
        self.stream[self.writer], self.writer = h[..., self.skip :, :] if self.skip else h, reader
        return functional.layer_norm(h, h.shape[-1:]) if self.layer_norm else h


class Head(nn.Module):
    """One attention head. It holds nothing of size length² × width."""

    def __init__(self, shape: Architecture, layer: Layer, stack: tuple[int, ...]) -> None:
        super().__init__()
        square = (*stack, shape.width, shape.width)
        table = (*stack, shape.length + shape.start, shape.width)
        self.query, self.key, self.value = _zeros(*square), _zeros(*square), _zeros(*square)
        self.key_positions = _zeros(*table) if layer.positions in ("both", "keys") else None
        self.value_positions = _zeros(*table) if layer.positions in ("both", "values") else None
        self.blind = layer.blind
        self.scale = shape.width**-0.5 if shape.standard else 1.0
        self.pattern, self.from_tokens = nn.Softmax(-1), nn.Identity()
        if self.value_positions is not None:
            self.from_positions = nn.Identity()

    def forward(self, x: Tensor, lag: Tensor, future: Tensor) -> tuple[Tensor, Tensor]:
        """Return the head's output and its attention weights."""
        length = x.shape[-2]
        seen = torch.ones_like(x) if self.blind else x
        query = _linear(seen, self.query * self.scale)
        scores = query @ _linear(seen, self.key).mT
        # lag[n, i] = (n - i) mod length is its own inverse along a row, so the same gather turns
        # a row indexed by lag into one indexed by position, and back.
        lag = lag.expand_as(scores)
        if self.key_positions is not None:
            scores += _linear(query, _rows(self.key_positions, length)).gather(-1, lag)
        scores += future
        weights = self.pattern(scores)
        output = self.from_tokens(weights @ _linear(x, self.value))
        if self.value_positions is not None:
            by_lag = _linear(weights.gather(-1, lag), _rows(self.value_positions, length).mT)
            output = output + self.from_positions(by_lag)  # not in place: a hook may hold it
        return output, weights


class Step(nn.Module):
    """One step of the theorems' MLP: Norm(ReLU(Wh + b)), with Norm(z) = z / max(‖z‖, 1e-12)."""

    def __init__(self, shape: Architecture, stack: tuple[int, ...]) -> None:
        super().__init__()
        self.weight = _zeros(*stack, shape.width, shape.width)
        self.bias = _zeros(*stack, shape.width)
        self.relu, self.norm = shape.relu, shape.norm

    def forward(self, h: Tensor) -> Tensor:
        z = _linear(h, self.weight, self.bias)
        z = z.relu() if self.relu else z
        return functional.normalize(z, dim=-1) if self.norm else z


class MLP(nn.Module):
    """The standard MLP, with one hidden layer."""

    def __init__(self, shape: Architecture, hidden: int, stack: tuple[int, ...]) -> None:
        super().__init__()
        self.up, self.bias = _zeros(*stack, hidden, shape.width), _zeros(*stack, hidden)
        self.down = _zeros(*stack, shape.width, hidden)

    def forward(self, h: Tensor) -> Tensor:
        # The hidden layer is the largest tensor of a training step, so it is changed in place.
        hidden = (h.flatten(-3, -2) @ self.up.mT).add_(self.bias.unsqueeze(-2)).relu_()
        return (hidden @ self.down.mT).view_as(h)


# A plain ModuleList is never called, so a hook on it would never fire. These three are.
class Heads(nn.ModuleList):
    def forward(self, h: Tensor, *, run: _Pass) -> Tensor:
        x = run.read(h, f"attention {run.depth}")
        outputs, maps = zip(*(head(x, run.lag, run.future) for head in self), strict=True)
        if run.attention is not None:
            run.attention.append(torch.stack(maps, dim=-3)[..., run.skip :, run.skip :])
        return sum(outputs, h)


class Steps(nn.ModuleList):
    def forward(self, h: Tensor, *, run: _Pass) -> Tensor:
        for number, step in enumerate(self, 1):
            h = h + step(run.read(h, f"mlp {run.depth}.{number}"))
        return h


class Blocks(nn.ModuleList):
    def forward(self, h: Tensor, *, run: _Pass) -> Tensor:
        for block in self:
            run.depth += 1
            h = block(h, run=run)
        return h


class Block(nn.Module):
    """The heads and the MLP of one layer."""

    def __init__(self, shape: Architecture, layer: Layer, stack: tuple[int, ...]) -> None:
        super().__init__()
        self.heads = Heads(Head(shape, layer, stack) for _ in range(layer.heads))
        if shape.standard:
            self.mlp = Steps([MLP(shape, layer.mlp, stack)] if layer.mlp else [])
        else:
            self.mlp = Steps(Step(shape, stack) for _ in range(layer.mlp))

    def forward(self, h: Tensor, *, run: _Pass) -> Tensor:
        return self.mlp(self.heads(h, run=run), run=run)


class Transformer(Stack):
    """A causal transformer with relative positions in keys and values, born with zero weights.

    With ``copies``, every parameter and every output gains a leading axis of that size, and
    ``model[i]`` is a copy of one of them, without the axis. A model with no copies has length 1.

    A forward hook on any submodule fires, and what it returns is used. ``blocks``, each block, and
    its ``heads`` and ``mlp`` give the stream after them. ``mlp[j]`` gives what it adds, and
    ``heads[j]`` what it adds and its attention. In a head, ``pattern`` gives that attention, and
    ``from_tokens`` and ``from_positions`` the terms in W_V x and in p^V, which sum to its output.

    >>> from twoheads.markov import Architecture, Layer, Transformer
    >>> model = Transformer(Architecture(symbols=2, length=8, width=4, layers=(Layer(heads=2),)))
    >>> model
    Transformer(heads=(2,), width=4, symbols=2, length=8, parameters=242)
    >>> model.trace([0, 1, 1]).attention[0].shape
    (2, 3, 3)
    """

    def __init__(self, architecture: Architecture, copies: int | None = None) -> None:
        super().__init__()
        self.architecture = shape = architecture
        self.models = 1 if copies is None else copies
        check_int("copies", self.models, 1)
        self.stack = stack = () if copies is None else (copies,)
        self.embedding = _zeros(*stack, shape.width, shape.symbols + shape.start)
        # A ModuleList does not know the type of its items.
        self.blocks: Any = Blocks(Block(shape, layer, stack) for layer in shape.layers)
        self.readout = _zeros(*stack, shape.symbols, shape.width)
        self.readout_bias = _zeros(*stack, shape.symbols)

    def _take(self, weight: Tensor, place: int) -> Tensor:
        return weight[place] if self.stack else weight

    def __getitem__(self, index: SupportsIndex) -> Self:
        single = super().__getitem__(index)
        single.stack = ()
        return single

    def forward(
        self,
        tokens: Tensor,
        attention: list[Tensor] | None = None,
        stream: dict[str, Tensor] | None = None,
        *,
        raw: bool = False,
    ) -> Tensor:
        """Map ``[batch, position]`` to logits ``[batch, position, symbol]``.

        The theorems' form ends in the law itself, so its logits are that law's logarithm, with −∞
        for a zero. ``raw`` gives the readout as it is, before that form's last ReLU.
        The attention maps and the stream are added to ``attention`` and ``stream``, if given.
        """
        shape, skip = self.architecture, int(self.architecture.start)
        if tokens.shape[-1] > (longest := MAX_LENGTH if shape.standard else shape.length):
            cure = ", or make a model with a greater length" * (longest < MAX_LENGTH)
            raise InputError(
                f"The sequence has {tokens.shape[-1]:,} symbols and this model takes at most "
                f"{longest:,}; shorten it{cure}."
            )
        tokens = functional.pad(tokens, (skip, 0), value=shape.symbols)
        length = tokens.shape[-1]
        n = torch.arange(length, device=tokens.device)
        lag = (n[:, None] - n) % length
        future = self.embedding.new_full((length, length), -torch.inf).triu_(1)
        stream = {} if stream is None else stream
        run = _Pass(lag, future, attention, stream, shape.standard and shape.norm, skip)
        one_hot = functional.one_hot(tokens, shape.symbols + skip).to(self.embedding.dtype)
        h = self.blocks(_linear(one_hot, self.embedding), run=run)
        out = _linear(run.read(h, "readout"), self.readout, self.readout_bias)[..., skip:, :]
        if raw or shape.standard:
            return out
        # A broken construction may give no symbol any weight, and then rules none out.
        return out.relu().log().where(~(out <= 0).all(-1, keepdim=True), 0)

    @torch.no_grad()
    def _run(self, tokens: ArrayLike, record: bool) -> Trace:
        array = as_tokens(tokens, self.architecture.symbols)
        batch = torch.from_numpy(array.reshape(-1, array.shape[-1])).to(self.embedding.device)
        attention: list[Tensor] = []
        stream: dict[str, Tensor] = {}
        out = self(batch, attention, stream, raw=True) if record else self(batch, raw=True)

        def unbatch(x: Tensor) -> np.ndarray:
            inner = x.shape[len(self.stack) + 1 :]
            return x.reshape(*self.stack, *array.shape[:-1], *inner).cpu().numpy()

        return Trace(
            unbatch(out.softmax(-1) if self.architecture.standard else out.relu()),
            [unbatch(weights) for weights in attention],
            {name: unbatch(h) for name, h in stream.items()},
        )

    def predict(self, tokens: ArrayLike) -> np.ndarray:
        """The law of the next symbol after every position: ``[..., position, symbol]``."""
        return self._run(tokens, record=False).prediction

    def trace(self, tokens: ArrayLike) -> Trace:
        """The prediction, with every attention map and the stream after every sublayer."""
        return self._run(tokens, record=True)

    def count_parameters(self) -> int:
        """The number of entries in the weights of one copy, zeros included."""
        return sum(p.shape[len(self.stack) :].numel() for p in self.parameters())

    def __repr__(self) -> str:
        shape = self.architecture
        copies = f", copies={self.stack[0]}" if self.stack else ""
        return (
            f"Transformer(heads={tuple(layer.heads for layer in shape.layers)}, "
            f"width={shape.width}, symbols={shape.symbols}, length={shape.length}, "
            f"parameters={self.count_parameters()}{copies})"
        )
