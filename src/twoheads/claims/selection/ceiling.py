"""S11, S12, S15 and S16: the ceiling reached, and broken by a bias in the norm."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, verdict
from twoheads.artifact.statistics import quantile, share
from twoheads.claims.selection import SOMETIMES, Build, counts, listed
from twoheads.selection import experiments
from twoheads.selection.constructions import biased_head
from twoheads.selection.graphs import complete
from twoheads.selection.model import accuracy, correct
from twoheads.selection.task import endpoint_task
from twoheads.selection.theory.length import Lengths, lengths

EXPLAINED, KEPT = 0.8, 0.95  # what the construction's form must explain, and score


def bounded(source: Source) -> Facts:
    drawn, control = source.runs(experiments.RANDOM), source.runs(experiments.CONTROL)
    full = source.runs(experiments.CEILING)
    return {
        "full": {run.vertices: share(run.excess == 0) for run in full},
        "exact": share([run.excess.min() == 0 for run in drawn]),
        "worst": max(run.excess.min() for run in drawn),
        "control": share([run.excess.min() == 0 for run in control]),
        "missed": np.median([run.excess.min() for run in control]),
    }


def _reaches_the_optimum(f: Facts) -> Verdict:
    full = np.mean([each.count > 0 for each in f["full"].values()]) > 0.5
    drawn = f["control"].high < 0.5 < f["exact"].low
    return verdict(full and drawn, full or drawn)


def norm_bias(source: Source, build: Build = biased_head) -> Facts:
    scored = {
        tuple(run.parts): accuracy(run.model(), run.task)
        for run in source.runs(experiments.SCOPE)
        if "norm" in run.parts
    }
    sizes = [*range(2, 33), 64]
    return {
        "wrong": sum(int((~correct(build(n), endpoint_task(complete(n)))).sum()) for n in sizes),
        "passed": share(scored["norm", "norm_bias"] > 0.75),
        "solved": int((scored["norm", "norm_bias"] == 1).sum()),
        "without": scored["norm",].max().item(),
    }


def escape(source: Source) -> Facts:
    runs = source.runs(experiments.ESCAPE)
    steps = np.concatenate([run.first_step(0.75) for run in runs])
    return {
        "solved": {run.vertices: share(run.final == 1) for run in runs},
        "passed": share(np.isfinite(steps)),
        "early": int((steps <= 600).sum()),
    }


def _escapes(f: Facts) -> Verdict:
    sizes = [each.value >= SOMETIMES for each in f["solved"].values()]
    return verdict(all(sizes), sum(sizes) > len(sizes) / 2)


def _by_sign_alone(parts: Lengths) -> Tensor:
    """What the sign of the biases' difference explains, on a complete digraph, without its size."""
    u, v = parts.graph.arcs.T
    joint = (parts.length - parts.product(0 * parts.bias))[..., 1]
    return torch.cosine_similarity(joint, (parts.bias[:, v] - parts.bias[:, u]).sign()).square()


def product(source: Source, heights: Callable[[Lengths], Tensor] = lambda x: x.bias) -> Facts:
    generator, rows = np.random.default_rng(source.offset), []
    for run in source.runs(experiments.ESCAPE):
        parts = lengths(run.model("final"), run.graph)
        own = heights(parts)
        shuffled = torch.from_numpy(generator.permuted(own.numpy(), axis=1))
        scores = [parts.accuracy(parts.product(each)) for each in (own, shuffled)]
        shares = [parts.explained(own), _by_sign_alone(parts)]
        rows.append(np.column_stack([*shares, *scores])[run.final > 0.75])
    columns = map(quantile, np.concatenate(rows).T)
    return dict(zip(("explained", "sign", "kept", "shuffled"), columns, strict=True))


