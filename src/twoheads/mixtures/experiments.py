"""The stored runs of Part III. Each job is one setting, over consecutive seeds."""

import math
from typing import Any

import numpy as np

from twoheads.artifact.experiment import Change, Experiment, grid
from twoheads.mixtures.flow.run import (
    SAMPLES,
    TARGET_RISK,
    Flow,
    log_grid,
    run_flow,
    train_together,
)
from twoheads.mixtures.flow.trajectory import Trajectory
from twoheads.mixtures.studies import (
    DIP_FRACTIONS,
    LATE_TIMES,
    SWEEP_BUDGET,
    end_game,
    first_move,
    margin_flow,
    margin_path,
    one_width,
    padded,
    stack,
    succeeded,
)
from twoheads.mixtures.task import Array
from twoheads.mixtures.theory import admissibility

__all__ = [
    "COMPONENTS",
    "CONTROL",
    "DIP",
    "DIP_FRACTIONS",
    "END_GAME",
    "FAILURES",
    "FALLS",
    "LATE_TIMES",
    "ONE_WIDTH",
    "RISES",
    "SEPARATION",
    "SMALL_SCALE",
    "TOGETHER",
    "delays",
    "falls_first",
]

RESOLVED = 1e-7  # two crossings are told apart if their times differ by this share


def all_on_time(stage: Trajectory) -> float:
    """When all gates were first on together, or inf; and inf if any went off again."""
    events = stage.crossings
    off = (~stage.gates[0]).sum() - np.concatenate([[0], np.cumsum(2 * events["on"] - 1)])
    if not stage.finished or off[-1] or (off[:-1] == 0).any():
        return math.inf
    return float(events["time"][-1]) if len(events) else 0.0


def summarise(flow: Flow) -> dict[str, Any]:
    """What the claims and figures need of one run. Pairs are for stages 1 and 3."""
    last, reached = flow.stages[-1], len(flow.stages) == 3
    times = [stage.crossings["time"] for stage in (flow.stages[0], last)]
    nothing = np.zeros(0)
    return {
        "outcome": flow.outcome,
        "final_risk": last.risk[-1],
        "horizon": last.times[-1],
        "separation": flow.separation,
        "margin": flow.margin,
        "time_to_target": last.time_to(TARGET_RISK) if reached else math.inf,
        "risk": padded(last.risk if reached else nothing, len(LATE_TIMES)),
        "angle": padded(flow.angle if reached else nothing, len(LATE_TIMES)),
        "all_on": all_on_time(last) if reached else math.inf,
        "crossings": [len(each) for each in times],
        "resolved": [int((np.diff(each) > RESOLVED * each[1:]).sum()) for each in times],
        "first_crossing": [each.min(initial=math.inf) for each in times],
        "last_crossing": [each.max(initial=0.0) for each in times],
    }


def _three_stages(
    *,
    components: int = 3,
    width: int = 1024,
    scale: float = 0.1,
    attention: bool = True,
    seed: int = 0,
    seeds: int = 10,
) -> dict[str, Array]:
    """All three stages or, without ``attention``, the control that skips stage 2."""
    options: dict[str, Any] = {"scale": scale, "t2": None if attention else 0.0}
    if components <= 3:
        options["max_evaluations"] = SWEEP_BUDGET
    runs = (run_flow(components, width, seed=s, **options) for s in range(seed, seed + seeds))
    return stack(map(summarise, runs))


def _two_stages(
    *, components: int = 3, width: int, scale: float, seed: int = 0, seeds: int = 40
) -> dict[str, Array]:
    """Δ/ω² after stage 2. A stall counts as a failure."""
    runs = (
        run_flow(components, width, scale=scale, seed=s, t3=0) for s in range(seed, seed + seeds)
    )
    return stack(
        {"separation": run.separation / scale**2, "finished": run.outcome != "inconclusive"}
        for run in runs
    )


def _early_margin(
    *, components: int = 3, width: int, seed: int = 0, seeds: int = 80
) -> dict[str, Array]:
    """The bias-augmented margin at ``DIP_FRACTIONS`` of stage 2, and how the run ends."""

    def one(number: int) -> dict[str, Any]:
        flow = margin_flow(components, width, number)
        margins = flow.stages[1].augmented_margin if len(flow.stages) > 1 else np.zeros(0)
        return {
            "times": flow.settings.t2 * DIP_FRACTIONS,
            "margin": padded(margins, len(DIP_FRACTIONS)),
            "succeeded": succeeded(flow),
        }

    return stack(map(one, range(seed, seed + seeds)))


def falls_first(margins: Array) -> Array:
    """Whether each run's margin, ``[run, time]``, is lower at the first time after 0."""
    return margins[:, 1] < margins[:, 0]


def delays(times: Array, margins: Array) -> Array:
    """The time after which each run's margin rises at every sample."""
    return np.where(margins[:, 1:] <= margins[:, :-1], times[:, 1:], 0.0).max(axis=1)


def _together(
    *,
    components: int,
    width: int = 1024,
    scale: float = 0.1,
    duration: float = 1e4,
    seed: int = 0,
    seeds: int = 5,
) -> dict[str, Array]:
    """Training of all weights at once."""
    times = log_grid(duration, per_decade=16, first=-2)

    def one(number: int) -> dict[str, Any]:
        run = train_together(components, width, scale=scale, seed=number, duration=duration)
        conflicting = run.inputs.conflicting
        curves = {
            "consistent": run.losses[:, ~conflicting].mean(axis=1),
            "conflicting": run.losses[:, conflicting].mean(axis=1),
            "separation": run.separation,
            "unevenness": np.abs(run.attention - 1 / 3).max(axis=(1, 2, 3, 4)),
        }
        return {"times": times} | {key: padded(x, len(times)) for key, x in curves.items()}

    return stack(map(one, range(seed, seed + seeds)))


