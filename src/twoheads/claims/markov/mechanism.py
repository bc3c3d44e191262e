"""M17 to M21: which mechanism training builds, and how far it goes. They read stored runs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, verdict
from twoheads.artifact.statistics import quantile, share
from twoheads.claims.markov.learning import LEARNT, Load
from twoheads.markov import experiments, sample_chains
from twoheads.markov.experiments import HIGHER, REDUCED, stored
from twoheads.markov.mechanism import carried, patched_gaps
from twoheads.markov.training.loop import held_out

Test = Callable[..., dict[str, np.ndarray]]
SEQUENCES, TWINS = 32, 128
HARM = 0.5  # a rise in the gap fraction that counts as losing the order
ORDERS = (3, 4)  # judged apart, since they share seeds
MOST, SOME, ALL = 0.75, 0.25, 0.9
JUDGED = ("mean, given the symbol", "another's attention")


def _tested(
    source: Source, trained: Load, order: int, test: Test, count: int, **options: Any
) -> dict[str, np.ndarray]:
    """A test's results on each of the recipe's models of this order, learnt or not."""
    runs = stored(order, source, trained)
    tokens = sample_chains(count, runs[0].recipe.length, order=order, seed=source.offset).tokens
    found = [test(run.model, tokens, order, **options) for run in runs]
    return {name: np.concatenate([each[name] for each in found]) for name in found[0]}


def attention_needed(
    source: Source, trained: Load = experiments.trained, test: Test = patched_gaps
) -> Facts:
    """The gap fractions with layer 1's attention replaced, and with each patch's own sham."""
    facts: Facts = {"harmed": {}, "medians": {}}
    for k in ORDERS:
        real, sham = (
            _tested(source, trained, k, test, SEQUENCES, names=JUDGED, sham=s) for s in (None, 0)
        )
        for name in JUDGED:
            worse = (real[name] > real["no patch"] + HARM) & (real[name] > sham[name])
            facts["harmed"][k, name] = share(worse)
        facts["medians"][k] = np.median([*real.values(), *map(sham.get, JUDGED)], axis=1)
    return facts


def _harm_in_words(f: Facts) -> str:
    return " ".join(
        f"At order {k}, the median gap fraction rises from {own:.2f} to {symbol:.1f} with the mean "
        f"attention given the symbol, and to {other:.1f} with another sequence's; their shams give "
        f"{first:.1f} and {second:.1f}."
        for k, (own, symbol, other, first, second) in f["medians"].items()
    )


def context_shared(
    source: Source, trained: Load = experiments.trained, test: Test = carried
) -> Facts:
    """The share of a twin's effect that layer 1's attention carries, and a sham's."""
    found = {k: _tested(source, trained, k, test, TWINS) for k in ORDERS}
    return {
        "attention": {k: quantile(each["attention"]) for k, each in found.items()},
        "values": {k: quantile(each["values"]) for k, each in found.items()},
        "sham": {k: quantile(each["sham"]) for k, each in found.items()},
        "more": {k: share(each["attention"] > each["sham"]) for k, each in found.items()},
    }


def _judge_shared(f: Facts) -> Verdict:
    between = all(each.low > SOME and each.high < ALL for each in f["attention"].values())
    return verdict(between and all(each.low > 0.5 for each in f["more"].values()))


def blind_learns(source: Source, trained: Load = experiments.trained) -> Facts:
    """The models whose first layer attends by position alone, beside the recipe's."""
    run = trained(source, **REDUCED["blind to content"])
    attention = run.model.trace(held_out(run.recipe, run.seeds[0], 8)).attention[0]
    usual = np.concatenate([each.gap_fraction for each in stored(3, source)])
    return {
        "blind": bool(np.ptp(attention, axis=1).max() < 1e-9),
        "learnt": share(run.gap_fraction < LEARNT),
        "best": float(run.gap_fraction.min()),
        "usual": share(usual < LEARNT),
    }


def parts_missed(source: Source) -> Facts:
    """The gap fractions with neither MLPs nor norms, and with the norms put back."""
    bare, normed = (
        experiments.trained(source, **REDUCED[name]).gap_fraction
        for name in ("attention only", "no MLP")
    )
    return {
        "bare": quantile(bare),
        "normed": quantile(normed),
        "best": [float(bare.min()), float(normed.min())],
    }


def order_five(source: Source) -> Facts:
    """The gap fractions at order 5."""
    gaps = np.concatenate([experiments.trained(source, **job).gap_fraction for job in HIGHER[5]])
    return {"gap": quantile(gaps), "learnt": share(gaps < LEARNT)}


