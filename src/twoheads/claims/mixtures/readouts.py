"""Claims about stage 3: the gates, the risk and the direction of the readout."""

import math
from functools import partial

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Check, Facts, withdrawn
from twoheads.artifact.store import Run
from twoheads.claims.mixtures import (
    SETTING,
    SKIPPED,
    USUALLY,
    by_count,
    counted,
    from_abstract,
    usually,
    with_control,
)
from twoheads.mixtures.experiments import END_GAME, LATE_TIMES
from twoheads.mixtures.flow.run import run_flow
from twoheads.mixtures.task import Array

LONG = "We follow 40 seeds at each of K = 2, 3, 5 and 8, with width 1,024, to t = 1e40."


def risk_asymptote(source: Source) -> Facts:
    def near(run: Run, margin: str = "margin") -> Array:
        return abs(LATE_TIMES[-1] * run.risk[:, -1] * run[margin] ** 2 - 1) < 0.02

    runs = source.runs(END_GAME)
    found = by_count(runs, near)
    flows = [run_flow(count, math.inf) for count in found]
    limits = [f.stages[-1].times[-1] * f.stages[-1].risk[-1] * f.margin**2 for f in flows]
    return {
        "near": found,
        "control": np.concatenate([near(run, "rival_margin") for run in runs]),
        "limit": max(abs(x - 1) for x in limits),
    }


def readout_turns(source: Source) -> Facts:
    runs = source.runs(END_GAME)
    return {
        "turned": by_count(runs, lambda r: (r.attained[:, -1] > 0.98) & (r.angle[:, -1] < 5)),
        "control": (pooled(runs, "rival_attained") > 0.98) & (pooled(runs, "rival_angle") < 5),
        "angles": np.median(pooled(runs, "angle")[:, [0, -1]], axis=0),
    }


CLAIMS = [
    from_abstract(
        id="D1",
        statement="For every K ≥ 2, at a finite width, the risk goes to 0 with high probability.",
        reported="The abstract says that the paper proves this. It gives no width or probability.",
        criterion=f"{SETTING} The risk must end under 1e-6 in {USUALLY}. {SKIPPED}",
        figure="mixtures-components",
        measure=partial(with_control, lambda run: run.outcome == "learned"),
        measured=lambda f: (
            f"With 2 to 16 components, the risk fell under 1e-6 in {counted(f['runs'])} runs. "
            f"With three components and no stage 2, it did so in {counted(f['control'])}."
        ),
        conditions=lambda f: usually("that learn", f["runs"], f["control"]),
    ),
    withdrawn(
        "D4",
        "At finite width, the gates that switch in a stage do not all switch at once.",
        "Random weights almost surely give different gates different times, so this could hardly "
        "fail. It is now a remark in the chapter on the end game.",
    ),
    from_abstract(
        id="D6",
        statement="In stage 3, all the gates come on and stay on.",
        reported="The abstract says that the last stage activates all ReLU gates permanently.",
        criterion=f"{SETTING} All gates must come on, and stay on while the time grows at least "
        f"10,000-fold, in {USUALLY}. {SKIPPED}",
        figure="mixtures-components",
        measure=partial(with_control, lambda run: run.all_on < run.horizon / 1e4),
        measured=lambda f: (
            f"With 2 to 16 components, the gates came on and stayed on in {counted(f['runs'])} "
            f"runs. With three components and no stage 2, they did so in {counted(f['control'])}."
        ),
        conditions=lambda f: usually("whose gates stay on", f["runs"], f["control"]),
    ),
    from_abstract(
        id="D7",
        statement="The risk has an exact asymptote.",
        reported="The abstract claims one, and gives no formula. We test our own, 1/(γ²t), which "
        "the book proves for runs whose gates stay on.",
        criterion=f"{LONG} The risk must end within 2% of the formula in {USUALLY}, and within "
        "0.01% at infinite width. The control, which is not judged, takes γ from infinite width.",
        figure="mixtures-asymptote",
        measure=risk_asymptote,
        measured=lambda f: (
            f"The risk ended within 2% of our formula, 1/(γ²t), in {counted(f['near'])} runs. With "
            f"the γ of infinite width in place of the run's own, it did in {counted(f['control'])}."
        ),
        conditions=lambda f: [
            Check("At infinite width the risk ends within 0.01%", bool(f["limit"] < 1e-4)),
            *usually("within 2% of the formula", f["near"], f["control"]),
        ],
    ),
    from_abstract(
        id="D8",
        statement="The readout turns to the max-margin direction.",
        reported="The abstract claims max-margin asymptotics for the readout, and gives no rate.",
        criterion=f"{LONG} The readout must end within 5° of the max-margin one, and attain over "
        f"98% of its margin, in {USUALLY}. The control, which is not judged, is the readout that "
        "is best at infinite width.",
        figure="mixtures-asymptote",
        measure=readout_turns,
        measured=lambda f: (
            "The median angle between the two fell from {:.0f}° to {:.1f}°. ".format(*f["angles"])
            + "The readout ended within 5°, and with over 98% of the best margin, in "
            f"{counted(f['turned'])} runs; that of infinite width did in {counted(f['control'])}."
        ),
        conditions=lambda f: usually("that meet both conditions", f["turned"], f["control"]),
    ),
]
