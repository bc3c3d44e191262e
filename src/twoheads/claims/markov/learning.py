"""M7 to M12: what training finds. They read stored runs."""

from collections.abc import Callable
from functools import partial

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Check, Claim, Estimate, Facts, withdrawn
from twoheads.artifact.statistics import power_law, quantile, share
from twoheads.markov.experiments import DESCENT, LENGTHS, sample, stored, trained
from twoheads.markov.inspection.circuits import circuit, noise_losses
from twoheads.markov.training.loop import Trained

Load = Callable[..., Trained]
LEARNT = 0.1  # the gap fraction under which an order counts as learnt
NEAR_ZERO, ATTENDS = 0.1, 0.6  # a lag's weight, and the mass on the matches
NOISE = [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5]


def gaps(runs: list[Trained]) -> np.ndarray:
    return np.concatenate([run.gap_fraction for run in runs])


def orders_learnt(source: Source) -> Facts:
    """The gap fractions of two layers: with Muon at each order, and with Adam at order 3."""
    muon = {f"order {k} with Muon": gaps(sample(f"order {k}", source)) for k in (1, 2, 3)}
    return muon | {"order 3 with Adam alone": gaps(sample("Adam alone", source))}


def circuit_found(source: Source, load: Load = trained) -> Facts:
    """For each model of order 3: layer 1's weight by lag, and layer 2's mass on the matches."""
    runs = sample("order 3", source, load)
    found = [circuit(run) for run in runs]
    return {
        "gaps": gaps(runs),
        "lags": np.concatenate([each["lags"] for each in found]),
        "mass": np.concatenate([each["mass"] for each in found]),
    }


def _pattern(f: Facts) -> list[np.ndarray]:
    """For each model that has learnt: its rise, its later lags, and its mass on the matches."""
    lags, mass = (f[name][f["gaps"] < LEARNT] for name in ("lags", "mass"))
    return [np.diff(lags[:, 1:4]).min(1), lags[:, 4:].max(1), 1 - lags[:, :4].sum(1), mass]


def _pattern_in_words(f: Facts) -> str:
    rise, later, _, mass = _pattern(f)
    return (
        f"Of the {len(rise)} models that learnt order 3, out of {len(f['gaps'])}, the weights rise "
        f"all the way in {(rise > 0).sum()} and drop in {(later < NEAR_ZERO).sum()}. Layer 2 "
        f"attends to the matches in {(mass > ATTENDS).sum()}."
    )


def _pattern_conditions(f: Facts) -> list[Estimate]:
    rise, later, rest, mass = map(quantile, _pattern(f))
    return [
        Estimate.of("Median of the smaller step, from lag 1 to 2 or from 2 to 3", rise, 0),
        Estimate.of("Median of the greatest weight on lags 4 to 8", later, NEAR_ZERO, "below"),
        Estimate.of("Median weight on all lags past 3 together", rest),
        Estimate.of("Median of layer 2's attention on the matches", mass, ATTENDS),
    ]


def one_layer_fails(source: Source, load: Load = trained) -> Facts:
    """The gap fractions of one layer and of two at order 3, and their sizes."""
    one, two = sample("one layer", source, load), sample("order 3", source)
    sizes = [runs[0].model.count_parameters() for runs in (one, two)]
    return {"one": gaps(one), "two": gaps(two), "sizes": sizes}


def noise_borne(source: Source, load: Load = trained) -> Facts:
    """The losses of the order-3 models and of Laplace's rule, each ``[rate of noise, seed]``."""
    found = [noise_losses(run, NOISE, 128) for run in stored(3, source, load)]
    return {key: np.hstack([each[key] for each in found]) for key in ("model", "laplace")}


def descent_ends(source: Source) -> Facts:
    """Where two-stage descent ends, at each length."""
    runs = {run.length: run for run in source.runs(DESCENT)}
    facts: Facts = {"lag": share([run["lag_weights"][:, -1, 1] > 0.9 for run in runs.values()])}
    for name in ("excess", "distance"):
        facts[name] = power_law({length: run[name] for length, run in runs.items()})
        facts[f"{name}_ends"] = [np.median(runs[n][name]) for n in (LENGTHS[0], LENGTHS[-1])]
    return facts


def _descent_conditions(f: Facts) -> list[Estimate]:
    fits = {"the excess": f["excess"], "the distance from the 1-gram": f["distance"]}
    runs = f["lag"].total
    return [Estimate.of("Share of runs that settle on lag 1", f["lag"], 0.8)] + [
        Estimate(f"Exponent of T in {name}", fit.exponent, fit.low, fit.high, runs, -0.5, "below")
        for name, fit in fits.items()
    ]


