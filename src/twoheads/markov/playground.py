"""The weights that the book's playground runs: the one-head construction, at each order."""

from typing import Any

from torch import Tensor

from twoheads.markov.constructions import TOLERANCE, construct, sharpness

SYMBOLS, LENGTH, ORDERS = 4, 24, range(1, 6)


def _entries(matrix: Tensor | None) -> list[list[float]]:
    """The entries that are not zero, as [row, column, value]."""
    if matrix is None:
        return []
    return [[i, j, matrix[i, j].item()] for i, j in matrix.nonzero().tolist()]


def _weights(order: int) -> dict[str, Any]:
    # κ enters through the last head's W_Q alone, so the page scales the weights made for κ = 1.
    model = construct(order, SYMBOLS, LENGTH, kappa=1.0)
    names = ("query", "key", "value", "key_positions", "value_positions")
    return {
        "width": model.architecture.width,
        "enough": sharpness(order, LENGTH, TOLERANCE["float32"]),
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
    return {"symbols": SYMBOLS, "length": LENGTH, "orders": {str(k): _weights(k) for k in ORDERS}}
