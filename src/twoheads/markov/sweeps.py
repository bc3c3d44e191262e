"""Part II's experiments in a sweep: what they take, and the columns that they give."""

from dataclasses import fields
from typing import Any

import numpy as np

from twoheads.artifact._runs.layout import Column, Layout, Takes
from twoheads.artifact.store import Run
from twoheads.baselines import KINDS
from twoheads.errors import InputError, check_int
from twoheads.markov.experiments import ABLATION, DESCENT, FURTHER, PRETRAINED, RIVALS, TRAINING
from twoheads.markov.experiments.pretrained import REVISIONS
from twoheads.markov.language_models.loading import POOLS
from twoheads.markov.language_models.probing import MAX_LENGTH
from twoheads.markov.model import POSITIONS
from twoheads.markov.training.recipe import Recipe

_TASK = {
    "order": Takes("the order k of the chains", 1, 32),
    "symbols": Takes("the size of the alphabet", 2, 1024),
    "length": Takes("the length of each sequence", 3, 512),
}
_RECIPE = _TASK | {
    "layers": Takes("the depth, at about the same size", 1, 3),
    "positions": Takes("where relative positions enter", choices=POSITIONS),
    "targets": Takes("next symbols, or their Bayes-optimal law", choices=("sampled", "soft")),
    "optimiser": Takes("for the blocks' matrices", choices=("muon", "adam")),
    "rate": Takes("a factor on every learning rate", 1e-12),
    "decay": Takes("the last share of the steps, over which the rates fall", 1e-12, 1),
    "curriculum": Takes("start with easier tasks"),
    "mlp": Takes("have MLPs"),
    "norm": Takes("have layer norms"),
    "blind": Takes("layer 1 attends by position alone"),
    "width": Takes("the dimension of the stream", 1, 512),
    "heads": Takes("heads in each layer", 1, 16),
    "hidden": Takes("the hidden width of each MLP", 1, 4096),
}
_PROBE = _TASK | {
    "model": Takes("a pretrained model's name, which is downloaded, or its folder"),
    "revision": Takes("its commit; for the book's two models, by default the book's"),
    "length": Takes("the length of each sequence", 3, MAX_LENGTH),
    "sequences": Takes("test sequences", 2, 512),
    "pool": Takes("the tokens that may stand for a symbol", choices=POOLS),
    "alphabets": Takes("how many choices of such tokens", 1, 1000),
    "groups": Takes("for each name, the [layer, head] pairs to remove, all in one layer"),
}
_GAP = "the excess as a share of that of order k − 1: 0 is Bayes-optimal"
_EXCESS = Column("KL from the Bayes-optimal law at the end, in nats", lambda r: r["excess"][:, -1])


def _check_recipe(setting: dict[str, Any]) -> None:
    Recipe(**{each.name: setting[each.name] for each in fields(Recipe) if each.name in setting})


def _check_probe(setting: dict[str, Any]) -> None:
    check_int("length", setting["length"], setting["order"] + 2, MAX_LENGTH)
    for name, heads in setting.get("groups", {}).items():
        pairs = isinstance(heads, list | tuple) and all(
            isinstance(pair, list | tuple) and len(pair) == 2 for pair in heads
        )
        if not (isinstance(name, str) and pairs and heads):
            raise InputError(f"groups must give each name its [layer, head] pairs, not {heads!r}.")
        for number in (number for pair in heads for number in pair):
            check_int("Each layer and head in groups", number, 0)


def _revision(setting: dict[str, Any]) -> dict[str, Any]:
    return {"revision": REVISIONS.get(setting["model"], "main")}


def _gap_fraction(run: Run) -> np.ndarray:
    gap = run["baselines"][:, -1]
    return run["excess"][:, -1] / np.where(gap > 0, gap, np.nan)


def _groups(run: Run) -> dict[str, np.ndarray]:
    measures = list(enumerate(("reliance", "gap_fraction")))
    return {f"{name} ({group})": run[group][:, i] for group in run for i, name in measures}


_TRAINED = Layout(
    _RECIPE,
    {
        "gap_fraction": Column(_GAP, _gap_fraction),
        "excess": _EXCESS,
        "weights": Column("the size of the model", lambda r: r["weights"].size // len(r["seeds"])),
    },
    _check_recipe,
)
LAYOUTS = {
    TRAINING.run: _TRAINED,
    FURTHER.run: _TRAINED,
    RIVALS.run: Layout(
        _RECIPE | {"model": Takes("the kind of model", choices=KINDS)},
        {
            "gap_fraction": Column(_GAP, lambda run: run["gaps"]),
            "excess": _EXCESS,
            "weights": Column("the size of the model", lambda run: run["size"]),
        },
        _check_recipe,
    ),
    DESCENT.run: Layout(
        _TASK | {"length": Takes("the length of each sequence", 3, 1024)},
        {
            "excess": Column("KL from the true law at the last position, in nats"),
            "counting": Column("the same for the conditional 1-gram"),
            "distance": Column("the mean greatest difference from that 1-gram"),
            "lag_weight": Column("layer 1's weight on lag 1", lambda r: r["lag_weights"][:, -1, 1]),
            "scale": Column("layer 2's final scale a₂", lambda run: run["scale"][:, -1]),
        },
    ),
    PRETRAINED.run: Layout(
        _PROBE,
        {
            "gap_fraction": Column(
                f"the median over alphabets of {_GAP}", lambda run: np.median(run["gap_fractions"])
            ),
            "tempered": Column("the same at a fitted temperature", lambda r: np.median(r.tempered)),
            "temperature": Column("its median", lambda run: np.median(run["temperatures"])),
            "mass": Column("the greatest of any head", lambda run: run["mass"].mean(0).max()),
            "selectivity": Column(
                "of that head", lambda r: r["selectivity"].mean(0).flat[r["mass"].mean(0).argmax()]
            ),
        },
        _check_probe,
        _revision,
    ),
    ABLATION.run: Layout(
        _PROBE,
        {
            "<reliance or gap_fraction> (<group>)": Column(
                "the weight of order k in the log-odds, and the gap fraction: intact, without "
                "each group, and without as many random heads",
                _groups,
            )
        },
        _check_probe,
        _revision,
    ),
}
