"""A gap fraction from few chains, for a model that is too slow to read many."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from scipy.stats import t

from twoheads.markov.scoring import check_gap, excesses
from twoheads.markov.task.chains import walks
from twoheads.markov.task.counting import laplace
from twoheads.markov.task.tasks import RandomChains

PER_CONTROL = 16  # chains that it takes to fit the slope of one control variate


class Yardstick:
    """Two predictors that cost almost nothing, the uniform guess and order k − 1, on many chains.

    The second gives the gap. Both are control variates: they show how much harder than usual a
    few chains are, and the model's excess on those chains is corrected by regression.
    """

    def __init__(self, order: int, symbols: int, length: int, seed: int) -> None:
        self.task = RandomChains(order, symbols)
        count = int(np.clip(2**22 // (length * symbols), 2**10, 2**15))
        parts = walks(count, length, order, symbols, np.random.default_rng([seed, 5]))
        self.many = np.concatenate([self._controls(part.tokens) for part in parts])
        self.means = self.many.mean(0)
        check_gap(self.means[1], length)

    @property
    def uniform(self) -> float:
        """The gap fraction of the uniform guess."""
        return float(self.means[0] / self.means[1])

    def _controls(self, tokens: np.ndarray) -> np.ndarray:
        best = self.task.predict(tokens)
        laws = -np.log(self.task.symbols), np.log(self.task.baseline(tokens))
        return np.stack([excesses(best, law).mean(-1) for law in laws], -1)

    def score(self, logits: np.ndarray, tokens: np.ndarray) -> np.ndarray:
        """The gap fraction, and the two ends of its 95% interval over the choice of chains."""
        count, gap = len(tokens), self.means[1]
        used = min(2, count // PER_CONTROL)
        excess = excesses(self.task.predict(tokens), log_softmax(logits, -1)).mean(-1)
        controls = (self._controls(tokens) - self.means)[:, :used]
        centred = controls - controls.mean(0)
        fit = np.linalg.pinv(centred)
        slopes, weights = fit @ excess, 1 / count - controls.mean(0) @ fit
        fraction = weights @ excess / gap
        # The jackknife: how far the estimate moves without each chain, whose leverage gives that.
        residuals = excess - excess.mean() - centred @ slopes
        leverages = 1 / count + (centred * fit.T).sum(1)
        moves = weights * residuals / np.maximum(1 - leverages, 1 / count)
        shared = self.many[:, :used] @ slopes - fraction * self.many[:, 1]  # the yardstick's error
        variance = (count - 1) * moves.var() + shared.var() / len(shared)
        half = t.ppf(0.975, count - 1 - used) * np.sqrt(variance) / gap
        return np.maximum(0, [fraction, fraction - half, fraction + half])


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
