"""M27: one plain first head is no induction head. It is measured live."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
import torch

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Check, Claim, Facts
from twoheads.markov import Architecture, Layer, Transformer, witness
from twoheads.markov.constructions.windows import EXCLUDED


@torch.no_grad()
def _random(width: int, reach: int, start: bool, rng: np.random.Generator) -> Transformer:
    layers = (Layer(positions="keys"), Layer())
    model = Transformer(Architecture(2, 32, width, layers, standard=False, start=start))
    for p in model.parameters():
        p += torch.from_numpy(rng.normal(0, width**-0.5, p.shape))
    head = model.blocks[0].heads[0]
    model.embedding[0], head.query[0] = 1, torch.eye(width)[0]  # a constant, to carry the mask
    head.key_positions[reach + 1 :, 0] = EXCLUDED
    return model


def witnessed(source: Source, tried: Callable[..., Transformer] = lambda model, k: model) -> Facts:
    """On each random model's witness: the changed position's score, less that of the kept match."""
    rng, rows = np.random.default_rng(source.offset), []
    for number, (k, *size) in enumerate(product((2, 3), (4, 16, 64), (3, 8), (False, True))):
        model = _random(*size, rng)
        tokens = witness(model, k)
        changed = np.flatnonzero(tokens[1] != tokens[2])[-1] + 1
        weights = tried(model, k).trace(tokens).attention[1][:, 0, -1]
        rows.append((number, k, *size, *np.log(weights[:, changed] / weights[:, -changed])))
    columns = ["model", "order", "width", "reach", "start", "after_01", "after_00", "after_11"]
    return {"cases": pd.DataFrame(rows, columns=columns)}


def _conditions(f: Facts) -> list[Check]:
    match, low, high = (f["cases"][f"after_{window}"] for window in ("01", "00", "11"))
    between, beaten = (low - match) * (high - match) <= 0, np.maximum(low, high) >= 0
    return [
        Check("The score after 01 lies between those after 00 and 11", between.all()),
        Check("One of those two is at least the score of a match", beaten.all()),
    ]


CLAIMS = [
    Claim(
        id="M27",
        statement=(
            "In two layers with no MLP or norm, one first head of bounded reach, with no positions "
            "in its values, gives no induction head of order 2 or more, at any width."
        ),
        origin="ours",
        reconstructed=False,
        evidence="proof",
        reported=(
            "Theorem 6 of Rajaraman et al. (2024) rules out k ≥ 4, if layer 1 attends by position "
            "alone. It allows any reach, and positions in the values."
        ),
        criterion="Both steps of the proof hold on the witness of each of our random models.",
        figure="markov-witness",
        measure=witnessed,
        measured=lambda f: f"We tried the proof's sequences on {len(f['cases'])} random models.",
        conditions=_conditions,
    )
]
