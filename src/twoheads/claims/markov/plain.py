"""M27 and M29: plain attention with one first head and with two, in theory and in training."""

from collections.abc import Callable, Iterator
from itertools import product
from typing import Annotated, Any

import numpy as np
import pandas as pd
import torch

from twoheads.artifact.experiment import Column, Experiment, Source
from twoheads.artifact.ledger import Check, Claim, Estimate, Facts
from twoheads.artifact.parameters import Dtype, Parameter, Seed, Seeds, Steps
from twoheads.artifact.seeds import stack
from twoheads.artifact.statistics import mean, quantile
from twoheads.artifact.store import Arrays
from twoheads.markov import Architecture, Layer, Recipe, Transformer, lead, train, witness
from twoheads.markov.constructions.windows import EXCLUDED
from twoheads.markov.experiments.functions import Factor
from twoheads.markov.scoring import held_out
from twoheads.markov.task.counting import divergence, laplace, match_map

LEARNT = 0.1  # the gap fraction under which an order counts as learnt, as in M7
ATTENDS = 0.83  # a mass on the matches: halfway from a perfect head of order 1, at 0.65, to 1


@torch.no_grad()
def _random(width: int, reach: int, start: bool, rng: np.random.Generator) -> Transformer:
    layers = (Layer(positions="keys"), Layer())
    model = Transformer(Architecture(2, 32, width, layers, standard=False, start=start))
    for p in model.parameters():
        p.add_(torch.from_numpy(rng.normal(0, width**-0.5, p.shape)))
    head = model.blocks[0].heads[0]
    model.embedding[0], head.query[0] = 1, torch.eye(width)[0]  # a constant, to carry the mask
    head.key_positions[reach + 1 :, 0] = EXCLUDED
    return model


def witnessed(source: Source, tried: Callable[..., Transformer] = lambda model, k: model) -> Facts:
    """On each random model's witness: the changed position's score, less that of the kept match."""
    rng, rows = np.random.default_rng(source.offset), []
    cases = product((2, 3), (4, 16, 64), (3, 8), (False, True))
    for number, (k, width, reach, start) in enumerate(cases):
        model = _random(width, reach, start, rng)
        tokens = witness(model, k)
        changed = np.flatnonzero(tokens[1] != tokens[2])[-1] + 1
        weights = tried(model, k).trace(tokens).attention[1][:, 0, -1]
        scores = np.log(weights[:, changed] / weights[:, -changed])
        least = lead(tried(model, k), tokens, k).min()
        rows.append((number, k, width, reach, start, least, *scores))
    columns = ["model", "order", "width", "reach", "start", "least_lead"]
    return {"cases": pd.DataFrame(rows, columns=[*columns, "after_01", "after_00", "after_11"])}


def _witness_conditions(f: Facts) -> list[Check]:
    match, low, high = (f["cases"][f"after_{window}"] for window in ("01", "00", "11"))
    between, beaten = (low - match) * (high - match) <= 0, np.maximum(low, high) >= 0
    return [
        Check("The score after 01 lies between those after 00 and 11", between.all()),
        Check("One of those two is at least the score of a match", beaten.all()),
        Check("On some sequence the matches do not all lead", (f["cases"].least_lead <= 0).all()),
    ]


def scored(model: Transformer, tokens: np.ndarray, order: int) -> dict[str, float]:
    """The columns of :data:`PLAIN`. Those on attention are means over the positions with a match.

    A mass leaves out the start token and the short windows, where a head may keep its prior.
    """
    trace, matches = model.trace(tokens), match_map(tokens, order)
    best, lower = (laplace(tokens, k) for k in (order, order - 1))
    attention, matched = trace.attention[1][:, 0], np.asarray(matches.any(-1))
    mixed = np.any([np.roll(tokens, lag, -1) != tokens for lag in range(order)], axis=0)

    def mass(weights: np.ndarray, where: np.ndarray = matched) -> float:
        on_full = np.maximum(weights[..., order:].sum(-1), 1e-300)
        return float(((weights * matches).sum(-1) / on_full)[where].mean())

    return {
        "gap_fraction": float(divergence(best, trace.prediction) / divergence(best, lower)),
        "mass": mass(attention),
        "mixed": mass(attention, matched & mixed),
        "lower": mass(match_map(tokens, order - 1)),
        "full": float(attention[matched][:, order:].sum(-1).mean()),
    }