_paper = partial(Claim, source="text", reconstructed=True)
CLAIMS = [
    _paper(
        id="M7",
        statement=(
            "From a standard random start, two layers with one head each learn Markov chains of "
            "order up to 3 in context."
        ),
        reported=(
            "Figure 2 shows a model trained at order 3, and an appendix has other orders. The "
            "authors' released sweeps use AdamW."
        ),
        criterion=(
            "On binary sequences of length 32, the median model closes over 90% of the gap between "
            "the best predictors of orders k − 1 and k. It must do so at orders 1, 2 and 3 with "
            "Muon, and at order 3 with Adam alone."
        ),
        figure="markov-learning",
        measure=orders_learnt,
        measured=lambda f: (
            "In 1,200 steps of Muon, the median model closes {:.0%} of the gap at order 1, {:.0%} "
            "at order 2 and {:.0%} at order 3. In 4,800 steps, Adam alone closes {:.0%} at order 3."
        ).format(*(1 - np.median(each) for each in f.values())),
        conditions=lambda f: [
            Estimate.of(f"Median gap fraction at {name}", quantile(each), LEARNT, "below")
            for name, each in f.items()
        ],
    ),
    _paper(
        id="M8",
        statement=(
            "In a model trained at order 3, layer 1's weights rise over lags 1 to 3 and then drop "
            "to near zero, and layer 2 attends to the matches."
        ),
        reported=(
            "Figure 2 shows this for one model of order 3. A note in Section 4 says it of order k, "
            "and points to an appendix that we did not have. Our figure also shows orders 2 and 4, "
            "which we do not judge; at order 4 the weights rise in only about half of the models."
        ),
        criterion=(
            "We judge the median of the models that close over 90% of the gap. Its mean weight "
            "rises at each step, and lags 4 to 8 each have under 0.1. Layer 2 puts over 0.6 on "
            "the matches, which is halfway from uniform attention to all of it."
        ),
        figure="markov-attention",
        measure=circuit_found,
        measured=_pattern_in_words,
        conditions=_pattern_conditions,
    ),
    _paper(
        id="M9",
        statement="One layer with about as many parameters fails to learn chains of order 3.",
        reported=(
            "The caption of Figure 2, which is of order 3, says that single layers “fail to solve "
            "the induction head task with the same order of parameters”, and points to an appendix "
            "that we did not have. Our figure also shows orders 1 and 2, which we do not judge; "
            "one layer does learn order 1, in eight times the steps of two."
        ),
        criterion=(
            "One layer gets 3,000 steps, where two layers get 1,200. That did better than each of "
            "four rates in 1,200 steps. Within this budget, the median model must fail the test "
            "that two layers pass in M7, which is to close 90% of the gap."
        ),
        figure="markov-learning",
        measure=one_layer_fails,
        measured=lambda f: (
            f"In 3,000 steps one layer closes {1 - np.median(f['one']):.0%} of the gap. Two layers "
            f"close {1 - np.median(f['two']):.0%} in 1,200."
        ),
        conditions=lambda f: [
            Check("One layer has no fewer parameters than two", f["sizes"][0] >= f["sizes"][1]),
            Estimate.of("Median gap fraction of one layer", quantile(f["one"]), LEARNT),
        ],
    ),
    Claim(
        id="M10",
        statement="Models of order 3 bear noise in their input nearly as well as Laplace's rule.",
        reported=(
            "The paper's main text says only that an appendix tests robustness to noise. It gives "
            "neither the noise nor the result, so this verdict is not one on the paper."
        ),
        criterion=(
            "Up to half of the input symbols are replaced at random. Over that whole range, the "
            "median of the first 15 models loses at most 0.01 nats more than Laplace's rule on the "
            "same input."
        ),
        figure="markov-noise",
        measure=noise_borne,
        measured=lambda f: (
            "As half of the symbols are replaced, the median loss rises from {:.3f} to {:.3f} "
            "nats, and that of Laplace's rule from {:.3f} to {:.3f}. Both then lose to a fair "
            "coin, which has 0.693."
        ).format(*(np.median(f[key][rate]) for key in ("model", "laplace") for rate in (0, -1))),
        conditions=lambda f: [
            Estimate.of(
                "Median of a model's greatest loss over Laplace's, in nats",
                quantile((f["model"] - f["laplace"]).max(0)),
                0.01,
                "below",
            )
        ],
    ),
    _paper(
        id="M11",
        statement=(
            "On a reduced model, two-stage descent learns the first-order induction head, with an "
            "excess loss that vanishes as the length T grows."
        ),
        reported=(
            "Theorem 4 bounds the excess by about log T over some power of T. The text adds that "
            "the model approaches the conditional 1-gram."
        ),
        criterion=(
            "Over five seeds at each T from 16 to 256, over 80% of the runs put over 0.9 of layer "
            "1's weight on lag 1. In a power law fitted to all runs, the KL from the true row and "
            "the distance from the 1-gram both fall faster than 1/√T. That rate is our choice."
        ),
        figure="markov-descent",
        measure=descent_ends,
        measured=(
            "Layer 1 settles on lag 1 in {lag.count} of {lag.total} runs. From T = 16 to 256 the "
            "median excess falls from {excess_ends[0]:.4f} to {excess_ends[1]:.4f} nats, and the "
            "distance from the 1-gram from {distance_ends[0]:.3f} to {distance_ends[1]:.3f}."
        ),
        conditions=_descent_conditions,
    ),
    withdrawn(
        "M12",
        "In 3,000 steps, our model learns order 3 with positions in its values alone, and does not "
        "with positions in its keys alone.",
        "It was about one recipe, and its verdict changed with the seeds: 13 of 18 learnt with "
        "values alone, and to show that most do would take about 60.",
    ),
]
