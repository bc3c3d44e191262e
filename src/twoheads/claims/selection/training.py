"""S6 to S10: what training finds. We do not know the paper's loss, sizes or choice of runs.

The table's settings share their seeds. So there a seed, with all its settings, is one run.
"""

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, verdict
from twoheads.artifact.statistics import Quantile, Share, quantile, share
from twoheads.artifact.store import Run
from twoheads.claims.selection import SOMETIMES, counts, listed
from twoheads.selection import experiments
from twoheads.selection.experiments import PAPER_RANGE

NEAR = 1.0  # percentage points from the optimum
READINGS = ("at its best moment", "at its last step")  # what a run's "best result" may mean


def _cells(source: Source, family: str, heads: int) -> list[Run]:
    every = source.runs(experiments.TABLE)
    return [run for run in every if (run.family, run.heads) == (family, heads)]


def _reaching(cells: list[Run], level: float) -> Quantile:
    """For the median seed, the share of the settings in which it ends at this level or above."""
    return quantile(np.mean([run.final >= level for run in cells], axis=0))


def tournaments(source: Source) -> Facts:
    one, two = (_cells(source, "tournament", heads) for heads in (1, 2))
    return {"one": _reaching(one, 0.99), "two": _reaching(two, 0.99), "settings": len(one)}


def _collapsed(run: Run) -> np.ndarray:
    """Whether each seed ends by guessing among all vertices under one of the selectors."""
    chances = run["final.chances"].reshape(run.seeds, -1, 2)  # [seed, arc, selector]
    return (abs(chances * run.vertices - 1) < 0.1).all(1).any(1)


def one_head_complete(source: Source) -> Facts:
    short, long = _cells(source, "complete", 1), source.runs(experiments.LONG)
    low, high = PAPER_RANGE

    def inside(accuracy: np.ndarray) -> np.ndarray:
        return (accuracy >= low) & (accuracy <= high)

    return {
        "at its best moment": {run.vertices: share(inside(run.best)) for run in long},
        "at its last step": {run.vertices: share(inside(run.final)) for run in long},
        "time": np.mean([inside(run.history).mean() for run in long]),
        "final": [np.median(run.final) for run in long],
        "collapsed": share(np.concatenate([_collapsed(run) for run in long])),
        "short": max(run.best.max() for run in short),
        "ceiling": max(np.mean(run.best >= 0.75) for run in short + long),
    }


def _in_the_range(f: Facts) -> Verdict:
    often = [np.mean([x.value >= SOMETIMES for x in f[when].values()]) > 0.5 for when in READINGS]
    return verdict(f["ceiling"] < SOMETIMES and all(often), f["ceiling"] < SOMETIMES and any(often))


def _range_in_words(f: Facts) -> str:
    best, last = (f[when] for when in READINGS)
    ending = sum(each.count for each in last.values())
    return (
        f"At their best moment, {counts(best)} seeds lie in the paper's range, for n = "
        f"{listed(best)}. But these runs spend {f['time']:.1%} of their training there, and "
        f"{ending or 'none'} end in it: the median seed ends at {listed(f['final'], '.1%')}, "
        f"and {f['collapsed'].count} of the {f['collapsed'].total} runs collapse to guessing under "
        f"one selector. In the table's 600 steps no head passes {f['short']:.1%}. "
        + (
            f"Up to {f['ceiling']:.0%} of a setting's seeds reach 75%."
            if f["ceiling"]
            else "No head ever reaches 75%."
        )
    )


def two_heads_complete(source: Source) -> Facts:
    cells = _cells(source, "complete", 2)
    final = np.array([run.final for run in cells])
    counts = {"solved": int((final == 1).sum()), "seeds": final.size}
    return {"settings": len(cells), "reached": _reaching(cells, 1), **counts}


def small_feedback(source: Source) -> Facts:
    single = [run for run in source.runs(experiments.PLANTED) if run.heads == 1 and run.size]
    groups = {run.size: [each for each in single if each.size == run.size] for run in single}
    short = {
        size: quantile(100 * np.median([run.ceiling - run.final for run in group], axis=0))
        for size, group in groups.items()
    }
    return {
        "graphs": len(groups[1]),
        "input": 100 / len(groups[1][0].task),
        "optimal": sum(int(run.excess.min() == 0) for run in groups[1]),
        "one": short.pop(1),
        "more": short,
    }


def with_mlp(source: Source) -> Facts:
    every = sorted(source.runs(experiments.MLP), key=lambda run: run.steps)
    mlp, pair = ({run.width: run for run in every if run.heads == heads} for heads in (1, 2))
    one, two = ({d: share(run.final == 1) for d, run in runs.items()} for runs in (mlp, pair))
    return {
        "mlp": one,
        "pair": two,
        "sizes": {d: int(run.weights) for d, run in pair.items()},
        "mlp sizes": {d: int(run.weights) for d, run in mlp.items()},
        "ratio": max(mlp[d].weights / pair[d].weights for d in mlp),
        "matched": [one[d].value >= 0.5 for d in two if two[d].value >= 0.5],
    }


def _first_success(subject: str, solved: dict[int, Share], sizes: dict[int, int]) -> str:
    width = min((d for d, each in solved.items() if each.value >= 0.5), default=None)
    if width is None:
        return f"{subject} at none of these widths."
    return f"{subject} at width {width}, with {sizes[width]:,} parameters."


