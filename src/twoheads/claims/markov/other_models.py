"""M22 to M26 and M30: other architectures, and pretrained models. They read stored runs."""

import numpy as np
from numpy.typing import ArrayLike

from twoheads.artifact.experiment import Source, grid
from twoheads.artifact.ledger import Claim, Estimate, Facts, withdrawn
from twoheads.artifact.statistics import Interval, mean, quantile
from twoheads.claims import chosen
from twoheads.markov.experiments import BENCHMARK, GPT2, KNOWN, PRETRAINED, SMOL

NAMES = {GPT2: "GPT-2", SMOL: "SmolLM2"}
TENTH = 14.4  # of GPT-2's 144 heads
SELECTIVE = {GPT2: (5, 1), SMOL: (18, 6)}  # chosen in pilots
BARS = {2: 0.6, 3: 0.65}  # by order: no head that looks a fixed distance back is more selective
LEARNT, DIVERGED = 0.1, 10  # gap fractions
# Pilots at order 3 had these geometric means, and deviations of the logarithm: 0.007 and 1.5 in
# seven seeds of our two layers, and 0.018 and 1.1 in six of the Llama. Eight seeds then have a
# power of 99% and 96%. The GRU's three pilots (0.015 to 0.036) and Mamba-2's two (0.013, 0.021)
# are too few for a deviation, so we assume that theirs is under 0.8.
CONTESTANTS = ["two layers", "GRU", "Llama", "Mamba-2"]


def known_heads(source: Source) -> Facts:
    (run,) = chosen(source, PRETRAINED, symbols=16)
    ranks = [[(mass >= mass[head]).sum() for head in KNOWN] for mass in run["mass"]]
    return {"worst": quantile(np.max(ranks, 1))}


def higher_orders(source: Source) -> Facts:
    return {
        f"{NAMES[run.model]} {run.order}": mean(run["selectivity"][:, *SELECTIVE[run.model]])
        for order in BARS
        for run in chosen(source, PRETRAINED, order=order)
    }


def geometric(values: ArrayLike) -> Interval:
    """The geometric mean, whose interval suits a ratio."""
    found = mean(np.log(values))
    value, low, high = np.exp([found.value, found.low, found.high]).tolist()
    return Interval(value, found.total, low, high)


def alphabets(source: Source) -> Facts:
    """A trial is a set of chains, which the model reads in one alphabet from each pool."""
    facts = {}
    for model, name in NAMES.items():
        runs = chosen(source, PRETRAINED, model=model, order=1, symbols=2)
        raw, tempered, temperatures = (
            np.array([run[key] for run in runs])
            for key in ("gap_fractions", "tempered", "temperatures")
        )
        characters, anything = raw
        facts[name] = {
            "pools": geometric(anything / characters),
            "temperature": geometric(temperatures.mean(0)),
            "removed": mean((1 - tempered / raw).mean(0)),
            "left": mean(tempered.mean(0) / runs[0]["uniform"]),
        }
    return facts


def _overconfident(facts: Facts) -> list[Estimate]:
    return [
        estimate
        for name, f in facts.items()
        for estimate in (
            Estimate.of(f"{name}: score with any tokens over that with characters", f["pools"], 1),
            Estimate.of(f"{name}: fitted temperature", f["temperature"], 1),
            Estimate.of(f"{name}: share of the excess that it removes", f["removed"], 0.5),
            Estimate.of(f"{name}: tempered score over a uniform guess's", f["left"], 1, "below"),
        )
    ]


def architectures(source: Source) -> Facts:
    runs = source.runs(BENCHMARK, grid(model=CONTESTANTS, order=[3]))
    return {run.model: geometric(np.minimum(run["gaps"], DIVERGED)) for run in runs}


