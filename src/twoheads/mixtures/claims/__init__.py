"""The claims of Part III. We have only the paper's abstract, so every one is reconstructed."""

from twoheads.mixtures.claims import attention, readouts

CLAIMS = sorted([*attention.CLAIMS, *readouts.CLAIMS], key=lambda claim: int(claim.id[1:]))
