"""A stretch of training, sampled on a fixed grid, and everything measured along it."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from twoheads.mixtures.flow.attention import excess_attention, separation
from twoheads.mixtures.flow.margin import max_margin
from twoheads.mixtures.task import DISTRACTOR, SIGNAL, Array, Population


@dataclass(frozen=True, eq=False, repr=False)
class Trajectory:
    """One stage of a flow, or a run that trains all weights together.

    Head 0 is the head + and head 1 the head -. The margins are computed when first asked for.

    Attributes:
        inputs: The population.
        times: The times of the samples, from 0 at the start of this stage.
        readouts: w, ``[time, head, axis]``.
        scores: A, ``[time, head, key axis, query axis]``.
        agreement: y·f, ``[time, input]``; positive where the model is right.
        gates: Whether each ReLU is on, ``[time, head, input]``.
        crossings: Every switch of a gate, in order, as a record array with the fields
            ``time``, ``head``, ``input`` and ``on``.
        finished: False if the solver stalled; the samples then stop early.
    """

    inputs: Population
    times: Array
    readouts: Array
    scores: Array
    agreement: Array
    gates: Array
    crossings: Array
    finished: bool

    @property
    def losses(self) -> Array:
        """The logistic loss of each input, ``[time, input]``."""
        return np.logaddexp(0.0, -self.agreement)

    @property
    def risk(self) -> Array:
        """The population risk L at each time."""
        return self.losses.mean(axis=1)

    @cached_property
    def attention(self) -> Array:
        """The softmax weights, ``[time, head, input, key, query]``."""
        excess = np.array([excess_attention(self.inputs, a) for a in self.scores])
        return np.moveaxis(excess, -1, 2) + 1 / 3

    @cached_property
    def separation(self) -> Array:
        """Δ at each time. It is positive when attention to the context tells the label."""
        return np.array([separation(self.inputs, a) for a in self.scores])

    @cached_property
    def gap(self) -> Array:
        """The least p(signal) - p(distractor) from the signal as query, at each time.

        It is taken in head +, over the consistent inputs with y = +1.
        """
        chosen = ~self.inputs.conflicting & (self.inputs.labels > 0)
        seen = np.array([excess_attention(self.inputs, a)[0, :, SIGNAL] for a in self.scores])
        return (seen[:, SIGNAL] - seen[:, DISTRACTOR])[:, chosen].min(axis=1)

    @cached_property
    def margin(self) -> Array:
        """The hard margin γ of the features at each time."""
        return self._margins(augmented=False)

    @cached_property
    def augmented_margin(self) -> Array:
        """The hard margin at each time, were the two biases free."""
        return self._margins(augmented=True)

    def _margins(self, augmented: bool) -> Array:
        frozen = bool((self.scores == self.scores[0]).all())
        distinct = self.scores[:1] if frozen else self.scores
        values = [max_margin(self.inputs, a, augmented).value for a in distinct]
        return np.broadcast_to(values, self.times.shape)

    def time_to(self, risk: float) -> float:
        """When the risk first falls to this value, or inf; interpolated on log axes."""
        below = np.flatnonzero(self.risk <= risk)
        if len(below) == 0 or below[0] == 0:
            return 0.0 if len(below) else math.inf
        pair = [below[0], below[0] - 1]
        logs = np.log(np.maximum(self.risk[pair], 1e-300))
        return math.expm1(np.interp(math.log(risk), logs, np.log1p(self.times[pair])))

    def __repr__(self) -> str:
        stalled = "" if self.finished else ", stalled"
        risks = f"{self.risk[0]:.3g} to {self.risk[-1]:.3g}"
        return f"Trajectory(t=0 to {self.times[-1]:.3g}, risk={risks}{stalled})"
