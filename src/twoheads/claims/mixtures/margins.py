"""Claims about the bias-augmented margin during stage 2."""

from collections.abc import Iterator

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Estimate, Facts
from twoheads.artifact.statistics import power_law, ratio, share
from twoheads.claims import chosen
from twoheads.claims.mixtures import USUALLY, ByCount, by_count, counted, from_abstract, usually
from twoheads.mixtures.experiments import DIP, DIP_FRACTIONS, FALLS, RISES, delays


def margin_falls(source: Source) -> Facts:
    return {
        name: by_count(chosen(source, FALLS, width=width), lambda run: run.fell)
        for name, width in (("narrow", 10**4), ("wide", 10**8))
    }


def _falls(f: Facts) -> Iterator[Estimate]:
    for count, wide in f["wide"].items():
        name = f"Share that fall at width 1e8 over that at 1e4, for K = {count}"
        yield Estimate.of(name, ratio(share(wide), share(f["narrow"][count])), 1 / 3)


def margin_recovers(source: Source) -> Facts:
    """Each seed's delay as a share of stage 2, by K and then by width."""
    runs = source.runs(DIP) + chosen(source, RISES, t1=None)
    waits: Facts = {}
    for count, width in sorted({(run.components, run.width) for run in runs}):
        margins = pooled(runs, "margin", components=count, width=width)
        waits.setdefault(count, {})[width] = delays(DIP_FRACTIONS[None], margins)
    return {"waits": waits}


def _soon(f: Facts) -> ByCount:
    return {count: by[max(by)] < 0.01 for count, by in f["waits"].items()}


def _rises(f: Facts) -> Iterator[Estimate]:
    yield from usually("that rise throughout", _soon(f))
    for count, by in f["waits"].items():
        fit, runs = power_law(by), sum(int(np.count_nonzero(each)) for each in by.values())
        name = f"Exponent of the delay at K = {count}"
        yield Estimate(name, fit.exponent, fit.low, fit.high, runs, -0.25, "below")


CLAIMS = [
    from_abstract(
        id="D10",
        statement="For a fixed K, the probability that the bias-augmented margin falls at first, "
        "in a run that succeeds, stays away from 0 as the width grows.",
        reported="The abstract says this of any fixed admissible parameters. It gives no value "
        "for the probability, and no definition of the margin.",
        criterion="We count the runs whose margin is lower after a millionth of stage 2, and that "
        "end with Δ > 0 and a risk under 1e-6. We try K = 2, 3, 4, 6, 8 and 10, with 80 to 1,600 "
        "seeds at each of two widths. For every K, their share at width 1e8 must be over a third "
        "of that at width 1e4. The third is our choice. It rules out a decline as fast as the "
        "width to the power −1/8, but not a slower one.",
        figure="mixtures-falls",
        measure=margin_falls,
        measured=lambda f: (
            f"With two components, the margin fell in {f['narrow'][2].mean():.0%} of the runs at "
            f"width 1e4, and {f['wide'][2].mean():.0%} at width 1e8. With ten, falls are rare: "
            f"{f['narrow'][10].mean():.1%} and {f['wide'][10].mean():.1%}."
        ),
        conditions=_falls,
    ),
    from_abstract(
        id="D11",
        statement="With high probability, the bias-augmented margin rises throughout the rest of "
        "stage 2, after a delay that vanishes as the width grows.",
        reported="The abstract says this, and gives no rate at which the delay vanishes.",
        criterion="We try K = 2, 4 and 8 at widths 1e4 and 1e8, with 40 seeds each, and K = 3 at "
        "five widths from 100 to 1e6, with 80. At the largest width, the margin must rise at every "
        f"sample after the first 1% of stage 2 in {USUALLY}. For each K, the delays above 0 must "
        "scale with the width by an exponent under −0.25, a bar that is ours.",
        figure="mixtures-dip",
        measure=margin_recovers,
        measured=lambda f: (
            "At the largest widths, the margin rose throughout the last 99% of the stage in "
            f"{counted(_soon(f))} runs. With three components, a hundredfold width made the delay "
            f"{100 ** -power_law(f['waits'][3]).exponent:.0f} times shorter."
        ),
        conditions=_rises,
    ),
]
