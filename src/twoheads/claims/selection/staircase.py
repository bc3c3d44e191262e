"""S13 and S14: the staircase of k heads."""

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, bound, verdict
from twoheads.artifact.statistics import share
from twoheads.claims.selection import SOMETIMES, Build, counts, listed
from twoheads.selection import experiments
from twoheads.selection.constructions import MAX_K, parity_heads
from twoheads.selection.model import Architecture, Transformer, correct
from twoheads.selection.task import parity_task
from twoheads.selection.theory.certificates import alternating_sum

ROUNDING = 1e-8  # an alternating sum under this is zero
NOTICED = 0.75  # the share of models with one head more whose sum must not be zero


def _random_sums(k: int, heads: int, sharpness: float, offset: int) -> np.ndarray:
    """Near uniform attention the denominators hardly vary, and the sum is tiny with any heads."""
    model = Transformer(2, Architecture(heads, 8), length=k + 3, seeds=range(offset, offset + 50))
    model.requires_grad_(False).weights["query"].mul_(sharpness)
    return alternating_sum(model).abs().numpy()


def hierarchy(source: Source, build: Build = parity_heads, sharpness: float = 10) -> Facts:
    cases = [(k, symbols) for k in range(1, MAX_K + 1) for symbols in (2, 3)]
    built = [(k, build(k, symbols), parity_task(k, symbols)) for k, symbols in cases]
    too_few, enough = (
        {k: _random_sums(k, k + extra, sharpness, source.offset) for k in range(1, 7)}
        for extra in (0, 1)
    )
    cells = source.runs(experiments.STAIRCASE)
    trained = [run.alternating_sum for run in cells if run.heads <= run.k]
    sums = np.concatenate([*too_few.values(), *trained])
    return {
        "wrong": sum(int((~correct(model, task)).sum()) for _, model, task in built),
        "inputs": sum(len(task) for _, _, task in built),
        "extra": max(model.architecture.heads - k for k, model, _ in built),
        "models": len(sums),
        "sum": np.abs(sums).max(),
        "noticed": [share(each > ROUNDING) for each in enough.values()],
    }


def staircase(source: Source) -> Facts:
    cells = source.runs(experiments.STAIRCASE)
    return {
        "too_few": sum(int((run.best == 1).sum()) for run in cells if run.heads <= run.k),
        "solved": {run.k: share(run.best == 1) for run in cells if run.heads == run.k + 1},
    }


def _climbs(f: Facts) -> Verdict:
    steps = [each.value >= SOMETIMES and not f["too_few"] for each in f["solved"].values()]
    return verdict(all(steps), all(steps[:2]))


CLAIMS = [
    Claim(
        id="S13",
        statement="A one-layer attention-only model needs exactly k + 1 heads for k-ESP.",
        origin="paper",
        source="text",
        reconstructed=False,
        evidence="proof",
        reported="In the follow-up paper, an alternating sum rules out k heads, and an "
        "interpolation gives weights for k + 1.",
        criterion="With k + 1 heads the construction gets every input right. With at most k, the "
        "relative alternating sum is under 1e-8. As a control, with k + 1 random heads it is "
        "larger in three quarters of the models, for each k.",
        figure="selection-staircase",
        measure=hierarchy,
        measured=lambda f: (
            f"The construction gets {f['wrong']} of {f['inputs']:,} inputs wrong, for k = 1 to "
            f"{MAX_K} and two or three symbols. In {f['models']} random and trained models with "
            f"too few heads, the sum is {bound(f['sum'], ROUNDING)}. With k + 1 heads, for k = 1 "
            f"to 6, it is larger in {listed(each.count for each in f['noticed'])} of 50 random "
            "models."
        ),
        estimates=lambda f: [
            Estimate.of(
                "Share of controls with a larger sum, at the worst k",
                min(f["noticed"], key=lambda each: each.value),
                NOTICED,
            )
        ],
        judge=lambda f: verdict(
            f["wrong"] == 0
            and f["extra"] == 1
            and f["sum"] < ROUNDING
            and all(each.value >= NOTICED for each in f["noticed"])
        ),
    ),
    Claim(
        id="S14",
        statement="Training follows the staircase: within 2,000 steps some seeds solve k-ESP with "
        "k + 1 heads, and none does with fewer.",
        origin="ours",
        source="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The theorem says which solutions exist, and not which ones training finds.",
        criterion="No seed solves k-ESP with k heads or fewer. With k + 1, at least one seed in "
        "eight does at its best moment, for each k up to 5. Up to k = 2 is partial support.",
        figure="selection-staircase",
        measure=staircase,
        measured=lambda f: (
            f"For k = {listed(f['solved'])}, the numbers of seeds that solve it with k + 1 heads "
            f"are {counts(f['solved'])}. With too few heads, {f['too_few']} do."
        ),
        estimates=lambda f: [
            Estimate.of(f"Share of seeds that solve it for k = {k}", each, SOMETIMES)
            for k, each in f["solved"].items()
        ],
        judge=_climbs,
    ),
]
