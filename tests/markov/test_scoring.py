"""Any model and any head, against closed forms and loops."""

import itertools
import math
import zlib
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from own import Recurrent
from torch import nn

from twoheads import InputError, baselines, markov
from twoheads.errors import RunError
from twoheads.markov import Recipe, evaluate, induction_scores
from twoheads.markov.experiments import trained
from twoheads.markov.scoring import held_out
from twoheads.markov.task import chains
from twoheads.markov.training.loop import batches


def counter(order, symbols=2):
    return lambda tokens: np.log(markov.laplace(tokens, order, symbols))


def zeros(tokens):
    return torch.zeros(*tokens.shape, 2)


@pytest.mark.parametrize(("order", "symbols"), [(1, 2), (2, 3), (3, 2)])
def test_laplace_scores_zero_and_the_order_below_scores_one(order, symbols):
    best, lower = (evaluate(counter(k, symbols), order, symbols) for k in (order, order - 1))
    assert [best.gap_fraction, *best.interval] == pytest.approx([0, 0, 0], abs=1e-12)
    assert [lower.gap_fraction, *lower.interval] == pytest.approx([1, 1, 1])


def test_the_excess_is_that_of_a_loop_over_the_documented_test_set():
    tokens = markov.sample_chains(512, 6, order=1, seed=np.random.default_rng([0, 2])).tokens
    expected = np.zeros(6)
    for row, n in itertools.product(tokens.tolist(), range(6)):
        after = [row[i + 1] for i in range(n) if row[i] == row[n]]
        law = [(after.count(s) + 1) / (len(after) + 2) for s in (0, 1)]
        expected[n] += sum(p * math.log(2 * p) for p in law) / 512
    score = evaluate(zeros, order=1, length=6)
    assert score.by_position == pytest.approx(expected)
    assert score.excess == pytest.approx(expected.mean())


def test_the_interval_is_as_wide_as_the_spread_over_test_sets():
    scores = [evaluate(zeros, 1, length=16, seed=seed) for seed in range(20)]
    spread = np.std([score.gap_fraction for score in scores], ddof=1)
    half = np.mean([np.ptp(score.interval) / 2 for score in scores])
    assert 0.7 < half / (1.96 * spread) < 1.4


def test_the_books_numbers_come_through_it():
    run = trained(order=2)
    found = [evaluate(model, 2, seed=n).gap_fraction for n, model in enumerate(run.model)]
    assert found == pytest.approx(run.gap_fraction, rel=1e-3)
    assert evaluate(markov.construct(2, length=32, kind="add-one"), 2).gap_fraction < 1e-6


def test_logits_may_be_wrapped_and_the_tokens_may_be_spoilt():
    def careless(tokens):
        tokens += 5
        return SimpleNamespace(logits=zeros(tokens).bfloat16())

    assert evaluate(lambda x: counter(2)(x)[..., ::-1]).gap_fraction > 1
    assert evaluate(careless).gap_fraction == evaluate(zeros).gap_fraction


def test_ruling_out_a_possible_symbol_costs_everything():
    score = evaluate(lambda tokens: zeros(tokens) + torch.tensor([0, -math.inf]))
    assert score.gap_fraction == math.inf