def _matches(f: Facts) -> Verdict:
    somewhere = any(f["matched"]) and f["ratio"] <= 1.1
    return verdict(somewhere and all(f["matched"]), somewhere)


CLAIMS = [
    Claim(
        id="S6",
        statement="Trained on transitive tournaments, one head and two reach 99 to 100% in most "
        "settings.",
        origin="paper",
        source="summary",
        reconstructed=True,
        evidence="sampled",
        reported="Most of the paper's configurations reach about 99 to 100%.",
        criterion="With one head and with two, the median seed ends at 99% or more in over half of "
        "the settings of size and width.",
        figure="selection-table",
        measure=tournaments,
        measured="Of the {settings} settings, the median seed ends at 99% or more in "
        "{one.value:.0%} with one head, and in {two.value:.0%} with two.",
        estimates=lambda f: [
            Estimate.of("Median share of the settings, with one head", f["one"], 0.5),
            Estimate.of("Median share of the settings, with two heads", f["two"], 0.5),
        ],
        judge=lambda f: verdict(min(f["one"].value, f["two"].value) > 0.5),
    ),
    Claim(
        id="S7",
        statement="Trained on complete digraphs, one attention-only head falls short of 75%, and "
        "its best results often lie between 64.55 and 72.40%.",
        origin="paper",
        source="summary",
        reconstructed=True,
        evidence="sampled",
        reported="The paper set no limit on the steps. We do not know its sizes, or what it means "
        "by a best result, so we score a run both at its best moment and at its last step.",
        criterion="In every setting, fewer than one seed in eight ever reaches 75%. In 8,000 "
        "steps, at over half of the sizes, at least one seed in eight lies in the paper's range, "
        "on both readings. On one reading alone, it is partial support.",
        figure="selection-steps",
        measure=one_head_complete,
        measured=_range_in_words,
        estimates=lambda f: [
            Estimate.of(f"Share of seeds in the range for n = {n}, each {when}", each, SOMETIMES)
            for when in READINGS
            for n, each in f[when].items()
        ],
        judge=_in_the_range,
    ),
    Claim(
        id="S8",
        statement="Trained on complete digraphs, two heads reach 100% in most settings.",
        origin="paper",
        source="summary",
        reconstructed=True,
        evidence="sampled",
        reported="Most of the paper's configurations reach 100%.",
        criterion="The median seed ends at 100% in over half of the settings of size and width.",
        figure="selection-table",
        measure=two_heads_complete,
        measured="Over {settings} settings, {solved} of the {seeds} models end at 100%. A seed's "
        "share of solved settings has the median {reached.value:.0%}.",
        estimates=lambda f: [Estimate.of("Median share of the settings", f["reached"], 0.5)],
        judge=lambda f: verdict(f["reached"].value > 0.5),
    ),
    Claim(
        id="S9",
        statement="When the minimum feedback arc set is a single arc, a trained head comes near "
        "the optimum.",
        origin="paper",
        source="summary",
        reconstructed=True,
        evidence="sampled",
        reported="The paper's heads are near the optimum on such graphs. The summary gives no "
        "number.",
        criterion="On graphs with 12 vertices and one feedback arc, the median seed ends within "
        "one percentage point of the optimum. A seed's result is its median over the graphs. "
        "Other seeds meet the same graphs, and larger sets are no part of the claim.",
        figure="selection-feedback",
        measure=small_feedback,
        measured=lambda f: (
            f"The median seed ends {f['one'].value:.2f} points short, where one input is worth "
            f"{f['input']:.2f}. At its best moment, some seed is exactly optimal on "
            f"{f['optimal']} of the {f['graphs']} graphs. Larger sets leave it further off: "
            f"{f['more'][min(f['more'])].value:.1f} points with {min(f['more'])} feedback arcs, "
            f"and {f['more'][max(f['more'])].value:.1f} with {max(f['more'])}."
        ),
        estimates=lambda f: [Estimate.of("Median points short, with one arc", f["one"], NEAR)],
        judge=lambda f: verdict(f["one"].value <= NEAR),
    ),
    Claim(
        id="S10",
        statement="On complete digraphs, one head with an MLP of bounded width matches two heads "
        "with about as many parameters.",
        origin="paper",
        source="summary",
        reconstructed=True,
        evidence="sampled",
        reported="The paper's head with an MLP solves them at a similar count of parameters. The "
        "summary gives no sizes.",
        criterion="On 8 vertices, at every width at which half of the two-head seeds end at 100%, "
        "half of those with the MLP do, with at most 10% more parameters. Each width is judged by "
        "its longest runs. Matching at some of those widths is partial support.",
        figure="selection-mlp",
        measure=with_mlp,
        measured=lambda f: (
            f"The MLP matches at {sum(f['matched'])} of the {len(f['matched'])} widths at which "
            f"two heads succeed, with up to {f['ratio'] - 1:.0%} more parameters. "
            f"{_first_success('Two heads first succeed', f['pair'], f['sizes'])} "
            f"{_first_success('The MLP first does', f['mlp'], f['mlp sizes'])}"
        ),
        estimates=lambda f: [
            Estimate.of(f"Share of seeds that the MLP solves at width {d}", f["mlp"][d], 0.5)
            for d, pair in f["pair"].items()
            if pair.value >= 0.5
        ],
        judge=_matches,
    ),
]
