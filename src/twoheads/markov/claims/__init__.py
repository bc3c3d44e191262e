"""The claims of Part II."""

from twoheads.markov.claims import learning, representation

CLAIMS = [*representation.CLAIMS, *learning.CLAIMS]
