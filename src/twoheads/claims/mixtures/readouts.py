"""Claims about stage 3: the gates, the risk and the direction of the readout."""

import math
from collections.abc import Callable

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Claim, Facts
from twoheads.artifact.statistics import share
from twoheads.artifact.store import Run
from twoheads.claims.mixtures import (
    COUNTS,
    FAILS,
    PARTLY,
    SETTING,
    SKIPPED,
    USUALLY,
    Rate,
    counted,
    under,
)
from twoheads.mixtures import experiments as stored
from twoheads.mixtures.experiments.functions import summarise
from twoheads.mixtures.flow.run import Flow, run_flow
from twoheads.mixtures.task import Array

LONG = "We follow 20 seeds at each of K = 2, 3, 5 and 8, with width 1,024, to t = 1e40."


def risk_vanishes(source: Source) -> Facts:
    runs, control = source.runs(stored.COMPONENTS), source.runs(stored.CONTROL)
    skipped = pooled(control, "outcome", attention=False)
    return {
        "learned": Rate.over(runs, lambda run: run.outcome == "learned"),
        "control": share(skipped == "learned"),
        "stalled": int((skipped == "inconclusive").sum()),
    }


def _spread(first: Array, last: Array) -> Array:
    """Whether each run's crossings, ``[run, stage]``, are spread out in both stages."""
    return (np.asarray(last) > np.asarray(first) * (1 + 1e-6)).all(axis=-1)


def gates_cross_apart(source: Source, run: Callable[..., Flow] = run_flow) -> Facts:
    runs = source.runs(stored.COMPONENTS)
    limits = [summarise(run(count, math.inf)) for count in COUNTS]
    return {
        "spread": Rate.over(runs, lambda r: _spread(r.first_crossing, r.last_crossing)),
        "control": share([_spread(s["first_crossing"], s["last_crossing"]) for s in limits]),
        "resolved": pooled(runs, "resolved").sum() / (pooled(runs, "crossings") - 1).sum(),
    }


def gates_stay_on(source: Source) -> Facts:
    def stayed(run: Run) -> Array:
        return run.all_on < run.horizon / 1e4

    skipped = [stayed(run) for run in source.runs(stored.CONTROL) if not run.attention]
    return {
        "on": Rate.over(source.runs(stored.COMPONENTS), stayed),
        "control": share(np.concatenate(skipped)),
    }


def risk_asymptote(source: Source, run: Callable[..., Flow] = run_flow) -> Facts:
    def near(each: Run, margin: str = "margin") -> Array:
        return abs(stored.LATE_TIMES[-1] * each.risk[:, -1] * each[margin] ** 2 - 1) < 0.02

    runs, flows = source.runs(stored.END_GAME), [run(count, math.inf) for count in COUNTS]
    limits = [f.stages[-1].times[-1] * f.stages[-1].risk[-1] * f.margin**2 for f in flows]
    return {
        "near": Rate.over(runs, near),
        "control": share(np.concatenate([near(each, "rival_margin") for each in runs])),
        "limit": max(abs(x - 1) for x in limits),
    }


def readout_turns(source: Source) -> Facts:
    runs = source.runs(stored.END_GAME)
    angles, rival = pooled(runs, "angle"), pooled(runs, "rival_angle")
    return {
        "turned": Rate.over(runs, lambda r: (r.attained[:, -1] > 0.98) & (r.angle[:, -1] < 5)),
        "control": share((pooled(runs, "rival_attained") > 0.98) & (rival < 5)),
        "start": np.median(angles[:, 0]),
        "end": np.median(angles[:, -1]),
        "rival": np.median(rival),
    }


