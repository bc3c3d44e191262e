"""Directed graphs, and the families that the book studies."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from twoheads.errors import InputError, check_int, check_name
from twoheads.tables import html_table

MAX_FAMILY = 2_000  # a complete digraph of this size has four million arcs


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A directed graph with at least one arc, no loops and no repeated arcs.

    Vertex ``i`` is called ``labels[i]``, and each row of ``arcs`` is a tail and a head.

    >>> from twoheads.selection import Graph
    >>> Graph(("rock", "scissors"), [(0, 1)])
    Graph(2 vertices, 1 arc: rock → scissors)
    """

    labels: tuple[str, ...]
    arcs: np.ndarray

    def __post_init__(self) -> None:
        labels, arcs = tuple(map(str, self.labels)), np.array(self.arcs)
        if arcs.size == 0:
            raise InputError("The graph has no arcs, so it poses no task. Add an arc.")
        pairs = arcs.ndim == 2 and arcs.shape[1] == 2 and arcs.dtype.kind in "iu"
        if not pairs or arcs.min() < 0 or arcs.max() >= len(labels):
            raise InputError(f"Each arc must be a pair of indices from 0 to {len(labels) - 1}.")
        if len(set(labels)) < len(labels):
            raise InputError("Two vertices have the same label. Give each its own.")
        arcs = arcs.astype(np.int64)
        if (loops := arcs[arcs[:, 0] == arcs[:, 1], 0]).size:
            raise InputError(
                f"The vertex {labels[loops[0]]!r} has a loop, whose two ends are the same. "
                "Remove it."
            )
        if not np.diff(np.sort(arcs[:, 0] * len(labels) + arcs[:, 1])).all():
            raise InputError("An arc occurs twice. Merge the copies.")
        object.__setattr__(self, "labels", labels)
        object.__setattr__(self, "arcs", arcs)

    @property
    def n(self) -> int:
        """The number of vertices."""
        return len(self.labels)

    @property
    def m(self) -> int:
        """The number of arcs."""
        return len(self.arcs)

    def backward(self, order: Sequence[int] | np.ndarray) -> np.ndarray:
        """For each arc, whether its head comes before its tail in this order of the vertices."""
        rank = ranks(order, self.n)
        return rank[self.arcs[:, 0]] > rank[self.arcs[:, 1]]

    def to_networkx(self) -> nx.DiGraph:
        """The same graph, with the labels as its nodes."""
        graph: nx.DiGraph = nx.DiGraph()
        graph.add_nodes_from(self.labels)
        graph.add_edges_from((self.labels[u], self.labels[v]) for u, v in self.arcs.tolist())
        return graph

    def _summary(self, shown: int) -> tuple[str, str]:
        arcs = [f"{self.labels[u]} → {self.labels[v]}" for u, v in self.arcs[:shown]]
        size = f"{self.n:,} vertices, {self.m:,} arc{'s' * (self.m > 1)}"
        return size, ", ".join(arcs + ["…"] * (self.m > shown))

    def __repr__(self) -> str:
        return "Graph({}: {})".format(*self._summary(4))

    def _repr_html_(self) -> str:
        return html_table(zip(("Graph", "Arcs"), self._summary(20), strict=True))


def ranks(order: Sequence[int] | np.ndarray, n: int) -> np.ndarray:
    """Each vertex's place in an order."""
    if sorted(order) != list(range(n)):
        raise InputError(f"An order must list each vertex index from 0 to {n - 1} once.")
    return np.argsort(order)


def as_graph(graph: Graph | nx.DiGraph) -> Graph:
    """Turn a ``networkx.DiGraph`` into a :class:`Graph`, whose labels are its nodes as text.

    >>> import networkx as nx
    >>> from twoheads.selection import as_graph
    >>> as_graph(nx.DiGraph([("a", "b"), ("b", "a")]))
    Graph(2 vertices, 2 arcs: a → b, b → a)
    """
    if isinstance(graph, Graph):
        return graph
    if not isinstance(graph, nx.Graph):
        raise InputError(f"Expected a Graph or a networkx.DiGraph, not a {type(graph).__name__}.")
    if not graph.is_directed():
        raise InputError(
            "This graph is undirected, and the task needs arcs. Give a networkx.DiGraph; "
            "graph.to_directed() makes two opposite arcs of each edge."
        )
    index = {node: i for i, node in enumerate(graph)}
    return Graph(tuple(graph), np.array([(index[u], index[v]) for u, v in graph.edges()]))


def _numbered(n: int, arcs: Any) -> Graph:
    return Graph(tuple(map(str, range(n))), np.array(arcs))


def tournament(n: int) -> Graph:
    """The transitive tournament: an arc from each vertex to every later one. It has no cycle.

    >>> from twoheads.selection import tournament
    >>> tournament(3)
    Graph(3 vertices, 3 arcs: 0 → 1, 0 → 2, 1 → 2)
    """
    check_int("The number of vertices", n, 2, MAX_FAMILY)
    return _numbered(n, np.column_stack(np.triu_indices(n, 1)))


def complete(n: int) -> Graph:
    """The complete digraph: both arcs between every two vertices."""
    check_int("The number of vertices", n, 2, MAX_FAMILY)
    return _numbered(n, np.argwhere(~np.eye(n, dtype=bool)))


def cycle(n: int) -> Graph:
    """One directed cycle through all the vertices."""
    check_int("The number of vertices", n, 2, 1_000_000)
    return _numbered(n, [(u, (u + 1) % n) for u in range(n)])


def random_graph(n: int, arcs: int, seed: int = 0) -> Graph:
    """A digraph drawn uniformly from those with this many vertices and arcs."""
    check_int("The number of vertices", n, 2, MAX_FAMILY)
    check_int(f"The number of arcs on {n} vertices", arcs, 1, n * (n - 1))
    check_int("The seed", seed, 0)
    chosen = np.sort(np.random.default_rng(seed).permutation(n * (n - 1))[:arcs])
    tail, other = np.divmod(chosen, n - 1)  # the heads are counted without the tail
    return _numbered(n, np.column_stack([tail, other + (other >= tail)]))


def planted(n: int, feedback_arcs: int, seed: int = 0) -> Graph:
    """A transitive tournament with some arcs also reversed, so that the optimum is known.

    Each added arc closes its own 2-cycle, and removing them all leaves no cycle. So the minimum
    feedback arc set has exactly ``feedback_arcs`` arcs.

    >>> from twoheads.selection import planted
    >>> planted(5, 2).m
    12
    """
    forward = tournament(n).arcs
    check_int(f"The number of feedback arcs on {n} vertices", feedback_arcs, 0, len(forward))
    check_int("The seed", seed, 0)
    chosen = np.random.default_rng(seed).permutation(len(forward))[:feedback_arcs]
    return _numbered(n, np.concatenate([forward, forward[chosen, ::-1]]))


def family(name: str, n: int, size: int = 0, seed: int = 0) -> Graph:
    """A family by name. ``size`` counts the arcs of "random" and the feedback arcs of "planted"."""
    plain = {"tournament": tournament, "complete": complete, "cycle": cycle}
    drawn: dict[str, Callable[..., Graph]] = {"random": random_graph, "planted": planted}
    check_name("graph family", name, [*plain, *drawn])
    return plain[name](n) if name in plain else drawn[name](n, size, seed)
