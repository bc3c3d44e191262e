"""A finished run: what is measured on it, and the account that it gives of each stage."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from twoheads.mixtures.flow.attention import separation
from twoheads.mixtures.flow.margin import Margin, max_margin
from twoheads.mixtures.flow.trajectory import Trajectory
from twoheads.mixtures.settings import Settings
from twoheads.mixtures.task import Array
from twoheads.mixtures.theory import GATES_CROSS, Admissibility, admissibility
from twoheads.tables import html_table

TARGET_RISK = 1e-6
TRAINS = ("readouts", "attention", "readouts")
NEGLIGIBLE = 1e-10  # of ω²: a separation this small is round-off


@dataclass(frozen=True, eq=False, repr=False)
class Flow:
    """One run of :func:`run_flow`. ``print`` gives an account of each stage.

    Attributes:
        settings: The arguments of the run, with the default durations filled in.
        stages: A :class:`Trajectory` for each stage; fewer than three after an early stall.
    """

    settings: Settings
    stages: tuple[Trajectory, ...]

    @property
    def risk(self) -> tuple[float | None, ...]:
        """The risk at the end of each of the three stages; ``None`` if it did not end."""
        ends = [float(stage.risk[-1]) if stage.finished else None for stage in self.stages]
        return (*ends, *[None] * (3 - len(ends)))

    @property
    def outcome(self) -> str:
        """``"learned"`` (a final risk under 1e-6), ``"not learned"`` or ``"inconclusive"``."""
        if (final := self.risk[2]) is None:
            return "inconclusive"
        return "learned" if final < TARGET_RISK else "not learned"

    @property
    def separation(self) -> float:
        """Δ of the last attention. A low risk was earned by attention only if this is positive."""
        return separation(self.stages[-1].inputs, self.stages[-1].scores[-1]) + 0.0

    @cached_property
    def max_margin(self) -> Margin:
        """The max-margin readout under the last attention."""
        return max_margin(self.stages[-1].inputs, self.stages[-1].scores[-1])

    @property
    def margin(self) -> float:
        """γ of the last attention."""
        return self.max_margin.value

    @property
    def admissibility(self) -> Admissibility:
        """Whether T1 was admissible, and if not, which condition it broke."""
        return admissibility(self.settings.components, self.settings.t1, self.settings.bias)

    @property
    def angle(self) -> Array:
        """Degrees between the readout and the max-margin one, along the last stage.

        It is 90 where either is zero.
        """
        readouts = self.stages[-1].readouts.reshape(len(self.stages[-1].times), -1)
        best = self.max_margin.direction.ravel()
        along = readouts @ best
        across = np.linalg.norm(readouts - along[:, None] * best, axis=1)
        return np.where(along == 0, 90.0, np.degrees(np.arctan2(across, along)))

    def __repr__(self) -> str:
        return f"Flow({self.settings.describe()}: {self.outcome})"

    def __str__(self) -> str:
        stages = ["Stage {}, {}, to t = {}: risk {}\n  {}".format(*row) for row in _rows(self)]
        return "\n".join([self.settings.describe(), *stages, *_conclusion(self)])

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self) if printer.indentation else str(self))  # short inside a list

    def _repr_html_(self) -> str:
        header = ("Stage", "Trains", "To time", "Risk", "At its end")
        note = " ".join(_conclusion(self))
        return html_table(_rows(self), header, self.settings.describe(), note)


def _separation(flow: Flow) -> float:
    """Δ, or 0 if it is round-off."""
    return flow.separation if abs(flow.separation) > NEGLIGIBLE * flow.settings.scale**2 else 0.0


def _event(flow: Flow, number: int, stage: Trajectory) -> str:
    """What this stage did."""
    if not stage.finished:
        return "the solver stalled after this time"
    if len(stage.times) == 1:
        return "skipped"
    if number == 2:
        return f"separation Δ = {_separation(flow):.3g}, margin γ = {flow.margin:.3g}"
    gates = stage.gates[-1]
    right = f"{(stage.agreement[-1] > 0.1).sum()} of {len(stage.inputs)} inputs have y·f > 0.1"
    return f"{right}; {gates.sum()} of {gates.size} gates are on"


def _rows(flow: Flow) -> list[tuple[str, str, str, str, str]]:
    return [
        (
            str(number),
            TRAINS[number - 1],
            f"{stage.times[-1]:.3g}",
            f"{stage.risk[0]:.4g} → {stage.risk[-1]:.4g}",
            _event(flow, number, stage),
        )
        for number, stage in enumerate(flow.stages, start=1)
    ]


def _conclusion(flow: Flow) -> list[str]:
    """The broken condition, if any, and then what happened."""
    lines, test = [], flow.admissibility
    if not test.admissible:
        why = "no gate has crossed" if test.broken == GATES_CROSS else "Δ starts by falling"
        lines.append(
            f"T1 = {flow.settings.t1:g} is not admissible: it breaks {test.broken}, so at infinite"
            f" width {why}. It must exceed {test.least_t1:.3g}."
        )
    if flow.outcome == "inconclusive":
        ending = "the solver stalled, which says nothing about what the flow would do next"
    elif flow.outcome == "learned" and _separation(flow) > 0:
        ending = "the risk is under 1e-6, and attention separates the conflicting inputs (Δ > 0)"
    elif flow.outcome == "learned":
        ending = "the risk is under 1e-6, but Δ ≤ 0, so this does not show that attention learned"
    elif flow.margin > 0:
        ending = "the features are separable, but the risk was over 1e-6 when stage 3 ended"
    else:
        ending = "no readout separates these features (γ = 0)"
    return [*lines, f"{flow.outcome.capitalize()}: {ending}."]
