"""The benchmark is a search and then plain runs of ``train``, the same for every model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from own import Recurrent
from torch import nn

from twoheads import InputError, baselines, markov
from twoheads.errors import RunError
from twoheads.markov import Recipe
from twoheads.markov.experiments import BENCHMARK, benchmarking
from twoheads.markov.experiments.benchmarking import CONFIGS, MODELS, SEARCH, contestant
from twoheads.markov.training.rules import sort_weights

TINY = {"length": 4, "steps": 4}
RECIPE = Recipe(1, targets="soft", **TINY)


def benchmark(make, **options):
    return markov.benchmark(make, **{"orders": [1], "seeds": 1, **TINY, **options})


@pytest.fixture
def two_choices(monkeypatch):
    monkeypatch.setattr(benchmarking, "SEARCH", [("adam", 1e30), ("muon", 1.0)])


def test_it_searches_on_another_seed_and_scores_both_lengths(capsys):
    def train(choice, **seeds):
        recipe = replace(RECIPE, optimiser=choice[0], rate=choice[1])
        return markov.train(recipe, model=Recurrent, checkpoints=1, progress=False, **seeds)

    short, long = benchmark(Recurrent, name="mine", seed=10, seeds=6).itertuples()
    assert "100%" in capsys.readouterr().err
    best = min(SEARCH, key=lambda choice: train(choice, seed=16).gap_fraction[0])
    run = train(best, seed=10, seeds=6)
    assert (short.model, short.length, long.length) == ("mine", 4, 16)
    assert (short.optimiser, short.rate) == best
    assert short.by_seed == pytest.approx(run.gap_fraction)
    assert [short.low, short.gap_fraction, short.high] == pytest.approx(
        np.quantile(run.gap_fraction, [0, 0.5, 1])
    )
    longer = markov.evaluate(run.model[2], 1, length=16, seed=12).gap_fraction
    assert long.by_seed[2] == pytest.approx(longer)
    assert short.parameters == sum(p.numel() for p in Recurrent().parameters())


def test_a_published_row_comes_from_the_same_call(two_choices):
    stored = BENCHMARK.run(model="GRU", order=1, seeds=1, **TINY)
    table = benchmark(lambda: contestant("GRU", RECIPE))
    assert table.by_seed.tolist() == [stored["gaps"].tolist(), stored["longer"].tolist()]


def test_published_rows_are_shown_only_on_the_same_terms():
    table = markov.benchmark()
    assert len(table) == 30 and {*table.model} == {*MODELS} and (table.cpu_seconds > 0).all()
    assert table.parameters.max() < 1.03 * table.parameters.min()
    assert {*markov.benchmark(orders=[1], symbols=8).model} == {"two layers", "GRU"}
    assert markov.benchmark(targets="sampled").empty


class Positioned(nn.Module):
    """It has no hidden matrix, and positions for the training length alone."""

    def __init__(self):
        super().__init__()
        self.tokens, self.places = nn.Embedding(2, 3), nn.Embedding(4, 3)
        self.read = nn.Linear(3, 2)

    def forward(self, x):
        assert x.shape[1] <= 4
        return self.read(self.tokens(x) + self.places(torch.arange(x.shape[1])))


def test_what_diverges_or_is_too_long_scores_infinity_and_the_optimiser_is_the_one_used(
    two_choices, capsys
):
    short, long = benchmark(Positioned).itertuples()
    assert (short.optimiser, short.rate) == ("adam", 1) and np.isfinite(short.gap_fraction)
    assert long.gap_fraction == np.inf and "At length 16" in capsys.readouterr().err


def test_a_search_in_which_everything_diverges_is_an_error(monkeypatch):
    monkeypatch.setattr(benchmarking, "SEARCH", [("adam", 1e30)])
    with pytest.raises(RunError, match="diverged"):
        benchmark(Positioned)


@pytest.mark.parametrize(
    ("make", "options", "words"),
    [
        (Recurrent(), {}, "fresh module"),
        (lambda: Recurrent(both_ways=True), {}, "reads the future"),
        (Recurrent, {"rate": 3}, "no setting 'rate'"),
        (Recurrent, {"name": "GRU"}, "another name"),
        (Recurrent, {"orders": 2}, "list at least one"),
        (Recurrent, {"assign": {"lost": "adam"}}, "matches no"),
    ],
)
def test_bad_input_gets_one_line(two_choices, make, options, words):
    with pytest.raises(InputError, match=rf"\A.*{words}.*\Z"):
        benchmark(make, **options)


def test_an_interruption_keeps_the_finished_orders(two_choices, capsys):
    def make():
        if "Order 2" in capsys.readouterr().err:
            raise KeyboardInterrupt
        return Recurrent()

    assert benchmark(make, orders=[1, 2]).order.tolist() == [1, 1]


@pytest.mark.release
def test_workers_give_the_same_table():
    one, two = (benchmark(Recurrent, seeds=2, jobs=n).drop(columns="cpu_seconds") for n in (1, 2))
    assert one.equals(two)


@pytest.mark.parametrize("model", MODELS)
def test_a_contestant_is_the_published_one_and_its_ends_get_adam(model):
    module = contestant(model, Recipe(3))
    assert baselines.count_parameters(module) == BENCHMARK.get(model=model, order=3)["size"][0]
    weights, rules = dict(module.named_parameters()), sort_weights(module, Recipe(3))
    hidden = {name for name, p in weights.items() if p.dim() == 2 and min(p.shape) > 3}
    tables = {name for name in hidden if "positions" in name}
    assert {name for name in rules if rules[name] == "muon"} == hidden - tables


@pytest.mark.parametrize("model", CONFIGS)
def test_a_rival_that_no_miniature_builds_starts_as_it_did_in_its_published_runs(model):
    """If this fails, delete that model's published runs, recompute them, and renew the number."""
    torch.manual_seed(0)
    excess = markov.evaluate(contestant(model, Recipe(3)), order=1, length=8).excess
    assert excess == pytest.approx({"Llama": 0.139821, "Mamba-2": 0.128891}[model], rel=1e-4)
