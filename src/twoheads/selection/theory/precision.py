"""How many bits the two narrow heads need."""

import numpy as np

from twoheads.selection.graphs import Graph, complete
from twoheads.selection.task import Task, endpoint_task

EXHAUSTIVE = 128  # up to this many vertices, the test is the complete digraph


def enough_bits(n: int) -> int:
    """A mantissa with which the two narrow heads provably stay right: ⌈2 log₂ n⌉ + 2 bits."""
    return (n * n - 1).bit_length() + 2


def hard_task(n: int, tails: np.ndarray) -> Task:
    """Ends a quarter turn apart, where the wrong endpoint turns the output furthest."""
    if n <= EXHAUSTIVE:
        return endpoint_task(complete(n))
    arcs = [np.column_stack([tails, (tails + turn) % n]) for turn in (n // 4, -(n // 4))]
    return endpoint_task(Graph(tuple(map(str, range(n))), np.concatenate(arcs)))
