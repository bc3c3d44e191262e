"""One attention layer, read at the query. Hand-built and trained weights both live here."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields

import torch
from torch import Tensor, nn

from twoheads.errors import InputError, check_int
from twoheads.selection.task import Task

MAX_WEIGHTS = 200_000_000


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


class Transformer(nn.Module):
    """A stack of independent one-layer transformers, one for each seed.

    Each entry of ``weights`` has the stack as its first axis, and matrices act on column vectors.
    With ``seeds=None`` the stack holds one model of zeros, for a construction to fill.

    >>> from twoheads.selection import cycle, endpoint_task
    >>> model = Transformer(3, Architecture(heads=2, width=8), seeds=range(4))
    >>> model
    Transformer(4 models on 3 vertices: 2 heads, width 8)
    >>> model(endpoint_task(cycle(3)).tokens).logits.shape
    torch.Size([4, 6, 3])
    """

    def __init__(
        self,
        vertices: int,
        architecture: Architecture,
        *,
        length: int = 4,
        seeds: Sequence[int] | None = (0,),
        dtype: torch.dtype = torch.float64,
    ) -> None:
        super().__init__()
        check_int("The number of vertices", vertices, 2)
        check_int("The length", length, 2)
        self.vertices, self.length, self.architecture = vertices, length, architecture
        self.models = 1 if seeds is None else len(seeds)
        check_int("The number of seeds", self.models, 1)
        shapes = _shapes(vertices, length, architecture)
        self.size = sum(map(math.prod, shapes.values()))
        if self.models * self.size > MAX_WEIGHTS:
            raise InputError(
                f"This would take {self.models * self.size:,} weights, and the limit is "
                f"{MAX_WEIGHTS:,}. Use a smaller width or graph, or fewer seeds."
            )
        weights = {n: torch.zeros(self.models, *size, dtype=dtype) for n, size in shapes.items()}
        for index, seed in enumerate(seeds or ()):
            check_int("A seed", seed, 0, 2**32 - 1)
            generator = torch.Generator().manual_seed(int(seed))
            for name, size in shapes.items():
                if name != "gain" and not name.endswith("bias"):
                    draw = torch.randn(size, generator=generator, dtype=torch.float64)
                    weights[name][index] = draw / math.sqrt(size[-1])
        if architecture.norm:
            weights["gain"] += 1
        self.weights = nn.ParameterDict(weights)

    def __repr__(self) -> str:
        count = f"{self.models} model{'s' * (self.models > 1)}"
        return f"Transformer({count} on {self.vertices:,} vertices: {self.architecture})"

    def __getitem__(self, index: int) -> "Transformer":
        """A copy of one model of the stack."""
        single = copy.deepcopy(self)
        single.models = 1
        for name, weight in self.weights.items():
            single.weights[name].data = weight.detach()[index, None].clone()
        return single

    @property
    def readout(self) -> Tensor:
        """The output direction of each vertex, [model, vertex, width]."""
        w = self.weights
        return w["output"] if self.architecture.untied else w["token"][:, : self.vertices]

    @property
    def query_input(self) -> Tensor:
        """The embedding of ``#`` at the last position, [model, width]."""
        return self.weights["token"][:, -1] + self.weights["position"][:, -1]

    def forward(self, tokens: Tensor) -> Activations:
        """Run every model on ``tokens`` of shape [input, position], which end in ``#``."""
        w, shape = self.weights, self.architecture
        vocabulary = self.vertices + 3
        if tokens.shape[1:] != (self.length,) or (tokens[:, -1] != vocabulary - 1).any():
            raise InputError(
                f"This model reads {self.length} tokens on {self.vertices} vertices, ending in #. "
                "Give it a task of that form."
            )
        # An embedding is a token's row plus a position's, and the query never changes. So score
        # and project the rows of this small table, and not each input's embeddings.
        table = torch.cat([w["token"], w["position"]], dim=1)
        query = (w["query"] @ self.query_input[:, None, :, None]).mT
        row_scores = (query @ w["key"]).squeeze(2) @ table.mT / math.sqrt(shape.width)

        # Inputs run along the last axis from here on, where the CPU vectorises best.
        index = tokens.T.contiguous().expand(self.models, shape.heads, -1, -1)
        scores = row_scores.gather(2, index.flatten(2)).view(index.shape)
        scores = scores + row_scores[..., vocabulary:, None]
        attention = scores.softmax(2)
        mix = attention.new_zeros(self.models, shape.heads, table.shape[1], len(tokens))
        mix.scatter_add_(2, index, attention)
        mix[:, :, vocabulary:] = attention  # [model, head, row, input]
        residual = self.query_input[:, None] * shape.residual
        if len(tokens) > table.shape[1]:
            # Each head's column of the mix sums to 2, so the rows can carry the residual too.
            rows = (table[:, None] @ w["value"].mT).flatten(1, 2) + residual / (2 * shape.heads)
            stream = mix.flatten(1, 2).mT @ rows
        else:  # the same product, in the order that is cheaper for a wide model on few inputs
            stream = (mix.mT @ table[:, None] @ w["value"].mT).sum(1) + residual
        return Activations(self._read_out(stream), scores.mT, attention.mT, stream)

    def _read_out(self, x: Tensor) -> Tensor:
        w, shape, directions = self.weights, self.architecture, self.readout
        if shape.mlp:
            x = x + torch.relu(x @ w["up"].mT + w["up_bias"].mT) @ w["down"].mT
        if shape.norm:
            x = nn.functional.layer_norm(x, (shape.width,))
            directions = directions * w["gain"].mT
        logits = x @ directions.mT
        if shape.norm_bias:
            logits = logits + (self.readout @ w["norm_bias"]).mT
        return logits + w["output_bias"].mT if shape.output_bias else logits


def leads(logits: Tensor, answers: Tensor) -> Tensor:
    """By how much the answer's logit beats the best other one, [model, input]."""
    index = answers.expand(len(logits), 1, -1)
    return logits.mT.gather(1, index)[:, 0] - logits.mT.scatter(1, index, -math.inf).amax(1)


@torch.no_grad()
def margins(model: Transformer, task: Task) -> Tensor:
    """The answer's lead on each input, [model, input], in batches of bounded memory."""
    per_input = model.models * model.architecture.heads * (model.vertices + model.length)
    per_input += model.models * (model.architecture.width + model.architecture.mlp)
    size, device = max(1, 2_000_000 // per_input), model.readout.device
    batches = zip(task.tokens.split(size), task.answers.split(size), strict=True)
    return torch.cat([leads(model(x.to(device)).logits, y.to(device)) for x, y in batches], 1).cpu()


def correct(model: Transformer, task: Task) -> Tensor:
    """Whether each model gets each input right, [model, input]. A tie counts as wrong."""
    return margins(model, task) > 0


def accuracy(model: Transformer, task: Task) -> Tensor:
    """The share of inputs that each model of the stack gets right.

    >>> from twoheads.selection import cycle, endpoint_task, one_head
    >>> accuracy(one_head([0, 1]), endpoint_task(cycle(2))).item()
    0.75
    """
    return correct(model, task).double().mean(1)
