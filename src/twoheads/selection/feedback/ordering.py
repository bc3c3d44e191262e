"""Orders of the vertices with few backward arcs, found without any proof of optimality."""

import heapq
import random
import time
from collections.abc import Sequence
from itertools import accumulate

import networkx as nx
import numpy as np

from twoheads.selection.graphs import Graph, as_graph


def greedy_order(graph: Graph | nx.DiGraph) -> tuple[int, ...]:
    """Order the vertices by the rule of Eades, Lin and Smyth.

    Sinks go to the back and sources to the front. When there is neither, the vertex with the
    largest out-degree minus in-degree goes to the front. No arc of a DAG points backwards.

    >>> import networkx as nx
    >>> from twoheads.selection import greedy_order
    >>> greedy_order(nx.DiGraph([("b", "c"), ("a", "b")]))
    (2, 0, 1)
    """
    graph = as_graph(graph)
    return tuple(peel(graph.n, graph.arcs))


def neighbours(n: int, arcs: np.ndarray) -> tuple[list[list[int]], list[list[int]]]:
    """The successors and the predecessors of each vertex."""
    after: list[list[int]] = [[] for _ in range(n)]
    before: list[list[int]] = [[] for _ in range(n)]
    for u, v in arcs.tolist():
        after[u].append(v)
        before[v].append(u)
    return after, before


def backward(order: Sequence[int], arcs: np.ndarray) -> np.ndarray:
    """A mask of the arcs that point backwards in the order."""
    rank = np.argsort(order)
    return rank[arcs[:, 0]] > rank[arcs[:, 1]]


def peel(n: int, arcs: np.ndarray) -> list[int]:
    """`greedy_order` on bare arcs. Ties keep the vertices in the order of their indices."""
    after, before = neighbours(n, arcs)
    leaving, entering = [len(a) for a in after], [len(b) for b in before]

    def urgency(v: int) -> tuple[int, int, int]:
        if leaving[v] == 0:
            return 0, -v, v
        if entering[v] == 0:
            return 1, 0, v
        return 2, entering[v] - leaving[v], v

    queue = sorted(map(urgency, range(n)))
    placed = [False] * n
    front: list[int] = []
    back: list[int] = []
    while len(front) + len(back) < n:
        entry = heapq.heappop(queue)
        v = entry[-1]
        if placed[v]:
            continue
        if entry != urgency(v):  # it has become less urgent since it was queued
            heapq.heappush(queue, urgency(v))
            continue
        placed[v] = True
        (back if leaving[v] == 0 else front).append(v)
        for w in after[v]:
            entering[w] -= 1
            if not placed[w]:
                heapq.heappush(queue, urgency(w))
        for w in before[v]:
            leaving[w] -= 1
            if not placed[w] and leaving[w] == 0:
                heapq.heappush(queue, urgency(w))
    return front + back[::-1]


def anneal(
    order: Sequence[int], arcs: np.ndarray, *, sweeps: int, heat: float, goal: int, deadline: float
) -> list[int]:
    """The best order met while moving one vertex at a time to a cheap place among its neighbours.

    A place that costs k arcs more than the best has odds ``heat**k``, and the heat falls to
    nothing by the last sweep or by the deadline, whichever comes first. The search stops at
    ``goal`` backward arcs. It uses no function whose rounding differs between machines.
    The arcs must hold no 2-cycle, and each vertex must have a neighbour.
    """
    n, rng, start = len(order), random.Random(sweeps), time.monotonic()
    best = current = list(order)
    if start >= deadline:
        return best
    fewest = backward(best, arcs).sum()
    # Stepping past a successor turns one arc backwards, and past a predecessor one forwards.
    steps = [
        dict.fromkeys(after, 1) | dict.fromkeys(before, -1)
        for after, before in zip(*neighbours(n, arcs), strict=True)
    ]
    for sweep in range(sweeps):
        now = time.monotonic()
        if fewest <= goal or now >= deadline:
            break
        progress = max((sweep + 1) / sweeps, (now - start) / (deadline - start))
        odds = heat * max(0.0, 1 - progress / 0.9)
        place = np.argsort(current).astype(float).tolist()
        for v, step in enumerate(steps):
            others = sorted(step, key=place.__getitem__)
            gap = _draw_gap(list(accumulate(map(step.__getitem__, others), initial=0)), odds, rng)
            low = place[others[gap - 1]] if gap else min(-1.0, place[others[0]] - 1)
            high = place[others[gap]] if gap < len(others) else max(n, place[others[-1]] + 1)
            place[v] = low + (high - low) * rng.random()
        current = sorted(range(n), key=place.__getitem__)
        if (count := backward(current, arcs).sum()) < fewest:
            best, fewest = current, count
    return best


def _draw_gap(costs: list[int], odds: float, rng: random.Random) -> int:
    least = min(costs)
    weights = (1.0, odds, odds * odds, odds * odds * odds)
    gaps = [gap for gap, cost in enumerate(costs) if cost - least < len(weights)]
    return rng.choices(gaps, [weights[costs[gap] - least] for gap in gaps])[0]
