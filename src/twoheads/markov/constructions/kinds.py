"""Induction heads of any order as weights of :class:`Transformer`, and the precision they need.

The weights are written in :mod:`.windows`, :mod:`.spelling` and :mod:`.plain`.
"""

import math

import torch

from twoheads.devices import dtype_name
from twoheads.errors import InputError, check_int, check_name, check_positive
from twoheads.markov.constructions import plain, spelling, windows
from twoheads.markov.constructions.windows import KINDS, cosine_gap
from twoheads.markov.model import Architecture, Transformer
from twoheads.stacks import round_in_place

ALL_KINDS = (*KINDS, "attention-only", "no-relu", "add-one", "plain")  # the paper's, and then ours
MAX_SYMBOLS = 128
MAX_ORDER = 512
TOLERANCE = {"float64": 1e-10, "float32": 1e-4}
WORST_ROUND_OFF = 1e-3


def adds_alpha(kind: str, heads: int) -> bool:
    """Whether this construction gives the add-α rule, and not the k-gram."""
    return kind == "add-one" or (kind, heads) == ("plain", 4)


def sharpness(
    order: int,
    length: int,
    tolerance: float,
    kind: str = "one-head",
    symbols: int = 2,
    alpha: float = 1.0,
    heads: int = 2,
) -> float:
    """The κ from which the proof of this kind bounds the error by ``tolerance``."""
    check_name("construction", kind, ALL_KINDS)
    check_int("heads", heads, 2, 4)
    lead = math.log(length / tolerance)  # of a match's score over any other
    if kind == "attention-only":
        return (lead + math.log(4)) / spelling.gap(order, symbols)
    if kind == "no-relu":
        return lead * 9.0**order
    if adds_alpha(kind, heads):  # with no match, the prior's weight αS alone must outdo the rest
        lead -= math.log(min(1, alpha * symbols))
    return lead / (plain.gap(order, symbols, heads) if kind == "plain" else cosine_gap(order))


def round_off(
    order: int, length: int, dtype: str, kind: str, symbols: int, alpha: float = 1.0, heads: int = 2
) -> float:
    """An estimate of the error that round-off, which κ multiplies, makes in a prediction."""
    kappa = sharpness(order, length, TOLERANCE[dtype], kind, symbols, alpha, heads)
    factor = spelling.round_off(order, symbols) if kind == "attention-only" else 1
    if kind == "plain":
        factor = plain.round_off(order, symbols, heads)
    return kappa * factor * torch.finfo(getattr(torch, dtype)).eps


def highest_order(
    length: int,
    dtype: str | torch.dtype,
    kind: str = "one-head",
    symbols: int = 2,
    alpha: float = 1.0,
    heads: int = 2,
) -> int:
    """The greatest k at which round-off, which κ multiplies, is estimated to stay under 1e-3.

    It is 0 if no order does, and never over 512.

    >>> from twoheads.markov import highest_order
    >>> highest_order(256, "float32"), highest_order(256, "float32", "attention-only")
    (3, 78)
    """
    dtype = dtype_name(dtype)
    for order in range(1, MAX_ORDER + 1):
        if round_off(order, length, dtype, kind, symbols, alpha, heads) >= WORST_ROUND_OFF:
            return order - 1
    return MAX_ORDER


def _check_precision(
    order: int, symbols: int, length: int, kind: str, dtype: str, alpha: float, heads: int
) -> None:
    highest = highest_order(length, dtype, kind, symbols, alpha, heads)
    if order <= highest:
        return
    cures = [f"an order of at most {highest}" if highest else "fewer symbols"]
    if order <= highest_order(length, "float64", kind, symbols, alpha, heads):
        cures.append("float64")
    if kind == "plain" and order <= highest_order(length, dtype, kind, symbols, heads=3):
        cures.append("three heads" + (", which add no α" * (heads == 4)))
    if order <= highest_order(length, dtype, "attention-only", symbols):
        cures.append("the kind 'attention-only'" + (", which adds no α" * adds_alpha(kind, heads)))
    raise InputError(
        f"Order {order} needs more precision than {dtype} has at length {length:,}; "
        f"use {', or '.join(cures)}."
    )


