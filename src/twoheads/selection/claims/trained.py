"""S6 to S10: what training finds. We do not know the paper's loss, sizes or choice of runs."""

from collections.abc import Sequence

import numpy as np

from twoheads.artifact.ledger import Claim, Facts, verdict
from twoheads.selection import experiments
from twoheads.selection.runs import Run, runs

PAPER_RANGE = (0.6455, 0.7240)  # its best single heads on complete digraphs


def _cells(table: Sequence[Run] | None, family: str, heads: int) -> list[Run]:
    every = table or runs(experiments.TABLE)
    return [run for run in every if (run.family, run.heads) == (family, heads)]


def _reaching(cells: Sequence[Run], level: float) -> int:
    return sum(int(np.median(run.final) >= level) for run in cells)


def tournaments(table: Sequence[Run] | None = None) -> Facts:
    one, two = (_cells(table, "tournament", heads) for heads in (1, 2))
    return {"one": _reaching(one, 0.99), "two": _reaching(two, 0.99), "settings": len(one)}


def one_head_complete(table: Sequence[Run] | None = None) -> Facts:
    cells = _cells(table, "complete", 1)
    best, (low, high) = np.array([run.best.max() for run in cells]), PAPER_RANGE
    return {
        "settings": len(cells),
        "lowest": best.min(),
        "highest": best.max(),
        "inside": int(((best >= low) & (best <= high)).sum()),
        "final": np.median([run.final for run in cells]),
    }


def two_heads_complete(table: Sequence[Run] | None = None) -> Facts:
    cells = _cells(table, "complete", 2)
    final = np.array([run.final for run in cells])
    counts = {"solved": int((final == 1).sum()), "seeds": final.size}
    return {"settings": len(cells), "reached": _reaching(cells, 1), **counts}


def small_feedback(planted: Sequence[Run] | None = None) -> Facts:
    single = [run for run in planted or runs(experiments.PLANTED) if run.heads == 1]
    groups = [[run for run in single if run.size == size] for size in (1, 2, 3)]
    return {
        "graphs": len(groups[0]),
        "best": [100 * max(run.ceiling - run.best.max() for run in group) for group in groups],
        "final": [100 * np.median([run.ceiling - run.final for run in group]) for group in groups],
    }


def with_mlp(sweep: Sequence[Run] | None = None) -> Facts:
    every = sweep or runs(experiments.MLP)
    mlp, pair = [run for run in every if run.mlp], [run for run in every if not run.mlp]

    def smallest(cells: list[Run]) -> str:
        sizes = [int(run.weights) for run in cells if np.median(run.final) == 1]
        return f"{min(sizes):,} weights" if sizes else "no size tried"

    return {
        "reached": _reaching([run for run in mlp if run.width >= 12], 1),
        "ratio": max(a.weights / b.weights for a, b in zip(mlp, pair, strict=True)),
        "ever": any((run.final == 1).any() for run in mlp),
        "mlp": smallest(mlp),
        "pair": smallest(pair),
    }


CLAIMS = [
    Claim(
        id="S6",
        statement="Trained on transitive tournaments, one head and two reach 99 to 100% in most "
        "settings.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="About 99 to 100% in most configurations.",
        criterion="For one head and for two, the median of 16 seeds ends at 99% or more in over "
        "half of the settings.",
        figure="selection-table",
        measure=tournaments,
        measured="It does in {one} of {settings} settings with one head, and in {two} with two.",
        judge=lambda f: verdict(min(f["one"], f["two"]) > f["settings"] / 2),
    ),
    Claim(
        id="S7",
        statement="Trained on complete digraphs, one head stays under 75%; the paper's best are "
        "64.55 to 72.40%.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Best accuracies of 64.55 to 72.40%.",
        criterion="No seed reaches 75% at any checked moment, and in over half of the settings the "
        "best of 16 seeds lies in the paper's range. The first alone is partial support.",
        figure="selection-table",
        measure=one_head_complete,
        measured="The best moment of the best seed is {lowest:.1%} to {highest:.1%} across "
        "{settings} settings, of which {inside} lie in the paper's range. The median final "
        "accuracy is {final:.1%}.",
        judge=lambda f: verdict(
            f["highest"] < 0.75 and f["inside"] > f["settings"] / 2, f["highest"] < 0.75
        ),
    ),
    Claim(
        id="S8",
        statement="Trained on complete digraphs, two heads reach 100% in most settings.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="100% in most configurations.",
        criterion="The median of 16 seeds ends at 100% in over half of the settings.",
        figure="selection-table",
        measure=two_heads_complete,
        measured="It does in {reached} of {settings} settings. In all, {solved} of {seeds} runs "
        "end at 100%.",
        judge=lambda f: verdict(f["reached"] > f["settings"] / 2),
    ),
    Claim(
        id="S9",
        statement="With a small feedback arc set, a trained head comes close to the optimum.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Near the optimum when the feedback arc set is a single arc.",
        criterion="On 12 vertices with 1, 2 and 3 feedback arcs, the best moment of the best of 16 "
        "seeds is within one percentage point of the optimum. With one arc alone, partial support.",
        figure="selection-feedback",
        measure=small_feedback,
        measured="On the worst of {graphs} graphs of each kind, it is {best[0]:.1f}, {best[1]:.1f} "
        "and {best[2]:.1f} points short. The median seed ends {final[0]:.1f}, {final[1]:.1f} and "
        "{final[2]:.1f} points short.",
        judge=lambda f: verdict(max(f["best"]) <= 1, f["best"][0] <= 1),
    ),
    Claim(
        id="S10",
        statement="One head with a bounded MLP solves complete digraphs, with about the parameters "
        "of two heads.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="It matches two heads at a similar parameter count.",
        criterion="On 8 vertices, at widths 12 and 16 and within 10% of two heads' parameters, the "
        "median of 16 seeds ends at 100%. Any seed at 100% is partial support.",
        figure="selection-mlp",
        measure=with_mlp,
        measured="It does at {reached} of the two widths, with at most {ratio:.2f} times the "
        "parameters. The median seed first solves the task at {mlp} with the MLP, and at {pair} "
        "with two heads.",
        judge=lambda f: verdict(f["reached"] == 2 and f["ratio"] <= 1.1, f["ever"]),
    ),
]