CLAIMS = [
    withdrawn(
        "M22",
        "At a similar size, and after 1,200 steps on the same data, our recipe comes closer to "
        "order 3 than a GRU or a stock transformer trained by Adam.",
        "Our recipe had Muon and tuning, and the rivals only Adam, so it says nothing of "
        "architectures.",
    ),
    Claim(
        id="M23",
        statement="The probe ranks five known induction heads in the top tenth of GPT-2's heads.",
        reported="Heads 5.1, 5.5, 6.9, 7.2 and 7.10 are commonly named as GPT-2's induction heads. "
        "We know this list at second hand, and it varies with the score that is used.",
        criterion="Rank the 144 heads by mass, on chains of order 1 over 16 random tokens. In the "
        "median of 16 alphabets, each with its own chains, all five are among the first 14.",
        figure="markov-known-heads",
        measure=known_heads,
        measured="In the median alphabet, the lowest of the five has rank {worst.value:g} of 144.",
        conditions=lambda f: [
            Estimate.of("Median rank of the lowest of the five", f["worst"], TENTH, "below")
        ],
    ),
    Claim(
        id="M24",
        statement="GPT-2's head 5.1 and SmolLM2's head 18.6 prefer a match to a near miss at "
        "orders 2 and 3, more than a head that looks a fixed distance back does.",
        reported="An ideal induction head of order 1 has a selectivity of one half at these "
        "orders, and one of order k has 1. We chose the two heads on other seeds.",
        criterion="Over alphabets of two characters, each with its own chains, each head's mean "
        "selectivity is above 0.6 at order 2, and above 0.65 at order 3. On very many chains, no "
        "fixed distance does better than these bars.",
        figure="markov-heads",
        measure=higher_orders,
        measured="GPT-2's head has a selectivity of {GPT-2 2.value:.2f} at order 2 and "
        "{GPT-2 3.value:.2f} at order 3. SmolLM2's has {SmolLM2 2.value:.2f} and "
        "{SmolLM2 3.value:.2f}.",
        conditions=lambda f: [
            Estimate.of(f"Mean selectivity in {name} at order {k}", f[f"{name} {k}"], bar)
            for name in NAMES.values()
            for k, bar in BARS.items()
        ],
    ),
    withdrawn(
        "M25",
        "SmolLM2 divides the orders among heads: 17.3 to 17.5 matter more at order 1, and 18.6 "
        "matters more at orders 2 and 3.",
        "Six seeds could not tell the groups apart at any order, and order 2 leaned the other way "
        "in all three sets of seeds. Four heads of one model are not worth the many more seeds.",
    ),
    Claim(
        id="M26",
        statement="On binary chains of order 1, GPT-2 and SmolLM2 score worse with arbitrary "
        "tokens as symbols than with letters or digits. Most of their excess is overconfidence.",
        reported="The gap fraction has no upper bound: a confident error can cost any amount.",
        criterion="Run each of eight sets of binary chains of order 1 in an alphabet of characters "
        "and in one of any tokens. On average, each model scores worse in the second. Over both, "
        "the fitted temperature is above 1, removes over half of the excess, and leaves less than "
        "a uniform guess has.",
        figure="markov-alphabets",
        measure=alphabets,
        measured="With arbitrary tokens, GPT-2 scores {GPT-2[pools].value:.1f} times what it does "
        "with letters and digits, and SmolLM2 {SmolLM2[pools].value:.1f} times. A fitted "
        "temperature removes {GPT-2[removed].value:.0%} and {SmolLM2[removed].value:.0%} of their "
        "excess.",
        conditions=_overconfident,
    ),
    Claim(
        id="M30",
        statement="On binary chains of order 3 and length 32, after 500 steps on soft targets, our "
        "two layers, a GRU, a Llama and Mamba-2, each of about 8,000 parameters, typically close "
        "over 90% of the gap.",
        reported="We chose the models, the budget, the targets, the geometric mean and the bar "
        "after pilots. The claim is about one shape of each architecture, and does not rank them. "
        "The Llama has a start token. The benchmark's other rows are not judged.",
        criterion="Each model gets the best of six settings of optimiser and rate on a separate "
        "seed. Over eight further seeds, the geometric mean of its gap fraction is below 0.1. A "
        "run that diverges, or scores over 10, counts as 10.",
        figure="markov-rivals",
        measure=architectures,
        measured="The gap fraction's geometric mean is {two layers.value:.2g} for our two layers, "
        "{GRU.value:.2g} for the GRU, {Llama.value:.2g} for the Llama and {Mamba-2.value:.2g} for "
        "Mamba-2.",
        conditions=lambda f: [
            Estimate.of(f"Geometric mean gap fraction, {name}", f[name], LEARNT, "below")
            for name in CONTESTANTS
        ],
    ),
]