def test_a_module_keeps_its_modes_and_weights_even_after_an_error():
    model = nn.Sequential(Recurrent(), nn.Dropout().eval())
    before = {name: p.clone() for name, p in model.state_dict().items()}
    modes = [module.training for module in model.modules()]
    evaluate(model)
    with pytest.raises(InputError):
        evaluate(model, symbols=2, length=3, order=2)
    with pytest.raises(InputError, match="tokens from 0 to 2"):
        evaluate(model, symbols=3)
    assert [module.training for module in model.modules()] == modes
    torch.testing.assert_close(model.state_dict(), before, rtol=0, atol=0)
    assert all(p.grad is None for p in model.parameters())


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda x: zeros(x)[:, -1], r"returned shape \[32, 2\].*\[32, 32, 2\]"),
        (lambda x: zeros(x).mT, "returned shape"),
        (lambda x: (zeros(x), None), "returned a tuple"),
        (lambda x: zeros(x) * math.nan, "NaN"),
        (lambda x: zeros(x) - math.inf, "nothing but"),
        (lambda x: 3.0 * nn.functional.one_hot(x.roll(-1, 1), 2), "reads the future"),
        (lambda x: zeros(x) + 3 * torch.eye(2)[x[:, -1:]], "reads the future"),
        (Recurrent(both_ways=True), "reads the future"),
        (Recurrent, "not the class Recurrent"),
        ("gpt2", "not str"),
        ([Recurrent()], r"model\[0\]"),
        (lambda x: torch.eye(2)[x].cumsum(0) / 9 - 1, "batch_first"),
        (markov.Transformer(Recipe(2).architecture(), copies=2), "stack of 2"),
        (markov.construct(2, length=8), "at most 8"),
        (Recipe(2, symbols=3).transformer(), "has 3 symbols"),
    ],
)
def test_a_bad_model_gets_one_line(model, words):
    with pytest.raises(InputError, match=words) as error:
        evaluate(model)
    assert "\n" not in str(error.value)


@pytest.mark.parametrize(
    ("length", "place"), [(9, 0), (257, 255), *((600, n) for n in (1, 300, 598))]
)
def test_a_leak_at_one_position_is_caught(length, place):
    def leaky(tokens):
        logits = zeros(tokens)
        logits[:, place, 1] = tokens[:, place + 1]
        return logits

    with pytest.raises(InputError, match="reads the future"):
        evaluate(leaky, length=length)


def test_a_long_task_takes_few_and_small_calls():
    calls = []
    evaluate(lambda tokens: calls.append(len(tokens)) or zeros(tokens), order=1, length=2048)
    assert sum(calls) < 2.5 * 512 and max(calls) == 16


def test_the_size_of_the_parts_changes_no_result(monkeypatch):
    tokens = markov.sample_chains(5, 20, order=2).tokens
    attention = Recipe(2, heads=2).transformer().trace(tokens).attention[1]

    def results():
        score = evaluate(counter(0, 3), 2, 3, length=8)
        heads = induction_scores(attention, tokens)
        return [*score.interval, *score.by_position, *heads.mass, *heads.selectivity]

    whole = results()
    monkeypatch.setattr(chains, "CELLS", 500)
    assert results() == pytest.approx(whole, rel=1e-12)


@pytest.mark.parametrize(
    ("order", "symbols", "length", "checksum"),
    [(2, 2, 32, 1155719774), (6, 2, 40, 763692914), (2, 40, 128, 3903255219)],
)
def test_the_test_sets_are_the_published_ones(order, symbols, length, checksum):
    tokens = held_out(markov.RandomChains(order, symbols), length, 0)
    assert zlib.crc32(tokens.astype("<i8").tobytes()) == checksum


def test_a_module_trains_as_in_a_plain_loop(capsys):
    recipe = Recipe(1, length=8, steps=60, rate=2, optimiser="adam")
    state = torch.random.get_rng_state()
    run = markov.train(recipe, model=Recurrent, seeds=[5, 3], dtype="float64")
    assert torch.equal(state, torch.random.get_rng_state()) and "100%" in capsys.readouterr().err
    torch.manual_seed(3)
    model = Recurrent().double()
    adam = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99))
    for step, (x, y) in zip(range(60), batches(recipe, 3), strict=False):
        adam.param_groups[0]["lr"] = 0.006 * min(1, (step + 1) / 50) * min(1, (60 - step) / 24)
        adam.zero_grad()
        (-(y * model(x).log_softmax(-1)).sum(-1).mean()).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        adam.step()
    torch.testing.assert_close(run.model[1].state_dict(), model.state_dict())
    assert run.gap_fraction[1] == pytest.approx(evaluate(model, 1, length=8, seed=3).gap_fraction)
    assert (run.excess[:, -1] < run.excess[:, 0]).all() and "Recurrent" in repr(run)


