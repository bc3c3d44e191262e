"""The picture of a probe."""

import numpy as np
from matplotlib.figure import Figure

from twoheads.artifact.plots import COLOURS, HEAT, THEORY, figure
from twoheads.markov.language_models.probing import Probe


def draw_probe(found: Probe) -> Figure:
    """Each head's mass and selectivity, if it has heads, and the gap fraction in each alphabet."""
    scales = [("Mass", found.mass, 0), ("Selectivity", found.selectivity, 0.5)] * bool(found.heads)
    fig, ((*maps, gaps),) = figure(1, len(scales) + 1, height=3.8, squeeze=False)
    for ax, (title, values, low) in zip(maps, scales, strict=True):
        cells = ax.imshow(values.mean(0), cmap=HEAT, vmin=low, vmax=1, aspect="auto")
        fig.colorbar(cells, ax=ax, location="bottom", extend="min" if low else "neither")
        ax.set(title=title, xlabel="head", ylabel="layer")
        ax.locator_params(integer=True)
    style = {"color": COLOURS["two"], "alpha": 0.5}
    gaps.plot(np.stack([found.gap_fractions, found.tempered]), "o-", **style)
    gaps.axhline(found.uniform, label="uniform guess", **THEORY)
    gaps.set_xticks([0, 1], ["raw", "tempered"])
    gaps.set(title="Gap fraction", xlim=(-0.4, 1.4), ylim=(0, None))
    gaps.legend(loc="upper center", bbox_to_anchor=(0.5, -0.12))
    fig.suptitle(found.model, parse_math=False)
    return fig
