"""The weights that the book's playground runs: some constructions, at each order."""

from typing import Any

from torch import Tensor

from twoheads.markov.constructions.kinds import TOLERANCE, construct, sharpness

SYMBOLS, LENGTH, ORDERS = 4, 24, range(1, 6)
# The sizes of alphabet for each kind. Attention alone has a bolder form for two symbols.
SIZES: dict[str, tuple[int, ...]] = {"one-head": (SYMBOLS,), "attention-only": (2, SYMBOLS)}
SIZES |= {f"plain-{heads}": (2, 3, SYMBOLS) for heads in (2, 3, 4)}
# The page scales the last head's scores down from this κ. Layer 1 of attention alone is made for
# it, and then suits any lower one.
KAPPA = 1e6


def _entries(matrix: Tensor | None) -> list[list[float]]:
    """The entries that are not zero, as [row, column, value]."""
    if matrix is None:
        return []
    return [[i, j, matrix[i, j].item()] for i, j in matrix.nonzero().tolist()]


def options(kind: str) -> dict[str, Any]:
    """The keywords of ``construct`` for one of the page's kinds."""
    return {"kind": "plain", "heads": int(kind[-1])} if "plain" in kind else {"kind": kind}


def _weights(kind: str, order: int, symbols: int) -> dict[str, Any]:
    model = construct(order, symbols, LENGTH, kappa=KAPPA, **options(kind))
    names = ("query", "key", "value", "key_positions", "value_positions")
    return {
        "kind": kind,
        "order": order,
        "symbols": symbols,
        "width": model.architecture.width,
        "enough": sharpness(order, LENGTH, TOLERANCE["float32"], symbols=symbols, **options(kind)),
        "start": model.architecture.start,
        "prior": 4 if kind == "plain-4" else None,  # the row of the last query that holds no κ
        "embedding": _entries(model.embedding),
        "layers": [
            {
                "heads": [
                    {name: _entries(getattr(h, name)) for name in names} for h in block.heads
                ],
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
    """The data of ``chapters/_static/play/markov.js``."""
    models = [_weights(kind, k, size) for kind in SIZES for size in SIZES[kind] for k in ORDERS]
    return {"symbols": SYMBOLS, "length": LENGTH, "kappa": KAPPA, "models": models}