def test_training_refuses_a_module_that_reads_the_future():
    with pytest.raises(InputError, match="reads the future"):
        markov.train(Recipe(1, length=6, steps=2), model=lambda: Recurrent(both_ways=True))


def test_training_names_a_missing_recipe_and_a_divergence():
    with pytest.raises(InputError, match="Give a recipe first"):
        markov.train(Recurrent())

    def linear():
        return nn.Sequential(nn.Embedding(2, 4), nn.Linear(4, 2))

    with pytest.raises(RunError, match="Seed 0: Training diverged"):
        markov.train(Recipe(1, length=6, steps=100, rate=1e30), model=linear)


def test_a_recipes_transformer_is_where_its_training_starts():
    recipe = Recipe(2, length=8, width=6, heads=3, hidden=5, steps=1)
    model, run = recipe.transformer(seed=4), markov.train(recipe, seed=4)
    assert model.blocks[1].mlp[0].up.shape == (5, 6) and len(model.blocks[0].heads) == 3
    assert evaluate(model, 2, length=8, seed=4).excess == pytest.approx(run.excess[0, 0], rel=1e-5)


@pytest.mark.parametrize("kind", baselines.KINDS)
def test_a_baseline_is_causal_and_of_the_size_asked_for(kind):
    model = baselines.of_size(kind, 8000, 2, 2, length=8, layers=2)()
    assert 0.85 < sum(p.numel() for p in model.parameters()) / 8000 < 1.15
    assert evaluate(model, 1, length=8).gap_fraction > 0.5


@pytest.mark.parametrize("order", [1, 2, 3])
def test_head_scores_equal_a_loop_and_their_known_values(order):
    tokens = 1000 * markov.sample_chains(3, 20, order=order, seed=1).tokens
    past = np.tri(20)
    matches = markov.match_map(tokens, order)
    heads = [
        matches + 1e-300 * past,
        past + 0 * matches,
        np.random.default_rng(0).random((3, 20, 20)),
    ]
    attention = np.stack(heads, 1) * past
    attention /= attention.sum(-1, keepdims=True)
    masses, shares, means = [], [], []
    for b, n in itertools.product(range(3), range(order, 20)):
        context, keys = tokens[b, n - order + 1 : n + 1].tolist(), range(order, n + 1)
        hits = [i for i in keys if tokens[b, i - order : i].tolist() == context]
        near = [i for i in keys if tokens[b, i - order + 1 : i].tolist() == context[1:]]
        near, row = sorted({*near} - {*hits}), attention[b, :, n]
        masses += [row[:, hits].sum(1)] if hits else []
        shares += [len(hits) / (n + 1)] if hits else []
        means += [(row[:, hits].mean(1), row[:, near].mean(1))] if hits and near else []
    a, b = np.mean(means, 0)
    scores = induction_scores(torch.tensor(attention, requires_grad=True), tokens, order)
    assert scores.mass == pytest.approx(np.mean(masses, 0))
    assert scores.selectivity == pytest.approx(a / (a + b))
    assert scores.mass[:2] == pytest.approx([1, np.mean(shares)])
    assert scores.selectivity[:2] == pytest.approx([1, 0.5])


def test_a_head_of_lower_order_is_blind():
    tokens = markov.sample_chains(8, 32, order=2).tokens
    attention = markov.construct(1, length=32).trace(tokens).attention[-1]
    assert induction_scores(attention, tokens, 2).selectivity == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("attention", "tokens", "words"),
    [
        (np.eye(4)[None], [[0, 1, 0, 0]], "not shapes"),
        ((torch.eye(4)[None, None],) * 2, [[0, 1, 0, 0]], "one layer"),
        (None, [[0, 1, 0, 0]], "not a NoneType"),
        (-np.eye(4)[None, None], [[0, 1, 0, 0]], "after its softmax"),
        (np.eye(4)[None, None], [[0, 1, 2, 3]], "longer sequences"),
    ],
)
def test_bad_attention_gets_one_line(attention, tokens, words):
    with pytest.raises(InputError, match=words):
        induction_scores(attention, tokens, 1)
