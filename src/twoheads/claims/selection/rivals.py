"""S17: other architectures on the same task."""

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, verdict
from twoheads.artifact.statistics import share
from twoheads.selection import experiments

MOST = 0.75


def rivals(source: Source) -> Facts:
    runs = source.runs(experiments.RIVALS)
    two, _, gru, stock = (share(run["final"] == 1) for run in runs)
    return {"two": two, "gru": gru, "stock": stock, "one": np.max(runs[1]["final"])}


CLAIMS = [
    Claim(
        id="S17",
        statement="A GRU and a stock transformer, of about the size of our two heads, fit every "
        "input of a complete digraph in most seeds.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="The ceiling is a theorem about one head with attention alone. The stock "
        "transformer has two heads and an MLP. Both rivals may simply memorise the 180 inputs.",
        criterion="On 10 vertices, after 600 steps, over three quarters of the seeds of each kind "
        "end at 100%.",
        figure="markov-rivals",
        measure=rivals,
        measured="Of {gru.total} seeds each, {gru.count} GRUs and {stock.count} stock transformers "
        "end at 100%, and so do {two.count} models with our two heads. One head of that size ends "
        "at {one:.0%} at best.",
        judge=lambda f: verdict(min(f["gru"].value, f["stock"].value) > MOST),
        estimates=lambda f: [
            Estimate.of("Share of GRUs at 100%", f["gru"], MOST),
            Estimate.of("Share of stock transformers at 100%", f["stock"], MOST),
        ],
    )
]
