"""Two of PyTorch's own sequence models, and adapters, to set beside the book's."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from twoheads.errors import check_name

KINDS = ("GRU", "stock transformer")


class GRU(nn.Module):
    """One recurrent layer, from tokens ``[batch, position]`` to logits at each position."""

    def __init__(self, vocabulary: int, outputs: int, width: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.recurrence = nn.GRU(width, width, batch_first=True)
        self.readout = nn.Linear(width, outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        return self.readout(self.recurrence(self.embedding(tokens))[0])


class Stock(nn.Module):
    """A causal, pre-norm ``nn.TransformerEncoder`` with learned absolute positions."""

    def __init__(self, vocabulary: int, outputs: int, width: int, length: int, layers: int) -> None:
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.positions = nn.Parameter(torch.randn(length, width))
        layer = nn.TransformerEncoderLayer(
            width, 2, 4 * width, dropout=0, batch_first=True, norm_first=True
        )
        self.encoder = nn.TransformerEncoder(
            layer, layers, nn.LayerNorm(width), enable_nested_tensor=False
        )
        self.readout = nn.Linear(width, outputs)

    def forward(self, tokens: Tensor) -> Tensor:
        length = tokens.shape[1]
        h = self.embedding(tokens) + self.positions[:length]
        future = h.new_full((length, length), -torch.inf).triu(1)
        return self.readout(self.encoder(h, future, is_causal=True))


class Last(nn.Sequential):
    """A model's logits at the last position alone."""

    def forward(self, tokens: Tensor) -> Tensor:
        return self[0](tokens)[:, -1]


class WithStart(nn.Sequential):
    """A ``transformers`` model whose last token begins each sequence, and is never predicted."""

    def forward(self, tokens: Tensor) -> Tensor:
        model: Any = self[0]
        started = nn.functional.pad(tokens, (1, 0), value=model.config.vocab_size - 1)
        return model(started).logits[:, 1:, :-1]


def count_parameters(module: nn.Module) -> int:
    return sum(p.numel() for p in module.parameters())


def of_size(
    kind: str, size: int, vocabulary: int, outputs: int, length: int, layers: int
) -> Callable[[], nn.Module]:
    """What makes a model of this kind, at the even width that comes nearest to this size."""
    check_name("model", kind, KINDS)

    def make(width: int) -> nn.Module:
        if kind == "GRU":
            return GRU(vocabulary, outputs, width)
        return Stock(vocabulary, outputs, width, length, layers)

    with torch.random.fork_rng():
        width = 2
        while count_parameters(make(width)) + count_parameters(make(width + 2)) < 2 * size:
            width += 2
    return lambda: make(width)
