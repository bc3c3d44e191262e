"""Short cycles: each is a witness that one of its arcs must point backwards."""

import time
from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

Cycle = tuple[int, ...]  # the sorted row numbers of its arcs
BATCH = 200_000  # arcs in all the cycles of one search, which bounds the solver's memory


def adjacency(n: int, arcs: np.ndarray, weights: np.ndarray | None = None) -> csr_array:
    """The sparse matrix that scipy's graph routines take."""
    weights = np.ones(len(arcs)) if weights is None else weights
    return csr_array((weights, tuple(arcs.T.astype(np.int32))), shape=(n, n))


def strong_components(n: int, arcs: np.ndarray) -> np.ndarray:
    """The number of each vertex's strong component."""
    return connected_components(adjacency(n, arcs), connection="strong")[1]


def short_cycle(n: int, arcs: np.ndarray) -> tuple[int, ...]:
    """The vertices of a shortest cycle through the first vertex that lies on any; () in a DAG."""
    component = strong_components(n, arcs)
    on_cycle = np.flatnonzero(np.bincount(component)[component] > 1)
    if not len(on_cycle):
        return ()
    first = on_cycle[0]
    distance, previous = dijkstra(adjacency(n, arcs), indices=first, return_predecessors=True)
    last = arcs[arcs[:, 1] == first, 0]
    path = [last[distance[last].argmin()]]
    while path[-1] != first:
        path.append(previous[path[-1]])
    return tuple(int(v) for v in reversed(path))


def disjoint_cycles(n: int, arcs: np.ndarray, through: np.ndarray, deadline: float) -> int:
    """Count cycles that share no arc, taken greedily, short ones first, through the given arcs.

    Sets of vertices are the bits of an integer, so that a step of a search is one ``|``.
    """
    after, before = [0] * n, [0] * n
    for u, v in arcs.tolist():
        after[u] |= 1 << v
        before[v] |= 1 << u
    count = 0
    for longest in (3, 4, 6, n):
        for u, v in through.tolist():
            if time.monotonic() >= deadline:
                return count
            if not after[u] >> v & 1:
                continue
            layers, seen = [1 << v], 1 << v
            while layers[-1] and not layers[-1] & before[u] and len(layers) < longest - 1:
                reached = 0
                for w in _members(layers[-1]):
                    reached |= after[w]
                layers.append(reached & ~seen)
                seen |= reached
            if layers[-1] & before[u]:
                count += 1
                head = u
                for layer in [*reversed(layers), 1 << u]:
                    tail = next(_members(layer & before[head]))
                    after[tail] ^= 1 << head
                    before[head] ^= 1 << tail
                    head = tail
    return count


def _members(bits: int) -> Iterator[int]:
    while bits:
        member = bits.bit_length() - 1
        yield member
        bits ^= 1 << member


def violated_cycles(n: int, arcs: np.ndarray, cut: np.ndarray, deadline: float) -> set[Cycle]:
    """For each arc, the lightest cycle through it, if the weights ``cut`` on it sum to under 1.

    The search ends early at the deadline, or with a full batch.
    """
    row = {(u, v): i for i, (u, v) in enumerate(arcs.tolist())}
    weights = cut + 1e-6  # among equally light cycles, prefer the shortest
    matrix = adjacency(n, arcs, weights)
    found: set[Cycle] = set()
    size = 0
    for first in range(0, n, 128):  # a block of sources at a time bounds memory and overtime
        heads = np.arange(first, min(first + 128, n))
        distance, previous = dijkstra(matrix, indices=heads, return_predecessors=True, limit=1)
        for i in np.flatnonzero(np.isin(arcs[:, 1], heads)).tolist():
            if size > BATCH or time.monotonic() >= deadline:
                return found
            u, v = arcs[i].tolist()
            if distance[v - first, u] + weights[i] < 1 - 1e-4:
                cycle, parent = [i], previous[v - first]
                while u != v:
                    u, head = int(parent[u]), u
                    cycle.append(row[u, head])
                found.add(tuple(sorted(cycle)))
                size += len(cycle)
    return found
