"""Claims about the width: that it can be taken out of the flow, and how much of it is needed."""

from typing import Any

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Check, Claim, Estimate, Facts, bound
from twoheads.artifact.statistics import share
from twoheads.claims import chosen
from twoheads.claims.mixtures import by_count, counted, from_abstract, usually
from twoheads.mixtures.experiments import ONE_WIDTH, SCALES, SEPARATION


def gram_closes(source: Source, compare: Any = None) -> Facts:
    from twoheads.mixtures.explicit import both_routes  # the one claim that needs torch

    routes = {width: (compare or both_routes)(3, width, source.offset) for width in (5, 40)}
    return {"errors": {width: own["difference"].max() for width, own in routes.items() if own}}


def width_suffices(source: Source) -> Facts:
    """A seed gives the same weights at every scale, so its runs count as one."""
    runs = chosen(source, ONE_WIDTH, t2=None)
    passed = [
        by_count([r for r in runs if r.scale == w], lambda r: r.finished & (r.final_risk < 1e-7))
        for w in {run.scale for run in runs}
    ]
    sweep = source.runs(SEPARATION)
    won = [
        (pooled(sweep, "separation", scale=scale) > 0) & pooled(sweep, "finished", scale=scale)
        for scale in SCALES
    ]
    return {
        "passed": {count: np.all([each[count] for each in passed], axis=0) for count in passed[0]},
        "repeated": int(pooled(runs, "stalled").sum()),
        "kept": np.array(won)[:, won[0]].all(axis=0),
    }


CLAIMS = [
    Claim(
        id="D2",
        statement="In our model, the joint Gram matrix of keys and queries determines how the "
        "attention trains, whatever the width.",
        reconstructed=True,
        evidence="proof",
        reported="The abstract names joint Gram dynamics as a technique, and states no result "
        "about them. We took the idea from there; the statement and its proof are ours.",
        criterion="We check the proof against autograd on explicit weights, at K = 3 and widths 5 "
        "and 40. Throughout stage 2, the scores must agree to 1e-6 of how far they move. A draw on "
        "which the solver stalls has nothing to compare, and is left out.",
        figure="mixtures-gram",
        measure=gram_closes,
        measured=lambda f: (
            (
                "As a share of how far they move, the Gram flow's scores miss autograd's by "
                + " and ".join(f"{bound(x, 1e-6)} at width {m}" for m, x in f["errors"].items())
            ).replace("<", "under")
            + "."
        ),
        conditions=lambda f: [
            Check(f"The two routes agree at width {width}", bool(error < 1e-6))
            for width, error in f["errors"].items()
        ],
    ),
    from_abstract(
        id="D3",
        statement="For a fixed K, one width suffices for every small initial scale ω and every "
        "target risk.",
        reported="The abstract says that the sufficient width is uniform over small scales, and "
        "independent of the target risk. It gives no value for that width.",
        criterion="We try 40 draws of the weights at each of K = 2, 3 and 5, with width 256. The "
        "risk must pass 1e-7 at all of ω = 0.1, 1e-3 and 1e-6 for over 90% of all draws, and over "
        "80% at each K. A run whose solver stalls is repeated once, with a tolerance of 1e-6. And "
        "of the draws with Δ > 0 at ω = 0.1 (K = 3, 40 draws at each of eight widths from 1 to "
        "256), over 90% must keep it at every scale down to 1e-6.",
        figure="mixtures-width",
        measure=width_suffices,
        measured=lambda f: (
            f"At width 256, {counted(f['passed'])} draws reached a risk of 1e-7 at each of three "
            f"scales from 0.1 to 1e-6. The solver stalled in {f['repeated'] or 'none'} of their "
            "runs; we repeat such a run once."
        ),
        conditions=lambda f: [
            *usually("that reach the target at every scale", f["passed"]),
            Estimate.of("Share that keep their separation", share(f["kept"]), 0.9),
        ],
    ),
]
