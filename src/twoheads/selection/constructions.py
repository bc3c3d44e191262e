"""Hand-built weights for the ordinary :class:`~twoheads.selection.Transformer`."""

import math
from collections.abc import Sequence
from fractions import Fraction

import torch
from torch import Tensor

from twoheads.errors import InputError, check_int
from twoheads.foreign import check_ours
from twoheads.selection.graphs import ranks
from twoheads.selection.model import Architecture, Transformer
from twoheads.selection.task import PLAIN, layout
from twoheads.stacks import round_in_place

IGNORED = -60.0  # a score whose attention weight is lost in float64's rounding
MAX_K = 10  # the gap of the next construction is no larger than float64's rounding


def _blank(n: int, shape: Architecture, length: int) -> tuple[Transformer, dict[str, Tensor]]:
    """A model of zeros, and views of its weights without the stack's axis."""
    model = Transformer(n, shape, length=length, seeds=None).requires_grad_(False)
    return model, {name: weight[0] for name, weight in model.weights.items()}


def _scores(model: Transformer, marker: int) -> Tensor:
    """Let ``#`` ask one fixed question, and return it as [head, width] for the caller to fill.

    A head's score for an embedding is then the inner product with its row. ``marker`` is a
    coordinate in which the query's own embedding is not zero.
    """
    root = math.sqrt(model.architecture.width)  # the model divides its scores by this
    model.weights["query"][0, :, 0, marker] = root / model.query_input[0, marker]
    return model.weights["key"][0, :, 0]


def one_head(order: Sequence[int], two_hop: bool = False) -> Transformer:
    """One head of width n + 1 that errs once on each arc that points backwards in ``order``.

    >>> from twoheads.selection import accuracy, endpoint_task, one_head, tournament
    >>> accuracy(one_head([0, 1, 2]), endpoint_task(tournament(3))).item()
    1.0
    """
    n, at = len(order), layout(two_hop)
    rank, slope = torch.from_numpy(ranks(order, n)).double(), 1 / (2 * max(n, 1))
    model, w = _blank(n, Architecture(heads=1, width=n + 1), at.length)
    vertex, mark = slice(0, n), n
    selector_2, query = n + 1, n + 2

    w["token"][:n, vertex].fill_diagonal_(1)
    w["token"][selector_2, vertex] = slope * rank  # selector 1 stays zero
    w["token"][query, mark] = 1
    w["position"][:, mark] = IGNORED
    w["position"][[at.second, at.selector], mark] = 0
    w["position"][at.first, mark] = math.log1p(slope / 2)  # a head start of half a rank
    _scores(model, mark)[0, mark] = 1
    w["value"][0, vertex, vertex].fill_diagonal_(1)
    return model


def two_heads(n: int, one_hot: bool = False, two_hop: bool = False) -> Transformer:
    """Two heads that solve every digraph on ``n`` vertices, in width 5, or n + 3 if ``one_hot``.

    >>> from twoheads.selection import accuracy, complete, endpoint_task, two_heads
    >>> accuracy(two_heads(30), endpoint_task(complete(30))).item()
    1.0
    """
    check_int("The number of vertices", n, 2, 1_000_000)
    at, size = layout(two_hop), n if one_hot else 2
    model, w = _blank(n, Architecture(heads=2, width=size + 3), at.length)
    vertex, first, second, says = slice(0, size), size, size + 1, size + 2
    large = math.log(n) + 2  # M

    if one_hot:
        w["token"][:n, vertex].fill_diagonal_(1)
    else:
        angle = 2 * math.pi * torch.arange(n, dtype=torch.float64) / n
        w["token"][:n, vertex] = torch.stack([angle.cos(), angle.sin()], dim=1)
    w["token"][n, says], w["token"][n + 1, says] = 1, -1
    w["position"][:, [first, second]] = IGNORED
    w["position"][[at.first, at.second, at.selector]] = 0
    w["position"][at.first, first] = w["position"][at.second, second] = 1

    # Each head looks at its own endpoint, unless the selector names the other one. Then the
    # selector, which has no value, soaks up that head's attention.
    score = _scores(model, first)
    score[0, first], score[0, says] = large, -2 * large
    score[1, second], score[1, says] = large, 2 * large
    w["value"][:, vertex, vertex] = torch.eye(size)
    return model


