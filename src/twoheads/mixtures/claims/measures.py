"""The facts behind each claim. An argument, if given, stands in for the stored runs or the flow."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from twoheads.artifact.experiment import Experiment, seed_offset
from twoheads.artifact.ledger import Facts
from twoheads.mixtures import experiments as stored
from twoheads.mixtures import theory
from twoheads.mixtures.flow import Flow, run_flow
from twoheads.mixtures.report import NEGLIGIBLE
from twoheads.mixtures.statistics import power_law, share
from twoheads.mixtures.task import Array

Runs = list[tuple[dict[str, Any], dict[str, Array]]]
Runner = Callable[..., Flow]
COUNTS = (2, 3, 5, 8)  # the values of K at infinite width


def _read(runs: Runs | None, experiment: Experiment) -> Runs:
    return experiment.published() if runs is None else runs


def _pooled(runs: Runs, key: str, **where: Any) -> Array:
    return np.concatenate([arrays[key] for job, arrays in runs if where.items() <= job.items()])


def _last(curves: Array, back: int = 0) -> Array:
    """Each run's last sample, or the one ``back`` before it."""
    return curves[np.arange(len(curves)), np.isfinite(curves).sum(axis=1) - 1 - back]


def risk_vanishes(runs: Runs | None = None, control: Runs | None = None) -> Facts:
    runs, control = _read(runs, stored.COMPONENTS), _read(control, stored.CONTROL)
    skipped = _pooled(control, "outcome", attention=False)
    return {
        "learned": share(_pooled(runs, "outcome") == "learned"),
        "worst": _pooled(runs, "final_risk").max(),
        "control": share(skipped == "learned"),
        "stalled": int((skipped == "inconclusive").sum()),
    }


def gram_closes(components: int = 3, widths: tuple[int, ...] = (5, 40)) -> Facts:
    from twoheads.mixtures import explicit  # the one claim that needs torch
    from twoheads.mixtures.model import TwoHeadModel

    derivative, path = [], []
    for width in widths:
        model = TwoHeadModel(components, width, scale=0.7, seed=seed_offset())
        twin = explicit.reduced_twin(model)
        scores = explicit.follow_stage_two(model, twin)["scores"]
        moved = np.abs(scores - scores[0]).max()
        path.append(np.abs(scores - twin.stages[1].scores).max() / moved)
        derivative.append(explicit.derivative_error(model))
    return {"derivative": max(derivative), "path": max(path)}


def width_suffices(sweep: Runs | None = None, runs: Runs | None = None) -> Facts:
    sweep, runs = _read(sweep, stored.SEPARATION), _read(runs, stored.SMALL_SCALE)
    won = {(j["scale"], j["width"]): (a["separation"] > 0) & a["finished"] for j, a in sweep}
    largest, smallest = max(scale for scale, _ in won), min(scale for scale, _ in won)
    widest = max(job["width"] for job, _ in runs)
    outcomes = _pooled(runs, "outcome")
    deep = (_pooled(runs, "final_risk", width=widest) < 1e-7) & (
        _pooled(runs, "outcome", width=widest) == "learned"
    )
    return {
        "lost": max(int(won[largest, m].sum() - flags.sum()) for (_, m), flags in won.items()),
        "large": share(won[largest, 32]),
        "small": share(won[smallest, 32]),
        "deep": share(deep),
        "stalled": int((outcomes == "inconclusive").sum()),
        "total": len(outcomes),
    }


def gates_cross_apart(runs: Runs | None = None) -> Facts:
    runs = _read(runs, stored.COMPONENTS)
    few = [(job, arrays) for job, arrays in runs if job["components"] <= 5]
    spread = _pooled(runs, "last_crossing") / _pooled(runs, "first_crossing") - 1
    counts = [a["crossings"] == 2 * j["components"] * (j["components"] - 1) for j, a in runs]
    return {
        "spread": share((spread > 1e-6).all(axis=1)),
        "counted": int(np.concatenate(counts).all(axis=1).sum()),
        "resolved": _pooled(few, "resolved").sum(axis=0),
        "gaps": (_pooled(few, "crossings") - 1).sum(axis=0),
    }


def features_separate(runs: Runs | None = None, control: Runs | None = None) -> Facts:
    runs, control = _read(runs, stored.COMPONENTS), _read(control, stored.CONTROL)
    trained, skipped = (
        power_law({j["width"]: a["margin"] for j, a in control if j["attention"] == attention})
        for attention in (True, False)
    )
    return {
        "separated": share((_pooled(runs, "separation") > 0) & (_pooled(runs, "margin") > 0)),
        "control": share(_pooled(control, "separation", attention=False) > 0),
        "trained": trained,
        "skipped": skipped,
    }


def gates_stay_on(runs: Runs | None = None, control: Runs | None = None) -> Facts:
    runs, control = _read(runs, stored.COMPONENTS), _read(control, stored.CONTROL)
    times = _pooled(runs, "all_on")
    return {
        "on": share(times < _pooled(runs, "horizon") / 1e4),
        "first": times.min(),
        "last": times.max(),
        "narrow": share(np.isfinite(_pooled(control, "all_on", attention=True, width=16))),
    }


