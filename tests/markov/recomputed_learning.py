"""The facts of the claims on learning, noise, patches and rivals, from their figures' tables."""

import numpy as np

from twoheads.artifact.statistics import quantile, share
from twoheads.claims.markov.learning import LEARNT
from twoheads.claims.markov.mechanism import HARM, JUDGED, ORDERS


def final(table):
    return table[table.step == table.steps]


def orders_learnt(table):
    two = final(table).query("model == 'two layers'")
    muon = two.query("optimiser == 'muon' and symbols == 2").groupby("order").gap_fraction
    untuned, retuned = (gaps for _, gaps in two.query("optimiser == 'adam'").groupby("steps"))
    return {
        "judged": {f"order {k} with Muon": muon.get_group(k) for k in (1, 2, 3)}
        | {"order 3 with Adam alone": retuned.gap_fraction},
        "untuned": untuned.gap_fraction,
        "four": muon.get_group(4),
        "ternary": two.query("symbols == 3").gap_fraction,
    }


def best_setting(rows):
    settings = (gaps for _, gaps in rows.groupby(["rate", "steps"]).gap_fraction)
    return min(settings, key=np.median)


def one_layer_fails(table):
    facts = {}
    usual = final(table).query("optimiser == 'muon' and symbols == 2 and order <= 3")
    for order, rows in usual.groupby("order"):
        one, two = rows.query("model != 'two layers'"), rows.query("model == 'two layers'")
        facts[f"order {order}"] = {
            "one": best_setting(one),
            "short": best_setting(one.query("model == 'one layer'")),
            "two": two.gap_fraction,
            "fair": one.parameters.min() >= two.parameters.max(),
        }
    return facts


def noise_borne(table):
    loss = table.pivot(index="share_replaced", columns="seed", values="model_loss_nats")
    behind = table.model_loss_nats - table.laplace_loss_nats
    return {
        "ends": quantile(loss.cummax().apply(lambda own: np.interp(np.log(2), own, own.index))),
        "behind": quantile(behind.groupby(table.seed).max()),
        "clean": loss.loc[0].median(),
        "noisy": loss.loc[0.5].median(),
    }


def attention_needed(table):
    facts = {"harmed": {}, "medians": {}}
    for k in ORDERS:
        wide = table[table.order == k].pivot(index="seed", columns="patch")
        real, sham = wide.gap_fraction, wide.sham_gap_fraction
        for name in JUDGED:
            worse = (real[name] - real["no patch"] > HARM) & (real[name] > sham[name])
            facts["harmed"][k, name] = share(worse)
        facts["medians"][k] = [*real[["no patch", *JUDGED]].median(), *sham[[*JUDGED]].median()]
    return facts


def blind_learns(table):
    blind, usual = map(final(table).groupby("model").get_group, ("blind to content", "the recipe"))
    return {
        "blind": (blind.attention_spread < 1e-9).all(),
        "learnt": share(blind.gap_fraction < LEARNT),
        "best": blind.gap_fraction.min(),
        "usual": share(usual.gap_fraction < LEARNT),
    }


def parts_missed(table):
    gaps = final(table).groupby("model").gap_fraction
    bare, normed = map(gaps.get_group, ("attention only", "no MLP"))
    return {"bare": quantile(bare), "normed": quantile(normed), "best": [bare.min(), normed.min()]}


def rivals_on_chains(table):
    gaps = table.query("task == 'markov' and order == 3").groupby("model").gap_fraction
    names = {"ours": "two layers", "gru": "GRU", "stock": "stock transformer"}
    facts = {key: quantile(gaps.get_group(name)) for key, name in names.items()}
    return facts | {"bar": min(facts["gru"].value, facts["stock"].value) / 2}


def rivals_on_selection(table):
    accuracy = table.query("task == 'selection'").groupby("model").accuracy
    names = {"two": "two heads", "gru": "GRU", "stock": "stock transformer"}
    facts = {key: share(accuracy.get_group(name) == 1) for key, name in names.items()}
    return facts | {"one": accuracy.max()["one head"]}


RECOMPUTED = {
    "M7": orders_learnt,
    "M9": one_layer_fails,
    "M10": noise_borne,
    "M17": attention_needed,
    "M19": blind_learns,
    "M20": parts_missed,
    "M22": rivals_on_chains,
    "S17": rivals_on_selection,
}
