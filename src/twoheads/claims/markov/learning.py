"""M7 to M12: what training finds. They read stored runs."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, verdict
from twoheads.artifact.statistics import power_law, quantile, share
from twoheads.markov import experiments
from twoheads.markov.experiments import (
    BEYOND,
    DESCENT,
    INSPECTED,
    LENGTHS,
    ONE_LAYER_LONGER,
    RETUNED,
    STACKS,
    VARIANTS,
)
from twoheads.markov.inspection.circuits import circuit, noise_losses, pattern
from twoheads.markov.training.loop import Trained

Load = Callable[..., Trained]
LEARNT = 0.1  # the gap fraction under which an order counts as learnt
NOISE = [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5]
PARTS = {"rises": "rise", "drops": "drop", "matches": "attend to the matches"}


def _stacks(source: Source, order: int, trained: Load = experiments.trained) -> list[Trained]:
    """Every model that the recipe trained on binary chains of this order."""
    jobs = [
        {**job, "seed": n * job["seeds"]}
        for job in INSPECTED
        for n in range(STACKS)
        if job["order"] == order
    ]
    return [trained(source, **job) for job in jobs or [{"order": order}]]


def _gaps(source: Source, order: int) -> np.ndarray:
    return np.concatenate([run.gap_fraction for run in _stacks(source, order)])


def _variant(source: Source, name: str, **tuning: Any) -> np.ndarray:
    return experiments.trained(source, order=3, **VARIANTS[name], **tuning).gap_fraction


def orders_learnt(source: Source) -> Facts:
    """The gap fractions of two layers: with Muon at each order, and with Adam at order 3."""
    return {
        "judged": {f"order {k} with Muon": _gaps(source, k) for k in (1, 2, 3)}
        | {"order 3 with Adam alone": _variant(source, "Adam alone", **RETUNED["Adam alone"])},
        "untuned": _variant(source, "Adam alone"),
        "four": _gaps(source, 4),
        "ternary": experiments.trained(source, **BEYOND[1]).gap_fraction,
    }


def _judge_orders(f: Facts) -> Verdict:
    learnt = [np.mean(gaps < LEARNT) > 0.5 for gaps in f["judged"].values()]
    return verdict(all(learnt), any(learnt))


def _orders_in_words(f: Facts) -> str:
    one, two, three, adam = (1 - np.median(gaps) for gaps in f["judged"].values())
    untuned, four, ternary = (1 - np.median(f[key]) for key in ("untuned", "four", "ternary"))
    return (
        f"With Muon and 1,200 steps, the median model closes {one:.0%} of the gap at order 1, "
        f"{two:.0%} at order 2 and {three:.0%} at order 3. Adam alone closes {untuned:.0%} at "
        f"order 3 in as many steps, and {adam:.0%} with half the rate and four times the steps. "
        f"Beyond what is judged, at length 64, Muon closes {four:.0%} at order 4, and "
        f"{ternary:.0%} at order 2 with three symbols."
    )


def circuit_found(source: Source, trained: Load = experiments.trained) -> Facts:
    """At orders 2, 3 and 4, the share of the models that show each part of the pattern."""
    facts = {}
    for order in (2, 3, 4):
        found = [pattern(circuit(run), order) for run in _stacks(source, order, trained)]
        facts[f"order {order}"] = {part: share([x[part] for x in found]) for part in PARTS}
    return facts


def _judge_circuit(f: Facts) -> Verdict:
    whole = all(found.value >= 0.9 for each in f.values() for found in each.values())
    return verdict(whole, all(found.value > 0.5 for found in f["order 3"].values()))


def _circuit_in_words(f: Facts) -> str:
    two, three, four = (f"{x['rises'].count} of {x['rises'].total}" for x in f.values())
    drops, matches = (sum(x[part].count for x in f.values()) for part in ("drops", "matches"))
    return (
        f"The weights rise all the way to lag k in {two} models at order 2, {three} at order 3 and "
        f"{four} at order 4. Of all these models, {drops} drop after lag k, and {matches} attend "
        "to the matches."
    )


def _circuit_estimates(f: Facts) -> list[Estimate]:
    rises = [Estimate.of(f"Share that rise at {k}", each["rises"], 0.9) for k, each in f.items()]
    return rises + [
        Estimate.of(f"Share that {PARTS[part]} at order 3", f["order 3"][part], 0.9)
        for part in ("drops", "matches")
    ]


def one_layer_fails(source: Source, one_layer: Load = experiments.one_layer) -> Facts:
    """At each order, one layer at the best of its settings, beside two."""
    facts = {}
    for job in ONE_LAYER_LONGER:
        order = job["order"]
        tried = one_layer(source=source, order=order), experiments.trained(source, **job)
        one = min(tried, key=lambda run: float(np.median(run.gap_fraction)))
        two = experiments.trained(source, order=order)
        facts[f"order {order}"] = {
            "one": one.gap_fraction,
            "short": tried[0].gap_fraction,
            "two": _gaps(source, order),
            "fair": all(x.model.count_parameters() >= two.model.count_parameters() for x in tried),
        }
    return facts


def _judge_one_layer(f: Facts) -> Verdict:
    fair = all(each["fair"] for each in f.values())
    fails = [np.mean(each["one"] >= LEARNT) > 0.5 for each in f.values()]
    return verdict(fair and all(fails), fair and any(fails))


def _one_layer_in_words(f: Facts) -> str:
    def closed(key: str) -> list[str]:
        return [f"{1 - np.median(each[key]):.0%}" for each in f.values()]

    return (
        "In 1,200 steps one layer closes {} of the gap at order 1, {} at order 2 and {} at order "
        "3. Allowed 9,600 steps at order 1 and 3,000 at the others, it closes {}, {} and {}. Two "
        "layers close {}, {} and {} in 1,200."
    ).format(*closed("short"), *closed("one"), *closed("two"))


def noise_borne(source: Source, trained: Load = experiments.trained) -> Facts:
    """The order-3 models on corrupted input, each with sequences of its own."""
    found = [noise_losses(run, NOISE, 128) for run in _stacks(source, 3, trained)]
    model, counting = (np.hstack([each[key] for each in found]) for key in ("model", "laplace"))
    # The rate at which a model's loss first reaches a coin's; the last rate if it never does.
    ends = [np.interp(math.log(2), np.maximum.accumulate(loss), NOISE) for loss in model.T]
    return {
        "ends": quantile(ends),
        "behind": quantile((model - counting).max(0)),
        "clean": float(np.median(model[0])),
        "noisy": float(np.median(model[-1])),
    }


def descent_ends(source: Source) -> Facts:
    """Where two-stage descent ends, at each length."""
    runs = dict(zip(LENGTHS, source.runs(DESCENT, [{"length": n} for n in LENGTHS]), strict=True))
    facts: Facts = {"lag": share([run["lag_weights"][:, -1, 1] > 0.9 for run in runs.values()])}
    for name in ("excess", "distance"):
        facts[name] = power_law({length: run[name] for length, run in runs.items()})
        facts[f"{name}_ends"] = [np.median(runs[n][name]) for n in (LENGTHS[0], LENGTHS[-1])]
    return facts


def _descent_estimates(f: Facts) -> list[Estimate]:
    fits = {"the excess": f["excess"], "the distance from the 1-gram": f["distance"]}
    return [Estimate.of("Share of runs that settle on lag 1", f["lag"], 0.8)] + [
        Estimate(f"Exponent of T in {name}", fit.exponent, fit.low, fit.high, f["lag"].total, -0.5)
        for name, fit in fits.items()
    ]


def positions_matter(source: Source) -> Facts:
    """The gap fraction at order 3 with one table of positions, retuned and not."""
    facts: Facts = {}
    for table in ("keys", "values"):
        name = f"positions in {table} only"
        gaps = _variant(source, name, **RETUNED[name])
        facts[table], facts[f"{table}_median"] = share(gaps < LEARNT), float(np.median(gaps))
        facts[f"{table}_untuned"] = float(np.median(_variant(source, name)))
    return facts


CLAIMS = [
    Claim(
        id="M7",
        statement=(
            "From a standard random start, two layers with one head each learn Markov chains of "
            "order up to 3 in context."
        ),
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="sampled",
        reported=(
            "Figure 2 shows a model trained at order 3, and an appendix has other orders. The "
            "authors' released sweeps use AdamW."
        ),
        criterion=(
            "On binary sequences of length 32, most seeds close over 90% of the gap: at each of "
            "orders 1, 2 and 3 with Muon, and at order 3 with Adam alone, retuned. Partly, if "
            "some of these four hold."
        ),
        figure="markov-learning",
        measure=orders_learnt,
        measured=_orders_in_words,
        judge=_judge_orders,
        estimates=lambda f: [
            Estimate.of(f"Share of seeds that learn {name}", share(gaps < LEARNT), 0.5)
            for name, gaps in f["judged"].items()
        ],
    ),
    Claim(
        id="M8",
        statement=(
            "In a model trained at order k, layer 1's weights rise over lags 1 to k and then drop, "
            "and layer 2 attends to the matches."
        ),
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="sampled",
        reported=(
            "A note in Section 4 says so, and points to an appendix. Figure 2 shows one model, of "
            "order 3."
        ),
        criterion=(
            "Each of three things holds in 90% of the models, at each of orders 2, 3 and 4. The "
            "mean weight rises strictly from lag 1 to lag k. Every later lag, up to 8, has under "
            "half the weight of lag k. Layer 2's mass on the matches is over halfway from that of "
            "uniform attention to 1. Partly, if each holds in most models of order 3."
        ),
        figure="markov-attention",
        measure=circuit_found,
        measured=_circuit_in_words,
        judge=_judge_circuit,
        estimates=_circuit_estimates,
    ),
    Claim(
        id="M9",
        statement="One layer with as many parameters fails to learn the task.",
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="sampled",
        reported="The caption of Figure 2 says so, and leaves the experiment to an appendix.",
        criterion=(
            "One layer gets no fewer parameters than two, and the best of five settings: four "
            "learning rates, and a longer run, of 9,600 steps at order 1 and only 3,000 at orders "
            "2 and 3. At each order, most seeds must fail to close 90% of the gap within that "
            "budget. Partly, if they fail at some of these orders."
        ),
        figure="markov-learning",
        measure=one_layer_fails,
        measured=_one_layer_in_words,
        judge=_judge_one_layer,
        estimates=lambda f: [
            Estimate.of(f"Share of seeds that fail at {name}", share(each["one"] >= LEARNT), 0.5)
            for name, each in f.items()
        ],
    ),
    Claim(
        id="M10",
        statement="The trained model is robust to noise in its input.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported=(
            "The paper's main text says only that an appendix tests this. It gives neither the "
            "noise nor the result, so this verdict is not one on the paper."
        ),
        criterion=(
            "Up to half of the input symbols are replaced at random. Over that whole range, the "
            "median model of order 3 beats a fair coin, and is within 0.01 nats of the Laplace "
            "predictor on the same input. Partly, if it beats the coin until a tenth are replaced."
        ),
        figure="markov-noise",
        measure=noise_borne,
        measured=(
            "The median loss is {clean:.3f} nats on clean input and {noisy:.3f} with half of the "
            "symbols replaced, where a coin has 0.693. The model's advantage over the coin ends "
            "when about {ends.value:.0%} are replaced."
        ),
        judge=lambda f: verdict(
            f["ends"].value >= NOISE[-1] and f["behind"].value < 0.01, f["ends"].value > 0.1
        ),
        estimates=lambda f: [
            Estimate.of("Median share replaced when a model falls to the coin", f["ends"], 0.5),
            Estimate.of(
                "Median of a model's greatest loss over Laplace's, in nats", f["behind"], 0.01
            ),
        ],
    ),
    Claim(
        id="M11",
        statement=(
            "On a reduced model, two-stage descent learns the first-order induction head, with an "
            "excess loss that vanishes as the length T grows."
        ),
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="sampled",
        reported=(
            "Theorem 4 bounds the excess by about log T over some power of T. The text adds that "
            "the model approaches the conditional 1-gram."
        ),
        criterion=(
            "Over five seeds at each T from 16 to 256, at least 80% of the runs put over 0.9 of "
            "layer 1's weight on lag 1. In a power law fitted to all runs, the exponent's whole "
            "interval is under −0.5, both for the KL from the true row and for the distance "
            "from the 1-gram."
        ),
        figure="markov-descent",
        measure=descent_ends,
        measured=(
            "Layer 1 settles on lag 1 in {lag.count} of {lag.total} runs. From T = 16 to 256 the "
            "median excess falls from {excess_ends[0]:.4f} to {excess_ends[1]:.4f} nats, and the "
            "distance from the 1-gram from {distance_ends[0]:.3f} to {distance_ends[1]:.3f}."
        ),
        judge=lambda f: verdict(
            f["lag"].value >= 0.8 and f["excess"].high < -0.5 and f["distance"].high < -0.5
        ),
        estimates=_descent_estimates,
    ),
    Claim(
        id="M12",
        statement=(
            "In 3,000 steps, our model learns order 3 with positions in its values alone, and "
            "does not with positions in its keys alone."
        ),
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The paper's definition has both tables, and its main text does not compare them.",
        criterion=(
            "With the learning rate retuned for each, most seeds close over 90% of the gap with "
            "the value table alone, and most do not with the key table alone. Partly, if the "
            "second holds and more seeds learn with values than with keys."
        ),
        figure="markov-ingredients",
        measure=positions_matter,
        measured=(
            "With the value table alone {values.count} of {values.total} seeds learn order 3, and "
            "with the key table alone {keys.count} of {keys.total}. The median model leaves "
            "{values_median:.0%} of the gap open with values and {keys_median:.0%} with keys. At "
            "the recipe's own rate and 1,200 steps, they leave {values_untuned:.0%} and "
            "{keys_untuned:.0%}."
        ),
        judge=lambda f: verdict(
            f["keys"].value < 0.5 < f["values"].value, f["keys"].value < min(0.5, f["values"].value)
        ),
        estimates=lambda f: [
            Estimate.of(f"Share that learn with positions in the {table} alone", f[table], 0.5)
            for table in ("values", "keys")
        ],
    ),
]
