"""Constructions that add a window of symbols up into one vector, and compare two such by cosine.

The paper's three write a context as Σ_j 3^j e(j-th newest symbol) / C, with C = (3^k - 1) / 2, and
end in the same head, which compares the context that ends at n with the one before each i. They
differ in how those two contexts reach the stream. :func:`no_relu` and :func:`add_one` are ours.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from twoheads.markov.model import Architecture, Head, Layer, Transformer

EXCLUDED = -1e4  # a score whose exponential is exactly 0
MATCHING = Layer(positions="none")  # the last layer of every construction


@dataclass(frozen=True)
class Stream:
    """Where each named block lies in the stream of a construction over S symbols.

    >>> from twoheads.markov import Stream
    >>> stream = Stream.of(2)
    >>> stream.width, stream.query, stream.flag
    (15, slice(6, 8, None), 13)
    """

    token: slice  # X: the symbol at this position
    history: slice  # V: the k symbols before it
    scratch: slice  # E: the oldest of those, or with a second head the k that end here
    query: slice  # U: the k symbols that end here, at unit length
    key: slice  # K: the history at unit length
    output: slice  # O: the prediction
    one: int  # the constant 1
    flag: int  # 1 once k symbols precede this position, and 0 before
    width: int  # with one spare coordinate, as in the paper

    @classmethod
    def of(cls, symbols: int) -> "Stream":
        """The layout for an alphabet of this size."""
        x, v, e, u, k, o = (slice(i * symbols, (i + 1) * symbols) for i in range(6))
        return cls(x, v, e, u, k, o, 6 * symbols, 6 * symbols + 1, 6 * symbols + 3)


def total_weight(order: int) -> int:
    """C = 1 + 3 + … + 3^(k - 1), the sum of the weights of the symbols in a context."""
    return (3**order - 1) // 2


def cosine_gap(order: int) -> float:
    """g = 1 / (2C²): different contexts have a cosine of at most 1 - g, whatever S is."""
    return 1 / (2 * total_weight(order) ** 2)


def _copy(weight: torch.Tensor, source: slice, target: slice, factor: float = 1.0) -> None:
    weight[target, source].diagonal().fill_(factor)


def _read_window(head: Head, s: Stream, order: int, newest: int, target: slice) -> None:
    """Average k symbols into ``target``, from lag ``newest`` back, with weights 1 : 3 : 9 …"""
    assert head.key_positions is not None
    head.query[s.one, s.one] = 1  # with W_K = 0, a score then depends on the lag alone
    head.key_positions[:, s.one] = EXCLUDED
    for j in range(order):
        head.key_positions[newest + j, s.one] = (j + 1 - order) * math.log(3)
    _copy(head.value, s.token, target)


def _read_history(head: Head, s: Stream, order: int) -> None:
    assert head.value_positions is not None
    _read_window(head, s, order, 1, s.history)
    # Lag k exists only from position k on, and there its weight is exactly 3^(k - 1) / C.
    head.value_positions[order, s.flag] = total_weight(order) / 3 ** (order - 1)


def _induct(head: Head, s: Stream, kappa: float, flag: bool) -> None:
    """Score κ⟨query_n, key_i⟩ + 2κ(flag_i - 1), and copy the symbols that win."""
    _copy(head.query, s.query, s.key, kappa)
    _copy(head.key, s.key, s.key)
    if flag:
        head.query[s.one, s.one] = 2 * kappa
        head.key[s.one, s.flag], head.key[s.one, s.one] = 1, -1
    _copy(head.value, s.token, s.output)


def _one_head(model: Transformer, s: Stream, order: int) -> None:
    """Theorem 3: the MLP slides the window one place forward."""
    first = model.blocks[0]
    _read_history(first.heads[0], s, order)
    isolate, slide, normalise = first.mlp[:3]
    _copy(isolate.weight, s.history, s.scratch)  # only lag k weighs more than one half
    isolate.bias[s.scratch] = -0.5
    total = total_weight(order)
    _copy(slide.weight, s.history, s.query, 3)  # every symbol grows one place older,
    _copy(slide.weight, s.scratch, s.query, -(3**order) / total)  # the oldest leaves,
    _copy(slide.weight, s.token, s.query, 1 / total)  # and the present one enters
    _copy(normalise.weight, s.history, s.key)


def _two_heads(model: Transformer, s: Stream, order: int) -> None:
    """Theorem 2: a head for each window."""
    first = model.blocks[0]
    _read_window(first.heads[0], s, order, 0, s.scratch)
    _read_history(first.heads[1], s, order)
    _copy(first.mlp[0].weight, s.scratch, s.query)
    _copy(first.mlp[1].weight, s.history, s.key)


def _three_layers(model: Transformer, s: Stream, order: int) -> None:
    """Theorem 1: a layer for each window."""
    first, second = model.blocks[0], model.blocks[1]
    _read_window(first.heads[0], s, order, 0, s.scratch)
    _copy(first.mlp[0].weight, s.scratch, s.query)
    _read_history(second.heads[0], s, order)
    _copy(second.mlp[0].weight, s.history, s.key)


KINDS: dict[str, tuple[tuple[Layer, ...], Callable[[Transformer, Stream, int], None]]] = {
    "one-head": ((Layer(mlp=3),), _one_head),
    "two-heads": ((Layer(heads=2, mlp=2),), _two_heads),
    "three-layers": ((Layer(positions="keys", mlp=1), Layer(mlp=1)), _three_layers),
}


def _frame(shape: Architecture, s: Stream) -> Transformer:
    """A model that embeds the symbol and the constant, and reads out the output block."""
    model = Transformer(shape)
    model.embedding[s.token] = torch.eye(shape.symbols)
    model.embedding[s.one] = 1
    model.readout[:, s.output] = torch.eye(shape.symbols)
    return model


def paper(kind: str, shape: Architecture, order: int, kappa: float, flag: bool) -> Transformer:
    """One of the paper's three constructions."""
    layers, write_contexts = KINDS[kind]
    s = Stream.of(shape.symbols)
    model = _frame(replace(shape, width=s.width, layers=(*layers, MATCHING)), s)
    write_contexts(model, s, order)
    _induct(model.blocks[-1].heads[0], s, kappa, flag)
    return model


