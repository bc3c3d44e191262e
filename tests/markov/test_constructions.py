import math

import numpy as np
import pytest
import torch

from twoheads.errors import InputError
from twoheads.markov import Stream, compare, construct
from twoheads.markov.constructions.checks import all_sequences, errors, planted, planted_case
from twoheads.markov.constructions.kinds import highest_order
from twoheads.markov.constructions.windows import KINDS, cosine_gap, total_weight

every_kind = pytest.mark.parametrize("kind", KINDS)


def brute_force(x, k, symbols):
    """Position to law, at each position with a match."""
    followers, laws = {}, {}
    for n in range(k, len(x)):
        followers.setdefault(tuple(x[n - k : n]), []).append(x[n])
        if seen := followers.get(tuple(x[n - k + 1 : n + 1])):
            laws[n] = [seen.count(s) / len(seen) for s in range(symbols)]
    return laws


def compare_with_brute_force(tokens, order, symbols, kind):
    predicted = construct(order, symbols, tokens.shape[1], kind=kind).predict(tokens)
    pairs = [
        (row[n], law)
        for x, row in zip(tokens.tolist(), predicted, strict=True)
        for n, law in brute_force(x, order, symbols).items()
    ]
    np.testing.assert_allclose(*zip(*pairs, strict=True), atol=1e-8, rtol=0)
    return len(pairs)


@every_kind
@pytest.mark.parametrize(("symbols", "length"), [(2, 10), (3, 6), (4, 5)])
def test_every_short_sequence(kind, symbols, length):
    for order in range(1, 5):
        assert compare_with_brute_force(all_sequences(symbols, length), order, symbols, kind) > 0


@every_kind
@pytest.mark.parametrize(("order", "symbols"), [(1, 8), (3, 5), (6, 2), (6, 8)])
def test_long_sequences_with_repeats_and_near_misses(kind, order, symbols):
    tokens = planted(4, 512, order, symbols, seed=7)
    assert compare_with_brute_force(tokens, order, symbols, kind) >= 200


@every_kind
@pytest.mark.parametrize(("order", "text"), [(2, "00100"), (4, "0100010110101")])
def test_short_windows_do_not_match(kind, order, text):
    tokens = list(map(int, text))
    assert construct(order, kind=kind).predict(tokens)[-1] == pytest.approx([0, 1], abs=1e-8)
    assert construct(order, kind=kind, without="flag").predict(tokens)[-1, 0] > 0.3


def test_the_stream_holds_what_the_proof_says():
    s, stream = Stream.of(3), construct(2, 3).trace([2, 0, 1]).stream
    h = stream["mlp 1.3"][-1]
    assert h[s.history] == pytest.approx([1 / 4, 0, 3 / 4])
    assert h[s.scratch] == pytest.approx([0, 0, 1])
    assert h[s.query] == pytest.approx(np.array([3, 1, 0]) / 10**0.5)
    assert h[s.key] == pytest.approx(np.array([1, 0, 3]) / 10**0.5)
    assert stream["attention 1"][:, s.flag] == pytest.approx([0, 0, 1])


@pytest.mark.parametrize(("order", "symbols"), [(1, 3), (2, 4), (3, 4), (4, 4), (7, 2)])
def test_the_cosine_gap_is_a_lower_bound_and_nearly_tight(order, symbols):
    vectors = 3.0 ** np.arange(order) @ np.eye(symbols)[all_sequences(symbols, order)]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    gap = 1 - (vectors @ vectors.T - np.eye(len(vectors))).max()
    total = total_weight(order)
    r = math.hypot(total - 1, 1)
    assert gap == pytest.approx(1 / (r * (r + total - 1)))
    assert cosine_gap(order) <= gap <= 2 * cosine_gap(order)


@pytest.mark.parametrize("kappa", [10.0, 100.0, 400.0])
def test_the_error_bound_holds_at_any_kappa(kappa):
    worst = planted_case(2, 2, 64, seed=0).errors(kappa=kappa).max()
    assert 0 < worst <= 64 * math.exp(-kappa * cosine_gap(2))


@pytest.mark.parametrize(("dtype", "order"), [("float32", 3), ("float64", 12)])
def test_the_highest_order_works_and_the_next_is_refused(dtype, order):
    assert highest_order(4096, dtype) == highest_order(256, dtype) == order
    model = construct(order, 3, 256, dtype=dtype)
    assert errors(model, planted(8, 256, order, 3, seed=0), order).max() < 1e-3
    with pytest.raises(InputError, match=f"more precision than {dtype}.*at most {order}"):
        construct(order + 1, 3, 256, dtype=dtype)


@pytest.mark.parametrize(
    ("kind", "squares", "tables", "biases"),
    [("one-head", 9, 2, 3), ("two-heads", 11, 4, 2), ("three-layers", 11, 3, 2)],
)
def test_parameter_counts_equal_the_chapter_s_formulas(kind, squares, tables, biases):
    for order, symbols, length in [(1, 2, 10), (5, 7, 33)]:
        d = 6 * symbols + 3
        expected = squares * d**2 + d * (tables * length + 2 * symbols + biases) + symbols
        assert construct(order, symbols, length, kind=kind).count_parameters() == expected


def test_rounding_to_24_bits_is_float32():
    rounded, single = construct(3, kappa=1e3, bits=24), construct(3, kappa=1e3, dtype="float32")
    for a, b in zip(rounded.parameters(), single.parameters(), strict=True):
        assert a.equal(b.double())


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"order": 0}, "order must be"),
        ({"order": 4, "length": 4}, "too short"),
        ({"order": 1, "length": 4097}, "4,096"),
        ({"order": 1, "symbols": 129}, "128"),
        ({"order": 1, "kappa": math.nan}, "kappa"),
        ({"order": 1, "kind": "onehead"}, "one-head"),
        ({"order": 1, "without": "nrom"}, "norm"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        construct(**options)


def test_a_tensor_s_symbols_are_named_by_their_values():
    tokens = torch.tensor([0, 0, 1, 0, 0])
    assert compare(tokens, 2, torch.arange(2)) == compare(list(tokens), 2) == compare("00100", 2)
