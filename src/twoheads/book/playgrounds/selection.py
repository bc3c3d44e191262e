"""The weights that the browser runs in Part I's playground."""

import itertools
from typing import Any

from twoheads.selection.constructions import one_head, two_heads
from twoheads.selection.model import Transformer

LABELS = ("rock", "scissors", "paper", "lizard", "Spock")


def _weights(model: Transformer) -> dict[str, Any]:
    return {name: weight[0].tolist() for name, weight in model.weights.items()}


def export() -> dict[str, Any]:
    """Two heads, and one head for each order. Those differ only in their token embeddings."""
    n = len(LABELS)
    orders = [
        {"order": order, "token": _weights(one_head(order))["token"]}
        for order in itertools.permutations(range(n))
    ]
    one, two = _weights(one_head(range(n))), _weights(two_heads(n))
    return {"labels": LABELS, "orders": orders, "one": one, "two": two}
