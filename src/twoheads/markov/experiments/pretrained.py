"""Stored runs on two pretrained models. Only recomputing them downloads anything."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import Annotated, Any

import numpy as np
import torch
from torch import Tensor

from twoheads.artifact.experiment import Column, Experiment, grid
from twoheads.artifact.parameters import Parameter, Seed, Seeds
from twoheads.artifact.store import Arrays, Run
from twoheads.errors import InputError, check_int
from twoheads.markov.experiments.functions import Order, Symbols
from twoheads.markov.inspection.patching import hooked
from twoheads.markov.language_models.estimating import Yardstick
from twoheads.markov.language_models.loading import POOLS, Head, LanguageModel, Maps
from twoheads.markov.language_models.probing import MAX_LENGTH, check_size, draw_alphabets, survey
from twoheads.markov.scoring import held_out
from twoheads.markov.task.counting import laplace
from twoheads.markov.training.recipe import Recipe

GPT2, SMOL = "openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M"
REVISIONS = {
    GPT2: "607a30d783dfa663caf39e06633721c8d4cfcd7e",
    SMOL: "93efa2f097d58c2a74874c7e644dbc9b0cee75a2",
}
KNOWN = [(5, 1), (5, 5), (6, 9), (7, 2), (7, 10)]  #: GPT-2's induction heads, as others list them.
GROUPS = {"17.3 to 17.5": [(17, 3), (17, 4), (17, 5)], "18.6": [(18, 6)]}  # heads of SmolLM2
Model = Annotated[str, Parameter("a pretrained model's name, which is downloaded, or its folder")]
Revision = Annotated[str, Parameter("its commit; for the book's two models, by default the book's")]
Length = Annotated[int, Parameter("the length of each sequence", 3, MAX_LENGTH)]
Sequences = Annotated[int, Parameter("chains in each alphabet", 2, 512)]
Groups = Annotated[dict, Parameter("for each name, [layer, head] pairs to remove, in one layer")]


class _StandIn:
    """A random transformer of ours in a language model's place, for the miniatures."""

    heads = 4

    def __init__(self, length: int) -> None:
        self.model = Recipe(1, 6, length, width=4, heads=self.heads).transformer().double()
        self.pools = dict.fromkeys(POOLS, np.arange(6))

    @torch.no_grad()
    def __call__(self, sequences: np.ndarray, alphabet: np.ndarray) -> tuple[Tensor, Maps]:
        maps: list[Tensor] = []
        logits = self.model(torch.from_numpy(alphabet[sequences]), maps)
        return 100 * logits[..., alphabet], dict(enumerate(maps))

    def without(self, heads: Iterable[Head]) -> AbstractContextManager[None]:
        values = [self.model.blocks[layer].heads[head].from_tokens for layer, head in heads]
        return hooked(values, lambda _, given, out: 0 * out)


def _open(model: str, revision: str, length: int) -> Any:
    return _StandIn(length) if model == "stand-in" else LanguageModel(model, length, revision)


def _survey(
    *,
    model: Model,
    revision: Revision = "main",
    order: Order = 1,
    symbols: Symbols = 2,
    length: Length = 64,
    pool: Annotated[str, Parameter("the tokens that may be symbols", choices=POOLS)] = "characters",
    alphabets: Annotated[int, Parameter("how many choices of such tokens", 1, 1000)] = 8,
    sequences: Sequences = 96,
    seed: Seed = 0,
) -> Arrays:
    """The arrays of :func:`.probe`. A head that a hybrid lacks has 0 in place of NaN."""
    read = _open(model, revision, length)
    drawn = draw_alphabets(read.pools[pool], symbols, alphabets, seed)
    found = survey(read, drawn, order, length, sequences, seed)
    return found | {name: np.nan_to_num(found[name]) for name in ("mass", "selectivity")}


def reliance(logits: np.ndarray, tokens: np.ndarray, order: int) -> float:
    """The weight of order k, when binary log-odds are regressed on Laplace's of orders 0 to k.

    The present symbol and a constant are regressors too.
    """
    counters = [np.diff(np.log(laplace(tokens, k))) for k in range(order + 1)]
    columns = np.stack([x.ravel() for x in (np.ones_like(tokens), tokens, *counters)], axis=1)
    return float(np.linalg.lstsq(columns, np.diff(logits).ravel())[0][-1])


