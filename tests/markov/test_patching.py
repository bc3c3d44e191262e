"""Patches against a forward pass written out in NumPy, and on models whose mechanism is known."""

import numpy as np
import pytest
import torch
from scipy.special import softmax

from twoheads.errors import InputError
from twoheads.markov import Architecture, Layer, Transformer, construct, patch
from twoheads.markov.inspection.patching import SITES

TOKENS, OTHERS = np.random.default_rng(0).integers(3, size=(2, 7, 6))


def random_model(copies=None, first=Layer(2)):  # noqa: B008
    model = Transformer(Architecture(3, 6, 5, (first, Layer(1)), norm=False), copies)
    generator = torch.Generator().manual_seed(0)
    for p in model.parameters():
        p.data.normal_(0, 0.4, generator=generator)
    return model


def longhand(model, tokens, change=lambda layer, head, site, value: value):
    """Attention-only layers with no hooks and no gathers. Every site goes through ``change``."""
    h = model.embedding.detach().numpy().T[tokens]
    lag = np.subtract.outer(range(6), range(6))
    for layer, block in enumerate(model.blocks, 1):
        x = h
        for number, head in enumerate(block.heads):
            w = {name: p.detach().numpy() for name, p in head.named_parameters()}
            keys = (x @ w["key"].T)[:, None] + w["key_positions"][lag]
            scores = np.einsum("bnid,bnd->bni", keys, x @ w["query"].T) / 5**0.5
            weights = softmax(np.where(lag >= 0, scores, -np.inf), axis=-1)
            weights = change(layer, number, "pattern", weights)
            read = weights @ x @ w["value"].T
            placed = np.einsum("bni,nid->bnd", weights, w["value_positions"][lag])
            output = change(layer, number, "from_tokens", read)
            output = output + change(layer, number, "from_positions", placed)
            h = h + change(layer, number, "output", output)
    logits = h @ model.readout.detach().numpy().T + model.readout_bias.detach().numpy()
    return softmax(logits, axis=-1)


def given_the_symbol(value):
    return np.array(
        [[value[TOKENS[:, n] == row[n], n].mean(0) for n in range(6)] for row in TOKENS]
    )


@pytest.mark.parametrize("at", [None, 3, -1])
@pytest.mark.parametrize("layer", [1, 2])
@pytest.mark.parametrize("by", ["mean", "symbol", "others"])
@pytest.mark.parametrize("site", SITES)
def test_a_patch_equals_the_longhand(site, by, layer, at):
    model, donated = random_model(), {}
    longhand(model, OTHERS, lambda *where: donated.setdefault(where[:3], where[3]))

    def change(depth, head, name, value):
        if (depth, name) != (layer, site):
            return value
        new = {
            "mean": value.mean(0, keepdims=True),
            "symbol": given_the_symbol(value),
            "others": donated[depth, head, name],
        }[by]
        value, rows = value.copy(), slice(None) if at is None else at
        value[:, rows] = new[:, rows]
        return value

    found = patch(model, TOKENS, site, OTHERS if by == "others" else by, layer=layer, at=at)
    np.testing.assert_allclose(found, longhand(model, TOKENS, change), atol=1e-12)
    assert abs(found - model.predict(TOKENS)).max() > 1e-5


@pytest.mark.parametrize("options", [{}, {"by": "symbol"}, {"by": OTHERS}, {"sham": 1}])
def test_each_model_of_a_stack_is_patched_by_itself(options):
    stack = random_model(copies=3)
    alone = [patch(stack[i], TOKENS, **options) for i in range(3)]
    np.testing.assert_allclose(patch(stack, TOKENS, **options), alone, atol=1e-12)


@pytest.mark.parametrize("site", SITES)
def test_a_sham_moves_the_stream_as_far_as_the_patch_but_elsewhere(site):
    model, streams = random_model(first=Layer(1)), []
    model.blocks[0].register_forward_hook(lambda *call: streams.append(call[-1].numpy()))
    model.predict(TOKENS)
    for sham in (None, 0, 0, 1):
        patch(model, TOKENS, site, sham=sham)
    real, fake, again, other = np.array(streams[1:]) - streams[0]
    np.testing.assert_allclose(*np.linalg.norm([real, fake], axis=-1), atol=1e-12)
    assert abs((real * fake).sum()) < 0.5 * (real**2).sum()
    assert (fake == again).all() and not np.allclose(fake, other)


def test_the_paper_s_first_layer_has_nothing_to_lose_and_the_spelling_layer_has():
    tokens = np.random.default_rng(0).integers(2, size=(16, 20))
    paper, ours = (
        abs(patch(model, tokens) - model.predict(tokens)).max()
        for model in (construct(2, kind=kind) for kind in ("one-head", "attention-only"))
    )
    assert paper < 1e-9 and ours > 0.4


def test_no_hook_outlives_a_patch_even_one_that_fails():
    model = random_model()
    before = model.predict(TOKENS)
    patch(model, TOKENS, by=OTHERS, sham=0)
    with pytest.raises(InputError, match="at most 4,096"):
        patch(model, np.tile(TOKENS, 700))
    np.testing.assert_array_equal(model.predict(TOKENS), before)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"site": "patern"}, "site"),
        ({"by": "median"}, "replacement"),
        ({"by": OTHERS[:2]}, "shape"),
        ({"layer": 0}, "layer"),
        ({"layer": 3}, "layer"),
        ({"at": 6}, "at"),
        ({"sham": -1}, "seed"),
        ({"tokens": TOKENS[0]}, "batch"),
        ({"site": "from_positions"}, "no value positions"),
    ],
)
def test_bad_arguments_are_named(options, cause):
    with pytest.raises(InputError, match=cause):
        patch(random_model(first=Layer(positions="keys")), **{"tokens": TOKENS, **options})
