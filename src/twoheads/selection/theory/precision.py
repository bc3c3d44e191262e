"""How many bits the two narrow heads need."""

import math

import numpy as np

from twoheads.selection.constructions import round_weights, two_heads
from twoheads.selection.graphs import Graph, complete
from twoheads.selection.model import accuracy
from twoheads.selection.task import Task, endpoint_task

EXHAUSTIVE = 128  # up to this many vertices, the test is the complete digraph


def enough_bits(n: int) -> int:
    """A mantissa with which the two narrow heads provably stay right: ⌈2 log₂ n⌉ + 2 bits."""
    return (n * n - 1).bit_length() + 2


def _hard_task(n: int, tails: np.ndarray) -> Task:
    """Ends a quarter turn apart, where the wrong endpoint turns the output furthest."""
    if n <= EXHAUSTIVE:
        return endpoint_task(complete(n))
    arcs = [np.column_stack([tails, (tails + turn) % n]) for turn in (n // 4, -(n // 4))]
    return endpoint_task(Graph(tuple(map(str, range(n))), np.concatenate(arcs)))


def bits_needed(*, vertices: int) -> dict[str, np.ndarray]:
    """The shortest mantissa that works, coming down one bit at a time from a generous one."""
    model, task = two_heads(vertices), _hard_task(vertices, np.arange(vertices))
    for bits in range(2 * math.ceil(math.log2(vertices)) + 2, 0, -1):
        if accuracy(round_weights(model, bits), task) < 1:
            return {"bits": np.array(bits + 1)}
    return {"bits": np.array(1)}


def float32_accuracy(*, vertices: int, seed: int = 0) -> dict[str, np.ndarray]:
    """The accuracy on up to 2,000 hard inputs when the arithmetic, too, is in float32."""
    tails = np.random.default_rng(seed).permutation(vertices)[:500]
    return {"accuracy": accuracy(two_heads(vertices).float(), _hard_task(vertices, tails)).numpy()}
