"""The constructions that are not the paper's: attention alone, no ReLU, and add-α."""

import math

import numpy as np
import pytest

from twoheads.errors import InputError
from twoheads.markov import construct, laplace
from twoheads.markov.constructions.checks import all_sequences, near_misses, planted_case
from twoheads.markov.constructions.kinds import TOLERANCE, highest_order, sharpness
from twoheads.markov.constructions.spelling import Spelling, gap
from twoheads.markov.task.counting import match_map

OURS = ["attention-only", "no-relu", "add-one"]
ONLY = {"kind": "attention-only"}


def brute_force(x, k, symbols, alpha):
    """Position to law, wherever the counts and α give one."""
    followers, laws = {}, {}
    for n in range(len(x)):
        if n >= k:
            followers.setdefault(tuple(x[n - k : n]), []).append(x[n])
        seen = followers.get(tuple(x[max(0, n - k + 1) : n + 1]), [])
        if total := len(seen) + alpha * symbols:
            laws[n] = [(seen.count(s) + alpha) / total for s in range(symbols)]
    return laws


def error(tokens, order, symbols, kind, **options):
    alpha = options.get("alpha", 1) if kind == "add-one" else 0
    predicted = construct(order, symbols, tokens.shape[1], kind=kind, **options).predict(tokens)
    got, wanted = zip(
        *(
            (row[n], law)
            for x, row in zip(tokens.tolist(), predicted, strict=True)
            for n, law in brute_force(x, order, symbols, alpha).items()
        ),
        strict=True,
    )
    assert np.isfinite(predicted).all()
    return np.abs(np.array(got) - wanted).max()


def missed(order, symbols, kind, **options):
    tokens = near_misses(order, symbols, 0, count=4).tokens
    # Where the two matches hold different symbols, they must also weigh the same.
    tokens[1::2, -order - 1] = (tokens[1::2, -order - 1] + 1) % symbols
    return error(tokens, order, symbols, kind, **options)


@pytest.mark.parametrize("kind", OURS)
@pytest.mark.parametrize(("symbols", "length"), [(2, 8), (3, 5), (4, 5)])
def test_every_short_sequence(kind, symbols, length):
    for order in range(1, 5):
        assert error(all_sequences(symbols, length), order, symbols, kind) < 1e-8


@pytest.mark.parametrize("kind", OURS)
@pytest.mark.parametrize(("order", "symbols"), [(1, 8), (3, 26), (5, 2), (5, 4)])
def test_near_misses_and_long_sequences(kind, order, symbols):
    assert missed(order, symbols, kind) < 1e-8
    assert error(planted_case(order, symbols, 256, 1, count=2).tokens, order, symbols, kind) < 1e-8


def test_the_near_misses_are_where_they_are_said_to_be():
    x = near_misses(5, 3, seed=0).tokens[3]
    differences = [np.flatnonzero(x[at : at + 5] != x[-5:]).tolist() for at in (5, 11, 17, 23)]
    assert differences == [[], [4], [0], []] and (x[:4] == x[-4:]).all()


@pytest.mark.parametrize(("order", "symbols"), [(128, 2), (127, 3), (128, 4), (32, 26)])
def test_attention_alone_reaches_high_orders(order, symbols):
    assert missed(order, symbols, **ONLY) < 1e-8


def test_attention_alone_carries_every_order_to_64_in_float32():
    assert max(missed(order, 2, **ONLY, dtype="float32") for order in range(1, 65)) < 1e-3


def test_attention_alone_carries_every_alphabet_to_26():
    assert max(missed(8, symbols, **ONLY) for symbols in range(2, 27)) < 1e-8


def test_attention_alone_sees_the_oldest_bit_at_the_cap():
    context = np.random.default_rng(0).integers(2, size=512)
    tokens = np.r_[context, 1, 1 - context[0], context[1:], 0, context]
    assert error(tokens[None], 512, 2, **ONLY) < 1e-8


@pytest.mark.parametrize("alpha", [1e-6, 0.5, 1, 30])
def test_any_alpha_at_every_position(alpha):
    assert error(all_sequences(3, 5), 2, 3, "add-one", alpha=alpha) < 1e-8
    assert missed(4, 2, "add-one", alpha=alpha) < 1e-8


def test_add_one_is_the_package_s_laplace():
    tokens = all_sequences(2, 8)
    predicted = construct(3, kind="add-one").predict(tokens)
    np.testing.assert_allclose(predicted, laplace(tokens, 3), atol=1e-8, rtol=0)


