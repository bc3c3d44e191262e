"""Every module's weights are sorted by one rule, and get the optimiser that the recipe names."""

from dataclasses import replace

import pytest
import torch
from own import Recurrent
from torch import nn

from twoheads import InputError
from twoheads.markov import Recipe, train
from twoheads.markov.training.loop import batches
from twoheads.markov.training.rules import sort_weights

TINY = Recipe(2, length=8, steps=6, rate=20)


def by_muon(rules):
    return {name for name, rule in rules.items() if rule == "muon"}


@pytest.mark.parametrize("optimiser", ["muon", "adam"])
def test_our_transformer_trains_through_model_as_it_does_natively(optimiser):
    recipe, options = replace(TINY, optimiser=optimiser), {"seed": 3, "dtype": "float64"}
    native = train(recipe, **options)
    # A recipe's transformer is rounded to float32, and the native one is not.
    given = train(recipe, model=lambda: recipe.transformer(torch.initial_seed()), **options)
    weights = (run.model[0].state_dict() for run in (given, native))
    torch.testing.assert_close(*weights, rtol=0, atol=1e-4)
    assert given.rules == native.rules and ("Muon" in repr(given)) == (optimiser == "muon")


def test_a_module_moves_as_under_torchs_own_muon_and_adam():
    def make():
        return nn.Sequential(nn.Embedding(9, 3), nn.Linear(3, 6), nn.Tanh(), nn.Linear(6, 9))

    recipe = replace(TINY, symbols=9)  # enough for a gradient of full rank
    run = train(recipe, model=make, progress=False)
    torch.manual_seed(0)
    model = make()
    hidden, start = model[1].weight, model[1].weight.detach().clone()
    others = [p for p in model.parameters() if p is not hidden]
    rules = {
        0.4: torch.optim.Muon([hidden], weight_decay=0),
        0.06: torch.optim.Adam(others, betas=(0.9, 0.99)),
    }
    for step, (x, y) in zip(range(6), batches(recipe, 0), strict=False):
        model.zero_grad()
        nn.functional.cross_entropy(model(x).mT, y.argmax(-1)).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        for peak, rule in rules.items():
            rule.param_groups[0]["lr"] = peak * (step + 1) / 50 * min(1, (6 - step) / 2.4)
            rule.step()
    assert by_muon(run.rules) == {"1.weight"}
    # Torch's Muon computes in bfloat16.
    assert (run.model[0][1].weight - hidden).norm() < 0.1 * (hidden - start).norm()
    torch.testing.assert_close(run.model[0][3].weight, model[3].weight, rtol=0, atol=2e-3)


@pytest.mark.parametrize("symbols", [2, 16])
def test_the_ends_are_found_even_if_the_width_is_the_size_of_the_alphabet(symbols):
    recipe = Recipe(1, symbols, layers=1)
    ours = sort_weights(recipe.transformer(), recipe)
    kinds = {name.split(".")[-1] for name in by_muon(ours)}
    assert kinds == {"query", "key", "value", "up", "down"}
    assert ours["blocks.0.heads.0.key_positions"] == "table"
    one_hot = nn.Sequential(*(nn.Linear(*x) for x in ((symbols, 16), (16, 16), (16, symbols))))
    assert by_muon(sort_weights(one_hot, recipe)) == {"1.weight"}
    parts = {
        "positions": nn.Embedding(9, 16),
        "read": nn.Linear(16, symbols),
        "gru": nn.GRU(16, 16),
    }
    read_first = sort_weights(nn.ModuleDict(parts), recipe)
    assert by_muon(read_first) == {"gru.weight_ih_l0", "gru.weight_hh_l0"}
    assert read_first["positions.weight"] == "table"
    tied = nn.Sequential(nn.Embedding(symbols, 8), nn.Linear(8, 8), nn.Linear(8, symbols))
    tied[2].weight = tied[0].weight
    assert by_muon(sort_weights(tied, recipe)) == {"1.weight"}


def test_the_user_can_override_the_sorting_and_the_result_says_so():
    def make():
        model = Recurrent()
        model.unused, model.frozen = nn.Linear(5, 5), nn.Linear(5, 5).requires_grad_(False)
        return model

    usual, changed, adam = (
        train(TINY, model=make, assign=assign, progress=False, checkpoints=1)
        for assign in (None, {"*": "adam", "readout.weight": "muon"}, {"*": "adam"})
    )
    assert by_muon(usual.rules) == {"gru.weight_ih_l0", "gru.weight_hh_l0", "unused.weight"}
    assert by_muon(changed.rules) == {"readout.weight"} and "frozen.weight" not in usual.rules
    assert len({run.excess[0, -1] for run in (usual, changed, adam)}) == 3
    assert "Muon" in repr(usual) and "Muon" not in repr(adam) and list(adam.steps) == [0, 6]


@pytest.mark.parametrize(
    ("assign", "words"),
    [({"lstm.*": "adam"}, "matches no"), ({"*": "sgd"}, "no rule"), ({"*": "muon"}, "not one")],
)
def test_a_bad_override_gets_one_line(assign, words):
    with pytest.raises(InputError, match=rf"\A.*{words}.*\Z"):
        train(TINY, model=Recurrent, assign=assign, progress=False)
