"""Three tests of how layer 1 tells layer 2 the context: through its values, or its attention."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from twoheads.errors import InputError, check_int, check_name
from twoheads.foreign import check_ours
from twoheads.markov.inspection.patching import hooked, patch
from twoheads.markov.model import Transformer
from twoheads.markov.task.chains import sample_chains
from twoheads.markov.task.counting import as_tokens, divergence, laplace
from twoheads.markov.training.loop import Trained

__all__ = ["PATCHES", "carried", "carried_by_seed", "patched_gaps", "preference"]

#: Arguments of :func:`.patch`, by name. "other" stands for the next sequence of the batch.
PATCHES: dict[str, dict[str, Any]] = {
    "mean attention": {},
    "mean, given the symbol": {"by": "symbol"},
    "another's attention": {"by": "other"},
    "mean position route": {"site": "from_positions"},
    "mean token route": {"site": "from_tokens"},
}


def preference(model: Transformer) -> np.ndarray:
    """How many times more layer 1 weighs a 1 than a 0 at the same lag: ``[..., query's symbol]``.

    The factor is the same at every lag, since a score is a symbol's term plus a lag's.

    >>> from twoheads.markov import construct
    >>> from twoheads.markov.mechanism import preference
    >>> [preference(construct(3, kind=k)).round(6).tolist() for k in ("one-head", "attention-only")]
    [[1.0, 1.0], [2.0, 2.0]]
    """
    check_ours(model, Transformer)
    tokens = [[[0, key, query] for key in (0, 1)] for query in (0, 1)]
    weights = model.trace(tokens).attention[0][..., 0, -1, :]
    odds = weights[..., 1] / weights[..., 0]
    return odds[..., 1] / odds[..., 0]


def patched_gaps(
    model: Transformer,
    tokens: np.ndarray,
    order: int,
    names: Iterable[str] = PATCHES,
    sham: int | None = None,
) -> dict[str, np.ndarray]:
    """The gap fraction on a batch with ``"no patch"``, and under each of these in layer 1.

    With a seed for ``sham``, each patch gives way to a random change of its own size.
    """
    check_ours(model, Transformer)
    best, lower = (laplace(tokens, k, model.architecture.symbols) for k in (order, order - 1))
    if (gap := divergence(best, lower)) == 0:
        raise InputError("These sequences leave no gap to the order below; give longer ones.")
    laws = {"no patch": model.predict(tokens)}
    for name in names:
        check_name("patch", name, PATCHES)
        options = PATCHES[name]
        if options.get("by") == "other":
            options = options | {"by": np.roll(tokens, -1, axis=0)}
        laws[name] = patch(model, tokens, sham=sham, **options)
    return {name: divergence(best, law) / gap for name, law in laws.items()}


def carried(
    model: Transformer, tokens: np.ndarray, order: int, seed: int = 0
) -> dict[str, np.ndarray]:
    """The share of a changed context's effect on the last prediction that the attention carries.

    Each sequence of the batch gets a twin, with another symbol at one of the lags 1 to k - 1 from
    its end. At the last position, layer 1's attention is taken from the twin, and then its whole
    output is. ``"attention"`` is the least-squares slope of the first change in the law on the
    second. ``"sham"`` is that slope for a random change as large as the first, and ``"values"``
    for the twin's values under the sequence's own attention. ``"positions"``, for a layer with
    positions in its values, is that slope when only what it reads from those is the twin's.
    ``seed`` draws the sham.
    """
    check_ours(model, Transformer)
    check_int("order", order, 2)
    symbols = model.architecture.symbols
    twins = as_tokens(tokens, symbols).copy()
    if twins.ndim != 2 or twins.shape[1] < order:
        raise InputError(f"Give a batch [batch, position] with at least {order} positions.")
    rows = np.arange(len(twins))
    changed = rows, -2 - rows % (order - 1)
    twins[changed] = (twins[changed] + 1) % symbols
    own = model.predict(tokens)

    def change(site: str, sham: int | None = None) -> np.ndarray:
        return (patch(model, tokens, site, twins, at=-1, sham=sham) - own)[..., -1, :]

    whole = change("output")
    parts = {"attention": change("pattern"), "sham": change("pattern", sham=seed)}
    if model.blocks[0].heads[0].value_positions is not None:
        parts["positions"] = change("from_positions")
    kept: dict[Any, Any] = {}  # the first pass's attention stands in for the later ones'
    patterns = [head.pattern for head in model.blocks[0].heads]
    with hooked(patterns, lambda at, _, new: kept.setdefault(at, new)):
        model.predict(tokens)
        parts["values"] = change("output")
    return {k: (x * whole).sum((-2, -1)) / (whole**2).sum((-2, -1)) for k, x in parts.items()}


def carried_by_seed(trained: Trained, count: int = 64) -> dict[str, np.ndarray]:
    """What :func:`carried` gives for each model, on ``count`` sequences and a sham of its own."""
    recipe, found = trained.recipe, []
    for model, seed in zip(trained.model, trained.seeds, strict=True):
        task = {"order": recipe.order, "symbols": recipe.symbols, "seed": seed}
        tokens = sample_chains(count, recipe.length, alpha=recipe.alpha, **task).tokens
        found.append(carried(model, tokens, recipe.order, seed))
    return {name: np.array([each[name] for each in found]) for name in found[0]}
