from dataclasses import replace

import numpy as np
import pytest
import torch

from twoheads.errors import InputError
from twoheads.markov import Recipe, Transformer, construct, laplace, train, two_stage
from twoheads.markov.experiments.functions import pack, unpack
from twoheads.markov.inspection.circuits import circuit, lag_profile, noise_losses
from twoheads.markov.training.descent import reduced_model
from twoheads.markov.training.loop import Trained, batches
from twoheads.markov.training.muon import Muon

TINY = Recipe(order=2, length=8, steps=6)


def test_a_seed_does_not_depend_on_its_neighbours():
    together = train(TINY, seed=3, seeds=3, dtype="float64")
    alone = train(TINY, seed=4, dtype="float64")
    np.testing.assert_allclose(together.excess[1], alone.excess[0], rtol=1e-9)
    assert abs(together.excess[0, -1] - together.excess[1, -1]) > 1e-5


def test_a_short_run_beats_counting_at_the_order_below():
    trained = train(Recipe(order=1, length=16, steps=250), seed=9000)
    assert trained.gap_fraction[0] < 0.5 < trained.excess[0, 0] / trained.baselines[0, -1]


@pytest.mark.parametrize("shape", [(8, 8), (16, 4), (4, 16)])
def test_muon_follows_torch_s_to_bfloat16_precision(shape):
    generator = torch.Generator().manual_seed(0)
    ours, theirs = torch.zeros(2, *shape), torch.zeros(shape)
    rules = Muon([ours], lr=0.1), torch.optim.Muon([theirs], lr=0.1, weight_decay=0)
    for _ in range(4):
        ours.grad = torch.randn(2, *shape, generator=generator)
        theirs.grad = ours.grad[1].clone()
        for rule in rules:
            rule.step()
    assert (ours[1] - theirs).norm() < 0.03 * theirs.norm()


def test_targets_are_the_next_symbol_or_laplace():
    inputs, targets = next(batches(TINY, 0))
    assert targets.argmax(-1)[:, :-1].equal(inputs[:, 1:])
    inputs, targets = next(batches(replace(TINY, targets="soft"), 0))
    np.testing.assert_array_equal(targets, laplace(inputs.numpy(), 2))


def test_one_layer_gets_as_many_parameters():
    one, two = (Transformer(Recipe(3, layers=n).architecture()).count_parameters() for n in (1, 2))
    assert two <= one < 1.01 * two


def test_stored_weights_give_the_same_model():
    trained = train(TINY, seeds=2, dtype="float64")
    again = unpack(TINY, pack(trained))
    np.testing.assert_array_equal(again.model.predict([0, 1]), trained.model.predict([0, 1]))
    assert repr(again) == repr(trained)
    assert f"{trained.gap_fraction[1]:.3f}" in again._repr_html_()


def test_the_circuit_measures_are_ideal_on_the_construction():
    exact = construct(3, length=32)
    stack = Transformer(exact.architecture, copies=1)
    stack.load_state_dict({name: p[None] for name, p in exact.state_dict().items()})
    found = circuit(Trained(Recipe(3), (0,), stack, *np.ones((3, 1, 1))), count=16)
    assert found["lags"][0] == pytest.approx(np.array([0, 1, 3, 9, 0, 0, 0, 0, 0]) / 13)
    assert found["mass"] == pytest.approx([1])
    assert lag_profile(np.eye(12)[None], 2).tolist() == [1, 0]


def test_a_single_layer_is_both_the_first_and_the_last_of_its_circuit():
    recipe = replace(TINY, layers=1)
    uniform = Transformer(recipe.architecture())  # zero weights attend to every position alike
    found = circuit(Trained(recipe, (0,), uniform, *np.ones((3, 1, 1))), count=16)
    assert found["lags"][0] == pytest.approx([1 / 8] * 8)
    assert [*found["mass"], *found["focus"]] == pytest.approx([found["uniform"], 0])


def test_under_noise_each_seed_has_its_own_sequences_and_any_model_is_scored():
    counters = [lambda tokens: np.log(laplace(tokens, 2))] * 2
    run = Trained(TINY, (0, 1), counters, *np.ones((3, 1, 1)))
    found = noise_losses(run, [0.0, 0.3, 1.0], count=64)
    assert found["model"].shape == (3, 2) and found["model"] == pytest.approx(found["laplace"])
    assert found["model"][0, 0] != found["model"][0, 1]
    assert found["model"][0].max() < np.log(2) < found["model"][2].min()
    with pytest.raises(InputError, match="leave shared out"):
        noise_losses(run, [0.0], shared=True)


def test_the_reduced_model_at_its_optimum_is_the_construction():
    tokens = np.random.default_rng(0).integers(3, size=(30, 12))
    one_hot = torch.eye(3, dtype=torch.float64)[:, tokens]
    scores = torch.zeros(12, dtype=torch.float64)
    scores[1] = 50
    reduced = reduced_model(one_hot, scores, torch.tensor(4.0), normalise=True)
    full = construct(1, 3, 12, kappa=4.0, without="flag").predict(tokens)[:, -1]
    np.testing.assert_allclose(reduced.T, full, atol=1e-12)


def test_each_stage_moves_its_own_parameter():
    run = two_stage(16, steps=60, held_out=256)
    assert (run.scale[:61] == 1).all() and run.scale[-1] > 2
    assert (run.lag_weights[60:] == run.lag_weights[60]).all()
    assert run.lag_weights[60, 1] > 0.5


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Recipe(order=40), "length"),
        (lambda: Recipe(1, targets="hard"), "targets"),
        (lambda: Recipe(1, optimiser="sgd"), "optimiser"),
        (lambda: Recipe(1, positions="query"), "positions"),
        (lambda: train(TINY, device="nowhere"), "not available"),
        (lambda: train(TINY, dtype="int8"), "dtype"),
        (lambda: two_stage(2), "length"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


def test_without_a_gap_there_is_no_gap_fraction():
    trained = train(Recipe(order=30, steps=1))
    assert trained.baselines[0, -1] == 0 and np.isnan(trained.gap_fraction[0])
    assert "never repeated" in repr(trained) and "never repeated" in trained._repr_html_()
