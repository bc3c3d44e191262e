"""An account of a run, for the terminal and for notebooks."""

from __future__ import annotations

from html import escape
from typing import TYPE_CHECKING

from twoheads.mixtures.theory import GATES_CROSS

if TYPE_CHECKING:
    from twoheads.mixtures.flow import Flow
    from twoheads.mixtures.trajectory import Trajectory

TRAINS = ("readouts", "attention", "readouts")
CELL = "text-align:left;vertical-align:top;padding:0.2em 1em 0.2em 0"
NEGLIGIBLE = 1e-10  # of ω²: a separation this small is round-off


def is_separated(flow: Flow) -> bool:
    """Whether Δ is positive beyond round-off."""
    return flow.separation > NEGLIGIBLE * flow.settings.scale**2


def _separation(flow: Flow) -> str:
    tiny = abs(flow.separation) <= NEGLIGIBLE * flow.settings.scale**2
    return "0" if tiny else f"{flow.separation:.3g}"


def _event(flow: Flow, number: int, stage: Trajectory) -> str:
    """What this stage did."""
    if not stage.finished:
        return "the solver stalled after this time"
    if len(stage.times) == 1:
        return "skipped"
    if number == 2:
        return f"separation Δ = {_separation(flow)}, margin γ = {flow.margin:.3g}"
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
    elif flow.outcome == "learned" and is_separated(flow):
        ending = "the risk is under 1e-6, and attention separates the conflicting inputs (Δ > 0)"
    elif flow.outcome == "learned":
        ending = "the risk is under 1e-6, but Δ ≤ 0, so this does not show that attention learned"
    elif flow.margin > 0:
        ending = "the features are separable, but the risk was over 1e-6 when stage 3 ended"
    else:
        ending = "no readout separates these features (γ = 0)"
    return [*lines, f"{flow.outcome.capitalize()}: {ending}."]


def as_text(flow: Flow) -> str:
    """Two lines a stage, and the outcome."""
    stages = [
        f"Stage {number}, {trains}, to t = {time}: risk {risk}\n  {event}"
        for number, trains, time, risk, event in _rows(flow)
    ]
    return "\n".join([flow.settings.describe(), *stages, *_conclusion(flow)])


def as_html(flow: Flow) -> str:
    """The same account as a table."""

    def row(tag: str, cells: tuple[str, ...]) -> str:
        styles = [f"{CELL};white-space:nowrap"] * (len(cells) - 1) + [f"{CELL};min-width:12em"]
        inner = "".join(
            f'<{tag} style="{style}">{escape(cell)}</{tag}>'
            for style, cell in zip(styles, cells, strict=True)
        )
        return f"<tr>{inner}</tr>"

    head = row("th", ("Stage", "Trains", "To time", "Risk", "At its end"))
    body = "".join(row("td", cells) for cells in _rows(flow))
    return (
        f"<div><p><strong>{escape(flow.settings.describe())}</strong></p>"
        f"<table><thead>{head}</thead><tbody>{body}</tbody></table>"
        f"<p>{escape(' '.join(_conclusion(flow)))}</p></div>"
    )
