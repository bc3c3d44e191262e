"""Run Markov chains through a language model, with random tokens standing for the symbols."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from torch import Tensor

from twoheads.errors import InputError, check_int, check_name
from twoheads.foreign import checked
from twoheads.markov.inspection.heads import from_sums, head_sums
from twoheads.markov.language_models.loading import POOLS, LanguageModel
from twoheads.markov.scoring import excesses, held_out_set, score
from twoheads.markov.task.counting import laplace
from twoheads.progress import progress_bar
from twoheads.tables import Table, Tabular

MAX_LENGTH = 1024
AT_ONCE = 2**15  # entries of one head's attention in a call, which bounds the memory
Reader = Callable[[np.ndarray, np.ndarray], tuple[Tensor, Tensor]]


@dataclass(frozen=True, repr=False, eq=False)
class Probe(Tabular):
    """What a language model does on the same chains in several alphabets.

    Attributes:
        model: Its name or folder.
        revision: The commit of its files, or None for a folder.
        alphabets: The token that stood for each symbol, ``[alphabet, symbol]``.
        gap_fractions: The gap fraction in each alphabet, with the softmax over its tokens alone.
        tempered: The same after the logits are divided by a temperature. Each half of the
            sequences is scored with the temperature that is best for the other half.
        temperatures: The geometric mean of those two. Above 1, the model was overconfident.
        mass: Each head's mass, ``[alphabet, layer, head]``; see :class:`InductionScores`.
        selectivity: Each head's selectivity, in the same form.
    """

    model: str
    revision: str | None
    alphabets: np.ndarray
    gap_fractions: np.ndarray
    tempered: np.ndarray
    temperatures: np.ndarray
    mass: np.ndarray
    selectivity: np.ndarray

    @property
    def gap_fraction(self) -> float:
        """The median over the alphabets."""
        return float(np.median(self.gap_fractions))

    @property
    def heads(self) -> list[dict[str, float]]:
        """Each head's ``layer``, ``head``, mean ``mass`` and ``selectivity``, by falling mass."""
        mass, selectivity = self.mass.mean(0), self.selectivity.mean(0)
        found = [
            {"layer": i, "head": j, "mass": float(m), "selectivity": float(selectivity[i, j])}
            for (i, j), m in np.ndenumerate(mass)
        ]
        return sorted(found, key=lambda head: -head["mass"])

    @property
    def summary(self) -> str:
        """The scores in words, as medians over the alphabets."""
        return (
            f"gap fraction {self.gap_fraction:.2f}, from {self.gap_fractions.min():.2f} to "
            f"{self.gap_fractions.max():.2f} by alphabet; {np.median(self.tempered):.2f} at a "
            f"temperature of {np.median(self.temperatures):.2f}"
        )

    def __repr__(self) -> str:
        return f"Probe({self.model}: {self.summary})"

    def _table(self) -> Table:
        rows = [
            (f"{h['layer']}.{h['head']}", f"{h['mass']:.2f}", f"{h['selectivity']:.2f}")
            for h in self.heads[:10]
        ]
        return Table(rows, ("Head", "Mass", "Selectivity"), f"{self.model}: {self.summary}")


def temper(logits: np.ndarray, tokens: np.ndarray, order: int) -> tuple[np.ndarray, float]:
    """Log-probabilities at a fitted temperature. No sequence is scored at one fitted on itself."""
    best, laws, fitted = laplace(tokens, order, logits.shape[-1]), np.empty_like(logits), []
    halves = slice(0, None, 2), slice(1, None, 2)
    for fit, scored in (halves, halves[::-1]):

        def loss(log_temperature: float, fit: slice = fit) -> float:
            return excesses(
                best[fit], log_softmax(logits[fit] / np.exp(log_temperature), -1)
            ).mean()

        fitted.append(minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 1e-8}).x)
        laws[scored] = log_softmax(logits[scored] / np.exp(fitted[-1]), -1)
    return laws, float(np.exp(np.mean(fitted)))


def reliance(logits: np.ndarray, tokens: np.ndarray, order: int) -> float:
    """The weight of order k, when binary log-odds are regressed on Laplace's of orders 0 to k.

    The present symbol and a constant are regressors too.
    """
    counters = [np.diff(np.log(laplace(tokens, k))) for k in range(order + 1)]
    columns = np.stack([x.ravel() for x in (np.ones_like(tokens), tokens, *counters)], axis=1)
    return float(np.linalg.lstsq(columns, np.diff(logits).ravel())[0][-1])


def draw_alphabets(tokens: np.ndarray, symbols: int, count: int, seed: int) -> np.ndarray:
    """Different tokens for the symbols, ``[alphabet, symbol]``. A larger count adds rows."""
    if len(tokens) < symbols:
        raise InputError(
            f"The pool has {len(tokens)} tokens, too few for {symbols} symbols. Use fewer symbols, "
            "or the pool 'any'."
        )
    rng = np.random.default_rng([seed, 3])
    return np.array([rng.choice(tokens, symbols, replace=False) for _ in range(count)])


def measure(
    read: Reader, tokens: np.ndarray, alphabet: np.ndarray, order: int
) -> dict[str, np.ndarray | float]:
    """The entries of a :class:`Probe` for one alphabet."""
    size = max(1, AT_ONCE // tokens.shape[1] ** 2)
    logits, sums = [], []
    for part in np.split(tokens, range(size, len(tokens), size)):
        found, attention = read(part, alphabet)
        logits.append(checked(found).numpy())
        sums.append(np.stack([head_sums(layer, part, order) for layer in attention.unbind(1)], 1))
    raw, heads = np.concatenate(logits), from_sums(np.sum(sums, 0))
    laws, temperature = temper(raw, tokens, order)
    return {
        "gap_fractions": score(log_softmax(raw, -1), tokens, order).gap_fraction,
        "tempered": score(laws, tokens, order).gap_fraction,
        "temperatures": temperature,
        "mass": heads.mass,
        "selectivity": heads.selectivity,
    }


def probe(
    model: str | os.PathLike[str],
    order: int = 2,
    symbols: int = 2,
    length: int = 64,
    *,
    alphabets: int = 8,
    pool: str = "characters",
    sequences: int = 16,
    seed: int = 0,
    revision: str = "main",
    progress: bool = True,
) -> Probe:
    """Score a Hugging Face model, or one in a folder, and each of its heads.

    It needs the ``pretrained`` extra. Each alphabet is drawn from the ``pool``: ``"characters"``
    are the tokens of one letter or digit, with or without a space before it, and ``"any"`` are all
    that are not special. The model's start token, if it has one, comes before each sequence.
    No remote code is run.
    """
    check_int("order", order, 1)
    check_int("length", length, order + 2)
    check_int("alphabets", alphabets, 1, 1000)
    check_int("sequences", sequences, 2, 512)
    check_int("symbols", symbols, 2)
    check_int("seed", seed, 0)
    check_name("pool", pool, POOLS)
    read = LanguageModel(model, length, revision)
    check_int("length", length, order + 2, MAX_LENGTH)
    tokens, found = held_out_set(order, symbols, length, seed, sequences), []
    drawn = draw_alphabets(read.pools[pool], symbols, alphabets, seed)
    with progress_bar("Alphabets", alphabets, progress) as advance:
        for alphabet in drawn:
            found.append(measure(read, tokens, alphabet, order))
            advance(1)
    arrays = {name: np.array([each[name] for each in found]) for name in found[0]}
    return Probe(read.name, read.revision, drawn, **arrays)