@torch.no_grad()
def construct(
    order: int,
    symbols: int = 2,
    length: int = 64,
    *,
    kind: str = "one-head",
    heads: int = 2,
    alpha: float = 1.0,
    kappa: float | None = None,
    dtype: str | torch.dtype = "float64",
    bits: int | None = None,
    without: str | None = None,
) -> Transformer:
    """A transformer whose prediction is the conditional k-gram wherever the context has a match.

    Without a match the k-gram is undefined, and the model answers for the nearest context.
    The kind ``"add-one"``, and ``"plain"`` with four heads, are the exceptions: they add α to every
    count, and are right everywhere.

    Args:
        order: The length k of a context; for our kinds, at most 512.
        symbols: The size S of the alphabet, at most 128.
        length: The longest sequence that the model takes, at most 4,096.
        kind: The paper's ``"one-head"`` (two layers with a head each), ``"two-heads"`` (two heads
            and then one) or ``"three-layers"``. Or one of ours, all with the heads of the first:
            ``"attention-only"`` (no MLP, and the highest orders), ``"no-relu"`` or ``"add-one"``.
            Or our ``"plain"``, with a start token and no MLP, norm or positions in the values.
        heads: The heads in layer 1 of ``"plain"``: 2, 3 (which lose fewer digits) or 4.
        alpha: What ``"add-one"``, or four heads, add to each count. 1 gives :func:`laplace`.
        kappa: The scale κ of the last head's scores. By default it is large enough for an error
            of 1e-10 (1e-4 in float32) plus round-off.
        dtype: ``"float64"`` or ``"float32"``. An order that it cannot carry is refused, unless
            you choose ``kappa`` yourself.
        bits: Round every weight to a mantissa of this many bits.
        without: Break the construction by leaving out its ``"relu"``, its ``"norm"``, the
            ``"flag"`` that marks short windows, or the ``"content"`` in layer 1's scores.
            A kind that has no such part stays whole.

    >>> from twoheads.markov import construct
    >>> model = construct(order=2)
    >>> model.predict([0, 0, 1, 0, 0])[-1].round(8).tolist()
    [0.0, 1.0]
    >>> construct(order=2, kind="add-one").predict([0, 0, 1, 0, 0])[-1].round(4).tolist()
    [0.3333, 0.6667]
    """
    check_name("construction", kind, ALL_KINDS)
    dtype = dtype_name(dtype)
    if without is not None:
        check_name("part to remove", without, ("relu", "norm", "flag", "content"))
    check_int("order", order, 1, None if kind in KINDS else MAX_ORDER)
    check_int("symbols", symbols, 2, MAX_SYMBOLS)
    check_positive("alpha", alpha)
    check_int("heads", heads, 2, 4)
    if heads != 2 and kind != "plain":
        raise InputError(f"The kind {kind!r} has its own heads; heads is for 'plain'.")
    if alpha != 1 and not adds_alpha(kind, heads):
        raise InputError(
            f"The kind {kind!r} adds nothing to its counts; alpha is for 'add-one', and for "
            "'plain' with 4 heads."
        )
    # Each kind fills in its own width and layers.
    shape = Architecture(symbols, length, 1, (), False, without != "relu", without != "norm")
    if kappa is None:
        _check_precision(order, symbols, length, kind, dtype, alpha, heads)
        kappa = sharpness(order, length, TOLERANCE[dtype], kind, symbols, alpha, heads)
    check_positive("kappa", kappa)
    if length <= order:
        raise InputError(
            f"A length of {length} is too short for order {order}; a match needs {order + 1}."
        )

    flag, content = without != "flag", without != "content"
    if kind == "plain":
        model = plain.weights(shape, order, heads, kappa, flag, content, alpha)
    elif kind == "attention-only":
        model = spelling.attention_only(shape, order, kappa, flag, content, TOLERANCE[dtype])
    elif kind == "no-relu":
        model = windows.no_relu(shape, order, kappa, flag)
    elif kind == "add-one":
        model = windows.add_one(shape, order, kappa, flag, alpha)
    else:
        model = windows.paper(kind, shape, order, kappa, flag)
    if bits is not None:
        round_in_place(model, bits)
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