def risk_asymptote(runs: Runs | None = None, run: Runner = run_flow) -> Facts:
    runs = _read(runs, stored.COMPONENTS)
    finite = _pooled(runs, "horizon") * _pooled(runs, "final_risk") * _pooled(runs, "margin") ** 2
    flows = [run(count, math.inf) for count in COUNTS]
    limit = [f.stages[-1].times[-1] * f.stages[-1].risk[-1] * f.margin**2 for f in flows]
    return {
        "limit": max(abs(x - 1) for x in limit),
        "low": finite.min(),
        "high": finite.max(),
        "runs": len(finite),
    }


def readout_turns(runs: Runs | None = None) -> Facts:
    runs = _read(runs, stored.COMPONENTS)
    angles = _pooled(runs, "angle")
    return {
        "start": angles[:, 0].min(),
        "worst": _last(angles).max(),
        "median": np.median(_last(angles)),
        "earlier": np.median(_last(angles, back=16)),  # four decades
        "runs": len(angles),
    }


def cubic_bound(run: Runner = run_flow) -> Facts:
    ratios, terms = [], []
    for count in COUNTS[1:]:
        flow = run(count, math.inf, t3=0)
        stage, (_, cubic) = flow.stages[1], theory.gap_terms(count, 0.1, flow.settings.t1)
        terms.append(cubic)
        ratios.append(stage.gap[1:] / (cubic * flow.settings.scale**2 * stage.times[1:] ** 3))
    return {"cubic": min(terms), "ratio": float(np.min(ratios))}


def margin_falls(runs: Runs | None = None) -> Facts:
    runs = _read(runs, stored.DIP)
    shares = {j["width"]: share(stored.falls_first(a["margin"]) & a["succeeded"]) for j, a in runs}
    return {
        "floor": min(each.low for each in shares.values()),
        "narrowest": shares[min(shares)],
        "widest": shares[max(shares)],
        "least": min(each.value for each in shares.values()),
        "most": max(each.value for each in shares.values()),
    }


def margin_recovers(runs: Runs | None = None) -> Facts:
    runs = _read(runs, stored.DIP)
    waits = {j["width"]: stored.delays(a["times"], a["margin"]) for j, a in runs}
    fell = {j["width"]: stored.falls_first(a["margin"]) & a["succeeded"] for j, a in runs}
    duration, succeeded = _pooled(runs, "times").max(), _pooled(runs, "succeeded")
    return {
        "rising": share(np.concatenate(list(waits.values()))[succeeded] < duration / 2),
        "fit": power_law({width: waits[width][fell[width]] for width in waits}),
        "widest": waits[max(waits)].max() / duration,
    }


def cancellation(run: Runner = run_flow) -> Facts:
    """The gap's mean slope over a stage 2 so short that only a linear term shows."""
    slopes = [
        run(count, math.inf, scale=1e-3, t2=0.1, t3=0, tolerance=1e-12).stages[1].gap[-1] / 1e-7
        for count in COUNTS
    ]
    return {"two": abs(slopes[0]), "more": min(slopes[1:])}


def admissible_region(run: Runner = run_flow) -> Facts:
    matched, errors = [], []
    for count in COUNTS:
        test = theory.admissibility(count, 1.0)
        start, least = test.crossing_time, test.least_t1
        between = [1.1 * start, (start + least) / 2, 0.95 * least] if count > 2 else []
        for t1 in [0.5 * start, 0.9 * start, *between, 1.05 * least, 2 * least, 4.0 * count]:
            flow = run(count, math.inf, t1=t1, t3=0)
            ends = flow.separation / flow.settings.scale**2
            sign = np.sign(ends) if abs(ends) > NEGLIGIBLE else 0
            expected = {theory.GATES_CROSS: 0, theory.CONTEXT_WINS: -1, None: 1}
            matched.append(sign == expected[theory.admissibility(count, t1).broken])
            if t1 > start:
                stage = flow.stages[1]
                slope = stage.separation[1] / stage.times[1] / flow.settings.scale**2
                errors.append(abs(slope / theory.separation_slope(count, 0.1, t1) - 1))
    return {"matched": int(sum(matched)), "cases": len(matched), "slope": max(errors)}


def stages_emerge(runs: Runs | None = None) -> Facts:
    runs = _read(runs, stored.TOGETHER)
    keys = ("times", "consistent", "conflicting", "separation", "unevenness")
    ordered, moments = [], []
    for times, easy, hard, apart, uneven in zip(*(_pooled(runs, k) for k in keys), strict=True):
        half = math.log(2) / 2
        one, two, three = (int(np.argmax(x)) for x in (easy < half, apart > 0.1, hard < half))
        untouched = hard[one] > 0.99 * math.log(2) and uneven[one] < 0.01
        in_turn = 0 < 5 * times[one] < times[two] <= times[three]
        ordered.append(untouched and in_turn and easy[-1] + hard[-1] < 2e-3)
        moments.append(times[[one, two, three]])
    return {"ordered": share(ordered), "times": np.median(moments, axis=0)}