CLAIMS = [
    Claim(
        id="D1",
        statement="For every K ≥ 2, at a finite width, the risk goes to 0 with high probability.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says that the paper proves this. It gives no width or probability.",
        criterion=f"{SETTING} The risk must end under 1e-6 in {USUALLY}. {SKIPPED} {PARTLY}",
        figure="mixtures-components",
        measure=risk_vanishes,
        measured=lambda f: (
            f"The risk fell under 1e-6 in {f['learned']} runs. Without stage 2 it did so in "
            f"{counted(f['control'])} runs, and in {f['stalled']} others the solver stalled."
        ),
        estimates=lambda f: f["learned"].estimates("that learn", f["control"]),
        judge=lambda f: f["learned"].verdict(f["control"]),
    ),
    Claim(
        id="D4",
        statement="At finite width, the gates that switch in a stage do not all switch at once.",
        origin="ours",
        source="ours",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract names asynchronous ReLU crossings as something that its analysis "
        "handles, and not as a result. That they occur in our model is our claim.",
        criterion=f"{SETTING} In stage 1 and in stage 3, the times of the first and the last "
        f"switch must differ by over one part in a million, in {USUALLY}. The control is infinite "
        f"width, at K = 2, 3, 5 and 8. {FAILS} {PARTLY}",
        figure="mixtures-gates",
        measure=gates_cross_apart,
        measured=lambda f: (
            f"The switches were spread out in {f['spread']} runs, and in {counted(f['control'])} "
            f"cases of infinite width. In the finite runs, {f['resolved']:.0%} of the switches "
            "could be told from the one before, by over one part in ten million of the time."
        ),
        estimates=lambda f: f["spread"].estimates("whose switches are spread out"),
        judge=lambda f: f["spread"].verdict(f["control"]),
    ),
    Claim(
        id="D6",
        statement="In stage 3, all the gates come on and stay on.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says that the last stage activates all ReLU gates permanently.",
        criterion=f"{SETTING} All gates must come on, and stay on while the time grows at least "
        f"10,000-fold, in {USUALLY}. {SKIPPED} {PARTLY}",
        figure="mixtures-gates",
        measure=gates_stay_on,
        measured=lambda f: (
            f"The gates came on and stayed on in {f['on']} runs. Without stage 2 they did so in "
            f"{counted(f['control'])} runs."
        ),
        estimates=lambda f: f["on"].estimates("whose gates stay on", f["control"]),
        judge=lambda f: f["on"].verdict(f["control"]),
    ),
    Claim(
        id="D7",
        statement="The risk has an exact asymptote.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract claims one, and gives no formula. We test our own, 1/(γ²t), which "
        "the book proves for runs whose gates stay on.",
        criterion=f"{LONG} The risk must end within 2% of the formula in {USUALLY}, and within "
        "0.01% at infinite width. The control puts the γ of infinite width in place of the run's "
        f"own. {FAILS} {PARTLY}",
        figure="mixtures-asymptote",
        measure=risk_asymptote,
        measured=lambda f: (
            f"The risk ended within 2% of 1/(γ²t) in {f['near']} runs. With the γ of infinite "
            f"width, the formula was that close in {counted(f['control'])}. At infinite width "
            f"itself, its relative error is {under(f['limit'], 1e-4)}."
        ),
        estimates=lambda f: f["near"].estimates("within 2% of the formula", f["control"]),
        judge=lambda f: f["near"].verdict(f["control"], f["limit"] < 1e-4),
    ),
    Claim(
        id="D8",
        statement="The readout turns to the max-margin direction.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract claims max-margin asymptotics for the readout, and gives no rate.",
        criterion=f"{LONG} The readout must end within 5° of the max-margin one, and attain over "
        f"98% of its margin, in {USUALLY}. The control puts a near miss in its place: the "
        f"readout that is best at infinite width. {FAILS} {PARTLY}",
        figure="mixtures-asymptote",
        measure=readout_turns,
        measured=lambda f: (
            f"The readout met both conditions in {f['turned']} runs, and its median angle from "
            f"the max-margin one fell from {f['start']:.0f}° to {f['end']:.1f}°. The near miss is "
            f"a median of only {f['rival']:.1f}° away, but met both in "
            f"{counted(f['control'])} runs."
        ),
        estimates=lambda f: f["turned"].estimates("that meet both conditions", f["control"]),
        judge=lambda f: f["turned"].verdict(f["control"]),
    ),
]
