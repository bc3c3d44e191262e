import numpy as np
import pytest
import torch
from digraphs import all_digraphs, brute_force
from hypothesis import given, settings
from hypothesis import strategies as st

from twoheads import InputError
from twoheads import selection as s
from twoheads.selection.constructions import parity_gap, round_weights
from twoheads.selection.model import margins
from twoheads.selection.theory.precision import enough_bits


@pytest.mark.parametrize("n", [2, 3, pytest.param(4, marks=pytest.mark.release)])
def test_every_digraph_with_up_to_four_vertices(n):
    pair = s.two_heads(n)
    for graph in all_digraphs(n):
        task, best = s.endpoint_task(graph), s.minimum_feedback_arcs(graph)
        assert (~s.correct(s.one_head(best.order), task)).sum() == brute_force(graph)
        assert s.correct(pair, task).all()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(2, 30).flatmap(lambda n: st.permutations(range(n))), st.booleans(), st.data())
def test_one_head_errs_on_the_backward_arcs_and_two_on_none(order, two_hop, data):
    n = len(order)
    graph = s.random_graph(n, data.draw(st.integers(1, n * (n - 1))), seed=n)
    task = s.endpoint_task(graph, two_hop)
    right = s.correct(s.one_head(order, two_hop), task).view(-1, 2)
    assert right[:, 0].all()
    assert right[:, 1].tolist() == [order.index(u) < order.index(v) for u, v in graph.arcs]
    for one_hot in (False, True):
        assert s.accuracy(s.two_heads(n, one_hot, two_hop), task) == 1


@pytest.mark.parametrize("n", [2, 3, 10, 60])
def test_the_biased_head_has_the_logits_of_its_proof(n):
    task, model = s.endpoint_task(s.complete(n)), s.biased_head(n)
    out = model(task.tokens)
    scale = out.stream[0].std(1, correction=0) * out.scores[0, 0].exp().sum(1)
    u, v, selector, _ = task.tokens.T[..., None]
    c = torch.arange(n, dtype=torch.float64)
    expected = ((c == u) | (c == v)) + (2 * (selector - n) - 1) * (v - u) * c / n**2
    torch.testing.assert_close(out.logits[0] * scale[:, None], expected, atol=0.1 / n**2, rtol=0)
    assert s.accuracy(model, task) == 1


@pytest.mark.parametrize("k", range(1, 11))
def test_parity_heads_lead_by_epsilon_on_every_input(k):
    lead = margins(s.parity_heads(k, 3), s.parity_task(k, 3))
    assert (lead > 0).all()
    torch.testing.assert_close(lead, torch.full_like(lead, parity_gap(k)), atol=3e-15, rtol=0)


@pytest.mark.parametrize("k", [1, 2, 4])
def test_epsilon_against_a_linear_solve(k):
    c, j = np.arange(k + 1), np.arange(1, k + 2)
    residues = np.linalg.solve(1 / np.add.outer(c, j), (-1.0) ** c)
    assert parity_gap(k) == pytest.approx((j / abs(residues)).min() / 2)


@pytest.mark.parametrize("n", [2, 3, 4, 5, 8, 11, 23, 64, 91])
def test_rounded_heads_keep_the_lead_of_the_proof(n):
    assert enough_bits(n) == np.ceil(2 * np.log2(n)) + 2
    model = round_weights(s.two_heads(n), enough_bits(n))
    assert margins(model, s.endpoint_task(s.complete(n))).min() > 3 / n**2


def test_rounding_to_24_bits_is_float32():
    model = s.two_heads(37)
    for name, weight in round_weights(model, 24).weights.items():
        assert torch.equal(weight, model.weights[name].float().double())


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: s.one_head([0, 0, 1]), "each vertex index"),
        (lambda: s.one_head([]), "vertices must be"),
        (lambda: s.two_heads(1), "vertices must be"),
        (lambda: s.biased_head(0), "vertices must be"),
        (lambda: s.parity_heads(11), "float64"),
        (lambda: s.parity_heads(2, symbols=1), "symbols must be"),
    ],
)
def test_bad_input(make, words):
    with pytest.raises(InputError, match=words):
        make()