CLAIMS = [
    Claim(
        id="S11",
        statement="With a bounded loss, the best of 16 or 32 seeds, at its best moment, reaches "
        "the one-head optimum exactly on most small digraphs. With cross-entropy, in as many "
        "steps, it does not.",
        origin="ours",
        source="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The paper's trained heads stop short of the optimum. The loss is Zhang and "
        "Sabuncu's generalised cross-entropy.",
        criterion="Some seed is optimal on over half of the complete digraphs. On the random "
        "digraphs, which tuning never saw, the interval for the share with an optimal seed lies "
        "above one half, and with cross-entropy below it. Either sentence alone is partial "
        "support. The interval is over graphs, which share their seeds; a rerun changes the seeds "
        "and keeps the graphs.",
        figure="selection-ceiling",
        measure=bounded,
        measured=lambda f: (
            f"On the complete digraphs with n = {listed(f['full'])}, the numbers of optimal seeds "
            f"are {counts(f['full'])}. The best of 32 seeds is optimal on "
            f"{f['exact'].count} of {f['exact'].total} random digraphs with 8 to 32 vertices, and "
            f"its largest excess of wrong inputs is {f['worst']}. With cross-entropy it is optimal "
            f"on {f['control'].count}, and its median excess is {f['missed']:g}."
        ),
        estimates=lambda f: [
            Estimate.of("Share of random digraphs, with the bounded loss", f["exact"], 0.5),
            Estimate.of("Share of random digraphs, with cross-entropy", f["control"], 0.5),
        ],
        judge=_reaches_the_optimum,
    ),
    Claim(
        id="S12",
        statement="A bias in the final layer norm lets one head pass the ceiling.",
        origin="ours",
        source="ours",
        reconstructed=False,
        evidence="proof",
        reported="This lies outside the paper's theorem, whose model has no layer norm.",
        criterion="Our explicit weights make no error. Trained with the bounded loss on the "
        "complete digraph with n = 6, at least one head in eight passes 75% at its best moment "
        "with the bias, and none does without it.",
        figure="selection-scope",
        measure=norm_bias,
        measured="The explicit weights get {wrong} inputs wrong, on the complete digraphs with 2 "
        "to 32 and 64 vertices. With the bias, {passed.count} of {passed.total} trained heads pass "
        "75%, and {solved} reach 100%. Without it, the best reaches {without:.1%}.",
        estimates=lambda f: [Estimate.of("Share of seeds above 75%", f["passed"], SOMETIMES)],
        judge=lambda f: verdict(
            f["wrong"] == 0 and f["passed"].value >= SOMETIMES and f["without"] <= 0.75
        ),
    ),
    Claim(
        id="S15",
        statement="Followed by PyTorch's default layer norm, which has a bias, one head trained "
        "with plain cross-entropy solves a complete digraph in at least one run of eight, at each "
        "size from 4 to 16 vertices that we tried.",
        origin="ours",
        source="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The paper trains with a layer norm, and its heads stay under 75%. We do not know "
        "whether that norm has a bias, or where it stands.",
        criterion="At every size, at least one seed in eight is at 100% after 8,000 steps. At over "
        "half of the sizes is partial support.",
        figure="selection-escape",
        measure=escape,
        measured=lambda f: (
            f"For n = {listed(f['solved'])}, the numbers of seeds that end at 100% are "
            f"{counts(f['solved'])}. In all, "
            f"{f['passed'].count} of the {f['passed'].total} heads pass 75% at some moment, and "
            f"{f['early']} of them do so within 600 steps."
        ),
        estimates=lambda f: [
            Estimate.of(f"Share of seeds at 100% for n = {n}", each, SOMETIMES)
            for n, each in f["solved"].items()
        ],
        judge=_escapes,
    ),
    Claim(
        id="S16",
        statement="Trained heads that pass the ceiling use the length to compare the endpoints' "
        "biases, as our construction does: it tells whether the wanted endpoint's is higher.",
        origin="ours",
        source="ours",
        reconstructed=False,
        evidence="sampled",
        reported="In the construction, the length varies as the product of the selector's sign and "
        "the biases' difference. We prove that every solution's length must vary in that "
        "direction, but not by how much, or in that way alone.",
        criterion="Take every head of S15 that ends above 75%, and the part of its length that "
        "depends on both arc and selector. For the median head, the product explains 80% of that "
        "part's variance, and put in its place it scores 95%. With the biases shuffled among the "
        "vertices in the product, the median head falls to 75% or less.",
        figure="selection-length",
        measure=product,
        measured="For the median of {kept.total} heads, the product explains "
        "{explained.value:.0%} of the variance. With it in place the median head scores "
        "{kept.value:.0%}, and with shuffled biases {shuffled.value:.0%}. The difference's sign "
        "alone explains {sign.value:.0%}, so this test does not show that its size matters.",
        estimates=lambda f: [
            Estimate.of("Median share of the variance explained", f["explained"], EXPLAINED),
            Estimate.of("Median accuracy with the product", f["kept"], KEPT),
            Estimate.of("Median accuracy with shuffled biases", f["shuffled"], 0.75),
        ],
        judge=lambda f: verdict(
            f["explained"].value >= EXPLAINED
            and f["kept"].value >= KEPT
            and f["shuffled"].value <= 0.75
        ),
    ),
]
