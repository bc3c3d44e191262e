"""Runs that follow one question further: a long stage 3, tiny scales, and the margin over K."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from twoheads.errors import check_int
from twoheads.mixtures.flow.attention import draw_factor, score_matrix
from twoheads.mixtures.flow.features import features
from twoheads.mixtures.flow.run import Flow, log_grid, run_flow, staged
from twoheads.mixtures.flow.settings import Settings
from twoheads.mixtures.margin import max_margin
from twoheads.mixtures.task import MAX_COMPONENTS, Array, population
from twoheads.mixtures.theory import initial_force

__all__ = ["planted_margin"]

#: Every stage 3 is sampled at the first of these times; inf pads the rest.
LATE_TIMES = log_grid(1e40)
#: Where the margin is sampled, as shares of stage 2's duration.
DIP_FRACTIONS = np.concatenate([[0.0], np.logspace(-6, 0, 37)])
SWEEP_BUDGET = 15_000  # a run of K = 3 that needs more gradients than this is sliding
LOOSE = 1e-6  # a tolerance that is enough to tell whether the risk passes its target


def stack(rows: Iterable[dict[str, Any]]) -> dict[str, Array]:
    """One array for each key, with the seed as its first axis."""
    listed = list(rows)
    return {key: np.array([row[key] for row in listed]) for key in listed[0]}


def padded(values: Array, size: int) -> Array:
    return np.concatenate([values, np.full(size - len(values), np.inf)])


def attained(flow: Flow, readouts: Array) -> Array:
    """The share of γ that each of ``[..., head, axis]`` attains on the flow's last features."""
    last = flow.stages[-1]
    frozen = features(last.inputs, last.scores[-1])
    vectors = 2 * last.inputs.labels[:, None] * frozen.contrast
    w = readouts.reshape(*readouts.shape[:-2], -1) @ frozen.basis
    return (w @ vectors.T).min(axis=-1) / np.linalg.norm(w, axis=-1) / (flow.margin or math.inf)


def end_game(
    *, components: int, width: int = 1024, seed: int = 0, seeds: int = 20
) -> dict[str, Array]:
    """Stage 3 to the last of ``LATE_TIMES``. The rival is the best readout of infinite width."""
    rival = run_flow(components, math.inf, t3=0).max_margin

    def one(number: int) -> dict[str, Any]:
        flow = run_flow(components, width, seed=number, t3=LATE_TIMES[-1])
        last = flow.stages[-1]
        curves = {"risk": last.risk, "angle": flow.angle, "attained": attained(flow, last.readouts)}
        size, reached = len(LATE_TIMES), len(flow.stages) == 3
        cosine = min(1.0, float(np.vdot(rival.direction, flow.max_margin.direction)))
        return {key: padded(x if reached else x[:0], size) for key, x in curves.items()} | {
            "margin": flow.margin,
            "rival_margin": rival.value,
            "rival_angle": math.degrees(math.acos(cosine)),
            "rival_attained": attained(flow, rival.direction),
        }

    return stack(map(one, range(seed, seed + seeds)))


def one_width(
    *,
    components: int,
    scale: float,
    width: int = 256,
    t2: float | None = None,
    seed: int = 0,
    seeds: int = 20,
) -> dict[str, Array]:
    """All three stages. A run whose solver stalls is repeated once, at a looser tolerance."""

    def one(number: int) -> dict[str, Any]:
        options: dict[str, Any] = {"scale": scale, "t2": t2, "max_evaluations": SWEEP_BUDGET}
        flow = first = run_flow(components, width, seed=number, **options)
        if stalled := first.outcome == "inconclusive":
            flow = run_flow(components, width, seed=number, tolerance=LOOSE, **options)
        return {
            "stalled": stalled,
            "all_on": first.stages[-1].gates[-1].all(),
            "separation": first.separation / scale**2,
            "finished": flow.outcome != "inconclusive",
            "final_risk": flow.stages[-1].risk[-1],
        }

    return stack(map(one, range(seed, seed + seeds)))


def margin_flow(
    components: int, width: int, seed: int, t1: float | None = None, t3: float | None = None
) -> Flow:
    """A run with the default settings whose stage 2 is sampled at ``DIP_FRACTIONS``."""
    t1, t2 = 4.0 * components if t1 is None else t1, 20.0 * components
    settings = Settings(components, width, 0.1, 0.1, seed, t1, t2, t3, LOOSE)
    return staged(settings, draw_factor(components, width, seed), t2 * DIP_FRACTIONS)


def succeeded(flow: Flow) -> bool:
    """Whether the run learned, and its attention earned that."""
    return flow.outcome == "learned" and flow.separation > 0


def first_move(*, components: int, width: int, seed: int = 0, seeds: int = 40) -> dict[str, Array]:
    """Whether the bias-augmented margin falls in a run that goes on to succeed.

    ``fell`` looks after a millionth of stage 2, and ``fell_late`` after a hundredth.
    A margin of 0 cannot fall, so such a seed is not trained. That makes a rare fall cheap to find.
    """
    inputs = population(components)

    def one(number: int) -> dict[str, Any]:
        scores = score_matrix(draw_factor(components, width, number), 0.1)
        start = max_margin(inputs, scores, augmented=True).value
        fell = fell_late = False
        if start > 0:
            stages = margin_flow(components, width, number, t3=0.0).stages
            if len(stages) == 3:
                samples = stages[1].scores[[1, np.searchsorted(DIP_FRACTIONS, 0.0099)]]  # type: ignore[index]
                fell, fell_late = (max_margin(inputs, a, True).value < start for a in samples)
        wins = (fell or fell_late) and succeeded(margin_flow(components, width, number))
        return {"start": start, "fell": fell and wins, "fell_late": fell_late and wins}

    return stack(map(one, range(seed, seed + seeds)))


def margin_path(
    *, components: int, width: int, t1: float | None = None, seed: int = 0, seeds: int = 20
) -> dict[str, Array]:
    """The bias-augmented margin at ``DIP_FRACTIONS`` of stage 2."""

    def one(number: int) -> dict[str, Any]:
        stages = margin_flow(components, width, number, t1, t3=0.0).stages
        margins = stages[1].augmented_margin if len(stages) > 1 else np.zeros(0)
        return {"margin": padded(margins, len(DIP_FRACTIONS))}

    return stack(map(one, range(seed, seed + seeds)))


def planted_margin(components: int, width: int = 10**8) -> tuple[Array, Array]:
    """Times in stage 2, and the bias-augmented margin at each, from a start against the force.

    The scores start as the usual noise, less a multiple of the force whose largest entry is ten
    standard deviations of that noise.
    """
    check_int("components", components, 2, MAX_COMPONENTS)
    half, t1, t2 = 2 * components, 4.0 * components, 20.0 * components
    force, factor = initial_force(components, 0.1, t1), draw_factor(components, width, 0)
    factor[:, :half, half:] -= 10 * force / np.abs(force).max() / math.sqrt(width)
    settings = Settings(components, width, 0.1, 0.1, 0, t1, t2, 0.0, LOOSE)
    stage = staged(settings, factor, t2 * DIP_FRACTIONS[:27]).stages[1]
    return stage.times, stage.augmented_margin