CLAIMS = [
    Claim(
        id="M17",
        statement=(
            "Models trained at orders 3 and 4 rely on a first layer whose attention depends on "
            "the earlier symbols."
        ),
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="In the paper's construction, the first layer attends by position alone.",
        criterion=(
            "Layer 1's attention is replaced by its mean given the present symbol, or by another "
            "sequence's. A sham moves the head's output as far, in a random direction. At each "
            "order, in three of four of the recipe's models, learnt or not, each patch raises the "
            "gap fraction by over 0.5 and does more harm than its own sham."
        ),
        figure="markov-patches",
        measure=attention_needed,
        measured=_harm_in_words,
        judge=lambda f: verdict(all(each.value >= MOST for each in f["harmed"].values())),
        estimates=lambda f: [
            Estimate.of(f"Share of models of order {k} that “{name}” harms so", found, MOST)
            for (k, name), found in f["harmed"].items()
        ],
    ),
    Claim(
        id="M18",
        statement=(
            "In those models, layer 1's attention weights carry part of the context to layer 2: "
            "over a quarter of its effect, and under nine tenths."
        ),
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="They carry none of it in the paper's construction, and all of it in ours.",
        criterion=(
            "One earlier symbol of the last context is changed, and layer 1's attention there is "
            "taken from this twin. At each order, the median share of the effect that it carries "
            "has its whole interval between 0.25 and 0.9. It carries more than a random change as "
            "large, in a share of models whose whole interval is above one half."
        ),
        figure="markov-carried",
        measure=context_shared,
        measured=lambda f: " ".join(
            f"At order {k}, the attention carries {f['attention'][k].value:.0%} of the effect in "
            f"the median model, a random change as large {f['sham'][k].value:z.0%}, and the values "
            f"{f['values'][k].value:.0%}."
            for k in ORDERS
        ),
        judge=_judge_shared,
        estimates=lambda f: [
            estimate
            for k, found in f["attention"].items()
            for estimate in (
                Estimate.of(f"Median share at order {k}", found, SOME if found.low < SOME else ALL),
                Estimate.of("Share of its models that beat the sham", f["more"][k], 0.5),
            )
        ],
    ),
    Claim(
        id="M19",
        statement=(
            "In 2,400 steps, the best of six seeds learns order 3 even if the first layer attends "
            "by position alone."
        ),
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The paper's Theorem 3 gives the k-gram with such a first layer, by hand.",
        criterion=(
            "Layer 1's attention is the same on different sequences. At least one of the six "
            "seeds closes over 90% of the gap."
        ),
        figure="markov-reduced",
        measure=blind_learns,
        measured=(
            "{learnt.count} of {learnt.total} blind models learn order 3, and the best leaves "
            "{best:.0%} of the gap open. With the usual first layer, {usual.count} of "
            "{usual.total} learn it in half as many steps."
        ),
        judge=lambda f: verdict(f["blind"] and f["learnt"].count > 0),
        estimates=lambda f: [
            Estimate.of("Share of blind models that learn order 3", f["learnt"]),
            Estimate.of("Share of the usual models that do", f["usual"]),
        ],
    ),
    Claim(
        id="M20",
        statement="With no MLP and no norm, our training does not learn order 3 in 3,000 steps.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported=(
            "Attention alone represents the k-gram (M14). The gap fraction also asks for Laplace's "
            "hedging, and we do not know that any weights of this class give that."
        ),
        criterion=(
            "With a curriculum, and at a learning rate chosen on other seeds, the median "
            "of six seeds leaves over half of the gap open."
        ),
        figure="markov-reduced",
        measure=parts_missed,
        measured=(
            "The median gap fraction is {bare.value:.2f}, and the best is {best[0]:.2f}. Beyond "
            "what is judged, with the norms put back the median is {normed.value:.2f} and the "
            "best is {best[1]:.2f}."
        ),
        judge=lambda f: verdict(f["bare"].value > 0.5),
        estimates=lambda f: [
            Estimate.of("Median gap fraction with attention only", f["bare"], 0.5),
            Estimate.of("Median gap fraction with norms and no MLP", f["normed"]),
        ],
    ),
    Claim(
        id="M21",
        statement=(
            "With a curriculum over the orders, two layers with one head each learn order 5 from "
            "sampled symbols."
        ),
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The paper's main text shows a model trained at order 3.",
        criterion=(
            "On binary sequences of length 96, after 4,000 steps in all, the median of six seeds "
            "closes over 90% of the gap."
        ),
        figure="markov-curriculum",
        measure=order_five,
        measured=(
            "The median model leaves {gap.value:.0%} of the gap open, and {learnt.count} of "
            "{learnt.total} leave under 10%."
        ),
        judge=lambda f: verdict(f["gap"].value < LEARNT),
        estimates=lambda f: [Estimate.of("Median gap fraction at order 5", f["gap"], LEARNT)],
    ),
]
