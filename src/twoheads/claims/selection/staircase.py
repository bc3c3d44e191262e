"""S13 and S14: the staircase of k heads."""

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Check, Claim, Estimate, Facts, bound
from twoheads.artifact.statistics import share
from twoheads.artifact.store import Run
from twoheads.claims import chosen
from twoheads.claims.selection import SOMETIMES, counts, listed
from twoheads.selection.constructions import MAX_K, parity_heads
from twoheads.selection.experiments import STAIRCASE
from twoheads.selection.runs.live import Build, parity_table

ROUNDING = 1e-8  # an alternating sum under this is zero


def _too_few(source: Source) -> list[Run]:
    return source.runs(STAIRCASE, [job for job in STAIRCASE.jobs if job["heads"] <= job["k"]])


def hierarchy(source: Source, build: Build = parity_heads, sharpness: float = 10) -> Facts:
    table = parity_table(source.offset, build, sharpness)
    built, random = table.query("model == 'built'"), table.query("model == 'random'")
    enough, trained = random.query("heads > k"), pooled(_too_few(source), "alternating_sum")
    sums = np.append(random.query("heads == k").alternating_sum, trained)
    return {
        "wrong": built.wrong_inputs.sum(),
        "inputs": built.inputs.sum(),
        "extra": (built.heads - built.k).max(),
        "models": len(sums),
        "sum": np.abs(sums).max(),
        "control": enough.alternating_sum.abs().groupby(enough.k).max().min(),
    }


def staircase(source: Source) -> Facts:
    enough = {k: chosen(source, STAIRCASE, k=k, heads=k + 1) for k in range(1, 6)}
    return {
        "too_few": int((pooled(_too_few(source), "best") == 1).sum()),
        "solved": {k: share(pooled(done, "best") == 1) for k, done in enough.items()},
    }


CLAIMS = [
    Claim(
        id="S13",
        statement="A one-layer attention-only model needs exactly k + 1 heads for k-ESP.",
        source="text",
        evidence="proof",
        reported="In the follow-up paper, an alternating sum rules out k heads, and an "
        "interpolation gives weights for k + 1.",
        criterion="With k + 1 heads the construction gets every input right. With at most k, the "
        "relative alternating sum is under 1e-8. So that this is a test, some random model with "
        "k + 1 heads must have a larger one, for each k up to 6.",
        figure="selection-staircase",
        measure=hierarchy,
        measured=lambda f: (
            f"The construction gets {f['wrong']:.0f} of {f['inputs']:,.0f} inputs wrong, for k up "
            f"to {MAX_K}. In {f['models']} random and trained models with too few heads, the "
            f"alternating sum is {bound(f['sum'], ROUNDING)}."
        ),
        conditions=lambda f: [
            Check("k + 1 built heads get every input right", f["wrong"] == 0 and f["extra"] == 1),
            Check("The sum vanishes with at most k heads", f["sum"] < ROUNDING),
            Check("It does not always vanish with k + 1", f["control"] > ROUNDING),
        ],
    ),
    Claim(
        id="S14",
        statement="Training follows the staircase: within 2,000 steps, over one seed in eight "
        "solves k-ESP with k + 1 heads, and none does with fewer.",
        reported="The theorem says which solutions exist, and not which ones training finds.",
        criterion="No seed solves k-ESP with k heads or fewer. With k + 1, over one seed in eight "
        "does at its best moment, for each k up to 5. Up to k = 2 is partial support.",
        figure="selection-staircase",
        measure=staircase,
        measured=lambda f: (
            f"For k = {listed(f['solved'])}, it is solved with k + 1 heads by "
            f"{counts(f['solved'])} seeds. With too few heads, {f['too_few']} solve it."
        ),
        conditions=lambda f: [
            Check("No seed solves it with k heads or fewer", f["too_few"] == 0),
            *(
                Estimate.of(f"Share of seeds that solve k = {k}", each, SOMETIMES, detail=k > 2)
                for k, each in f["solved"].items()
            ),
        ],
    ),
]
