"""What one seed of each of Part III's experiments takes and computes."""

import functools
import math
from typing import Annotated, Any

import numpy as np

from twoheads.artifact.parameters import Parameter, Seed
from twoheads.artifact.seeds import each_seed, stack
from twoheads.mixtures.flow.attention import draw_factor, score_matrix
from twoheads.mixtures.flow.margin import Margin, max_margin
from twoheads.mixtures.flow.report import TARGET_RISK
from twoheads.mixtures.flow.run import (
    SAMPLES,
    Flow,
    log_grid,
    run_flow,
    train_together,
)
from twoheads.mixtures.flow.trajectory import Trajectory
from twoheads.mixtures.settings import BIASES, MAX_WIDTH, SCALES
from twoheads.mixtures.studies import DIP_FRACTIONS, LOOSE, attained, margin_flow, succeeded
from twoheads.mixtures.task import MAX_COMPONENTS, Array, population
from twoheads.mixtures.theory import admissibility

#: Every stage 3 is sampled at the first of these times; inf pads the rest.
LATE_TIMES = log_grid(1e40)
SWEEP_BUDGET = 15_000  # a run of K = 3 that needs more gradients than this is sliding
RESOLVED = 1e-7  # two crossings are told apart if their times differ by this share
Components = Annotated[int, Parameter("K, the components of the mixture", 2, MAX_COMPONENTS)]
Width = Annotated[int, Parameter("the width m", 1, MAX_WIDTH, infinite=True)]
Scale = Annotated[float, Parameter("ω, the scale of the initial attention", *SCALES)]
Row = dict[str, Any]


def padded(values: Array, size: int) -> Array:
    return np.concatenate([values, np.full(size - len(values), np.inf)])


def all_on_time(stage: Trajectory) -> float:
    """When all gates were first on together, or inf; and inf if any went off again."""
    events = stage.crossings
    off = (~stage.gates[0]).sum() - np.concatenate([[0], np.cumsum(2 * events["on"] - 1)])
    if not stage.finished or off[-1] or (off[:-1] == 0).any():
        return math.inf
    return float(events["time"][-1]) if len(events) else 0.0


def summarise(flow: Flow) -> Row:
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


@each_seed(10)
def three_stages(
    *,
    components: Components = 3,
    width: Width = 1024,
    scale: Scale = 0.1,
    attention: Annotated[bool, Parameter("train the attention in stage 2")] = True,
    seed: Seed = 0,
) -> Row:
    """All three stages or, without ``attention``, the control that skips stage 2."""
    options: dict[str, Any] = {"scale": scale, "t2": None if attention else 0.0}
    if components <= 3:
        options["max_evaluations"] = SWEEP_BUDGET
    return summarise(run_flow(components, width, seed=seed, **options))


@each_seed(40)
def two_stages(*, components: Components = 3, width: Width, scale: Scale, seed: Seed = 0) -> Row:
    """Δ/ω² after stage 2. A stall counts as a failure."""
    run = run_flow(components, width, scale=scale, seed=seed, t3=0)
    return {"separation": run.separation / scale**2, "finished": run.outcome != "inconclusive"}


@each_seed(80)
def early_margin(*, components: Components = 3, width: Width, seed: Seed = 0) -> Row:
    """The bias-augmented margin at ``DIP_FRACTIONS`` of stage 2, and how the run ends."""
    flow = margin_flow(components, width, seed)
    margins = flow.stages[1].augmented_margin if len(flow.stages) > 1 else np.zeros(0)
    return {
        "times": flow.settings.t2 * DIP_FRACTIONS,
        "margin": padded(margins, len(DIP_FRACTIONS)),
        "succeeded": succeeded(flow),
    }