@pytest.mark.parametrize(
    ("kind", "part", "symbols"),
    [
        ("attention-only", "content", 2),
        ("attention-only", "content", 3),
        ("attention-only", "flag", 2),
        ("no-relu", "norm", 2),
        ("no-relu", "flag", 2),
        ("add-one", "flag", 2),
    ],
)
def test_a_control_fails(kind, part, symbols):
    assert error(all_sequences(symbols, 7), 4, symbols, kind, without=part) > 0.1


def test_without_content_layer_1_attends_by_position_alone():
    tokens = all_sequences(2, 6)
    whole, blind = (construct(3, **ONLY, without=part).trace(tokens) for part in (None, "content"))
    assert np.ptp(blind.attention[0], axis=0).max() == 0
    assert np.ptp(whole.attention[0], axis=0).max() > 0.1


@pytest.mark.parametrize(
    ("kind", "steps", "relu", "width"),
    [("attention-only", 0, True, 5 + 9), ("no-relu", 1, False, 14), ("add-one", 4, True, 23)],
)
def test_shapes(kind, steps, relu, width):
    shape = construct(5, 3, kind=kind).architecture
    assert [(layer.heads, layer.mlp) for layer in shape.layers] == [(1, steps), (1, 0)]
    assert (shape.standard, shape.relu, shape.width) == (False, relu, width)


def test_the_attention_weights_spell_the_window():
    s, h = Spelling.of(3, 2), construct(3, **ONLY).trace([1, 0, 1, 0]).stream["attention 1"]
    assert h[3, s.lags] == pytest.approx([2 / 5, 1 / 5, 2 / 5])
    assert h[3, [s.unit, s.tally]] == pytest.approx([1 / 5, 2 / 5])
    assert h[2, s.lags] == pytest.approx([1 / 3, 2 / 3, 0])


@pytest.mark.parametrize(
    ("kind", "order", "symbols", "least", "slack"),
    [
        *(("attention-only", k, 2, gap(k, 2), 2) for k in (3, 4)),
        *(("attention-only", k, size, gap(k, size), 3) for k, size in [(1, 9), (2, 4), (3, 3)]),
        *(("no-relu", k, size, 9.0**-k, 1.6) for k, size in [(3, 3), (4, 2)]),
    ],
)
def test_the_lead_of_a_match_is_what_the_proof_says(kind, order, symbols, least, slack):
    tokens = all_sequences(symbols, 2 * order + 2)
    trace = construct(order, symbols, kind=kind, kappa=1.0).trace(tokens)
    matches = match_map(tokens, order)[:, -1]
    weights, matches = trace.attention[1][matches.any(-1), 0, -1], matches[matches.any(-1)]
    lowest = np.where(matches, weights, 1).min(-1)
    assert (np.where(matches, weights, 0).max(-1) / lowest).max() < 1 + 1e-9
    lead = -math.log((np.where(matches, 0, weights).max(-1) / lowest).max())
    assert least <= lead <= slack * least


def scores_by_hand(x, k, symbols):
    """Layer 2's scores over κ from the last position, for i ≥ 1, as the proofs give them."""
    beta = 1 if symbols == 2 else 1 / (8 * (symbols - 1) ** 2)
    windows = [x[:i][::-1][:k] for i in range(1, len(x))]
    totals = [sum(1 + beta * symbol for symbol in window) for window in windows]
    c, z = x[::-1][:k], totals[-1]
    gamma, w = [1 / (2 * k + 1)] + [1 / z] * (k - 1), [c[0]] + [k * each / z for each in c[1:]]

    def term(j, window):
        if j >= len(window):
            return -gamma[j] * (3 * c[j] - 1) - 2 / z if symbols == 2 else -(w[j] + 0.5) / beta
        at = window[j]
        return -gamma[j] * (at != c[j]) if symbols == 2 else w[j] * at - at**2 / 2

    return np.array([sum(term(j, window) for j in range(k)) for window in windows]) / totals


@pytest.mark.parametrize(("order", "symbols"), [(1, 2), (4, 2), (1, 3), (3, 3), (2, 4)])
def test_the_scores_are_those_of_the_proofs(order, symbols):
    tokens = np.random.default_rng(0).integers(symbols, size=(40, 9))
    weights = construct(order, symbols, **ONLY, kappa=1.0).trace(tokens).attention[1][:, 0, -1, 1:]
    for x, row in zip(tokens.tolist(), weights, strict=True):
        wanted = scores_by_hand(x, order, symbols)
        np.testing.assert_allclose(np.log(row / row[-1]), wanted - wanted[-1], atol=1e-8)


