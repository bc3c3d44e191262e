"""Claims about stage 2, in which the attention is trained."""

import math
from collections.abc import Callable

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, verdict
from twoheads.artifact.statistics import share
from twoheads.artifact.store import Run
from twoheads.claims.mixtures import (
    COUNTS,
    EACH,
    OVERALL,
    PARTLY,
    SETTING,
    SKIPPED,
    USUALLY,
    Rate,
    counted,
    under,
)
from twoheads.mixtures import experiments as stored
from twoheads.mixtures import theory
from twoheads.mixtures.flow.report import NEGLIGIBLE
from twoheads.mixtures.flow.run import Flow, run_flow
from twoheads.mixtures.task import Array


def features_separate(source: Source) -> Facts:
    def separated(run: Run) -> Array:
        return (run.separation > 0) & (run.margin > 0)

    skipped = [run for run in source.runs(stored.CONTROL) if not run.attention]
    return {
        "separated": Rate.over(source.runs(stored.COMPONENTS), separated),
        "control": share(np.concatenate([separated(run) for run in skipped])),
        "separable": sum(int((run.margin > 0).sum()) for run in skipped),
    }


def cubic_bound(source: Source, run: Callable[..., Flow] = run_flow) -> Facts:
    ratios = []
    for count in COUNTS[1:]:
        flow = run(count, math.inf, t3=0)
        stage, (_, cubic) = flow.stages[1], theory.gap_terms(count, 0.1, flow.settings.t1)
        ratios.append(stage.gap[1:] / (cubic * flow.settings.scale**2 * stage.times[1:] ** 3))
    return {"ratio": float(np.min(ratios))}


def cancellation(source: Source, run: Callable[..., Flow] = run_flow) -> Facts:
    """The gap's mean slope over a stage 2 so short that only a linear term shows."""
    slopes = [
        run(count, math.inf, scale=1e-3, t2=0.1, t3=0, tolerance=1e-12).stages[1].gap[-1] / 1e-7
        for count in COUNTS
    ]
    return {"two": abs(slopes[0]), "more": min(slopes[1:])}


def admissible_region(source: Source, run: Callable[..., Flow] = run_flow) -> Facts:
    rng = np.random.default_rng(source.offset)
    signs, control, slopes = [], [], []
    for count in COUNTS:
        test = theory.admissibility(count, 1.0)
        start, least = test.crossing_time, test.least_t1
        regions = {0: (start / 4, start), -1: (start, least), 1: (least, 4.0 * count)}
        for expected, (low, high) in regions.items():
            if low == high:  # with two components, μ is never negative
                continue
            for t1 in np.exp(rng.uniform(math.log(1.05 * low), math.log(0.95 * high), 3)):
                flow = run(count, math.inf, t1=float(t1), t3=0)
                stage, unit = flow.stages[:2][-1], flow.settings.scale**2
                sign = np.sign(flow.separation) * (abs(flow.separation) > NEGLIGIBLE * unit)
                signs.append(stage.finished and sign == expected)
                control.append(sign == (t1 > start))
                if expected:
                    formula = theory.separation_slope(count, 0.1, t1) * unit * stage.times[1:2]
                    slopes.append((abs(stage.separation[1:2] / formula - 1) < 0.01).any())
    return {"signs": share(signs), "control": share(control), "slopes": share(slopes)}


def _judge_region(f: Facts) -> Verdict:
    signs = f["signs"].value == 1 and f["control"].value < 1
    return verdict(signs and f["slopes"].value >= OVERALL, signs)


def _events(run: Run) -> Array:
    """The samples at which each seed solves consistent inputs, separates, and solves the rest."""
    half = math.log(2) / 2
    events = (run.consistent < half, run.separation > 0.1, run.conflicting < half)
    return np.argmax(events, axis=2)


def _in_order(run: Run) -> Array:
    """Whether each seed has a first stage of its own, and the other two events in their order."""
    (one, two, three), seeds = _events(run), np.arange(run.seeds)
    untouched = run.conflicting[seeds, one] > 0.99 * math.log(2)
    uniform, times = run.unevenness[seeds, one] < 0.01, run.times[0]
    return untouched & uniform & (one > 0) & (5 * times[one] < times[two]) & (two <= three)


def stages_emerge(source: Source) -> Facts:
    def seen(run: Run) -> Array:
        return _in_order(run) & (run.consistent[:, -1] + run.conflicting[:, -1] < 2e-3)

    runs = source.runs(stored.TOGETHER)
    usual = [run for run in runs if run.scale < 1]
    pairs = [run for run in usual if run.components == 2]
    ordered = np.concatenate([seen(run) for run in pairs])
    one, two, three = np.concatenate([run.times[0][_events(run)] for run in pairs], axis=1)
    return {
        "two": share(ordered),
        "apart": share(ordered & (three > 5 * two)),
        "first": float(np.median(two / np.maximum(one, 1e-300))),
        "second": float(np.median(three / np.maximum(two, 1e-300))),
        "more": share(np.concatenate([seen(run) for run in usual if run.components > 2])),
        "control": share(np.concatenate([_in_order(run) for run in runs if run.scale >= 1])),
    }