def _failures(
    *, components: int = 3, width: int = 10**6, bias: float = 0.1, t3: float = 1e16, seed: int = 0
) -> dict[str, Array]:
    """One admissible run, one for each broken condition, and the control.

    The width is finite because with μ < 0 the symmetric path of infinite width is unstable in
    stage 3, and round-off would decide where the run goes.
    """
    test = admissibility(components, 1.0, bias)
    schedules: dict[str, dict[str, Any]] = {
        "admissible": {"t1": 2 * test.least_t1},
        "μ < 0": {"t1": (test.crossing_time + test.least_t1) / 2},
        "T1 < t*": {"t1": test.crossing_time / 2},
        "no stage 2": {"t2": 0.0},
    }

    def one(name: str) -> dict[str, Any]:
        flow = run_flow(components, width, bias=bias, seed=seed, t3=t3, **schedules[name])
        return {
            "name": name,
            "outcome": flow.outcome,
            "times": padded(flow.stages[1].times, SAMPLES + 1),
            "separation": padded(flow.stages[1].separation, SAMPLES + 1),
            "risk": padded(flow.stages[-1].risk, len(LATE_TIMES)),
        }

    return stack(map(one, schedules))


SCALES = [1e-1, 1e-2, 1e-4, 1e-6]
# Solvers take other steps on other CPUs, so a probe holds only to well above their tolerance.
_PROBE: dict[str, Any] = {"tolerance": 1e-4}
_SMALL = [{"components": 2, "width": 64, "seeds": 1}]
_BRIEF = {"components": 2, "width": 64, "duration": 100.0, "seeds": 1}

#: All three stages, for each K.
COMPONENTS = Experiment(
    "mixtures-components",
    _three_stages,
    grid(seed=[0, 10], components=[2, 3, 4, 5, 8, 16]),
    _SMALL,
    **_PROBE,
)
#: With stage 2 and without, at each width.
CONTROL = Experiment(
    "mixtures-control",
    _three_stages,
    grid(attention=[True, False], width=[16, 64, 256, 1024, 4096], seeds=[16]),
    _SMALL,
    changes=[Change(miniatures=[_SMALL[0] | {"attention": False, "seed": 502}])],
    **_PROBE,
)
#: Stages 1 and 2, by scale and width.
SEPARATION = Experiment(
    "mixtures-separation",
    _two_stages,
    grid(scale=SCALES, width=[1, 2, 4, 8, 16, 32, 64, 256]),
    [{"width": 4, "scale": 0.1, "seeds": 1}, {"width": 64, "scale": 1e-4, "seeds": 1}],
    **_PROBE,
)
#: All three stages from a small start.
SMALL_SCALE = Experiment(
    "mixtures-small-scale",
    _three_stages,
    grid(scale=SCALES, width=[4, 32, 256]),
    [{"components": 2, "width": 64, "scale": 1e-2, "seeds": 1}],
    **_PROBE,
)
#: The margin early in stage 2.
DIP = Experiment(
    "mixtures-dip", _early_margin, grid(width=[10**n for n in range(2, 7)]), _SMALL, **_PROBE
)
#: All weights trained at once; the control starts with attention far from uniform.
TOGETHER = Experiment(
    "mixtures-together",
    _together,
    [
        *grid(components=[2, 3, 5]),
        {"components": 2, "seed": 5, "seeds": 35},
        {"components": 2, "scale": 3.0, "duration": 100.0},
    ],
    [_BRIEF],
    changes=[Change(added={"scale": 0.1}, miniatures=[_BRIEF | {"scale": 0.2}])],
    **_PROBE,
)
#: One run for each broken condition.
FAILURES = Experiment("mixtures-failures", _failures, [{}], [{"width": 10**4, "t3": 1.0}], **_PROBE)
#: Stage 3 to t = 1e40.
END_GAME = Experiment(
    "mixtures-end-game", end_game, grid(components=[2, 3, 5, 8]), _SMALL, **_PROBE
)
#: One width for every scale; the control shortens stage 2 in proportion to the scale.
ONE_WIDTH = Experiment(
    "mixtures-one-width",
    one_width,
    [
        *grid(components=[2, 3, 5], scale=[1e-1, 1e-3, 1e-6]),
        {"components": 3, "scale": 1e-3, "t2": 0.6, "seeds": 8},
    ],
    [_SMALL[0] | {"scale": 1e-2}, _SMALL[0] | {"scale": 1e-2, "t2": 20.0}],
    **_PROBE,
)
#: How often the margin falls first, for each K. Where that is rare, there are more seeds.
FALLS = Experiment(
    "mixtures-falls",
    first_move,
    [
        *grid(components=[2, 4], width=[10**4, 10**8]),
        {"components": 3, "width": 10**8},
        *grid(components=[6], width=[10**4, 10**8], seeds=[80]),
        *grid(components=[8], width=[10**4, 10**8], seeds=[120]),
        *grid(components=[10], width=[10**4, 10**8], seeds=[400]),
    ],
    [{"components": 2, "width": 10**4, "seed": 500, "seeds": 3}],
    **_PROBE,
)
#: When the margin rises for good, for each K; the control ends stage 1 before t*.
RISES = Experiment(
    "mixtures-rises",
    margin_path,
    [
        *grid(components=[2, 4], width=[10**4, 10**8], seeds=[40]),
        *grid(components=[8], width=[10**4, 10**8]),
        {"components": 3, "width": 10**8, "t1": 0.15, "seeds": 40},
    ],
    [_SMALL[0], _SMALL[0] | {"t1": 0.1}],
    **_PROBE,
)
