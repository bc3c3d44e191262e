"""The conditional k-gram as weights of :class:`Transformer`, in dimension 6S + 3, three ways.

All three write a context as the vector Σ_j 3^j e(j-th newest symbol) / C, with C = (3^k - 1) / 2,
and end in the same head, which compares the context that ends at n with the one before each i.
They differ in how those two contexts reach the stream.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import torch

from twoheads.errors import InputError, check_int, check_name, check_positive
from twoheads.markov.model import Architecture, Head, Layer, Transformer

EXCLUDED = -1e4  # a score whose exponential is exactly 0
MAX_SYMBOLS = 128
TOLERANCE = {"float64": 1e-10, "float32": 1e-4}
WORST_ROUND_OFF = 1e-3


@dataclass(frozen=True)
class Stream:
    """Where each named block lies in the stream of a construction over S symbols.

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
    """C = 1 + 3 + … + 3^(k - 1)."""
    return (3**order - 1) // 2


def cosine_gap(order: int) -> float:
    """g = 1 / (2C²): different contexts have a cosine of at most 1 - g, whatever S is."""
    return 1 / (2 * total_weight(order) ** 2)


def sharpness(order: int, length: int, tolerance: float) -> float:
    """The κ at which positions that do not match take at most ``tolerance`` of the attention."""
    return math.log(length / tolerance) / cosine_gap(order)


def highest_order(length: int, dtype: str) -> int:
    """The greatest k at which round-off, which κ multiplies, stays under 1e-3."""
    epsilon, order = torch.finfo(getattr(torch, dtype)).eps, 1
    while sharpness(order + 1, length, TOLERANCE[dtype]) * epsilon < WORST_ROUND_OFF:
        order += 1
    return order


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
    isolate, slide, normalise = first.mlp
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


@torch.no_grad()
def construct(
    order: int,
    symbols: int = 2,
    length: int = 64,
    *,
    kind: str = "one-head",
    kappa: float | None = None,
    dtype: str = "float64",
    bits: int | None = None,
    without: str | None = None,
) -> Transformer:
    """A transformer whose prediction is the conditional k-gram wherever the context has a match.

    Without a match the k-gram is undefined, and the model answers for the nearest context.

    Args:
        order: The length k of a context.
        symbols: The size S of the alphabet, at most 128.
        length: The longest sequence that the model takes, at most 4,096.
        kind: ``"one-head"`` (two layers with a head each), ``"two-heads"`` (two heads and then
            one) or ``"three-layers"``.
        kappa: The scale κ of the last head's scores. By default it is large enough for an error
            of 1e-10 (1e-4 in float32) plus round-off.
        dtype: ``"float64"`` or ``"float32"``. An order that it cannot carry is refused, unless
            you choose ``kappa`` yourself.
        bits: Round every weight to a mantissa of this many bits.
        without: Break the construction by leaving out its ``"relu"``, ``"norm"`` or ``"flag"``.

    >>> model = construct(order=2)
    >>> model.predict([0, 0, 1, 0, 0])[-1].round(8).tolist()
    [0.0, 1.0]
    """
    check_name("construction", kind, KINDS)
    check_name("dtype", dtype, TOLERANCE)
    if without is not None:
        check_name("part to remove", without, ("relu", "norm", "flag"))
    check_int("order", order, 1)
    check_int("symbols", symbols, 2, MAX_SYMBOLS)
    layers, write_contexts = KINDS[kind]
    s = Stream.of(symbols)
    shape = Architecture(symbols, length, s.width, (*layers, Layer(positions="none")), False)
    if kappa is None:
        highest = highest_order(length, dtype)
        if order > highest:
            cure = ", or float64" if dtype == "float32" else ""
            raise InputError(
                f"Order {order} needs more precision than {dtype} has at length {length:,}; "
                f"use an order of at most {highest}{cure}."
            )
        kappa = sharpness(order, length, TOLERANCE[dtype])
    check_positive("kappa", kappa)
    if length <= order:
        raise InputError(
            f"A length of {length} is too short for order {order}; a match needs {order + 1}."
        )

    model = Transformer(replace(shape, relu=without != "relu", norm=without != "norm"))
    model.embedding[s.token] = torch.eye(symbols)
    model.embedding[s.one] = 1
    write_contexts(model, s, order)
    _induct(model.blocks[-1].heads[0], s, kappa, flag=without != "flag")
    model.readout[:, s.output] = torch.eye(symbols)
    if bits is not None:
        check_int("bits", bits, 1, 53)
        for p in model.parameters():
            mantissa, exponent = torch.frexp(p)
            p.copy_(torch.ldexp((mantissa * 2**bits).round() / 2**bits, exponent))
    return model.to(getattr(torch, dtype))


def paper_parameters(kind: str, symbols: int, length: int, order: int = 1) -> int:
    """The count in the paper's Table 1, for sequences x_0 … x_T with T = ``length`` - 1.

    ``"k-heads"`` is its row for the construction of Nichani et al., with a head for each lag.
    """
    d, t = 6 * symbols + 3, length - 1
    return {
        "one-head": 9 * d**2 + d * (2 * t + 2 * symbols + 9),
        "three-layers": 15 * d**2 + d * (3 * t + 2 * symbols + 10),
        "k-heads": (order + (order + 1) ** 2) * (symbols + t) ** 2 + t * (symbols + t),
    }[kind]
