"""What trained models attend to, and how they bear noise."""

import numpy as np
from scipy.special import entr

from twoheads.errors import InputError
from twoheads.foreign import Model, check_ours
from twoheads.markov.model import Transformer
from twoheads.markov.scoring import held_out, log_laws
from twoheads.markov.task.chains import corrupt, generator, sample_chains
from twoheads.markov.task.counting import divergence, laplace, match_map
from twoheads.markov.training.loop import Trained

LAGS = 9


def _check_trained(trained: object) -> None:
    if not isinstance(trained, Trained):
        raise InputError(f"Give what markov.train returned, not a {type(trained).__name__}.")
    if trained.task:
        raise InputError(f"This measures the book's chains, and the run was on {trained.task}.")


def lag_profile(attention: np.ndarray, lags: int = LAGS) -> np.ndarray:
    """The mean weight of ``[..., batch, query, key]`` on each lag, over queries that have all."""
    queries = np.arange(lags - 1, attention.shape[-1])[:, None]
    return attention[..., queries, queries - np.arange(lags)].mean((-3, -2))


def ideal_attention(tokens: np.ndarray, order: int) -> np.ndarray:
    """Equal weight on the matches of each position; a row of zeros where there is none."""
    matches = match_map(tokens, order)
    return matches / np.maximum(1, matches.sum(-1, keepdims=True))


def circuit(trained: Trained, count: int = 128) -> dict[str, np.ndarray]:
    """For each seed: layer 1's weight by lag, and the last layer's weight on the matches.

    ``"uniform"`` is what attention that ignores the content would put on the matches.
    ``"focus"`` scales that weight, from 0 for uniform attention to 1 for the matches alone, and
    leaves out the first k keys, on which a head may rest its prior.
    Several heads in a layer are averaged. For a module of your own, see :func:`induction_scores`.
    """
    _check_trained(trained)
    check_ours(trained.model[0], Transformer)
    recipe = trained.recipe
    tokens = held_out(recipe.task(), recipe.length, trained.seeds[0], count)
    matches = match_map(tokens, recipe.order)
    matched = np.asarray(matches.any(-1))
    even = np.tri(recipe.length) / np.arange(1, recipe.length + 1)[:, None]

    def among_full_windows(maps: np.ndarray) -> float:
        return (maps * matches).sum() / (maps * matched[..., None])[..., recipe.order :].sum()

    lags, mass, shares = [], [], []
    for model in trained.model:  # the maps of a whole stack can take gigabytes
        layers = [maps.mean(-3) for maps in model.trace(tokens).attention]
        lags.append(lag_profile(layers[0], min(LAGS, recipe.length)))
        mass.append((layers[-1] * matches).sum(-1)[matched].mean())
        shares.append(among_full_windows(layers[-1]))
    return {
        "lags": np.array(lags),
        "mass": np.array(mass),
        "uniform": (even * matches).sum(-1)[matched].mean(),
        "focus": 1 - (1 - np.array(shares)) / (1 - among_full_windows(even)),
    }


def pattern(found: dict[str, np.ndarray], order: int) -> dict[str, np.ndarray]:
    """For each seed of a :func:`circuit`, which parts of the paper's pattern it shows."""
    lags = found["lags"]
    return {
        "rises": (np.diff(lags[:, 1 : order + 1]) > 0).all(-1),
        "drops": (lags[:, order + 1 :] < lags[:, order, None] / 2).all(-1),
        "matches": found["mass"] > (1 + found["uniform"]) / 2,
    }


def noise_losses(
    trained: Trained, rates: list[float], count: int = 256, shared: bool = False
) -> dict[str, np.ndarray]:
    """Cross-entropy against the clean chain's next symbol, when the input is corrupted.

    ``"model"`` is ``[rate, seed]``, and so is ``"laplace"``, the add-α predictor on the same
    input. Each seed draws sequences of its own, so ``shared`` can only be false.
    """
    _check_trained(trained)
    if shared:
        raise InputError("Each seed draws sequences of its own; leave shared out.")
    order, symbols, length = trained.recipe.order, trained.recipe.symbols, trained.recipe.length
    alpha = trained.recipe.alpha

    def losses(model: Model, seed: int) -> np.ndarray:
        rng = generator(seed, "noise")
        clean = sample_chains(count, length, order=order, symbols=symbols, seed=rng, alpha=alpha)
        entropy = entr(clean.truth).sum(-1).mean()
        inputs = np.stack([corrupt(clean.tokens, rate, symbols, seed) for rate in rates])
        laws = np.exp([log_laws(model, tokens, symbols) for tokens in inputs])
        counted = laplace(inputs, order, symbols, alpha)
        return entropy + divergence(clean.truth, np.stack([laws, counted]))

    model, counting = np.stack(list(map(losses, trained.model, trained.seeds)), axis=-1)
    return {"model": model, "laplace": counting}
