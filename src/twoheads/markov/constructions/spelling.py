"""An induction head of any order from attention alone: layer 1's weights spell the context.

A lag that holds the symbol x weighs t(x) = 1 + βx, and its value position writes that weight into
a coordinate of its own. Lag 0 weighs a tiny ω, and Z is the sum of all these. The construction is
ours, and the chapter "Attention is enough" proves it in the same notation.
"""

import math
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from twoheads.markov.constructions.windows import EXCLUDED, MATCHING
from twoheads.markov.model import Architecture, Head, Layer, Transformer

# Layer 2's score is a sum of products. Each is a pair of linear forms of the stream: the first is
# read at the query's position n, and the second at the key's position i.
Products = list[tuple[Tensor, Tensor]]


@dataclass(frozen=True)
class Spelling:
    """Where each named block lies in the stream of the attention-only construction.

    ``unit`` is the chapter's a_0, ``lags`` its a_1 to a_k, and ``tally`` its q.

    >>> from twoheads.markov import Spelling
    >>> Spelling.of(order=3, symbols=2).width
    10
    """

    token: slice  # the symbol at this position
    output: slice  # the prediction
    one: int  # the constant 1
    tally: int  # q = Σ x(x + 1) / 2Z over the window; with two symbols, the number of ones over Z
    unit: int  # a_0 = 1 / Z
    lags: slice  # a_j = t(the symbol at lag j) / Z, or 0 if that lag does not exist
    width: int

    @classmethod
    def of(cls, order: int, symbols: int) -> "Spelling":
        """The layout for this order and alphabet."""
        one, width = 2 * symbols, 2 * symbols + 3 + order
        token, output, lags = slice(0, symbols), slice(symbols, one), slice(one + 3, width)
        return cls(token, output, one, one + 1, one + 2, lags, width)


def spacing(symbols: int) -> float:
    """β, the step from one symbol's weight to the next."""
    return 1 if symbols == 2 else 1 / (8 * (symbols - 1) ** 2)


def gap(order: int, symbols: int) -> float:
    """At κ = 1, the least lead of a match over any other position, up to a term in ω."""
    return 1 / (2 * order + 1) ** 2 if symbols == 2 else 1 / (5 * order)


def round_off(order: int, symbols: int) -> float:
    """An estimate of the round-off in a prediction, in units of κ times the machine precision ε.

    It is a quarter of the worst that one score suffers, since a quarter is the steepest slope of
    a softmax. With two symbols, that is the error of the tally: a sum of k terms that reaches 1/2
    errs by up to kε / 12, and the query multiplies it by 1 / k. With more, the a_j and a_0 are
    each rounded and then multiplied by up to S / β, and two sums of k terms reach (S - 1)² / 2.
    """
    if symbols == 2:
        return 1 / 48
    return (symbols / spacing(symbols) + order * (symbols - 1) ** 2 / 4) / 4


def _spell(head: Head, s: Spelling, order: int, x: Tensor, t: Tensor, omega: float) -> None:
    """Layer 1 weighs lags 1 to k by t(x), and lag 0 by ω."""
    assert head.key_positions is not None and head.value_positions is not None
    window = slice(1, order + 1)
    # Query and key give ln t(x_i) - ln t(x_n), which is exactly 0 at lag 0.
    head.query[0, s.one], head.key[0, s.token] = 1, t.log()
    head.query[1, s.token], head.key[1, s.one] = t.log(), -1
    head.key_positions[0, 0] = math.log(omega)
    head.key_positions[window, 1] = 1  # puts ln t(x_n) back
    head.key_positions[order + 1 :, 0] = EXCLUDED

    head.value_positions[0, s.unit] = 1 / omega
    head.value_positions[window, s.lags] = torch.eye(order)
    head.value[s.tally, s.token] = x * (x + 1) / (2 * t)


def _two_symbols(s: Spelling, order: int, read: Tensor, y: Tensor, flag: bool) -> Products:
    """-Σ_j γ_j [x_(i-j) ≠ c_j] / Z_i for the context c, by way of [x ≠ c] = c + (1 - 2c) x."""
    # γ is 1 / (2k + 1) for the present symbol, and 1 / Z_n for those that layer 1 has read.
    gamma = torch.stack([read[s.one] / (2 * order + 1), *[read[s.unit]] * (order - 1)])
    gamma_c = torch.stack([read[s.token][1] / (2 * order + 1), *y[:-1]])
    missing = read[s.tally] - y.sum(0)  # the number of lags that do not exist, over Z
    return [
        (-gamma_c.sum(0), read[s.unit]),
        *zip(2 * gamma_c - gamma, y, strict=True),
        (-2 * flag * read[s.unit], missing),
    ]


def _any_alphabet(s: Spelling, order: int, read: Tensor, y: Tensor, x: Tensor) -> Products:
    """Σ_j (w_j x_(i-j) - x_(i-j)² / 2) / Z_i, where w is nearly the context.

    A lag that does not exist reads as the symbol -1 / β, and so needs no flag.
    """
    w = torch.stack([x @ read[s.token], *(order * y[:-1])])
    return [*zip(w + read[s.one] / 2, y, strict=True), (-read[s.one], read[s.tally])]


def attention_only(
    shape: Architecture, order: int, kappa: float, flag: bool, content: bool, tolerance: float
) -> Transformer:
    """Two layers with a head each, and nothing else. Lag 0 moves a score by under ``tolerance``."""
    size, s = shape.symbols, Spelling.of(order, shape.symbols)
    model = Transformer(replace(shape, width=s.width, layers=(Layer(), MATCHING)))
    model.embedding[s.token] = model.readout[:, s.output] = torch.eye(size)
    model.embedding[s.one] = 1
    first, second = (block.heads[0] for block in model.blocks)

    x, beta = torch.arange(size, dtype=torch.float64), spacing(size)
    t = 1 + beta * x if content else torch.ones_like(x)
    _spell(first, s, order, x, t, omega=tolerance / (max(1, kappa) * (size - 1) ** 2))

    read = torch.eye(s.width, dtype=torch.float64)
    y = (read[s.lags] - read[s.unit]) / beta  # the symbol at each lag, over Z
    products = (
        _two_symbols(s, order, read, y, flag) if size == 2 else _any_alphabet(s, order, read, y, x)
    )
    for row, (query, key) in enumerate(products):
        second.query[row], second.key[row] = kappa * query, key
    second.value[s.output, s.token] = torch.eye(size)
    return model
