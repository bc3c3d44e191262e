"""The feedback arc set solver beside igraph's, on generated graphs."""

import resource
import sys
import time

import igraph
import numpy as np

from twoheads.selection.feedback.exact import minimum_feedback_arcs
from twoheads.selection.graphs import Graph, random_graph


def _timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def _peer(graph: Graph, method: str) -> int:
    peer = igraph.Graph(graph.n, graph.arcs.tolist(), directed=True)
    return len(peer.feedback_arc_set(method=method))


def _sparse(n: int, m: int) -> Graph:
    arcs = np.unique(np.random.default_rng(0).integers(n, size=(2 * m, 2)), axis=0)
    arcs = np.random.default_rng(1).permutation(arcs[arcs[:, 0] != arcs[:, 1]])[:m]
    return Graph(tuple(map(str, range(n))), arcs)


def _row(what: str, baseline: str, value: float, unit: str, target: str) -> dict:
    return {"what": what, "baseline": baseline, "value": value, "unit": unit, "target": target}


def measure() -> list[dict]:
    rows = []
    for n, m in [(25, 250), (50, 250), (300, 600)]:
        ours = theirs = 0.0
        for seed in range(3):
            graph = random_graph(n, m, seed)
            found, seconds = _timed(minimum_feedback_arcs, graph)
            optimum, peer_seconds = _timed(_peer, graph, "ip")
            if not found.lower == found.upper == optimum:
                raise AssertionError(f"igraph finds {optimum}, and we find {found}")
            ours, theirs = ours + seconds, theirs + peer_seconds
        what = f"Time to prove the optimum of three random graphs, {n} vertices and {m} arcs"
        rows.append(_row(what, "igraph's exact solver", ours / theirs, "× its time", ""))

    for n, m in [(500, 5_000), (5_000, 200_000)]:
        graph = _sparse(n, m)
        start = time.monotonic()
        found = minimum_feedback_arcs(graph, seconds=8)
        seconds = time.monotonic() - start
        what = f"Backward arcs after 8 s, {n:,} vertices and {m:,} arcs"
        ratio = found.upper / _peer(graph, "eades")
        rows.append(_row(what, "igraph's greedy order", ratio, "× its arcs", "below 1"))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / (2**20 if sys.platform == "darwin" else 2**10)
    return [
        *rows,
        _row("Solver's time on the largest graph", "its 8 s limit", seconds / 8, "×", "below 1.25"),
        _row("Solver's peak memory on the largest graph", "", megabytes, "MB", "below 2,000"),
    ]
