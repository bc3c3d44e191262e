import itertools
from collections import Counter

import networkx as nx
import numpy as np
import pytest

from twoheads import InputError
from twoheads import selection as s


def test_families_against_networkx():
    assert nx.is_isomorphic(s.complete(5).to_networkx(), nx.complete_graph(5, nx.DiGraph))
    assert nx.is_isomorphic(s.cycle(5).to_networkx(), nx.cycle_graph(5, nx.DiGraph))
    graph = s.tournament(6).to_networkx()
    assert nx.is_tournament(graph) and nx.is_directed_acyclic_graph(graph)


@pytest.mark.parametrize("size", [0, 1, 7, 21])
def test_the_planted_optimum(size):
    assert s.minimum_feedback_arcs(s.planted(7, size, seed=size)).upper == size


def test_random_graphs_are_uniform():
    counts = Counter(s.random_graph(3, 2, seed).arcs.tobytes() for seed in range(1500))
    assert len(counts) == 15 and 60 < min(counts.values()) <= max(counts.values()) < 140


def test_the_inputs_of_a_networkx_graph():
    task = s.endpoint_task(nx.DiGraph([("b", 7), (7, "b")]))
    pairs = [(task.text(i), task.names[answer]) for i, answer in enumerate(task.answers)]
    assert pairs == [("b 7 1 #", "b"), ("b 7 2 #", "7"), ("7 b 1 #", "7"), ("7 b 2 #", "b")]


@pytest.mark.parametrize(
    ("labels", "text"),
    [
        ("012", "0 1 [1] #"),
        ("a2", "a 2 [1] #"),
        ("a#", "a # 1 [#]"),
        (("1", "[2]"), "1 [2] [[1]] #"),
    ],
)
def test_no_vertex_is_written_like_a_selector_or_the_query(labels, text):
    task = s.endpoint_task(s.Graph(tuple(labels), [(0, 1)]))
    assert task.text(0) == text and task.names == (*labels, "1", "2", "#")


def test_two_hops_of_the_induction_rule_give_the_answer():
    task = s.endpoint_task(s.complete(4), two_hop=True)
    for tokens, answer in zip(task.tokens.tolist(), task.answers, strict=True):
        at = len(tokens) - 1
        for _ in range(2):
            at = max(j for j in range(at) if tokens[j] == tokens[at]) + 1
        assert tokens[at] == answer


def test_parity_picks_the_endpoint():
    task = s.parity_task(3, symbols=3)
    assert len({task.text(i) for i in range(len(task))}) == 8 * 6
    for i, answer in enumerate(task.answers):
        *bits, p, q, _ = task.text(i).split()
        assert p != q and task.names[answer] == (q if bits.count("1") % 2 else p)


def test_labels_stay_text_in_a_notebook():
    assert "&lt;script&gt;" in s.Graph(("<script>", "b"), [(0, 1)])._repr_html_()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: s.as_graph(nx.DiGraph([("a", "a")])), "'a' has a loop"),
        (lambda: s.as_graph(nx.DiGraph()), "no arcs"),
        (lambda: s.analyse(nx.cycle_graph(3)), "undirected.*networkx.DiGraph"),
        (lambda: s.as_graph([(0, 1)]), "not a list"),
        (lambda: s.as_graph(nx.MultiDiGraph([(0, 1), (0, 1)])), "twice"),
        (lambda: s.as_graph(nx.DiGraph([(1, "1")])), "same label"),
        (lambda: s.Graph(("a", "b"), [(0, 2)]), "from 0 to 1"),
        (lambda: s.complete(1), "from 2"),
        (lambda: s.cycle(2.5), "whole number"),
        (lambda: s.random_graph(3, 7), "from 1 to 6"),
        (lambda: s.planted(3, 4), "from 0 to 3"),
        (lambda: s.parity_task(0), "k must be"),
        (lambda: s.parity_task(16, 64), "million"),
    ],
)
def test_bad_input(make, words):
    with pytest.raises(InputError, match=words):
        make()


@pytest.mark.parametrize(("n", "arcs"), [(2, 1), (2, 2), (7, 42), (30, 100)])
def test_a_random_graph_is_a_draw_from_the_complete_ones_arcs(n, arcs):
    every = list(itertools.permutations(range(n), 2))
    chosen = sorted(np.random.default_rng(5).permutation(len(every))[:arcs])
    assert list(map(tuple, s.random_graph(n, arcs, seed=5).arcs)) == [every[i] for i in chosen]