def _judge_stages(f: Facts) -> Verdict:
    if f["control"].value >= EACH:
        return "not testable"
    return verdict(f["apart"].value >= OVERALL, f["two"].value >= OVERALL)


CLAIMS = [
    Claim(
        id="D5",
        statement="The features are separated when stage 2 ends.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says that the paper establishes this, and does not define "
        "separation. The separation Δ and the margin γ are our measures.",
        criterion=f"{SETTING} Both Δ and γ must be positive in {USUALLY}. {SKIPPED} {PARTLY}",
        figure="mixtures-control",
        measure=features_separate,
        measured=lambda f: (
            f"The separation and the margin were both positive in {f['separated']} runs, and in "
            f"{counted(f['control'])} without stage 2. The margin alone would prove little: it was "
            f"positive in {f['separable']} of those controls."
        ),
        estimates=lambda f: f["separated"].estimates("that are separated", f["control"]),
        judge=lambda f: f["separated"].verdict(f["control"]),
    ),
    Claim(
        id="D9",
        statement="For K ≥ 3, gaps between attention probabilities have one-sided cubic lower "
        "bounds.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says this. It does not say which gaps, or what they are cubic in.",
        criterion="Nothing that we can measure would decide this. Our gap is a guess, and it "
        "opens linearly in time, so at first it exceeds any cubic.",
        figure="mixtures-gaps",
        measure=cubic_bound,
        measured="At infinite width, where nothing is random, and at K = 3, 5 and 8, our gap is at "
        "least {ratio:.1f} times its own cubic term throughout stage 2.",
        judge=lambda f: "not testable",
    ),
    Claim(
        id="D12",
        statement="The earlier analysis relies on cancellations that only K = 2 has.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says this of prior work, which we take to be Yang et al.",
        criterion="What a proof relies on cannot be tested without its text. We can only look for "
        "such a cancellation in our own model.",
        figure="mixtures-gaps",
        measure=cancellation,
        measured=lambda f: (
            "At infinite width, where nothing is random, our gap starts to open at a rate of at "
            f"least {f['more']:.1e} times ω² for K = 3, 5 and 8. For K = 2 the rate is "
            f"{under(f['two'], 1e-8)} times ω²."
        ),
        judge=lambda f: "not testable",
    ),
    Claim(
        id="D13",
        statement="At infinite width, stage 2 separates the features when T1 > t* and μ > 0. "
        "Before t*, Δ stays 0; with μ < 0, it turns negative.",
        origin="ours",
        source="ours",
        reconstructed=True,
        evidence="sampled",
        reported="Our closed forms give t*, μ and an initial slope of Δ of (20/9)μω².",
        criterion="For each of K = 2, 3, 5 and 8 we draw three durations T1 from each region, "
        "keeping 5% away from its boundaries. The flow itself is not random, so Δ must end stage 2 "
        "with the predicted sign in every run. After t* its initial slope must be within 1% of the "
        "formula in 90%. The control predicts the sign without μ, and must be wrong somewhere. "
        "Partly supported if only the slope is off.",
        figure="mixtures-admissible",
        measure=admissible_region,
        measured=lambda f: (
            f"The two conditions gave the right sign in {counted(f['signs'])} runs, and ignoring μ "
            f"gave it in {f['control'].count}. The formula for the slope held in "
            f"{counted(f['slopes'])} runs that it covers."
        ),
        estimates=lambda f: [
            Estimate.of("Share with the predicted sign", f["signs"]),
            Estimate.of("Share with the predicted slope", f["slopes"], OVERALL),
        ],
        judge=_judge_region,
    ),
    Claim(
        id="D14",
        statement="With two components, training all weights together passes through the same "
        "three stages.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract of Yang et al. says that their three-stage algorithm characterises "
        "simultaneous training. What counts as a stage here is our definition.",
        criterion="We run 40 seeds at width 1,024, and 90% must show this order. First the risk on "
        "consistent inputs halves, while that on conflicting inputs is within 1% of ln 2 and the "
        "attention within 0.01 of uniform. Over five times later, Δ passes 0.1. Over five times "
        "later again, the risk on conflicting inputs halves. The final risk must be under 1e-3. "
        "Partly supported if the last event only comes no sooner than the second. The control "
        "starts at ω = 3, where attention is not uniform, and fewer than 80% must show the order.",
        figure="mixtures-together",
        measure=stages_emerge,
        measured=lambda f: (
            f"The events came in order in {counted(f['two'])} runs, and in "
            f"{counted(f['control'])} from the large start. The last two were well apart in "
            f"{counted(f['apart'])}: typically the second event came {f['first']:.0f} times later "
            f"than the first, and the third {f['second']:.1f} times later than the second. With "
            "three and five components, which the claim does not cover, the order held in "
            f"{counted(f['more'])} runs."
        ),
        estimates=lambda f: [
            Estimate.of("Share with three stages well apart", f["apart"], OVERALL),
            Estimate.of("Share with the events in order", f["two"], OVERALL),
            Estimate.of("The same in the control", f["control"], EACH),
        ],
        judge=_judge_stages,
    ),
]
