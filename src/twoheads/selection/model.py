"""One attention layer, read at the query. Hand-built and trained weights both live here."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from twoheads.devices import dtype_name
from twoheads.errors import InputError, check_int
from twoheads.foreign import Model, borrowed, check_outputs, checked, logits_of
from twoheads.selection.task import Task
from twoheads.stacks import Stack, as_seeds

MAX_WEIGHTS = 200_000_000  # 1.6 GB in float64
AT_ONCE = 1024  # inputs in one call of a model whose size is unknown
NORM_EPSILON = 1e-5  # as in nn.LayerNorm
DTYPES = ("float16", "bfloat16", "float32", "float64")


@dataclass(frozen=True)
class Architecture:
    """The shape of a model. The defaults give the theorem's: attention alone, output tied.

    Every head has the full ``width`` (d), and the heads are summed. Then come, if asked for, the
    ``residual``, an MLP with ``mlp`` hidden units, and a layer ``norm`` with a gain.
    """

    heads: int = 1
    width: int = 16
    residual: bool = False
    norm: bool = False
    norm_bias: bool = False
    mlp: int = 0
    untied: bool = False
    output_bias: bool = False

    def __post_init__(self) -> None:
        check_int("The number of heads", self.heads, 1)
        check_int("The width", self.width, 1)
        check_int("The MLP's width", self.mlp, 0)
        if self.norm_bias and not self.norm:
            raise InputError("norm_bias is the layer norm's bias, so it needs norm=True.")

    def __str__(self) -> str:
        extras = [f.name for f in fields(self) if getattr(self, f.name) is True]
        extras += [f"MLP of {self.mlp}"] * (self.mlp > 0)
        heads = f"{self.heads} head{'s' * (self.heads > 1)}"
        return ", ".join([heads, f"width {self.width}", *extras])


@dataclass(frozen=True)
class Activations:
    """What a forward pass computes at the query."""

    logits: Tensor
    """[model, input, vertex]"""
    scores: Tensor
    """[model, head, input, position], before the softmax"""
    attention: Tensor
    """[model, head, input, position]"""
    stream: Tensor
    """[model, input, width], before the MLP and the norm"""


def _shapes(vertices: int, length: int, shape: Architecture) -> dict[str, tuple[int, ...]]:
    d = shape.width
    shapes: dict[str, tuple[int, ...]] = {"token": (vertices + 3, d), "position": (length, d)}
    shapes |= dict.fromkeys(("query", "key", "value"), (shape.heads, d, d))
    if shape.mlp:
        shapes |= {"up": (shape.mlp, d), "up_bias": (shape.mlp, 1), "down": (d, shape.mlp)}
    optional = {
        "gain": (shape.norm, (d, 1)),
        "norm_bias": (shape.norm_bias, (d, 1)),
        "output": (shape.untied, (vertices, d)),
        "output_bias": (shape.output_bias, (vertices, 1)),
    }
    return shapes | {name: size for name, (wanted, size) in optional.items() if wanted}


class Weights(nn.ParameterDict):
    """The forward pass fetches its weights by a call, so that a hook can see or replace them."""

    __call__ = nn.Module.__call__  # which a ParameterDict refuses

    def forward(self) -> dict[str, Tensor]:
        return dict(self.items())


def _query_input(w: Any) -> Tensor:
    return w["token"][:, -1] + w["position"][:, -1]


def _readout(w: Any) -> Tensor:
    return w["output"] if "output" in w else w["token"][:, :-3]


class Transformer(Stack):
    """A stack of independent one-layer transformers, one for each seed.

    Each entry of ``weights`` has the stack as its first axis, and matrices act on column vectors.
    With ``seeds=None`` the stack holds one model of zeros, for a construction to fill.
    ``model[i]`` is a copy of one model, as a stack of one. A forward hook on ``weights`` gets them
    as a dict, and may return others for that pass.

    >>> from twoheads.selection import Architecture, Transformer, cycle, endpoint_task
    >>> model = Transformer(3, Architecture(heads=2, width=8), seeds=range(4))
    >>> model
    Transformer(4 models on 3 vertices: 2 heads, width 8)
    >>> model(endpoint_task(cycle(3)).tokens).shape
    torch.Size([4, 6, 3])
    """

    def __init__(
        self,
        vertices: int,
        architecture: Architecture,
        *,
        length: int = 4,
        seeds: int | Sequence[int] | None = (0,),
        dtype: str | torch.dtype = torch.float64,
    ) -> None:
        super().__init__()
        check_int("The number of vertices", vertices, 2)
        check_int("The length", length, 2)
        self.vertices, self.length, self.architecture = vertices, length, architecture
        seeds = () if seeds is None else as_seeds(seeds)
        self.models, kind = len(seeds) or 1, getattr(torch, dtype_name(dtype, DTYPES))
        shapes = _shapes(vertices, length, architecture)
        self.size = sum(map(math.prod, shapes.values()))
        drawn = max(map(math.prod, shapes.values())) if seeds else 0  # held twice while it is drawn
        if (needed := self.models * self.size + drawn) > MAX_WEIGHTS:
            raise InputError(
                f"This would take {needed:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Use a smaller width or graph, or fewer seeds."
            )
        weights = {n: torch.zeros(self.models, *size, dtype=kind) for n, size in shapes.items()}
        for index, seed in enumerate(seeds):
            check_int("A seed", seed, 0, 2**32 - 1)
            generator = torch.Generator().manual_seed(seed)
            for name, size in shapes.items():
                if name != "gain" and not name.endswith("bias"):
                    draw = torch.randn(size, generator=generator, dtype=torch.float64)
                    weights[name][index] = draw.div_(math.sqrt(size[-1]))
                    del draw
        if architecture.norm:
            weights["gain"] += 1
        self.weights = Weights(weights)

    def __repr__(self) -> str:
        count = f"{self.models} model{'s' * (self.models > 1)}"
        return f"Transformer({count} on {self.vertices:,} vertices: {self.architecture})"

    @property
    def readout(self) -> Tensor:
        """The output direction of each vertex, [model, vertex, width]."""
        return _readout(self.weights)

    @property
    def query_input(self) -> Tensor:
        """The embedding of ``#`` at the last position, [model, width]."""
        return _query_input(self.weights)

    @torch.no_grad()
    def trace(self, inputs: Task | ArrayLike) -> Activations:
        """The activations, without gradients, on a task or on its tokens, one input or many."""
        last = self.vertices + 2
        given = inputs.tokens if isinstance(inputs, Task) else inputs
        tokens = torch.atleast_2d(torch.as_tensor(given, device=self.readout.device))
        if tokens.is_floating_point() or ((tokens < 0) | (tokens > last)).any():
            raise InputError(f"This model's tokens are the whole numbers from 0 to {last}.")
        inside: dict[str, Tensor] = {}
        return Activations(self(tokens.long(), inside), **inside)

    def forward(self, tokens: Tensor, inside: dict[str, Tensor] | None = None) -> Tensor:
        """Map tokens [input, position], which end in ``#``, to logits [model, input, vertex].

        The tensor also has the fields of :class:`Activations` as attributes, with their gradients.
        Those other than the logits are added to ``inside``, if given.
        """
        w, shape = self.weights(), self.architecture
        vocabulary = self.vertices + 3
        if tokens.shape[1:] != (self.length,) or (tokens[:, -1] != vocabulary - 1).any():
            raise InputError(
                f"This model reads {self.length} tokens on {self.vertices} vertices, ending in #. "
                "Give it a task of that form."
            )
        # An embedding is a token's row plus a position's, and the query never changes. So score
        # and project the rows of this small table, and not each input's embeddings.
        table = torch.cat([w["token"], w["position"]], dim=1)
        query = (w["query"] @ _query_input(w)[:, None, :, None]).mT
        row_scores = (query @ w["key"]).squeeze(2) @ table.mT / math.sqrt(shape.width)

        # Inputs run along the last axis from here on, where the CPU vectorises best.
        index = tokens.T.contiguous().expand(self.models, shape.heads, -1, -1)
        scores = row_scores.gather(2, index.flatten(2)).view(index.shape)
        scores = scores + row_scores[..., vocabulary:, None]
        attention = scores.softmax(2)
        mix = attention.new_zeros(self.models, shape.heads, table.shape[1], len(tokens))
        mix.scatter_add_(2, index, attention)
        mix[:, :, vocabulary:] = attention  # [model, head, row, input]
        residual = _query_input(w)[:, None] * shape.residual
        if len(tokens) > table.shape[1]:
            # Each head's column of the mix sums to 2, so the rows can carry the residual too.
            rows = (table[:, None] @ w["value"].mT).flatten(1, 2) + residual / (2 * shape.heads)
            stream = mix.flatten(1, 2).mT @ rows
        else:  # the same product, in the order that is cheaper for a wide model on few inputs
            stream = (mix.mT @ table[:, None] @ w["value"].mT).sum(1) + residual
        inside = {} if inside is None else inside
        inside |= {"scores": scores.mT, "attention": attention.mT, "stream": stream}
        logits = self._read_out(stream, w)
        out = logits.view_as(logits)  # a tensor that held itself would outlive its last use
        vars(out).update(inside, logits=logits)
        return out

    def _read_out(self, x: Tensor, w: dict[str, Tensor]) -> Tensor:
        shape, directions = self.architecture, _readout(w)
        if shape.mlp:
            x = x + torch.relu(x @ w["up"].mT + w["up_bias"].mT) @ w["down"].mT
        if shape.norm:
            x = nn.functional.layer_norm(x, (shape.width,), eps=NORM_EPSILON)
            directions = directions * w["gain"].mT
        logits = x @ directions.mT
        if shape.norm_bias:
            logits = logits + (_readout(w) @ w["norm_bias"]).mT
        return logits + w["output_bias"].mT if shape.output_bias else logits


