"""Part II: two layers with one head each are an induction head of any order.

>>> from twoheads import markov
>>> tokens = markov.sample_chains(1, 40, order=2).tokens[0]
>>> model = markov.construct(order=2, length=40)
>>> bool(abs(model.predict(tokens)[-1] - markov.kgram(tokens, order=2)[-1]).max() < 1e-8)
True
"""

from twoheads.markov.chains import Chains, sample_chains
from twoheads.markov.constructions import Stream, construct
from twoheads.markov.counting import kgram, laplace
from twoheads.markov.descent import Descent, two_stage
from twoheads.markov.model import Architecture, Layer, Trace, Transformer
from twoheads.markov.sequences import Comparison, compare
from twoheads.markov.training import Recipe, Trained, train

__all__ = [
    "Architecture",
    "Chains",
    "Comparison",
    "Descent",
    "Layer",
    "Recipe",
    "Stream",
    "Trace",
    "Trained",
    "Transformer",
    "compare",
    "construct",
    "kgram",
    "laplace",
    "sample_chains",
    "train",
    "two_stage",
]
