"""Altered runs, on which M22 to M26 must get another verdict."""

import numpy as np
from broken import altered, judged

from twoheads.markov.experiments import ABLATION, PRETRAINED, RIVALS
from twoheads.markov.language_models.probing import temper
from twoheads.markov.scoring import held_out_set, score


def without(orders):
    """A group that takes half of the reliance with it at these orders, and none at the others."""
    return lambda run: run["intact"] * (0.5 if run.order in orders else 1)


def divided(first, second):
    controls = dict.fromkeys(["17.3 to 17.5, random", "18.6, random"], without(()))
    return altered(
        ABLATION, **{"17.3 to 17.5": without(first), "18.6": without(second)}, **controls
    )


def survey(**changes):
    return altered(PRETRAINED, **changes)


def uninformed(run):
    """The tempered score of a model whose logits are noise."""
    tokens = held_out_set(run.order, 2, run.length, run.seed, run.sequences)
    noise = np.random.default_rng(0).normal(0, 9, (*tokens.shape, 2))
    return (
        0 * run["tempered"]
        + score(temper(noise, tokens, run.order)[0], tokens, run.order).gap_fraction
    )


CONTROLS = {
    "M22": [lambda: judged("M22", altered(RIVALS, gaps=lambda run: run["gaps"] / 100))],
    "M23": [lambda: judged("M23", survey(mass=lambda run: np.roll(run["mass"], 1, axis=2)))],
    "M24": [
        lambda: judged("M24", survey(selectivity=lambda run: run["selectivity"][:, ::-1])),
        lambda: judged("M24", survey(selectivity=lambda run: run["selectivity"].clip(0, 0.65))),
    ],
    "M25": [lambda: judged("M25", divided([2, 3], [1])), lambda: judged("M25", divided([], []))],
    "M26": [
        lambda: judged("M26", survey(tempered=uninformed)),
        lambda: judged("M26", survey(tempered=lambda run: run["gap_fractions"])),
        lambda: judged("M26", survey(gap_fractions=lambda run: 0 * run["tempered"] + 9)),
    ],
}
