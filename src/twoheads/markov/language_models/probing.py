"""Run Markov chains through a language model, with random tokens standing for the symbols."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from twoheads.errors import InputError, check_int, check_name, parameter
from twoheads.foreign import checked
from twoheads.markov.inspection.heads import from_sums, head_sums
from twoheads.markov.language_models.estimating import Yardstick, temper
from twoheads.markov.language_models.loading import POOLS, LanguageModel
from twoheads.markov.scoring import check_task, held_out
from twoheads.progress import progress_bar
from twoheads.tables import html_table

MAX_LENGTH = 1024
MAX_LOGITS = 2**24  # in one alphabet
AT_ONCE = 2**15  # entries of one head's attention in a call, which bounds the memory


@dataclass(frozen=True, repr=False, eq=False)
class Probe:
    """What a language model does in several alphabets, each with chains of its own.

    Attributes:
        model: Its name or folder.
        revision: The commit of its files, or None for a folder.
        alphabets: The token that stood for each symbol, ``[alphabet, symbol]``.
        gap_fractions: The gap fraction in each alphabet, with the softmax over its tokens alone.
        tempered: The same after the logits are divided by a temperature. Each half of the
            sequences is scored with the temperature that is best for the other half.
        temperatures: The geometric mean of those two. Above 1, the model was overconfident.
        mass: Each head's mass, ``[alphabet, layer, head]``; see :class:`InductionScores`.
            It is NaN where a layer has no such head, and ends at the last layer with attention.
        selectivity: Each head's selectivity, in the same form.
        intervals: Each gap fraction's 95% interval over the choice of chains, ``[alphabet, end]``.
        uniform: The gap fraction of a uniform guess.
    """

    model: str
    revision: str | None
    alphabets: np.ndarray
    gap_fractions: np.ndarray
    tempered: np.ndarray
    temperatures: np.ndarray
    mass: np.ndarray
    selectivity: np.ndarray
    intervals: np.ndarray = field(default_factory=lambda: np.full((1, 2), np.nan))
    uniform: float = np.nan

    @property
    def gap_fraction(self) -> float:
        """The median over the alphabets."""
        return float(np.median(self.gap_fractions))

    @property
    def interval(self) -> tuple[float, float]:
        """Its interval in these alphabets, which is the medians of their intervals' ends."""
        low, high = np.median(self.intervals, 0).tolist()
        return low, high

    @property
    def heads(self) -> list[dict[str, float]]:
        """Each head's ``layer``, ``head``, mean ``mass`` and ``selectivity``, by falling mass."""
        mass, selectivity = self.mass.mean(0), self.selectivity.mean(0)
        found = [
            {"layer": i, "head": j, "mass": float(m), "selectivity": float(selectivity[i, j])}
            for (i, j), m in np.ndenumerate(mass)
            if not np.isnan(m)
        ]
        return sorted(found, key=lambda head: -head["mass"])

    @property
    def summary(self) -> str:
        """The scores in words, as medians over the alphabets."""
        low, high = self.interval
        return (
            f"gap fraction {self.gap_fraction:.2f} (95% interval {low:.2f} to {high:.2f} in these "
            f"alphabets), from {self.gap_fractions.min():.2f} to {self.gap_fractions.max():.2f} by "
            f"alphabet; {np.median(self.tempered):.2f} at a temperature of "
            f"{np.median(self.temperatures):.2f}; a uniform guess has {self.uniform:.2f}"
        )

    def __repr__(self) -> str:
        return f"Probe({self.model}: {self.summary})"

    def _repr_html_(self) -> str:
        rows = [
            (f"{h['layer']}.{h['head']}", f"{h['mass']:.2f}", f"{h['selectivity']:.2f}")
            for h in self.heads[:10]
        ]
        return html_table(rows, ("Head", "Mass", "Selectivity"), f"{self.model}: {self.summary}")


def check_size(order: int, symbols: int, length: int, sequences: int) -> None:
    """Refuse a task whose logits, in one alphabet, would not fit in memory."""
    check_task(order, symbols, length, MAX_LENGTH)
    check_int("sequences", sequences, 2, 512)
    if sequences * length * symbols > MAX_LOGITS:
        raise InputError(
            f"sequences × length × symbols may be at most {MAX_LOGITS:,}, not {sequences:,} × "
            f"{length:,} × {symbols:,}."
        )