class PlainRecipe(Recipe):
    """Its ``heads`` are those of layer 1, and its model has a start token and no MLP."""

    def architecture(self) -> Architecture:
        layers = (Layer(self.heads, "keys"), Layer(1, "none"))
        return Architecture(2, self.length, self.width, layers, norm=self.norm, start=True)


def train_plain(
    *,
    order: Annotated[int, Parameter("the order k of the chains", 2, 6)],
    heads: Annotated[int, Parameter("the heads in layer 1", 1, 16)],
    norm: Annotated[bool, Parameter("have layer norms")],
    width: Annotated[int, Parameter("the dimension of the stream", 1, 512)] = 16,
    curriculum: Annotated[bool, Parameter("start with easier tasks")] = True,
    rate: Factor = 1.0,
    steps: Steps = 1500,
    seed: Seed = 0,
    seeds: Seeds = 4,
    dtype: Dtype = "float32",
) -> Arrays:
    """The shape of the plain constructions, from a random start and with a final softmax."""
    length = 8 * (order + 1)
    shape: dict[str, Any] = {"length": length, "width": width, "heads": heads, "norm": norm}
    recipe = PlainRecipe(
        order, **shape, targets="soft", rate=rate, steps=steps, decay=0.6, curriculum=curriculum
    )
    run = train(recipe, seed=seed, seeds=seeds, dtype=dtype, checkpoints=1)
    pairs = zip(run.model.double(), run.seeds, strict=True)
    return stack(scored(model, held_out(recipe.task(), length, n), order) for model, n in pairs)


#: By order, heads and norm, the setting with the least mean gap fraction on seeds 500 to 503.
#: We tried the rates 0.3, 1 and 3 with the curriculum, and the rate 1 without it.
BEST: dict[tuple[int, int, bool], dict[str, float]] = {
    (2, 1, False): {},
    (2, 1, True): {"curriculum": False},
    (2, 2, False): {},
    (2, 2, True): {"curriculum": False},
    (3, 1, False): {"rate": 0.3},
    (3, 1, True): {},
    (3, 2, False): {},
    (3, 2, True): {"curriculum": False},
}
KINDS = [{"order": k, "heads": h, "norm": n, **best} for (k, h, n), best in BEST.items()]
UNJUDGED = [(2, 1, True), (3, 2, True)]  # their pilots fell on both sides of the thresholds
# Every pilot of a judged kind was on the claimed side of both thresholds, and the interval of a
# median of 12 allows two that are not. At order 3 the least clear of the four differences had a
# mean of 0.18 and a deviation of 0.10, for which 12 seeds have a power over 99%.
# The wider control, which comes last, had no pilot.
JUDGED = [kind | {"seeds": 12} for kind in (*KINDS, KINDS[0] | {"width": 21})]
#: Without norms, one head at order 2 and two at order 3, for four times as long.
#: The claim does not read these.
LONGER = [KINDS[i] | {"steps": 6000, "seed": 500, "seeds": 2} for i in (0, 6)]
PLAIN = Experiment(
    "markov-plain",
    train_plain,
    jobs=JUDGED + LONGER,
    miniatures=[
        {"order": 2, "heads": heads, "norm": heads == 1, "steps": 3, "seeds": 1, "dtype": "float64"}
        for heads in (1, 2)
    ],
    columns={
        "gap_fraction": Column("the excess as a share of that of order k − 1: 0 is Bayes-optimal"),
        "mass": Column("the share of layer 2's attention on full windows that is on the matches"),
        "mixed": Column("that share where the context holds both symbols"),
        "lower": Column("the mass of a perfect induction head of order k − 1"),
        "full": Column("layer 2's attention on full windows"),
    },
)


