"""S11 to S14: the ceiling reached and broken, and the staircase of k heads."""

from collections.abc import Callable, Sequence

from twoheads.artifact.experiment import seed_offset
from twoheads.artifact.ledger import Claim, Facts, bound, verdict
from twoheads.selection import experiments
from twoheads.selection.certificates import alternating_sum
from twoheads.selection.constructions import MAX_K, biased_head, parity_heads
from twoheads.selection.graphs import complete
from twoheads.selection.model import Architecture, Transformer, accuracy, correct
from twoheads.selection.runs import Run, runs
from twoheads.selection.task import endpoint_task, parity_task

Build = Callable[..., Transformer]
ROUNDING = 1e-6  # an alternating sum under this is zero


def bounded(full: Sequence[Run] | None = None, drawn: Sequence[Run] | None = None) -> Facts:
    full = [run for run in full or runs(experiments.CEILING) if run.vertices <= 16]
    drawn = [run for run in drawn or runs(experiments.RANDOM) if run.vertices <= 20]
    return {
        "seeds": [int((run.excess == 0).sum()) for run in full],
        "exact": sum(int(run.excess.min() == 0) for run in drawn),
        "graphs": len(drawn),
        "worst": max(run.excess.min() for run in drawn),
    }


def norm_bias(build: Build = biased_head, scope: Sequence[Run] | None = None) -> Facts:
    scored = {
        tuple(run.parts): accuracy(run.model(), run.task)
        for run in scope or runs(experiments.SCOPE)
        if "norm" in run.parts
    }
    sizes = [*range(2, 33), 64]
    return {
        "wrong": sum(int((~correct(build(n), endpoint_task(complete(n)))).sum()) for n in sizes),
        "passed": int((scored["norm", "norm_bias"] > 0.75).sum()),
        "solved": int((scored["norm", "norm_bias"] == 1).sum()),
        "seeds": len(scored["norm",]),
        "without": scored["norm",].max().item(),
    }


def hierarchy(build: Build = parity_heads, trained: Sequence[Run] | None = None) -> Facts:
    cases = [(k, symbols) for k in range(1, MAX_K + 1) for symbols in (2, 3)]
    built = [(k, build(k, symbols), parity_task(k, symbols)) for k, symbols in cases]
    seeds, sums = range(seed_offset(), seed_offset() + 50), []
    for k in range(1, 7):
        sums += alternating_sum(
            Transformer(2, Architecture(k, 8), length=k + 3, seeds=seeds)
        ).tolist()
    for run in trained or runs(experiments.STAIRCASE):
        sums += run.alternating_sum.tolist() if run.heads <= run.k else []
    return {
        "wrong": sum(int((~correct(model, task)).sum()) for _, model, task in built),
        "inputs": sum(len(task) for _, _, task in built),
        "extra": max(model.architecture.heads - k for k, model, _ in built),
        "models": len(sums),
        "sum": max(map(abs, sums)),
    }


def staircase(trained: Sequence[Run] | None = None) -> Facts:
    cells = trained or runs(experiments.STAIRCASE)
    return {
        "too_few": sum(int((run.best == 1).sum()) for run in cells if run.heads <= run.k),
        "solved": [int((run.best == 1).sum()) for run in cells if run.heads == run.k + 1],
    }


CLAIMS = [
    Claim(
        id="S11",
        statement="With a bounded loss, training reaches the one-head optimum exactly.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The paper's trained heads stop short of it.",
        criterion="At its best moment, the best of 16 seeds is exactly optimal on the complete "
        "digraphs with n = 6, 8, 12 and 16, and the best of 32 on 18 of 20 random digraphs that "
        "tuning never saw. The first alone is partial support.",
        figure="selection-ceiling",
        measure=bounded,
        measured="{seeds[0]}, {seeds[1]}, {seeds[2]} and {seeds[3]} of 16 seeds are optimal on the "
        "complete digraphs. The best seed is optimal on {exact} of {graphs} random ones, and its "
        "largest excess of wrong inputs is {worst}.",
        judge=lambda f: verdict(all(f["seeds"]) and f["exact"] >= 18, all(f["seeds"])),
    ),
    Claim(
        id="S12",
        statement="A bias in the final layer norm lets one head pass the ceiling.",
        origin="ours",
        reconstructed=False,
        evidence="proof",
        reported="Outside the paper's theorem, whose model has no layer norm.",
        criterion="Our explicit weights make no error. On the complete digraph with n = 6, scored "
        "again in float64, a trained head with the bias passes 75% and none without it does.",
        figure="selection-scope",
        measure=norm_bias,
        measured="The explicit weights get {wrong} inputs wrong for n = 2 to 32 and 64. With the "
        "bias, {passed} of {seeds} trained heads pass 75% and {solved} reach 100%. Without it the "
        "best is {without:.1%}.",
        judge=lambda f: verdict(f["wrong"] == 0 and f["passed"] > 0 and f["without"] <= 0.75),
    ),
    Claim(
        id="S13",
        statement="k-ESP needs exactly k + 1 heads.",
        origin="paper",
        reconstructed=False,
        evidence="proof",
        reported="In the follow-up paper: an alternating sum rules out k heads, and an "
        "interpolation gives weights for k + 1.",
        criterion="With k + 1 heads the construction gets every input right, and with at most k "
        "the relative alternating sum is under 1e-6.",
        figure="selection-staircase",
        measure=hierarchy,
        measured=lambda f: (
            f"{f['wrong']} of {f['inputs']:,} inputs are wrong, for k = 1 to {MAX_K} and two or "
            f"three symbols. The sum is {bound(f['sum'], ROUNDING)} for {f['models']} random and "
            "trained models."
        ),
        judge=lambda f: verdict(f["wrong"] == 0 and f["extra"] == 1 and f["sum"] < ROUNDING),
    ),
    Claim(
        id="S14",
        statement="Training follows the staircase: it solves k-ESP with k + 1 heads, and never "
        "with fewer.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The theorem says which solutions exist, and not which ones training finds.",
        criterion="No seed solves k-ESP with k heads or fewer, and one of 16 does with k + 1, for "
        "each k up to 5. Up to k = 2 is partial support.",
        figure="selection-staircase",
        measure=staircase,
        measured=lambda f: (
            f"{f['too_few']} runs solve it with too few heads. With k + 1 heads, "
            f"{', '.join(map(str, f['solved']))} of 16 seeds do, for k = 1 to 5."
        ),
        judge=lambda f: verdict(
            not f["too_few"] and all(f["solved"]), not f["too_few"] and all(f["solved"][:2])
        ),
    ),
]