def draw_alphabets(tokens: np.ndarray, symbols: int, count: int, seed: int) -> np.ndarray:
    """Different tokens for the symbols, ``[alphabet, symbol]``. A larger count adds rows."""
    if len(tokens) < symbols:
        raise InputError(
            f"The pool has {len(tokens)} tokens, too few for {symbols} symbols. Use fewer symbols, "
            f"or {parameter('pool', 'any')}."
        )
    rng = np.random.default_rng([seed, 3])
    return np.array([rng.choice(tokens, symbols, replace=False) for _ in range(count)])


def _read(
    read: LanguageModel,
    tokens: np.ndarray,
    alphabet: np.ndarray,
    order: int,
    advance: Callable[[float], None],
) -> tuple[np.ndarray, np.ndarray]:
    """The logits, and the mass and selectivity as ``[2, layer, head]``."""
    size = max(1, AT_ONCE // tokens.shape[1] ** 2)
    logits, sums = [], dict[int, np.ndarray]()
    for part in np.split(tokens, range(size, len(tokens), size)):
        found, maps = read(part, alphabet)
        logits.append(checked(found).numpy())
        sums = {n: sums.get(n, 0) + head_sums(each, part, order) for n, each in maps.items()}
        advance(len(part))
    widest = max((total.shape[1] for total in sums.values()), default=0)
    heads = np.full((2, max(sums, default=-1) + 1, widest), np.nan)
    for layer, total in sums.items():
        scores = from_sums(total)
        heads[:, layer, : total.shape[1]] = scores.mass, scores.selectivity
    return np.concatenate(logits), heads


def survey(
    read: LanguageModel,
    alphabets: np.ndarray,
    order: int,
    length: int,
    sequences: int,
    seed: int,
    progress: bool = False,
) -> dict[str, Any]:
    """The measured entries of a :class:`Probe`."""
    count, symbols = alphabets.shape
    yardstick, rows = Yardstick(order, symbols, length, seed), []
    chains = np.split(held_out(yardstick.task, length, seed, count * sequences), count)
    with progress_bar("Chains", count * sequences, progress) as advance:
        for alphabet, tokens in zip(alphabets, chains, strict=True):
            logits, heads = _read(read, tokens, alphabet, order, advance)
            laws, temperature = temper(logits, tokens, order)
            raw, tempered = (yardstick.score(each, tokens) for each in (logits, laws))
            rows.append((raw[0], raw[1:], tempered[0], temperature, *heads))
    names = "gap_fractions", "intervals", "tempered", "temperatures", "mass", "selectivity"
    found = dict(zip(names, map(np.array, zip(*rows, strict=True)), strict=True))
    return found | {"alphabets": alphabets, "uniform": yardstick.uniform}


def probe(
    model: str | os.PathLike[str],
    order: int = 2,
    symbols: int = 2,
    length: int = 64,
    *,
    alphabets: int = 8,
    pool: str = "characters",
    sequences: int = 96,
    seed: int = 0,
    revision: str = "main",
    progress: bool = True,
) -> Probe:
    """Score a Hugging Face model, or one in a folder, and each of its heads.

    It needs the ``pretrained`` extra. Each alphabet is drawn from the ``pool``: ``"characters"``
    are the tokens of one letter or digit, with or without a space before it, and ``"any"`` are all
    but the special ones and raw bytes. Each has ``sequences`` chains of its own, after the model's
    start token if it has one. Only the model's own files are fetched, and no remote code is run.
    """
    check_size(order, symbols, length, sequences)
    check_int("alphabets", alphabets, 1, 1000)
    check_int("seed", seed, 0)
    check_name("pool", pool, POOLS)
    read = LanguageModel(model, length, revision)
    drawn = draw_alphabets(read.pools[pool], symbols, alphabets, seed)
    found = survey(read, drawn, order, length, sequences, seed, progress)
    return Probe(read.name, read.revision, **found)