def heads_compared(source: Source) -> Facts:
    """A row for each trained model."""
    runs = source.runs(PLAIN, JUDGED)
    rows = [
        run.parameters | {"seed": n} | row for run in runs for n, row in PLAIN.rows(run).items()
    ]
    return {"models": pd.DataFrame(rows)}


def _training_in_words(f: Facts) -> str:
    bare = f["models"].query("order == 2 and not norm and width == 16")
    one, two = 1 - bare.groupby("heads").gap_fraction.median()
    return f"At order 2, without norms, two heads close {two:.0%} of the gap and one {one:.0%}."


def _training_conditions(f: Facts) -> Iterator[Estimate]:
    for _, own in f["models"].groupby(["order", "norm", "heads", "width"]):
        order, heads, norm, width = own.iloc[0][["order", "heads", "norm", "width"]]
        kind = f"order {order}, {'two heads' if heads == 2 else 'one head'}"
        kind += f", {'with' if norm else 'no'} norms, width {width}"
        learns, judged = (order, heads) == (2, 2), (order, heads, norm) not in UNJUDGED
        gap, mass = quantile(own.gap_fraction), quantile(own.mass)
        yield Estimate.of(
            f"Median gap fraction ({kind})",
            gap,
            LEARNT if judged else None,
            "below" if learns else "above",
        )
        yield Estimate.of(
            f"Median mass on the matches ({kind})",
            mass,
            ATTENDS if judged else None,
            "above" if learns else "below",
        )
    for norm, own in f["models"].query("order == 3").groupby("norm"):
        one, two = (own[own.heads == heads].set_index("seed") for heads in (1, 2))
        cause = f"from a second head (order 3, {'with' if norm else 'no'} norms)"
        fall, rise = mean(one.gap_fraction - two.gap_fraction), mean(two.mass - one.mass)
        yield Estimate.of(f"Mean fall in the gap fraction {cause}", fall, 0)
        yield Estimate.of(f"Mean rise in the mass on the matches {cause}", rise, 0)


CLAIMS = [
    Claim(
        id="M27",
        statement=(
            "Take two layers with no MLP or norm, and one first head of bounded reach with no "
            "positions in its values. On long enough sequences, no head of layer 2 always scores "
            "the matches of an order k ≥ 2 above the rest, at any width."
        ),
        evidence="proof",
        reported=(
            "Theorem 6 of Rajaraman et al. (2024) rules out k ≥ 4, if layer 1 attends by position "
            "alone. It allows any reach, and positions in the values."
        ),
        criterion=(
            "The proof's two steps and its conclusion hold on the witness of each of our random "
            "models."
        ),
        figure="markov-witness",
        measure=witnessed,
        measured=lambda f: f"We tried the proof's sequences on {len(f['cases'])} random models.",
        conditions=_witness_conditions,
    ),
    Claim(
        id="M29",
        statement=(
            "In 1,500 steps on two symbols, with plain attention and no MLP, our median run finds "
            "an induction head of order 2 with two first heads. With one and no norm it does not. "
            "At order 3 two beat one, but with no norm they find none."
        ),
        reported=(
            "M27 and M28 say only which weights exist. M27 does not cover these models, whose "
            "first layer sees the whole past."
        ),
        criterion=(
            "Models of width 16, with a start token and with or without norms, train on the "
            "Bayes-optimal law at length 24 or 32. Each kind has the best of the same four "
            "settings. To find the head, the median model must close over 90% of the gap, and "
            "put over 0.83 of layer 2's attention on full windows on the matches. Not to find it, "
            "it must do neither. At order 2, one head without norms must also fail at width 21, "
            "where it has more parameters than two. At order 3, one head must fail, and two must "
            "beat it on both measures, in the mean over seeds. With norms, we only report whether "
            "one head finds order 2 and two find order 3, since those pilots fell on both sides."
        ),
        figure="markov-plain-training",
        measure=heads_compared,
        measured=_training_in_words,
        conditions=_training_conditions,
    ),
]
