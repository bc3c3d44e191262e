"""M17 to M21: which mechanism training builds. They read stored runs."""

from collections.abc import Callable, Iterator

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, withdrawn
from twoheads.artifact.statistics import quantile
from twoheads.claims.markov.learning import Load
from twoheads.markov import circuit
from twoheads.markov.experiments import RETUNED, sample, trained
from twoheads.markov.mechanism import carried_by_seed

Test = Callable[..., dict[str, np.ndarray]]
FOCUSED = 0.5
ORDERS = ("order 3", "order 4")  # judged apart, since they share seeds


def context_shared(source: Source, load: Load = trained, test: Test = carried_by_seed) -> Facts:
    """For each model, learnt or not, the share of a twin's effect that each route carries."""

    keys = trained(source, order=3, positions="keys", **RETUNED["positions in keys only"])
    facts = {}
    for name in ORDERS:
        found = [test(run) for run in sample(name, source, load)]
        facts[name] = {part: np.concatenate([each[part] for each in found]) for part in found[0]}
    return facts | {"no value table": test(keys)}


def _shared_conditions(f: Facts) -> Iterator[Estimate]:
    for name in ORDERS:
        attention, route = (quantile(f[name][part]) for part in ("attention", "positions"))
        lead = quantile(f[name]["attention"] - f[name]["sham"])
        yield Estimate.of(f"Median share of the attention at {name}", attention, 0.25)
        yield Estimate.of(f"The same median at {name}", attention, 0.9, "below")
        yield Estimate.of(f"Its median lead over the sham at {name}", lead, 0)
        yield Estimate.of(f"The position route's median share at {name}", route, 0.25)
    control = quantile(f["no value table"]["attention"])
    yield Estimate.of("The attention's median share with no value table", control)


def matches_missed(source: Source, load: Load = trained) -> Facts:
    """Layer 2's focus on the matches, with attention alone and in the recipe's models."""
    runs = {"bare": sample("attention only", source, load), "usual": sample("order 3", source)}
    return {name: np.concatenate([circuit(run)["focus"] for run in runs[name]]) for name in runs}


CLAIMS = [
    withdrawn(
        "M17",
        "Models trained at orders 3 and 4 rely on a first layer whose attention depends on the "
        "earlier symbols.",
        "Its test broke the models, and so did a random change of the same size. M18 says more, "
        "by a gentler test.",
    ),
    Claim(
        id="M18",
        statement=(
            "In our models of orders 3 and 4, which have positions in their values, layer 1's "
            "attention weights carry part of the context to layer 2: over a quarter of its effect, "
            "and under nine tenths."
        ),
        reported=(
            "The weights carry none of it in the paper's construction, and all of it in ours. The "
            "finding depends on the value table, which the authors' released model lacks. Our "
            "models without that table have not learnt order 3, so we cannot say what carries the "
            "context in one that has."
        ),
        criterion=(
            "One earlier symbol of the last context is changed, and layer 1's attention there is "
            "taken from this twin. At orders 3 and 4, the median share of the effect that it "
            "carries lies between 0.25 and 0.9, and is more than a random change as large carries. "
            "Taking only what the twin reads from the value table must carry over 0.25 too. Each "
            "model has 64 twins of its own."
        ),
        figure="markov-carried",
        measure=context_shared,
        measured=lambda f: (
            "They carry {:.0%} in the median model of order 3, and {:.0%} at order 4. In models "
            "without those positions, which also learn less, they carry {:.0%}."
        ).format(*(np.median(each["attention"]) for each in f.values())),
        conditions=_shared_conditions,
    ),
    withdrawn(
        "M19",
        "In 2,400 steps, the best of six seeds learns order 3 even if the first layer attends by "
        "position alone.",
        "The best of six seeds says little, and has no interval. Over three sets of seeds, 6 of 18 "
        "learnt.",
    ),
    Claim(
        id="M20",
        statement=(
            "With no MLP and no norm, our training usually finds no induction head of order 3 in "
            "3,000 steps."
        ),
        reported=(
            "Attention alone can form such a head (M14). We do not judge by the loss, which also "
            "asks for Laplace's hedging, and on which even an exact induction head does badly."
        ),
        criterion=(
            "With a curriculum, and at a learning rate chosen on other seeds, layer 2's median "
            "focus stays under one half. Uniform attention has a focus of 0, and attention to the "
            "matches alone has 1. We leave out the first k positions, where M16's head keeps its "
            "prior."
        ),
        figure="markov-reduced",
        measure=matches_missed,
        measured=lambda f: (
            "In the median model, layer 2's attention gets {:.0%} of the way from uniform to the "
            "matches alone. With MLPs and norms it gets {:.0%} of the way."
        ).format(np.median(f["bare"]), np.median(f["usual"])),
        conditions=lambda f: [
            Estimate.of("Median focus with attention alone", quantile(f["bare"]), FOCUSED, "below"),
            Estimate.of("Median focus with MLPs and norms", quantile(f["usual"])),
        ],
    ),
    withdrawn(
        "M21",
        "With a curriculum over the orders, two layers with one head each learn order 5 from "
        "sampled symbols.",
        "Its verdict changed with the seeds: 14 of 18 learnt. To show that most do "
        "would take about 40 seeds, or half an hour of a processor.",
    ),
]
