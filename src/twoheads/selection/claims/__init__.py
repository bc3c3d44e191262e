"""Part I's claims. Each measurement takes what it measures as an argument, for tests to break."""

from twoheads.selection.claims import beyond, theory, trained

CLAIMS = [*theory.CLAIMS, *trained.CLAIMS, *beyond.CLAIMS]
