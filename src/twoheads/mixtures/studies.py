"""Runs that follow one question further: the margin, the first move of Δ, and the gap."""

import math

import numpy as np

from twoheads.errors import check_int
from twoheads.mixtures.flow.attention import draw_factor
from twoheads.mixtures.flow.features import features
from twoheads.mixtures.flow.run import Flow, run_flow, staged
from twoheads.mixtures.settings import Settings
from twoheads.mixtures.task import MAX_COMPONENTS, Array
from twoheads.mixtures.theory import admissibility, gap_terms, initial_force, separation_slope

__all__ = ["gap_series", "planted_margin", "separation_map"]

#: Where the margin is sampled, as shares of stage 2's duration.
DIP_FRACTIONS = np.concatenate([[0.0], np.logspace(-6, 0, 37)])
LOOSE = 1e-6  # a tolerance that is enough to tell whether the risk passes its target


def attained(flow: Flow, readouts: Array) -> Array:
    """The share of γ that each of ``[..., head, axis]`` attains on the flow's last features."""
    last = flow.stages[-1]
    frozen = features(last.inputs, last.scores[-1])
    vectors = 2 * last.inputs.labels[:, None] * frozen.contrast
    w = readouts.reshape(*readouts.shape[:-2], -1) @ frozen.basis
    return (w @ vectors.T).min(axis=-1) / np.linalg.norm(w, axis=-1) / (flow.margin or math.inf)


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


def separation_map(largest: int = 8, bias: float = 0.1) -> list[dict[str, float]]:
    """Stage 2 at infinite width, with a row for each K to ``largest`` and each of eight T1.

    The T1 run from 0.4 t* to 3.55 t*. ``separation`` is Δ at the end of the stage, ``slope`` is
    its mean dΔ/dt over ω² in the first fortieth, and ``formula`` is the closed form of that slope.
    """
    rows = []
    for count in range(2, largest + 1):
        for t1 in admissibility(count, 1.0, bias).crossing_time * np.arange(0.4, 4, 0.45):
            flow = run_flow(count, math.inf, bias=bias, t1=t1, t3=0)
            stage = flow.stages[1]
            slope = stage.separation[1] / stage.times[1] / flow.settings.scale**2
            found = {"separation": flow.separation, "slope": slope}
            rows.append(
                {"components": count, "t1": t1, "formula": separation_slope(count, bias, t1)}
                | {name: round(x, 12) + 0.0 for name, x in found.items()}  # round-off becomes 0
            )
    return rows


def gap_series(components: int, scale: float = 1e-3) -> dict[str, Array]:
    """The attention gap over ω² during stage 2 at infinite width, and two terms of its series."""
    flow = run_flow(components, math.inf, scale=scale, t3=0, tolerance=1e-12)
    times, gap = flow.stages[1].times[1:], flow.stages[1].gap[1:]
    linear, cubic = gap_terms(components, flow.settings.bias, flow.settings.t1)
    terms = {"linear_term": linear * times, "cubic_term": cubic * times**3}
    return {"time": times, "scaled_gap": gap / scale**2} | terms
