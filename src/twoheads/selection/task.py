"""The tasks: pick an endpoint, in its plain form, its 2-hop form, and with k selector bits.

With n vertices, tokens 0 to n−1 are the vertices, n and n+1 are the two selectors (or the bits
0 and 1), and n+2 is the query ``#``.
"""

import itertools
from dataclasses import dataclass

import networkx as nx
import torch
from torch import Tensor

from twoheads.errors import InputError, check_int
from twoheads.selection.graphs import Graph, as_graph, complete


@dataclass(frozen=True)
class Layout:
    """Where the parts of an input that vary stand. Every other position is fixed."""

    length: int
    first: int
    second: int
    selector: int


PLAIN = Layout(4, first=0, second=1, selector=2)  # u v i #
TWO_HOP = Layout(7, first=1, second=3, selector=5)  # 1 u 2 v # i #


def layout(two_hop: bool) -> Layout:
    return TWO_HOP if two_hop else PLAIN


def _apart(marks: tuple[str, ...], labels: tuple[str, ...]) -> tuple[str, ...]:
    while any(mark in labels for mark in marks):
        marks = tuple(f"[{mark}]" for mark in marks)
    return marks


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """Inputs ``tokens`` of shape [input, position], the vertex that ``answers`` each, and the
    ``names`` of all tokens."""

    tokens: Tensor
    answers: Tensor
    names: tuple[str, ...]

    @property
    def vertices(self) -> int:
        """The number of possible answers."""
        return len(self.names) - 3

    def __len__(self) -> int:
        return len(self.answers)

    def text(self, index: int) -> str:
        """One input, written out. Selectors, or the query, get brackets if a vertex looks alike.

        >>> from twoheads.selection import complete, endpoint_task
        >>> endpoint_task(complete(6)).text(0)
        '0 1 [1] #'
        """
        labels = self.names[:-3]
        names = (*labels, *_apart(self.names[-3:-1], labels), *_apart(self.names[-1:], labels))
        return " ".join(names[token] for token in self.tokens[index])

    def __repr__(self) -> str:
        return f"Task({len(self):,} inputs, such as {self.text(0)} → {self.names[self.answers[0]]})"


def endpoint_task(graph: Graph | nx.DiGraph, two_hop: bool = False) -> Task:
    """Both inputs of every arc. Inputs ``2a`` and ``2a + 1`` belong to arc ``a``.

    >>> from twoheads.selection import Graph, endpoint_task
    >>> graph = Graph(("rock", "scissors"), [(0, 1)])
    >>> endpoint_task(graph)
    Task(2 inputs, such as rock scissors 1 # → rock)
    >>> endpoint_task(graph, two_hop=True).text(1)
    '1 rock 2 scissors # 2 #'
    """
    graph = as_graph(graph)
    arcs = torch.from_numpy(graph.arcs)
    u, v = arcs.repeat_interleave(2, dim=0).T
    one, two, query = (torch.full_like(u, graph.n + i) for i in range(3))
    selector = graph.n + torch.arange(len(u)) % 2
    columns = [one, u, two, v, query, selector, query] if two_hop else [u, v, selector, query]
    return Task(torch.stack(columns, 1), arcs.flatten(), (*graph.labels, "1", "2", "#"))


def parity_task(k: int, symbols: int = 2) -> Task:
    """k-ESP: on ``x_1 … x_k p q #``, answer p if the bits hold an even number of ones, else q.

    >>> from twoheads.selection import parity_task
    >>> parity_task(2)
    Task(8 inputs, such as 0 0 s0 s1 # → s0)
    """
    check_int("k", k, 1, 16)
    check_int("The number of symbols", symbols, 2, 64)
    if 2**k * symbols * (symbols - 1) > 2**20:
        raise InputError(f"k = {k} with {symbols} symbols gives over a million inputs. Use fewer.")
    pairs = torch.from_numpy(complete(symbols).arcs)
    bits = torch.tensor(list(itertools.product((0, 1), repeat=k)))
    bits, pairs = bits.repeat_interleave(len(pairs), dim=0), pairs.repeat(len(bits), 1)
    tokens = torch.cat([symbols + bits, pairs, torch.full((len(bits), 1), symbols + 2)], dim=1)
    answers = pairs.gather(1, bits.sum(1, keepdim=True) % 2).flatten()
    return Task(tokens, answers, (*(f"s{i}" for i in range(symbols)), "0", "1", "#"))
