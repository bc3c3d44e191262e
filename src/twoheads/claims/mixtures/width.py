"""Claims about the width: that it can be taken out of the flow, and how much of it is needed."""

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Claim, Estimate, Facts, verdict
from twoheads.artifact.statistics import share
from twoheads.artifact.store import Run
from twoheads.claims.mixtures import FAILS, OVERALL, PARTLY, USUALLY, Rate, counted, under
from twoheads.mixtures import experiments as stored
from twoheads.mixtures.flow.run import staged
from twoheads.mixtures.task import Array


def gram_closes(source: Source, widths: tuple[int, ...] = (5, 40)) -> Facts:
    from twoheads.mixtures import explicit  # the one claim that needs torch
    from twoheads.mixtures.model import TwoHeadModel

    derivative, path, control = [], [], []
    for width in widths:
        model = TwoHeadModel(3, width, scale=0.2, seed=source.offset)
        twin = explicit.reduced_twin(model)
        if len(twin.stages) < 3:  # a gate slid, and the solver stalled
            return dict.fromkeys(("derivative", "path", "control"), np.inf)
        lopsided = staged(twin.settings, model.gram_factor() * np.repeat([2.0, 0.5], 6))
        scores = explicit.follow_stage_two(model, twin)["scores"]
        moved = np.abs(scores - scores[0]).max()
        path.append(np.abs(scores - twin.stages[1].scores).max() / moved)
        control.append(np.abs(scores[-1] - lopsided.stages[-1].scores[-1]).max() / moved)
        derivative.append(explicit.derivative_error(model))
    return {"derivative": max(derivative), "path": max(path), "control": min(control)}


def _passed(run: Run) -> Array:
    return run.finished & (run.final_risk < 1e-7)


def width_suffices(source: Source) -> Facts:
    """A seed gives the same weights at every scale, so its runs count as one."""
    sweep, everything = source.runs(stored.SEPARATION), source.runs(stored.ONE_WIDTH)
    won = np.array(
        [
            (pooled(sweep, "separation", scale=scale) > 0) & pooled(sweep, "finished", scale=scale)
            for scale in stored.SCALES
        ]
    )
    runs = [run for run in everything if run.t2 is None]
    passed = {
        count: np.all([_passed(run) for run in runs if run.components == count], axis=0)
        for count in sorted({run.components for run in runs})
    }
    narrower: dict[int, list[Array]] = {}
    for run in source.runs(stored.SMALL_SCALE):
        narrower.setdefault(run.width, []).append(run.outcome == "learned")
    return {
        "narrower": {width: share(np.all(each, axis=0)) for width, each in narrower.items()},
        "kept": share(np.asarray(won.all(axis=0))[won[0]]),
        "passed": Rate.of(passed),
        "control": share(np.concatenate([_passed(r) for r in everything if r.t2 is not None])),
        "repeated": share(pooled(runs, "stalled")),
    }


CLAIMS = [
    Claim(
        id="D2",
        statement="In our model, the joint Gram matrix of keys and queries determines how the "
        "attention trains, whatever the width.",
        origin="ours",
        source="ours",
        reconstructed=True,
        evidence="proof",
        reported="The abstract names joint Gram dynamics as a technique, and states no result "
        "about them. We took the idea from there; the statement and its proof are ours.",
        criterion="We check the proof against autograd on explicit weights, at K = 3, ω = 0.2 and "
        "widths 5 and 40. The Gram matrix's derivative must agree to 1e-10, and the scores "
        "throughout stage 2 to 1e-6 of how far they move. The control starts from the same scores "
        "and another Gram matrix, and must miss by over 1%.",
        figure="mixtures-gram",
        measure=gram_closes,
        measured=lambda f: (
            f"The relative difference from autograd is {under(f['derivative'], 1e-10)} in the "
            f"derivative, and {under(f['path'], 1e-6)} along the path. The control misses by at "
            f"least {f['control']:.0%} of the distance that the scores move."
        ),
        judge=lambda f: verdict(
            f["derivative"] < 1e-10 and f["path"] < 1e-6 and f["control"] > 0.01
        ),
    ),
    Claim(
        id="D3",
        statement="For a fixed K, one width suffices for every small initial scale ω and every "
        "target risk.",
        origin="paper",
        source="abstract",
        reconstructed=True,
        evidence="sampled",
        reported="The abstract says that the sufficient width is uniform over small scales, and "
        "independent of the target risk. It gives no value for that width.",
        criterion="A run here is one draw of the weights, tried at every scale. At width 256, with "
        "20 draws at each of K = 2, 3 and 5, the risk must pass 1e-7 at all of ω = 0.1, 1e-3 and "
        f"1e-6 in {USUALLY}. A flow whose solver stalls is repeated once, with a tolerance of "
        "1e-6. And of the draws that have Δ > 0 at ω = 0.1 (K = 3, 40 draws at each of eight "
        "widths from 1 to 256), 90% must keep it at every scale down to 1e-6. The control shortens "
        f"stage 2 in proportion to ω (K = 3, ω = 1e-3). {FAILS} {PARTLY}",
        figure="mixtures-width",
        measure=width_suffices,
        measured=lambda f: (
            f"Width 256 reached the target at all three scales for {f['passed']} draws, and "
            f"{counted(f['repeated'])} flows had to be repeated. A "
            f"positive separation survived every smaller scale for {counted(f['kept'])} draws that "
            f"had one. The control reached the target in {counted(f['control'])} runs. "
            "In the figure's runs, which are not repeated if they stall, "
            f"{counted(f['narrower'][32])} draws learned at every scale at width 32, and "
            f"{counted(f['narrower'][4])} at width 4."
        ),
        estimates=lambda f: [
            *f["passed"].estimates("that reach the target at every scale", f["control"]),
            Estimate.of("Share that keep their separation", f["kept"], OVERALL),
        ],
        judge=lambda f: f["passed"].verdict(f["control"], f["kept"].value >= OVERALL),
    ),
]
