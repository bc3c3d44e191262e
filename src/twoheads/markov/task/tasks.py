"""A task pairs a sampler with its best predictor. The book's random chains are one."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from twoheads.errors import InputError, check_int, check_positive
from twoheads.markov.task.chains import walks
from twoheads.markov.task.counting import as_tokens, laplace


class Task(Protocol):
    """What :func:`train` and :func:`evaluate` need. Any object with these three members will do.

    It may also have ``baseline(tokens)``, a weaker predictor in the form of ``predict``. Its excess
    is the unit of the gap fraction. Without one, a model has only an excess.
    """

    @property
    def symbols(self) -> int:
        """The size of the alphabet."""

    def sample(self, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        """Independent sequences ``[count, length]``, drawn with ``rng`` alone."""

    def predict(self, tokens: np.ndarray) -> np.ndarray:
        """The law of the next symbol given those so far, ``[batch, position, symbol]``."""


@dataclass(frozen=True)
class RandomChains:
    """The book's task. Each sequence has its own chain, whose rows are Dirichlet(α, …, α).

    The best predictor adds α to the counts of order k, and the baseline to those of order k − 1.
    """

    order: int
    symbols: int = 2
    alpha: float = 1.0

    def __post_init__(self) -> None:
        check_int("order", self.order, 1)
        check_int("symbols", self.symbols, 2)
        check_positive("alpha", self.alpha)

    def sample(self, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
        parts = walks(count, length, self.order, self.symbols, rng, self.alpha)
        return np.concatenate([part.tokens for part in parts])

    def predict(self, tokens: np.ndarray) -> np.ndarray:
        return laplace(tokens, self.order, self.symbols, self.alpha)

    def baseline(self, tokens: np.ndarray) -> np.ndarray:
        return laplace(tokens, self.order - 1, self.symbols, self.alpha)


def check_members(task: Any) -> None:
    """Refuse an object that is no :class:`Task`."""
    if isinstance(task, type) or not all(
        hasattr(task, x) for x in ("symbols", "sample", "predict")
    ):
        raise InputError("A task is an object with symbols, sample and predict, such as MyTask().")
    check_int("The task's symbols", task.symbols, 2)


def sampled(task: Task, count: int, length: int, rng: np.random.Generator) -> np.ndarray:
    """The task's sequences, checked."""
    tokens = as_tokens(task.sample(count, length, rng), task.symbols)
    if tokens.shape != (count, length):
        raise InputError(f"The task's sample has shape {tokens.shape}, not {(count, length)}.")
    return tokens


def law(task: Task, tokens: np.ndarray, method: str = "predict") -> np.ndarray:
    """What the task's ``predict`` or ``baseline`` gives, checked."""
    found = np.asarray(getattr(task, method)(tokens.copy()), dtype=float)
    shape = (*tokens.shape, task.symbols)
    if found.shape != shape or not (found.min() >= 0 and np.allclose(found.sum(-1), 1)):
        raise InputError(f"The task's {method} must return probabilities of shape {shape}.")
    return found
