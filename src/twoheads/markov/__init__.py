"""Part II: two layers with one head each are an induction head of any order.

Read ``task``, ``model`` and ``scoring`` first, then ``constructions``, ``training`` and
``inspection``. ``mechanism`` tests what training builds, ``bottleneck`` is why one layer fails, and
``language_models`` sets the task to pretrained models. ``experiments`` holds the stored runs.

>>> from twoheads import markov
>>> tokens = markov.sample_chains(1, 40, order=2).tokens[0]
>>> model = markov.construct(order=2, length=40)
>>> bool(abs(model.predict(tokens)[-1] - markov.kgram(tokens, order=2)[-1]).max() < 1e-8)
True
"""

from typing import Any

from twoheads.markov.constructions.checkpoint import export
from twoheads.markov.constructions.checks import (
    Case,
    Smoothed,
    all_sequences,
    bits_needed,
    near_misses,
    planted_case,
    wrong_shares,
)
from twoheads.markov.constructions.comparison import Comparison, compare, encode
from twoheads.markov.constructions.kinds import (
    construct,
    highest_order,
    paper_parameters,
    sharpness,
)
from twoheads.markov.constructions.spelling import Spelling
from twoheads.markov.constructions.windows import KINDS, Stream, cosine_gap, total_weight
from twoheads.markov.constructions.witnesses import lead, witness
from twoheads.markov.inspection.circuits import (
    circuit,
    ideal_attention,
    lag_profile,
    noise_losses,
    pattern,
)
from twoheads.markov.inspection.heads import InductionScores, induction_scores
from twoheads.markov.inspection.patching import patch
from twoheads.markov.language_models.probing import Probe, probe
from twoheads.markov.model import Architecture, Layer, Trace, Transformer
from twoheads.markov.scoring import Score, evaluate
from twoheads.markov.task.chains import Chains, sample_chains
from twoheads.markov.task.counting import divergence, kgram, laplace, match_map, successor_counts
from twoheads.markov.task.tasks import RandomChains, Task
from twoheads.markov.training.descent import Descent, two_stage
from twoheads.markov.training.loop import Trained, train
from twoheads.markov.training.recipe import Recipe

__all__ = [
    "KINDS",
    "Architecture",
    "Case",
    "Chains",
    "Comparison",
    "Descent",
    "InductionScores",
    "Layer",
    "Probe",
    "RandomChains",
    "Recipe",
    "Score",
    "Smoothed",
    "Spelling",
    "Stream",
    "Task",
    "Trace",
    "Trained",
    "Transformer",
    "all_sequences",
    "benchmark",
    "bits_needed",
    "circuit",
    "compare",
    "construct",
    "cosine_gap",
    "divergence",
    "encode",
    "evaluate",
    "export",
    "highest_order",
    "ideal_attention",
    "induction_scores",
    "kgram",
    "lag_profile",
    "laplace",
    "lead",
    "match_map",
    "near_misses",
    "noise_losses",
    "paper_parameters",
    "patch",
    "pattern",
    "planted_case",
    "probe",
    "sample_chains",
    "sharpness",
    "successor_counts",
    "total_weight",
    "train",
    "two_stage",
    "witness",
    "wrong_shares",
]


def __getattr__(name: str) -> Any:
    """The benchmark reads stored runs, of which the rest of the part knows nothing."""
    if name != "benchmark":
        raise AttributeError(f"module 'twoheads.markov' has no attribute {name!r}")
    from twoheads.markov.experiments.benchmarking import benchmark

    return benchmark
