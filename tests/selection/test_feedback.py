import itertools
import math

import igraph
import networkx as nx
import numpy as np
import pytest
from digraphs import all_digraphs, brute_force

from twoheads.errors import InputError
from twoheads.selection.feedback import exact as feedback
from twoheads.selection.feedback.cycles import disjoint_cycles, short_cycle
from twoheads.selection.feedback.exact import minimum_feedback_arcs
from twoheads.selection.feedback.ordering import greedy_order
from twoheads.selection.graphs import Graph, as_graph, complete, cycle, random_graph


def assert_proved(graph, optimum):
    found = minimum_feedback_arcs(graph)
    assert (found.lower, found.upper, found.exact) == (optimum, optimum, True)
    assert graph.backward(found.order).sum() == optimum


def from_pairs(n, pairs):
    return Graph(tuple(map(str, range(n))), sorted({(u, v) for u, v in pairs if u != v}))


@pytest.mark.parametrize("n", [2, 3, pytest.param(4, marks=pytest.mark.release)])
def test_every_small_digraph(n):
    for graph in all_digraphs(n):
        assert_proved(graph, brute_force(graph))


def test_random_graphs_against_brute_force():
    for seed in range(90):
        graph = random_graph(7, 8 + seed % 30, seed)
        assert_proved(graph, brute_force(graph))


@pytest.mark.parametrize("local_search", [True, False])
@pytest.mark.parametrize(("n", "m"), [(15, 90), (22, 150), (40, 160), (150, 300)])
def test_random_graphs_against_igraph(n, m, local_search, monkeypatch):
    if not local_search:  # the integer programme must then find the order as well as the bound
        monkeypatch.setattr(feedback, "anneal", lambda order, *_, **__: order)
    for seed in range(4):
        graph = random_graph(n, m, seed)
        oracle = igraph.Graph(n, graph.arcs.tolist(), directed=True)
        assert_proved(graph, len(oracle.feedback_arc_set(method="ip")))


def test_a_graph_whose_fractional_bound_falls_short():
    # Paley's tournament on 19 vertices has 171 arcs. A third of each cuts every cycle: only 57.
    squares = {x * x % 19 for x in range(1, 19)}
    graph = from_pairs(19, [(u, (u + s) % 19) for u in range(19) for s in squares])
    part = feedback._Component(graph.arcs)
    part.cover(integral=False, deadline=math.inf)
    assert part.lower == 57 < part.upper


def test_closed_forms():
    assert_proved(complete(40), 40 * 39 // 2)
    assert_proved(cycle(3000), 1)
    triangles = [(3 * i + j, 3 * i + (j + 1) % 3) for i in range(200) for j in range(3)]
    assert_proved(from_pairs(600, [*triangles, *((u + 3, u) for u in range(597))]), 200)


@pytest.mark.parametrize(
    ("successors", "arcs", "published"),  # optima by Baharev, Schichl, Neumaier and Achterberg
    [
        (lambda u: [3 * u + a for a in range(3)], 296, 58),
        (lambda u: [4 * u + a for a in range(4)], 396, 91),
        (lambda u: [-3 * u - a for a in range(1, 4)], 300, 66),
    ],
    ids=["de-bruijn-3", "de-bruijn-4", "imase-itoh-3"],
)
def test_the_bracket_holds_the_published_optimum(successors, arcs, published):
    graph = from_pairs(100, [(u, v % 100) for u in range(100) for v in successors(u)])
    found = minimum_feedback_arcs(graph, seconds=3)
    assert graph.m == arcs
    assert found.lower <= published <= found.upper <= 1.1 * published
    assert graph.backward(found.order).sum() == found.upper


@pytest.mark.parametrize("seconds", [1e-9, 0.003, 0.02])
def test_an_interrupted_run_still_brackets_the_optimum(seconds):
    graph = random_graph(40, 220, 1)
    found = minimum_feedback_arcs(graph, seconds)
    assert 1 <= found.lower <= minimum_feedback_arcs(graph).upper <= found.upper
    assert graph.backward(found.order).sum() == found.upper


def test_a_hard_graph_gets_a_bracket_that_beats_the_greedy_order():
    graph = random_graph(300, 4000)
    found = minimum_feedback_arcs(graph, seconds=1)
    assert not found.exact
    assert f"between {found.lower} and {found.upper}" in repr(found)
    assert found.upper < graph.backward(greedy_order(graph)).sum()


def test_the_order_repeats():
    graph = random_graph(40, 200, 3)
    assert minimum_feedback_arcs(graph) == minimum_feedback_arcs(graph, seconds=600)


@pytest.mark.parametrize("seconds", [0, -1, math.nan, math.inf])
def test_a_senseless_time_limit_is_refused(seconds):
    with pytest.raises(InputError, match="seconds"):
        minimum_feedback_arcs(cycle(3), seconds)


def test_the_greedy_order_meets_the_bound_of_eades_lin_and_smyth():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        edges = nx.connected_watts_strogatz_graph(20, 4, 0.5, seed=seed).edges
        graph = as_graph(nx.DiGraph([edge[:: rng.choice([1, -1])] for edge in edges]))
        assert graph.backward(greedy_order(graph)).sum() <= graph.m / 2 - graph.n / 6
        hidden = rng.permutation(20)
        dag = as_graph(nx.DiGraph([sorted(edge, key=hidden.__getitem__) for edge in edges]))
        assert not dag.backward(greedy_order(dag)).any()


def test_cycles_are_real():
    for seed in range(60):
        graph = random_graph(7, 4 + seed % 20, seed)
        found, optimum = short_cycle(graph.n, graph.arcs), brute_force(graph)
        assert bool(found) == (optimum > 0)
        assert len(set(found)) == len(found)
        assert set(itertools.pairwise(found + found[:1])) <= set(map(tuple, graph.arcs.tolist()))
        packed = disjoint_cycles(graph.n, graph.arcs, graph.arcs, math.inf)
        assert min(1, optimum) <= packed <= optimum
