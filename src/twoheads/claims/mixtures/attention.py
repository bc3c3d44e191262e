"""Claims about stage 2, in which the attention is trained."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Check, Claim, Estimate, Facts
from twoheads.artifact.statistics import share
from twoheads.claims import chosen
from twoheads.claims.mixtures import (
    SETTING,
    SKIPPED,
    USUALLY,
    counted,
    from_abstract,
    usually,
    with_control,
)
from twoheads.mixtures.experiments import TOGETHER
from twoheads.mixtures.studies import gap_series, separation_map


def cubic_bound(source: Source) -> Facts:
    series = gap_series(3)
    return {"ratio": (series["scaled_gap"] / series["cubic_term"]).min()}


def cancellation(source: Source) -> Facts:
    """The power of time at which the gap opens. The second sample is twice as late as the first."""
    two, three = (gap_series(count)["scaled_gap"] for count in (2, 3))
    return {"two": math.log2(two[1] / two[0]), "three": math.log2(three[1] / three[0])}


def admissible_region(source: Source, cases: Callable[[], list[Facts]] = separation_map) -> Facts:
    rows = cases()
    return {
        "signs": [np.sign(row["separation"]) == np.sign(row["formula"]) for row in rows],
        "slopes": [math.isclose(row["slope"], row["formula"], rel_tol=0.01) for row in rows],
    }


def stages_emerge(source: Source) -> Facts:
    runs, half = chosen(source, TOGETHER, components=2, scale=0.1), math.log(2) / 2
    easy, hard, separation, unevenness = (
        pooled(runs, name) for name in ("consistent", "conflicting", "separation", "unevenness")
    )
    # The first sample of each event. One that never comes gets sample 0, which is out of order.
    one, two, three = np.argmax([easy < half, separation > 0.1, hard < half], axis=2)
    seeds, times = np.arange(len(easy)), runs[0].times[0]
    alone = (hard[seeds, one] > 0.99 * math.log(2)) & (unevenness[seeds, one] < 0.01)
    learned = (easy[:, -1] + hard[:, -1]) / 2 < 1e-3
    return {
        "ordered": alone & (one > 0) & (one < two) & (two < three) & learned,
        "apart": (times[two] > 5 * times[one]) & (times[three] > 5 * times[two]),
        "times": np.median(times[[one, two, three]], axis=1),
    }


CLAIMS = [
    from_abstract(
        id="D5",
        statement="The features are separated when stage 2 ends.",
        reported="The abstract says that the paper establishes this, and does not define "
        "separation. The separation Δ and the margin γ are our measures.",
        criterion=f"{SETTING} Both Δ and γ must be positive in {USUALLY}. {SKIPPED}",
        figure="mixtures-components",
        measure=partial(with_control, lambda run: (run.separation > 0) & (run.margin > 0)),
        measured=lambda f: (
            "With 2 to 16 components, the separation and the margin were both positive in "
            f"{counted(f['runs'])} runs. With three components and no stage 2, they were in "
            f"{counted(f['control'])}."
        ),
        conditions=lambda f: usually("that are separated", f["runs"], f["control"]),
    ),
    from_abstract(
        id="D9",
        statement="For K ≥ 3, gaps between attention probabilities have one-sided cubic lower "
        "bounds.",
        reported="The abstract says this. It does not say which gaps, or what they are cubic in.",
        criterion="Nothing that we can measure would decide this. Our gap is a guess, and it "
        "opens linearly in time, so at first it exceeds any cubic.",
        figure="mixtures-gaps",
        measure=cubic_bound,
        measured="We do not know which gaps are meant. With three components and infinite width, "
        "ours is at least {ratio:.1f} times its own cubic term throughout stage 2.",
    ),
    from_abstract(
        id="D12",
        statement="The earlier analysis relies on cancellations that only K = 2 has.",
        reported="The abstract says this of prior work, which we take to be Yang et al.",
        criterion="What a proof relies on cannot be tested without its text. We can only look for "
        "such a cancellation in our own model.",
        figure="mixtures-gaps",
        measure=cancellation,
        measured="We have not seen that analysis. Our own model has such a cancellation: its gap "
        "opens like time to the power {two:.1f} with two components, and {three:.1f} with three.",
    ),
    Claim(
        id="D13",
        statement="At infinite width, Δ starts to grow in stage 2 when T1 > t* and μ > 0. "
        "Before t* it stays 0; after t* with μ < 0, it turns negative.",
        reconstructed=True,
        evidence="proof",
        reported="Our closed forms give t*, μ and an initial slope of Δ of (20/9)μω².",
        criterion="At infinite width nothing is random. We check the proof at each K from 2 to 8, "
        "on eight durations T1 from 0.4 t* to 3.55 t*. In every case the mean slope of Δ over "
        "the first fortieth of stage 2 must be within 1% of the formula. Δ must also keep the "
        "predicted sign at the end of the stage, which we observe and do not prove.",
        figure="mixtures-admissible",
        measure=admissible_region,
        measured=lambda f: (
            f"Our formula gave the initial slope to within 1% in {counted(f['slopes'])} cases, and "
            f"the sign of Δ at the end of the stage in {counted(f['signs'])}."
        ),
        conditions=lambda f: [
            Check("Every initial slope is the formula's", all(f["slopes"])),
            Check("Every run ends with the predicted sign", all(f["signs"])),
        ],
    ),
    from_abstract(
        id="D14",
        statement="With two components, training all weights together passes through the same "
        "three stages.",
        reported="The abstract of Yang et al. says that their three-stage algorithm characterises "
        "simultaneous training: the neurons align, the attention features separate, and the loss "
        "goes to 0. It does not say how far apart the stages are. The three events are ours.",
        criterion="We run 80 seeds at width 1,024, and over 90% must show three events in order. "
        "The risk on consistent inputs halves, while that on conflicting inputs is within 1% of "
        "ln 2 and the attention within 0.01 of uniform. Then Δ passes 0.1. Then the risk on "
        "conflicting inputs halves, and the whole risk ends under 1e-3. Earlier releases also "
        "asked that each event come five times later than the one before, and so found partial "
        "support. That bar is ours and not the paper's, so we report it without judging it.",
        figure="mixtures-together",
        measure=stages_emerge,
        measured=lambda f: (
            f"The stages came in order in {counted(f['ordered'])} runs. Typically the risk on "
            "consistent inputs halved at t = {:.0f}, the features began to separate at "
            "{:.0f}, and the risk on conflicting inputs halved at {:.0f}.".format(*f["times"])
        ),
        conditions=lambda f: [
            Estimate.of("Share in order", share(f["ordered"]), 0.9),
            Estimate.of("Share that meet our stricter bar", share(f["apart"])),
        ],
    ),
]
