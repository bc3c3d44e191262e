"""M23, M24, M26 and M30, from their figures' tables and on altered runs."""

import numpy as np
import pytest
from evidence import altered, check

from twoheads import markov
from twoheads.artifact.statistics import mean, quantile
from twoheads.claims.markov.other_models import BARS, CONTESTANTS, geometric
from twoheads.markov.experiments import BENCHMARK, PRETRAINED
from twoheads.markov.language_models.estimating import Yardstick, temper
from twoheads.markov.scoring import held_out
from twoheads.markov.task.counting import match_map


def runs(**changes):
    return {"source": altered(PRETRAINED, **changes)}


def test_m23():
    def from_table(table):
        ranks = table.groupby("alphabet").mass.rank(ascending=False, method="max")
        return {"worst": quantile(ranks[table.known].groupby(table.alphabet).max())}

    shifted = runs(mass=lambda run: np.roll(run["mass"], 1, axis=2))
    check("M23", from_table=from_table, broken=[shifted])


def selectivity(order, built_for):
    """That of our construction's induction head."""
    tokens = held_out(markov.RandomChains(order), 64, 0, 4)
    attention = markov.construct(built_for, length=64).trace(tokens).attention[-1]
    return markov.induction_scores(attention, tokens, order).selectivity[0]


def test_m24():
    def from_table(table):
        groups = table.dropna().groupby(["model", "order"])
        return {f"{model} {order}": mean(rows.selectivity) for (model, order), rows in groups}

    def built(highest):
        return runs(
            selectivity=lambda run: np.full_like(
                run["selectivity"], selectivity(run.order, min(run.order, highest))
            )
        )

    check("M24", from_table=from_table, broken=[built(1), built(2)], right=built(3))


@pytest.mark.parametrize("order", BARS)
def test_no_fixed_lag_is_above_the_bar_of_m24(order):
    tokens = held_out(markov.RandomChains(order), 64, 0, 8192)
    matches = match_map(tokens, order)
    near = match_map(tokens, order - 1) & ~matches & (np.arange(64) >= order)
    both = matches.any(-1) & near.any(-1)
    a, b = (
        np.einsum("bqk,bq->qk", keys, both / np.maximum(1, keys.sum(-1)))
        for keys in (matches, near)
    )
    best = max(a.trace(-lag) / (a + b).trace(-lag) for lag in range(60))
    assert BARS[order] - 0.03 < best < BARS[order] + 0.01


def test_m26():
    def from_table(table):
        facts = {}
        for model, rows in table.groupby("model"):
            raw = rows.pivot(index="alphabet", columns="pool", values="gap_fraction")
            rows = rows.assign(removed=1 - rows.tempered_gap_fraction / rows.gap_fraction)
            trials = rows.groupby("alphabet").mean(numeric_only=True)
            facts[model] = {
                "pools": geometric(raw["any"] / raw["characters"]),
                "temperature": geometric(trials.temperature),
                "removed": mean(trials.removed),
                "left": mean(trials.tempered_gap_fraction / trials.uniform),
            }
        return facts

    tokens, yardstick = held_out(markov.RandomChains(1), 64, 0, 32), Yardstick(1, 2, 64, 0)
    noise = np.random.default_rng(0).normal(0, 9, (*tokens.shape, 2))
    uninformed = yardstick.score(temper(noise, tokens, 1)[0], tokens)[0] / yardstick.uniform
    broken = [
        runs(gap_fractions=lambda r: r["gap_fractions"] * (10 if r.pool == "characters" else 1)),
        runs(temperatures=lambda run: 1 / run["temperatures"]),
        runs(tempered=lambda run: run["gap_fractions"]),
        runs(tempered=lambda run: np.full(8, uninformed * run["uniform"])),
    ]
    # A model whose excess on arbitrary tokens is ten times as large, which the temperature undoes.
    right = runs(gap_fractions=lambda r: r["gap_fractions"] * (10 if r.pool == "any" else 1))
    check("M26", from_table=from_table, broken=broken, right=right)


def test_m30():
    def from_table(table):
        rows = table.query("order == 3 and length == 32")
        return {name: geometric(rows[rows.model == name].gap_fraction) for name in CONTESTANTS}

    def scores(gaps, *models):
        """The runs in which these models have those scores, and the others are nearly optimal."""
        good = np.linspace(0.001, 0.002, 8)
        return {"source": altered(BENCHMARK, gaps=lambda r: gaps if r.model in models else good)}

    one_layer = BENCHMARK.get(model="one layer", order=3)["gaps"]
    diverged = scores(np.r_[0.5, [np.inf] * 7], "GRU")
    broken = [*(scores(one_layer, model) for model in CONTESTANTS), diverged]
    check("M30", from_table=from_table, broken=broken, right=scores(None))