def no_relu(shape: Architecture, order: int, kappa: float, flag: bool) -> Transformer:
    """The newest symbol weighs most, so the oldest can stay in the query, and nothing isolates it.

    A match leads every other window by 9^-k or more.
    """
    size, unused = shape.symbols, slice(0)
    token, history, key, output = (slice(i * size, (i + 1) * size) for i in range(4))
    s = Stream(token, history, unused, unused, key, output, 4 * size, 4 * size + 1, 4 * size + 2)
    model = _frame(replace(shape, width=s.width, layers=(Layer(mlp=1), MATCHING), relu=False), s)
    (window,), (normalise,) = model.blocks[0].heads, model.blocks[0].mlp

    total = sum(3.0**-j for j in range(order))  # undoes the softmax: lag j weighs 3^(1 - j)
    window.query[s.one, s.one] = 1
    window.key_positions[:, s.one] = EXCLUDED
    for j in range(order):
        window.key_positions[1 + j, s.one] = -j * math.log(3)
    _copy(window.value, s.token, s.history, total)
    window.value_positions[order, s.flag] = total * 3.0 ** (order - 1)
    _copy(normalise.weight, s.history, s.key)

    match = model.blocks[1].heads[0]
    _induct(match, s, kappa, flag)
    _copy(match.query, s.token, s.key, kappa)  # the present symbol enters,
    _copy(match.query, s.history, s.key, kappa / 3)  # the others grow older, and none leaves
    return model


def add_one(shape: Architecture, order: int, kappa: float, flag: bool, alpha: float) -> Transformer:
    """Theorem 3, with its k short windows put to work as the prior: α votes for each symbol."""
    size, s = shape.symbols, Stream.of(shape.symbols)
    vote = slice(s.flag + 1, s.flag + 1 + size)  # G: the symbol, once its window is full
    model = _frame(replace(shape, width=vote.stop, layers=(Layer(mlp=4), MATCHING)), s)
    _one_head(model, s, order)
    normalise, gate = model.blocks[0].mlp[2:]
    normalise.weight[s.key, s.flag], normalise.bias[s.key] = 2, -2  # a short window has no key
    _copy(gate.weight, s.token, vote)
    gate.weight[vote, s.flag], gate.bias[vote] = 2, -2.5  # and no vote for its own symbol

    match = model.blocks[1].heads[0]
    _copy(match.query, s.query, s.key, kappa)
    _copy(match.key, s.key, s.key)
    _copy(match.value, vote, s.output)
    if flag:  # each short window weighs αS / k matches, and spreads that over the alphabet
        match.query[s.one, s.one] = kappa + math.log(alpha) + math.log(size / order)
        match.key[s.one, s.one], match.key[s.one, s.flag] = 1, -1
        match.value[s.output, s.one], match.value[s.output, s.flag] = 1 / size, -1 / size
    return model