def _ablate(
    *,
    model: Model,
    revision: Revision = "main",
    order: Order,
    groups: Groups,
    length: Length = 64,
    sequences: Sequences = 8,
    seed: Seed = 0,
    seeds: Seeds = 6,
) -> Arrays:
    """For each seed, the reliance and the gap fraction without each group, or as many random heads.

    Each seed has its own sequences, alphabet and random heads, which share the group's layer.
    """
    read, found = _open(model, revision, length), dict[str, list[Any]]()
    for number in range(seed, seed + seeds):
        yardstick = Yardstick(order, 2, length, number)
        tokens = held_out(yardstick.task, length, number, sequences)
        (alphabet,) = draw_alphabets(read.pools["characters"], 2, 1, number)
        rng, removed = np.random.default_rng([number, 4]), dict[str, list[Head]](intact=[])
        for name, heads in sorted(groups.items()):
            layer, taken = heads[0][0], [head for _, head in heads]
            others = rng.choice(np.setdiff1d(range(read.heads), taken), len(heads), replace=False)
            removed |= {name: heads, f"{name}, random": [(layer, head) for head in others]}
        for name, heads in removed.items():
            with read.without(heads):
                logits = read(tokens, alphabet)[0].double().numpy()
            gap = yardstick.score(logits, tokens)[0]
            found.setdefault(name, []).append([reliance(logits, tokens, order), gap])
    return {name: np.array(rows) for name, rows in found.items()}


def _check(setting: dict[str, Any]) -> None:
    check_size(setting["order"], setting.get("symbols", 2), setting["length"], setting["sequences"])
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


def _groups(run: Run) -> dict[str, np.ndarray]:
    measures = list(enumerate(("reliance", "gap_fraction")))
    return {f"{name} ({group})": run[group][:, i] for group in run for i, name in measures}


def _leader(name: str) -> Callable[[Run], float]:
    """A score of the head of most mass, or NaN for a model with no attention."""
    return lambda r: r[name].mean(0).flat[r["mass"].mean(0).argmax()] if r[name].size else np.nan


_MODELS = {name: {"model": name, "revision": revision} for name, revision in REVISIONS.items()}
_FRESH = {name: job | {"seed": 100} for name, job in _MODELS.items()}  # a seed of no pilot
_TINY = {"model": "stand-in", "order": 1, "length": 8, "sequences": 4}
#: The probe of GPT-2 and of SmolLM2, over many alphabets.
PRETRAINED = Experiment(
    name="markov-pretrained",
    run=_survey,
    # Alphabets are chosen for a power of 95%. In pilots, M26's log ratio of the two pools was 0.9
    # with a deviation of 0.5. M24's heads led their bars by 1.6 deviations or more, but GPT-2's at
    # order 3 by only 0.6 (0.68 against 0.65). None of 18 alphabets failed M23's bar.
    jobs=[
        *(each | job for each in _FRESH.values() for job in grid(pool=POOLS, sequences=[32])),
        *(each | {"order": 2, "sequences": 16} for each in _FRESH.values()),
        _FRESH[GPT2] | {"order": 3, "alphabets": 64, "sequences": 4},
        _FRESH[SMOL] | {"order": 3, "alphabets": 16, "sequences": 4},
        _FRESH[GPT2] | {"symbols": 16, "pool": "any", "alphabets": 16, "sequences": 6},
    ],
    miniatures=[_TINY | {"alphabets": 2, "sequences": 32}],
    tolerance=1e-4,  # a temperature is the minimum of a flat function
    columns={
        "gap_fraction": Column("the median over alphabets", lambda r: np.median(r.gap_fractions)),
        "tempered": Column("the same at a fitted temperature", lambda r: np.median(r.tempered)),
        "temperature": Column("its median", lambda run: np.median(run["temperatures"])),
        "mass": Column("the greatest of any head", _leader("mass")),
        "selectivity": Column("of that head", _leader("selectivity")),
        "low": Column("the gap fraction's 95% interval", lambda r: np.median(r.intervals[:, 0])),
        "high": Column("its other end", lambda r: np.median(r.intervals[:, 1])),
        "uniform": Column("the gap fraction of a uniform guess"),
    },
    check=_check,
    implied=_revision,
    downloads=True,
)
#: SmolLM2 with some heads replaced by their means.
ABLATION = Experiment(
    name="markov-ablation",
    run=_ablate,
    jobs=[_MODELS[SMOL] | {"order": order, "groups": GROUPS} for order in (1, 2, 3)],
    miniatures=[_TINY | {"groups": {"one": [(1, 0)]}, "seeds": 1}],
    columns={
        "<reliance or gap_fraction> (<group>)": Column(
            "the weight of order k in the log-odds, and the gap fraction: intact, without each "
            "group, and without as many random heads",
            _groups,
        )
    },
    check=_check,
    implied=_revision,
    downloads=True,
)
