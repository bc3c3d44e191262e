"""The tests of a mechanism on models where it is known, and the recipes that remove a part."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from twoheads.errors import InputError
from twoheads.markov import Recipe, construct, laplace, patch, sample_chains, train
from twoheads.markov.experiments import FURTHER, HIGHER, REDUCED, TRAINING, sample, stored, trained
from twoheads.markov.mechanism import carried, patched_gaps, preference
from twoheads.markov.scoring import evaluate
from twoheads.markov.task.counting import divergence
from twoheads.markov.training.loop import batches
from twoheads.markov.training.recipe import initialise

TOKENS = sample_chains(24, 32, order=3, seed=0).tokens


@pytest.mark.parametrize(("kind", "share"), [("one-head", 0), ("attention-only", 1)])
def test_attention_carries_none_of_one_construction_s_query_and_all_of_the_other_s(kind, share):
    def hide_the_last_key(_, scores):
        """The patch changes that too, into one that no real window has."""
        scores[0][..., -1, -1] = -np.inf

    model = construct(3, kind=kind)
    model.blocks[1].heads[0].pattern.register_forward_pre_hook(hide_the_last_key)
    # Each context and its twins occur in this prefix: with no match, the output means nothing.
    every_context = np.tile([0, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0], (len(TOKENS), 1))
    tokens = np.hstack([every_context, TOKENS[:, :12]])
    before = tokens.copy()
    found = carried(model, tokens, 3)
    assert [found["attention"], found["values"]] == pytest.approx([share, 1 - share], abs=1e-6)
    assert (tokens == before).all()


def test_the_preference_is_the_same_at_every_lag_of_any_sequence():
    model = trained(order=3).model[0]
    twins = TOKENS.copy()
    rows, keys = np.arange(len(twins)), np.arange(len(twins)) + 5
    twins[rows, keys] ^= 1
    own, other = (model.trace(each).attention[0][:, 0, -1] for each in (TOKENS, twins))
    factor = (other[rows, keys] / other[:, 0]) / (own[rows, keys] / own[:, 0])
    expected = preference(model)[TOKENS[:, -1]] ** (2 * twins[rows, keys] - 1)
    np.testing.assert_allclose(factor, expected, rtol=1e-9)
    assert abs(np.log(factor)).min() > 0.5


def test_patched_gaps_are_gap_fractions():
    model = trained(order=3).model[0]
    gaps, best = patched_gaps(model, TOKENS, 3), laplace(TOKENS, 3)
    other = patch(model, TOKENS, by=[*TOKENS[1:], TOKENS[0]])
    gap = divergence(best, laplace(TOKENS, 2))
    assert gaps["another's attention"] == pytest.approx(divergence(best, other) / gap)
    assert gaps["no patch"] == pytest.approx(divergence(best, model.predict(TOKENS)) / gap)
    assert len(set(gaps.values())) == 6
    shams = patched_gaps(model, TOKENS, 3, ["mean attention"], sham=4)
    random = divergence(best, patch(model, TOKENS, sham=4)) / gap
    assert list(shams.values()) == pytest.approx([gaps["no patch"], random])


def test_only_the_first_layer_is_blind_and_it_still_tells_lags_apart():
    model = train(Recipe(3, steps=3, blind=True), dtype="float64").model[0]
    first, second = model.trace(TOKENS).attention
    assert np.ptp(first, axis=0).max() < 1e-12 and np.ptp(second, axis=0).max() > 1e-4
    assert np.ptp(first[0, 0, -1]) > 1e-5
    assert preference(model) == pytest.approx([1, 1])


def test_without_mlp_and_norm_the_logits_are_linear_in_the_last_attention_s_stream():
    model = initialise(Recipe(3, mlp=False, norm=False).architecture(), [0])[0]
    trace = model.trace(TOKENS)
    assert list(trace.stream) == ["embedding", "attention 1", "attention 2"]
    odds = np.log(trace.prediction[..., 1] / trace.prediction[..., 0])
    zero, one = model.readout.detach().numpy()
    np.testing.assert_allclose(odds, trace.stream["attention 2"] @ (one - zero), atol=1e-12)


def test_a_curriculum_draws_each_stage_s_own_order_and_length():
    recipe = Recipe(4, length=54, steps=10, curriculum=True, targets="soft")
    stages = [(2, 16)] * 2 + [(3, 24)] * 2 + [(4, 36)] * 2 + [(4, 54)] * 4
    for (inputs, targets), (order, length) in zip(
        islice(batches(recipe, 0), 10), stages, strict=True
    ):
        assert inputs.shape == (32, length)
        np.testing.assert_array_equal(targets, laplace(inputs.numpy(), order))
    assert replace(recipe, curriculum=False).stages() == [(4, 54, 10)]
    assert replace(recipe, order=1).stages() == [(1, 54, 10)]


def test_the_decay_changes_training():
    early, late = (train(Recipe(2, length=8, steps=6, decay=d)).excess for d in (1.0, 0.1))
    assert abs(early - late)[0, -1] > 1e-5


def test_the_claims_samples_have_every_seed_of_the_plain_recipe():
    plain = [job for job in TRAINING.jobs if set(job) <= {"order", "length", "seed", "seeds"}]
    seeds = [(k, seed) for k in (1, 2, 3, 4) for run in sample(f"order {k}") for seed in run.seeds]
    assert len(set(seeds)) == len(seeds) == sum(job.get("seeds", 5) for job in plain)


@pytest.mark.parametrize(
    "job",
    [REDUCED["blind to content"], REDUCED["attention only"], {"order": 3, "optimiser": "adam"}],
)
def test_stored_weights_give_the_stored_gap(job):
    run = trained(**job)
    again = evaluate(run.model[-1], order=3, seed=run.seeds[-1])
    assert again.gap_fraction == pytest.approx(run.gap_fraction[-1], rel=1e-3)


def test_order_five_is_trained_on_sampled_symbols():
    assert {run.parameters["targets"] for run in FURTHER.many(HIGHER[5])} == {"sampled"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Recipe(3, decay=0), "decay"),
        (lambda: Recipe(3, decay=1.5), "decay"),
        (lambda: Recipe(3, mlp=64), "mlp"),
        (lambda: Recipe(3, blind="no"), "blind"),
        (lambda: stored(7), "order"),
        (lambda: carried(construct(1), TOKENS, 1), "order"),
        (lambda: carried(construct(3), TOKENS[0], 3), "batch"),
        (lambda: patched_gaps(construct(3), TOKENS, 3, ["median"]), "patch"),
        (lambda: patched_gaps(construct(3), TOKENS[:, :2], 3), "no gap"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