def leads(logits: Tensor, answers: Tensor) -> Tensor:
    """By how much the answer's logit beats the best other one, [model, input]."""
    index = answers.expand(len(logits), 1, -1)
    return logits.mT.gather(1, index)[:, 0] - logits.mT.scatter(1, index, -math.inf).amax(1)


@torch.no_grad()
def margins(model: Model, task: Task) -> Tensor:
    """By how much the answer's logit beats the best other one on each input, [model, input]."""
    if not isinstance(task, Task):
        raise InputError(f"Give a task, such as endpoint_task(graph), not a {type(task).__name__}.")
    if not isinstance(model, Transformer):
        parts = task.tokens.split(AT_ONCE)
        check_outputs(model, parts[0], input=len(parts[0]), vertex=task.vertices)
        with borrowed(model):
            logits = (logits_of(model, x, input=len(x), vertex=task.vertices) for x in parts)
            pairs = zip(logits, task.answers.split(AT_ONCE), strict=True)
            return torch.cat([leads(checked(x)[None], y) for x, y in pairs], 1)
    per_input = model.models * model.architecture.heads * (model.vertices + model.length)
    per_input += model.models * (model.architecture.width + model.architecture.mlp)
    size, device = max(1, 2_000_000 // per_input), model.readout.device
    batches = zip(task.tokens.split(size), task.answers.split(size), strict=True)
    return torch.cat([leads(model(x.to(device)), y.to(device)) for x, y in batches], 1).cpu()


def correct(model: Model, task: Task) -> Tensor:
    """Whether each model gets each input right, [model, input]. A tie counts as wrong."""
    return margins(model, task) > 0


def accuracy(model: Model, task: Task) -> Tensor:
    """The share of inputs that each model of the stack gets right.

    Here, in :func:`correct` and in :func:`margins`, the model may be any callable from tokens
    [input, position] to logits [input, vertex], and then counts as a stack of one. A module runs
    in evaluation mode on its own device, and is left as it was. Probabilities in place of logits,
    NaN and random outputs are refused.

    >>> from twoheads.selection import accuracy, cycle, endpoint_task, one_head
    >>> accuracy(one_head([0, 1]), endpoint_task(cycle(2))).item()
    0.75
    """
    return correct(model, task).double().mean(1)