@each_seed(5)
def together(
    *,
    components: Components,
    width: Width = 1024,
    scale: Scale = 0.1,
    duration: Annotated[float, Parameter("of the flow", 0, 1e12)] = 1e4,
    seed: Seed = 0,
) -> Row:
    """Training of all weights at once."""
    times = log_grid(duration, per_decade=16, first=-2)
    run = train_together(components, width, scale=scale, seed=seed, duration=duration)
    conflicting = run.inputs.conflicting
    curves = {
        "consistent": run.losses[:, ~conflicting].mean(axis=1),
        "conflicting": run.losses[:, conflicting].mean(axis=1),
        "separation": run.separation,
        "unevenness": np.abs(run.attention - 1 / 3).max(axis=(1, 2, 3, 4)),
    }
    return {"times": times} | {key: padded(x, len(times)) for key, x in curves.items()}


@functools.cache
def _widest(components: int) -> Margin:
    return run_flow(components, math.inf, t3=0).max_margin


@each_seed(20)
def end_game(*, components: Components, width: Width = 1024, seed: Seed = 0) -> Row:
    """Stage 3 to the last of ``LATE_TIMES``. The rival is the best readout of infinite width."""
    rival = _widest(components)
    flow = run_flow(components, width, seed=seed, t3=LATE_TIMES[-1])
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


@each_seed(20)
def one_width(
    *,
    components: Components,
    scale: Scale,
    width: Width = 256,
    t2: Annotated[
        float | None, Parameter("the duration of stage 2, by default 20K", 0, 1e12)
    ] = None,
    seed: Seed = 0,
) -> Row:
    """All three stages. A run whose solver stalls is repeated once, at a looser tolerance."""
    options: dict[str, Any] = {"scale": scale, "t2": t2, "max_evaluations": SWEEP_BUDGET}
    flow = first = run_flow(components, width, seed=seed, **options)
    if stalled := first.outcome == "inconclusive":
        flow = run_flow(components, width, seed=seed, tolerance=LOOSE, **options)
    return {
        "stalled": stalled,
        "all_on": first.stages[-1].gates[-1].all(),
        "separation": first.separation / scale**2,
        "finished": flow.outcome != "inconclusive",
        "final_risk": flow.stages[-1].risk[-1],
    }


@each_seed(40)
def first_move(*, components: Components, width: Width, seed: Seed = 0) -> Row:
    """Whether the bias-augmented margin falls in a run that goes on to succeed.

    ``fell`` looks after a millionth of stage 2, and ``fell_late`` after a hundredth.
    A margin of 0 cannot fall, so such a seed is not trained. That makes a rare fall cheap to find.
    """
    inputs = population(components)
    scores = score_matrix(draw_factor(components, width, seed), 0.1)
    start = max_margin(inputs, scores, augmented=True).value
    fell = fell_late = False
    if start > 0:
        stages = margin_flow(components, width, seed, t3=0.0).stages
        if len(stages) == 3:
            samples = stages[1].scores[[1, np.searchsorted(DIP_FRACTIONS, 0.0099)]]  # type: ignore[index]
            fell, fell_late = (max_margin(inputs, a, True).value < start for a in samples)
    wins = (fell or fell_late) and succeeded(margin_flow(components, width, seed))
    return {"start": start, "fell": fell and wins, "fell_late": fell_late and wins}


@each_seed(20)
def margin_path(
    *,
    components: Components,
    width: Width,
    t1: Annotated[
        float | None, Parameter("the duration of stage 1, by default 4K", 0, 1e12)
    ] = None,
    seed: Seed = 0,
) -> Row:
    """The bias-augmented margin at ``DIP_FRACTIONS`` of stage 2."""
    stages = margin_flow(components, width, seed, t1, t3=0.0).stages
    margins = stages[1].augmented_margin if len(stages) > 1 else np.zeros(0)
    return {"margin": padded(margins, len(DIP_FRACTIONS))}


def failures(
    *,
    components: Components = 3,
    width: Width = 10**6,
    bias: Annotated[float, Parameter("b, the bias of the ReLUs", *BIASES)] = 0.1,
    t3: Annotated[float, Parameter("the duration of stage 3", 0, 1e40)] = 1e16,
    seed: Seed = 0,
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
