"""The weights that the book's playground runs: two constructions, at each order."""

from typing import Any

from torch import Tensor

from twoheads.markov.constructions.kinds import TOLERANCE, construct, sharpness

SYMBOLS, LENGTH, ORDERS = 4, 24, range(1, 6)
# The sizes of alphabet for each kind. Attention alone has a bolder form for two symbols.
SIZES = {"one-head": (SYMBOLS,), "attention-only": (2, SYMBOLS)}
# The page scales the last head's scores down from this κ. Layer 1 of attention alone is made for
# it, and then suits any lower one.
KAPPA = 1e6


def _entries(matrix: Tensor | None) -> list[list[float]]:
    """The entries that are not zero, as [row, column, value]."""
    if matrix is None:
        return []
    return [[i, j, matrix[i, j].item()] for i, j in matrix.nonzero().tolist()]


def _weights(kind: str, order: int, symbols: int) -> dict[str, Any]:
    model = construct(order, symbols, LENGTH, kind=kind, kappa=KAPPA)
    names = ("query", "key", "value", "key_positions", "value_positions")
    return {
        "kind": kind,
        "order": order,
        "symbols": symbols,
        "width": model.architecture.width,
        "enough": sharpness(order, LENGTH, TOLERANCE["float32"], kind, symbols),
        "embedding": _entries(model.embedding),
        "layers": [
            {
                **{name: _entries(getattr(block.heads[0], name)) for name in names},
                "steps": [
                    {"weight": _entries(step.weight), "bias": step.bias.tolist()}
                    for step in block.mlp
                ],
            }
            for block in model.blocks
        ],
        "readout": _entries(model.readout),
    }


def export() -> dict[str, Any]:
    """The data of ``chapters/_play/markov.js``."""
    models = [_weights(kind, k, size) for kind in SIZES for size in SIZES[kind] for k in ORDERS]
    return {"symbols": SYMBOLS, "length": LENGTH, "kappa": KAPPA, "models": models}