@pytest.mark.parametrize(("without", "rank"), [(None, 5), ("content", 1)])
def test_the_bits_move_the_running_sums_in_k_directions_or_when_blind_in_one(without, rank):
    """The vectors (u_j, z_j) of the bound on the width, which must be independent."""
    trace = construct(5, **ONLY, without=without).trace(np.eye(6, 6, -1, dtype=int))
    read = (trace.stream["attention 1"] - trace.stream["embedding"])[:, -1]
    sums = np.c_[read, np.ones(6)] / read[:, [Spelling.of(5, 2).unit]]
    assert np.linalg.matrix_rank(sums[1:] - sums[0], tol=1e-9) == rank


@pytest.mark.parametrize("kind", OURS)
@pytest.mark.parametrize("symbols", [2, 3])
def test_the_proved_scale_gives_the_error_asked_for(kind, symbols):
    tokens = planted_case(2, symbols, 32, seed=0).tokens
    kappa = sharpness(2, 32, 0.01, kind, symbols)
    assert error(tokens, 2, symbols, kind, kappa=kappa) < 0.01
    assert error(tokens, 2, symbols, kind, kappa=kappa / 100) > 0.01


@pytest.mark.parametrize(
    ("kind", "symbols", "dtype", "order"),
    [
        ("attention-only", 2, "float32", 76),
        ("attention-only", 3, "float32", 3),
        ("no-relu", 3, "float32", 2),
        ("no-relu", 3, "float64", 11),
        ("add-one", 3, "float32", 3),
        ("add-one", 3, "float64", 12),
    ],
)
def test_the_highest_order_works_and_the_next_is_refused(kind, symbols, dtype, order):
    assert highest_order(512, dtype, kind, symbols) == order
    tokens = planted_case(order, symbols, 512, seed=0, count=2).tokens
    assert error(tokens, order, symbols, kind, dtype=dtype) < 1e-3
    assert missed(order, symbols, kind, dtype=dtype) < 1e-3
    with pytest.raises(InputError, match=f"more precision than {dtype}.*at most {order}"):
        construct(order + 1, symbols, 512, kind=kind, dtype=dtype)


@pytest.mark.parametrize(
    ("kind", "symbols", "dtype", "order"),
    [
        ("attention-only", 26, "float32", 11),
        ("no-relu", 3, "float32", 9),
        ("no-relu", 3, "float64", 17),
        ("add-one", 3, "float32", 6),
        ("add-one", 3, "float64", 15),
    ],
)
def test_round_off_does_win_past_the_limit(kind, symbols, dtype, order):
    tokens = planted_case(order, symbols, 256, seed=0).tokens
    kappa = sharpness(order, 256, TOLERANCE[dtype], kind, symbols)
    assert error(tokens, order, symbols, kind, dtype=dtype, kappa=kappa) > 1e-3


def test_round_off_wins_with_two_symbols_at_about_twice_the_limit():
    # Round-off is erratic, so that any one order may be lucky.
    scales = ((k, sharpness(k, 5 * k, TOLERANCE["float32"], **ONLY)) for k in range(150, 200))
    assert any(missed(k, 2, **ONLY, dtype="float32", kappa=kappa) > 1e-3 for k, kappa in scales)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"order": 13}, "at most 12, or the kind 'attention-only'.$"),
        ({"order": 4, "dtype": "float32"}, "at most 3, or float64, or the kind 'attention-only'"),
        ({"order": 13, "symbols": 8, "dtype": "float32"}, "at most 3.$"),
        ({"order": 13, "kind": "add-one"}, "which adds no α"),
        ({"order": 1, "symbols": 26, "dtype": "float32", **ONLY}, "use fewer symbols, or float64"),
        ({"order": 513, "length": 600, **ONLY}, "from 1 to 512"),
        ({"order": 1, "kind": "add-one", "alpha": 0}, "alpha must be"),
        ({"order": 1, "alpha": 0.5}, "alpha is for 'add-one'"),
    ],
)
def test_a_refusal_names_only_cures_that_work(options, message):
    with pytest.raises(InputError, match=message):
        construct(**options)
