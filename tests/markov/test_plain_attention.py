"""Plain attention: the start token, the three constructions, and the witness against one head."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
import torch

import twoheads
from twoheads import markov
from twoheads.errors import InputError
from twoheads.markov import Architecture, Layer, Transformer, construct
from twoheads.markov.constructions import plain

HEADS = pytest.mark.parametrize("heads", [2, 3, 4])


def randomised(shape, seed=0):
    model, rng = Transformer(shape), np.random.default_rng(seed)
    for p in model.parameters():
        p.data = torch.from_numpy(rng.normal(0, 0.5, p.shape))
    return model


def test_a_start_token_is_one_more_symbol_that_is_left_out(tmp_path):
    shape = Architecture(2, 5, 4, (Layer(heads=2, mlp=3), Layer()), start=True)
    model, longhand = (
        randomised(shape),
        Transformer(replace(shape, symbols=3, length=6, start=False)),
    )
    blocks = {name: p for name, p in model.state_dict().items() if "readout" not in name}
    longhand.load_state_dict(blocks, strict=False)
    tokens = [0, 1, 1, 0, 1]
    found, wanted = model.trace(tokens), longhand.trace([2, *tokens])
    assert found.prediction.shape == (5, 2)
    for own, whole in zip(found.attention, wanted.attention, strict=True):
        np.testing.assert_allclose(own, whole[:, 1:, 1:])
    for name, whole in wanted.stream.items():
        np.testing.assert_allclose(found.stream[name], whole[1:])
    with pytest.raises(InputError, match="outside the alphabet"):
        model.predict([2])
    twoheads.save(model, tmp_path / "model")
    np.testing.assert_array_equal(
        twoheads.load(tmp_path / "model").predict(tokens), found.prediction
    )


def test_a_patch_counts_positions_without_the_start_token():
    model = randomised(Architecture(2, 4, 4, (Layer(), Layer()), start=True))
    tokens = markov.all_sequences(2, 4)
    for by in ("mean", "symbol", 1 - tokens):
        moved = markov.patch(model, tokens, by=by, layer=2, at=2) - model.predict(tokens)
        assert (abs(moved).max((0, 2)) > 1e-9).tolist() == [False, False, True, False]


def exact_scores(tokens, order, symbols, heads):
    """The last position's scores at κ = 1, the start token's first, in fractions."""
    readers, products = plain.design(order, symbols, heads)
    x, stream = [0, *tokens], []
    for i in range(len(x)):
        means, flags = [], []
        for reader in readers:
            lags = range(reader.newest, reader.newest + order)
            seen = [i - lag for lag in lags if lag <= i] or [0]
            weights = {j: (symbols + 1) ** (j - seen[-1]) * reader.weight[x[j]] for j in seen}
            total = Fraction(sum(weights.values()))
            means.append(sum(w * reader.value[x[j]] for j, w in weights.items()) / total)
            flags.append(weights.get(0, 0) / total)
        token = [int(i > 0 and x[i] == s) for s in range(symbols)]
        stream.append([*token, *[0] * symbols, 1, int(i == 0), flags[0], *means])
    stream = np.array(stream, dtype=object)
    used = [(query @ stream[-1], key, np.flatnonzero(key)) for query, key in products]
    return sum(query * (stream[:, at] @ key[at]) for query, key, at in used)


@HEADS
@pytest.mark.parametrize(("symbols", "order"), [(2, 1), (2, 2), (3, 3), (2, 64), (26, 12)])
def test_in_exact_arithmetic_the_matches_tie_and_lead_by_the_gap(heads, symbols, order):
    for tokens in markov.near_misses(order, symbols, seed=0, count=3).tokens:
        scores = exact_scores(tokens.tolist(), order, symbols, heads)
        assert all(isinstance(score, Fraction) for score in scores)
        start, own, matches = scores[0], scores[1:], markov.match_map(tokens, order)[-1]
        (level,) = set(own[matches])
        assert level - max(own[~matches]) >= plain.gap(order, symbols, heads)
        assert start == level == 0 if heads == 4 else level - start >= Fraction(5, 12)


@HEADS
def test_the_model_s_scores_are_the_exact_ones(heads):
    tokens = markov.near_misses(2, 3, seed=0).tokens[-1].tolist()
    weights = construct(2, 3, kind="plain", heads=heads, kappa=1.0).trace(tokens).attention[1]
    scores, found = exact_scores(tokens, 2, 3, heads)[1:].astype(float), np.log(weights[0, -1])
    np.testing.assert_allclose(found - found[0], scores - scores[0], atol=1e-9)


@HEADS
@pytest.mark.parametrize(("dtype", "symbols"), [("float64", 2), ("float64", 5), ("float32", 2)])
def test_the_highest_order_is_right_and_the_next_is_refused(heads, dtype, symbols):
    order, options = (
        markov.highest_order(96, dtype, "plain", symbols, heads=heads),
        {"heads": heads},
    )
    case = markov.planted_case(order, symbols, 96, seed=0, count=4)
    case = markov.Smoothed(**vars(case)) if heads == 4 else case
    assert case.errors(kind="plain", dtype=dtype, **options).max() < 1e-3
    with pytest.raises(InputError, match=f"an order of at most {order}"):
        construct(order + 1, symbols, 96, kind="plain", dtype=dtype, **options)


@HEADS
def test_round_off_does_spoil_a_refused_order(heads):
    order = markov.highest_order(256, "float64", "plain", heads=heads) + 4
    kappa = markov.sharpness(order, 256, 1e-10, "plain", heads=heads)
    case = markov.planted_case(order, 2, 256, seed=0, count=4)
    case = markov.Smoothed(**vars(case)) if heads == 4 else case
    assert case.errors(kind="plain", heads=heads, kappa=kappa).max() > 1e-2


def test_four_heads_are_bayes_optimal():
    assert markov.evaluate(construct(3, kind="plain", heads=4), 3).gap_fraction < 1e-9


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kind": "plain", "heads": 1}, "heads"),
        ({"kind": "no-relu", "heads": 3}, "heads is for 'plain'"),
        ({"kind": "plain", "alpha": 2}, "4 heads"),
        ({"kind": "plain", "order": 9}, "three heads"),
        ({"kind": "plain", "order": 500, "symbols": 9, "length": 501, "kappa": 1}, "number format"),
    ],
)
def test_what_cannot_be_built_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        construct(**{"order": 2} | options)


def test_the_command_takes_the_heads(cli):
    out = cli("kgram", "00100", "--order", 2, "--kind", "plain", "--heads", 4).out
    assert "0.666667  0.666667" in out and "d = 11" in out and "Added to each count: 1" in out


@torch.no_grad()
def one_head(favoured):
    """Layer 2 likes ones in a window, and its positions pick out the last `0 0 1 0` or the first.

    On the sequence with both matches, it is an induction head.
    """
    model = Transformer(Architecture(2, 12, 3, (Layer(positions="keys"),) * 2, standard=False))
    model.embedding[0], model.embedding[1, 1] = 1, 1
    first, second = (block.heads[0] for block in model.blocks)
    first.query[0, 0] = second.query[0, 0] = first.value[2, 1] = second.key[0, 2] = 1
    first.key_positions[:, 0] = -1e4
    first.key_positions[1:3, 0] = 0
    second.key_positions[[3, 7], 0] = 5.0
    second.key_positions[favoured, 0] += 2
    return model


@pytest.mark.parametrize("favoured", [3, 7])
def test_a_witness_spoils_the_match_that_the_positions_favour(favoured):
    model = one_head(favoured)
    tokens = markov.witness(model)
    assert (markov.lead(model, tokens) > 0).tolist() == [True, False, False]
    assert (markov.lead(construct(2, kind="plain"), tokens) > 0.4).all()


def with_a_sink():
    """Its first head has a reach of 2 among the symbols, but always sees the start token."""
    model = Transformer(Architecture(2, 12, 2, (Layer(positions="keys"),) * 2, False, start=True))
    head = model.blocks[0].heads[0].requires_grad_(False)
    model.embedding.data[0], model.embedding.data[1, 2], head.query[0, 0] = 1, 1, 1
    head.key_positions[3:, 0], head.key[0, 1] = -1e4, 1e4
    return model


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda: construct(2, kind="plain"), "one head"),
        (lambda: construct(2, kind="attention-only"), "positions in its values"),
        (lambda: markov.Recipe(2, positions="keys", mlp=False).transformer(), "no norm"),
        (lambda: markov.Recipe(2, positions="keys", mlp=False, norm=False).transformer(), "reach"),
        (with_a_sink, "start token"),
    ],
)
def test_a_model_outside_the_theorem_gets_no_witness(model, words):
    with pytest.raises(InputError, match=words):
        markov.witness(model())
