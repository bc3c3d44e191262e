"""Claims about the bias-augmented margin during stage 2."""

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, verdict
from twoheads.artifact.statistics import Share, power_law, share
from twoheads.artifact.store import Run
from twoheads.claims.mixtures import FAILS, PARTLY, USUALLY, Rate, counted
from twoheads.mixtures import experiments as stored
from twoheads.mixtures.task import Array

Shares = dict[int, dict[int, Share]]  # by K, then by width
SOON = 0.01  # of stage 2


def _lasting(shares: Shares) -> list[int]:
    """The K at which something is seen at every width, and is no rarer at the widest."""
    return [
        count
        for count, by in sorted(shares.items())
        if all(each.count for each in by.values()) and by[max(by)].high >= by[min(by)].low
    ]


def margin_falls(source: Source) -> Facts:
    early: Shares = {}
    late: Shares = {}
    for run in source.runs(stored.DIP):
        fell = stored.falls_first(run.margin) & run.succeeded
        early.setdefault(run.components, {})[run.width] = share(fell)
    runs = source.runs(stored.FALLS)
    for run in runs:
        early.setdefault(run.components, {})[run.width] = share(run.fell)
        late.setdefault(run.components, {})[run.width] = share(run.fell_late)
    last = max(runs, key=lambda run: (run.components, run.width))
    return {
        "lasting": _lasting(early),
        "control": _lasting(late),
        "widest": {count: by[max(by)] for count, by in sorted(early.items())},
        "narrowest": {count: by[min(by)] for count, by in early.items()},
        "started": share(last.start > 0),
    }


def _word_falls(f: Facts) -> str:
    def at(counts: list[int]) -> str:
        listed = " and ".join(", ".join(map(str, counts)).rsplit(", ", 1))
        return f"K = {listed}" if counts else "no value of K"

    widest, started = f["widest"], f["started"]
    two, eight, ten = (f["narrowest"][count].count for count in (2, 8, 10))
    return (
        f"Falls were seen at every width, and were not clearly rarer at the largest, for "
        f"{at(f['lasting'])}. The control, which looks too late, found that for "
        f"{at(f['control'])}. At width 1e8, the margin fell in {counted(widest[2])} runs with two "
        f"components, {counted(widest[8])} with eight, and {counted(widest[10])} with ten. At "
        f"width 1e4 it fell in {two}, {eight} and {ten} of as many runs. With ten components at "
        f"width 1e8, {counted(started)} runs began with a margin above 0, and the others had none "
        "to lose."
    )


def _judge_falls(f: Facts) -> Verdict:
    seen, tried = len(f["lasting"]), len(f["widest"])
    if 2 * len(f["control"]) >= tried:
        return "not testable"
    return verdict(seen == tried, 2 * seen >= tried)


def _waits(run: Run) -> Array:
    """Each seed's delay, as a share of stage 2."""
    return stored.delays(stored.DIP_FRACTIONS[None], run.margin)


def margin_recovers(source: Source) -> Facts:
    rises = source.runs(stored.RISES)
    waits: dict[int, dict[int, Array]] = {}
    for run in [*source.runs(stored.DIP), *(run for run in rises if run.t1 is None)]:
        waits.setdefault(run.components, {})[run.width] = _waits(run)
    fits = {count: power_law(dict(by)) for count, by in sorted(waits.items())}
    slowest = max(fits, key=lambda count: np.nan_to_num(fits[count].high, nan=np.inf))
    return {
        "soon": Rate.of({count: by[max(by)] < SOON for count, by in sorted(waits.items())}),
        "control": share(np.concatenate([_waits(r) < SOON for r in rises if r.t1 is not None])),
        "slowest": slowest,
        "fit": fits[slowest],
        "fitted": sum(int((each > 0).sum()) for each in waits[slowest].values()),
    }


CLAIMS = [
    Claim(
        id="D10",
        statement="For a fixed K, the probability that the bias-augmented margin falls at first, "
        "in a run that succeeds, stays away from 0 as the width grows.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says this of any fixed admissible parameters. It gives no value "
        "for the probability, and no definition of the margin.",
        criterion="We count the runs whose margin is lower after a millionth of stage 2, and that "
        "end with Δ > 0 and a risk under 1e-6. We try K = 2, 4, 6, 8 and 10 at widths 1e4 and 1e8, "
        "and K = 3 at six widths from 100 to 1e8, with 40 to 400 seeds each. For every K, each "
        "width must have such a run, and the share's 95% interval at the largest width must not "
        "lie wholly under that at the smallest. Partly supported if half of the values of K pass. "
        "The control takes its first look only after a hundredth of stage 2, and must pass for "
        "under half of its values of K.",
        figure="mixtures-falls",
        measure=margin_falls,
        measured=_word_falls,
        estimates=lambda f: [
            Estimate.of(f"Share that fall at K = {count}, width 1e8", f["widest"][count])
            for count in (2, 6, 8, 10)
        ],
        judge=_judge_falls,
    ),
    Claim(
        id="D11",
        statement="With high probability, the bias-augmented margin rises throughout the rest of "
        "stage 2, after a delay that vanishes as the width grows.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says this, and gives no rate at which the delay vanishes.",
        criterion="We try K = 2, 4 and 8 at widths 1e4 and 1e8, and K = 3 at five widths from 100 "
        "to 1e6, with 20 to 80 seeds each. At the largest width, the margin must rise at every "
        f"sample after the first 1% of stage 2 in {USUALLY}. For each K, the delays above 0 must "
        "scale with the width by an exponent whose 95% interval lies under −0.25. The control "
        f"ends stage 1 before t* (K = 3, width 1e8). {FAILS} {PARTLY}",
        figure="mixtures-dip",
        measure=margin_recovers,
        measured=lambda f: (
            f"At the largest width, the margin rose throughout the last 99% of the stage in "
            f"{f['soon']} runs, and in {counted(f['control'])} controls. Even at K = "
            f"{f['slowest']}, where the evidence is weakest, a hundredfold width made the delay "
            f"{100 ** -f['fit'].exponent:.0f} times shorter."
        ),
        estimates=lambda f: [
            *f["soon"].estimates("that rise throughout", f["control"]),
            Estimate(
                f"Exponent of the delay at K = {f['slowest']}",
                f["fit"].exponent,
                f["fit"].low,
                f["fit"].high,
                runs=f["fitted"],
                threshold=-0.25,
            ),
        ],
        judge=lambda f: f["soon"].verdict(f["control"], f["fit"].high < -0.25),
    ),
]
