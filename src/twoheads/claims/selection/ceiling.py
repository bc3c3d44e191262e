"""S11, S12 and S15 to S17: the ceiling reached, and broken by a bias in the norm."""

from typing import Any

import numpy as np

from twoheads.artifact.experiment import Source, pooled
from twoheads.artifact.ledger import Check, Claim, Estimate, Facts, withdrawn
from twoheads.artifact.statistics import quantile, share
from twoheads.claims import chosen
from twoheads.claims.selection import counts
from twoheads.selection import experiments
from twoheads.selection.constructions import biased_head
from twoheads.selection.runs import biased_head_table, length_table
from twoheads.selection.runs.live import Build


def bounded(source: Source) -> Facts:
    studies = [source.runs(each) for each in (experiments.RANDOM, experiments.CONTROL)]
    least = np.array([[run.excess.min() for run in done] for done in studies])
    return {"exact": share(least[0] == 0), "control": share(least[1] == 0), "least": least.min()}


def norm_bias(source: Source, build: Build = biased_head) -> Facts:
    (biased,) = chosen(source, experiments.SCOPE, parts=["norm", "norm_bias"])
    (plain,) = chosen(source, experiments.SCOPE, parts=["norm"])
    wrong = biased_head_table(build).wrong_inputs.sum()
    return {"wrong": wrong, "passed": share(biased.best > 0.75), "without": plain.best.max()}


def escape(source: Source) -> Facts:
    done = source.runs(experiments.ESCAPE)
    sizes = {n: share(pooled(done, "final", vertices=n) == 1) for n in (r.vertices for r in done)}
    return {"solved": share(pooled(done, "final") == 1), "sizes": sizes}


def product(source: Source, **heads: Any) -> Facts:
    rows = length_table(source.runs(experiments.ESCAPE), **heads)
    whole, sign = rows.explained_by_product, rows.explained_by_sign
    gain = quantile((whole - sign) / (1 - sign))
    both = rows.explained_by_both.median()
    return {"product": quantile(whole), "sign": sign.median(), "both": both, "gain": gain}


CLAIMS = [
    Claim(
        id="S11",
        statement="With a bounded loss, the best of 32 seeds reaches the one-head optimum exactly "
        "on most random digraphs with 8 to 32 vertices and 4n arcs. With cross-entropy, in as many "
        "steps, it does not.",
        reported="The paper's trained heads stop short of the optimum. The loss is Zhang and "
        "Sabuncu's generalised cross-entropy.",
        criterion="Some seed, at its best moment, is optimal on over half of the graphs with the "
        "bounded loss, and on under half with cross-entropy. Tuning saw none of these graphs. The "
        "interval is over graphs, which are drawn independently but share their seeds. A rerun "
        "changes the seeds and keeps the graphs.",
        figure="selection-ceiling",
        measure=bounded,
        measured="At its best moment it is optimal on {exact.count} of {exact.total} graphs, and "
        "with cross-entropy on {control.count}.",
        conditions=lambda f: [
            Check("No head beats the optimum", f["least"] >= 0),
            Estimate.of("Share of graphs, with the bounded loss", f["exact"], 0.5),
            Estimate.of("Share of graphs, with cross-entropy", f["control"], 0.5, "below"),
        ],
    ),
    Claim(
        id="S12",
        statement="A bias in the final layer norm lets one head pass the ceiling.",
        evidence="proof",
        reported="This lies outside the paper's theorem, whose model has no layer norm.",
        criterion="Our explicit weights make no error. Without the bias, no head trained with the "
        "bounded loss passes 75% on the complete digraph with 6 vertices.",
        figure="selection-scope",
        measure=norm_bias,
        measured="Our explicit weights get {wrong} inputs wrong, on complete digraphs with up to "
        "64 vertices. With the bias, {passed.count} of {passed.total} trained heads pass 75%. "
        "Without it, the best reaches {without:.0%}.",
        conditions=lambda f: [
            Check("The explicit weights get every input right", f["wrong"] == 0),
            Check("No head passes 75% without the bias", f["without"] <= 0.75),
            Estimate.of("Share of trained heads that pass 75% with the bias", f["passed"]),
        ],
    ),
    Claim(
        id="S15",
        statement="Followed by PyTorch's default layer norm, which has a bias, one head trained "
        "with plain cross-entropy solves a complete digraph in over a fifth of the runs on 4, 6, "
        "10 and 16 vertices, taken together.",
        reported="The paper trains with a layer norm, and its heads stay under 75%. We do not know "
        "whether that norm has a bias, or where it stands.",
        criterion="With equally many seeds at each of four sizes, over a fifth of all runs are at "
        "100% after 8,000 steps. We claim no share for each size: on 4 vertices, pilots solved "
        "5 of 48, and we cannot show that the share there reaches one in eight.",
        figure="selection-escape",
        measure=escape,
        measured=lambda f: (
            f"Of {f['solved'].total} runs, {f['solved'].count} end at 100%. Size by size, the "
            f"counts are {counts(f['sizes'])}."
        ),
        conditions=lambda f: [
            Estimate.of("Share of all runs at 100%", f["solved"], 1 / 5),
            *(Estimate.of(f"Share at 100% for n = {n}", each) for n, each in f["sizes"].items()),
        ],
    ),
    Claim(
        id="S16",
        statement="In trained heads that pass the ceiling, as in our construction, the length "
        "varies in proportion to the difference of the endpoints' biases.",
        reported="In the construction, the length varies as the product of the selector's sign and "
        "the biases' difference. On each 2-cycle that a head gets fully right, we prove that it "
        "must vary in that direction, but not by how much.",
        criterion="Take every head of S15 that ends above 75%, and the part of its length that "
        "depends on both arc and selector. For the median head, the product explains over 80% of "
        "that part's variance. It also leaves under half as much unexplained as a fit that keeps "
        "only the difference's sign.",
        figure="selection-length",
        measure=product,
        measured="For the median of {product.total} heads, a multiple of the difference explains "
        "{product.value:.0%} of the variance that depends on both arc and selector. Its sign alone "
        "explains {sign:.0%}, and the two together {both:.0%}.",
        conditions=lambda f: [
            Estimate.of("Median share of the variance explained", f["product"], 0.8),
            Estimate.of("Median fall in unexplained variance, from the sign's fit", f["gain"], 0.5),
        ],
    ),
    withdrawn(
        "S17",
        "A GRU and a stock transformer, of about the size of our two heads, fit every input of a "
        "complete digraph in most seeds.",
        "It says little: models of that size may simply memorise the 180 inputs.",
    ),
]
