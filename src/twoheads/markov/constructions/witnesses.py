"""Sequences on which one plain first head of bounded reach fails to give an induction head."""

import numpy as np
from numpy.typing import ArrayLike

from twoheads.errors import InputError, check_int
from twoheads.foreign import check_ours
from twoheads.markov.model import Transformer
from twoheads.markov.task.counting import match_map


def lead(model: Transformer, tokens: ArrayLike, order: int = 2, head: int = 0) -> np.ndarray:
    """At the last position, layer 2's least weight on a match, less its greatest on any other.

    An induction head has a positive lead on each sequence. With no match, the lead is infinite.
    """
    check_ours(model, Transformer)
    check_int("the model's depth", len(model.blocks), 2)
    check_int("order", order, 1)
    check_int("head", head, 0, len(model.blocks[1].heads) - 1)
    weights = model.trace(tokens).attention[1][..., head, -1, :]
    matches = match_map(tokens, order)[..., -1, :]
    return np.where(matches, weights, np.inf).min(-1) - np.where(matches, 0, weights).max(-1)


def witness(model: Transformer, order: int = 2, head: int = 0) -> np.ndarray:
    """Three sequences, on one of which this head of layer 2 has no positive :func:`lead`.

    Layer 1 must be one head with no MLP, norm or positions in its values. It must give no weight
    to lags beyond some L ≥ ``order``, and the model must take 3L + 6 symbols.
    """
    check_ours(model, Transformer)
    check_int("order", order, 2)
    check_int("the model's depth", len(model.blocks), 2)
    check_int("head", head, 0, len(model.blocks[1].heads) - 1)
    shape, first = model.architecture, model.architecture.layers[0]
    bends = first.mlp or (shape.standard and shape.norm) or first.positions in ("both", "values")
    if first.heads > 1 or bends or model.stack:
        raise InputError(
            "A witness needs a single model whose first layer is one head, with no MLP, no norm "
            "and no positions in its values."
        )
    # Each pair of a key's symbol and a query's, at every lag.
    pairs = [[key] * (shape.length - 1) + [query] for key in (0, 1) for query in (0, 1)]
    seen = np.any([model.trace(each).attention[0][0, -1, ::-1] for each in pairs], axis=0)
    zeros = [0] * max([order, *np.flatnonzero(seen)])
    if (length := 3 * len(zeros) + 6) > shape.length:
        raise InputError(
            f"At order {order} and with this reach, a witness has {length} symbols, and the model "
            f"takes {shape.length}. Give far lags a score of -10,000 in its first head."
        )
    tokens = np.array([[*zeros, 0, 1] * 3] * 3)
    slots = np.array([1, 2]) * (len(zeros) + 2)  # the two matches
    higher = slots[model.trace(tokens[0]).attention[1][head, -1, slots].argmax()]
    tokens[1:, higher - 2 : higher] = [[0, 0], [1, 1]]
    weights = model.trace(tokens).attention[0][:, 0]
    if any(
        weights[:, n, n - len(zeros) : n + 1].sum(-1).min() < 1 - 1e-6 for n in (*slots, length - 1)
    ):
        raise InputError(
            f"This first head reaches beyond lag {len(zeros)}, as it would if it always saw the "
            "start token. Give far lags a lower score."
        )
    return tokens