def biased_head(n: int) -> Transformer:
    """One head and a layer norm with a bias, of width n + 4, that solve every digraph.

    Vertex c has the height ρ_c = c/n. Up to a positive factor, its logit is
    [c is an endpoint] ± ρ_c (ρ_v − ρ_u), with the sign set by the selector.

    >>> from twoheads.selection import accuracy, biased_head, complete, endpoint_task
    >>> accuracy(biased_head(12), endpoint_task(complete(12))).item()
    1.0
    """
    check_int("The number of vertices", n, 2, 2_000)
    d = n + 4
    model, w = _blank(n, Architecture(width=d, norm=True, norm_bias=True), PLAIN.length)
    vertex, side, says, is_selector, mark = slice(0, n), n, n + 1, n + 2, n + 3
    height = torch.arange(n, dtype=torch.float64) / n
    large = 10.0 * n * n  # G

    w["token"][:n, vertex].fill_diagonal_(1)
    w["token"][n, says], w["token"][n + 1, says] = -1, 1
    w["token"][[n, n + 1], is_selector] = w["token"][n + 2, mark] = 1
    w["position"][PLAIN.first, side], w["position"][PLAIN.second, side] = -1, 1
    _scores(model, mark)[0, vertex] = height.log1p()  # an endpoint weighs 1 + ρ

    value, (plus, minus, balance) = w["value"][0], (side, says, is_selector)
    value[vertex, vertex] = torch.diag(1 / (1 + height))  # both endpoints arrive with weight 1
    value[vertex, is_selector] = -2 * height  # cancels the constant part of the bias's term
    # These hold G (ρ_v − ρ_u ± 2). They dominate the norm, which takes their absolute value.
    value[plus, side], value[plus, says] = large, 2 * large
    value[minus] = -value[plus]
    value[balance] = -value[vertex].sum(0)  # the mean is zero, so centring changes nothing
    w["norm_bias"][vertex, 0] = height * math.sqrt(d / 2) / large
    return model


def _residues(k: int) -> list[Fraction]:
    """The λ_j, j = 1…k+1, with Σ_j λ_j/(c + j) = (−1)^c at c = 0…k, in exact arithmetic.

    The sum is P(c)/Q(c) with Q(c) = Π(c + j), so P is the interpolant of (−1)^c Q(c).
    """
    poles, counts = range(1, k + 2), range(k + 1)

    def numerator(x: int) -> Fraction:
        total = Fraction(0)
        for c in counts:
            basis = math.prod(Fraction(x - other, c - other) for other in counts if other != c)
            total += (-1) ** c * math.prod(c + j for j in poles) * basis
        return total

    return [numerator(-j) / math.prod(i - j for i in poles if i != j) for j in poles]


def parity_gap(k: int) -> float:
    """The logit gap ε of :func:`parity_heads`: half of the most that its weights can give."""
    check_int("k", k, 1, 64)
    return float(min(j / abs(residue) for j, residue in enumerate(_residues(k), 1)) / 2)


def parity_heads(k: int, symbols: int = 2) -> Transformer:
    """k + 1 heads that solve :func:`parity_task`, for k up to 10.

    >>> from twoheads.selection import accuracy, parity_heads, parity_task
    >>> accuracy(parity_heads(4, symbols=3), parity_task(4, symbols=3)).item()
    1.0
    """
    check_int("k", k, 1)
    if k > MAX_K:
        raise InputError(
            f"At k = {k} the logit gap is lost in float64's rounding. Use k of at most {MAX_K}."
        )
    check_int("The number of symbols", symbols, 2, 64)
    zero, one, start = symbols, symbols + 1, symbols + 2
    p, q, query = start + k, start + k + 1, start + k + 2
    model, w = _blank(symbols, Architecture(heads=k + 1, width=query + 1), k + 3)
    w["token"][:start, :start].fill_diagonal_(1)
    w["position"][:, start:].fill_diagonal_(1)
    w["value"][:, :symbols, :symbols] = torch.eye(symbols)

    gap = parity_gap(k)
    for j, (score, residue) in enumerate(zip(_scores(model, query), _residues(k), strict=True), 1):
        # With c ones, these weights sum to c + j, and p outweighs q by `lead`.
        lead = gap * float(residue)  # R_j
        ends = (j + abs(lead)) / 2  # S_j
        score[p], score[q] = math.log((ends + lead) / 2), math.log((ends - lead) / 2)
        score[zero], score[one] = math.log((j - ends) / k), math.log((j - ends) / k + 1)
        score[query] = IGNORED
    return model


def round_weights(model: Transformer, bits: int) -> Transformer:
    """A copy of the first model with each weight rounded to a mantissa of ``bits`` bits."""
    check_ours(model, Transformer)
    rounded = model[0].requires_grad_(False)
    round_in_place(rounded, bits)
    return rounded
