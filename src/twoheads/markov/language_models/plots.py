"""The picture of a probe."""

import numpy as np
from matplotlib.figure import Figure

from twoheads.artifact.plots import COLOURS, HEAT, THEORY, figure
from twoheads.markov.language_models.probing import Probe


def draw_probe(found: Probe) -> Figure:
    """Each head's mass and selectivity, and the gap fraction in each alphabet."""
    fig, (*maps, gaps) = figure(1, 3, height=3.8, width_ratios=[3, 3, 2])
    scales = {"Mass": (found.mass, 0), "Selectivity": (found.selectivity, 0.5)}
    for ax, (title, (values, low)) in zip(maps, scales.items(), strict=True):
        cells = ax.imshow(values.mean(0), cmap=HEAT, vmin=low, vmax=1, aspect="auto")
        fig.colorbar(cells, ax=ax, location="bottom", extend="min" if low else "neither")
        ax.set(title=title, xlabel="head", ylabel="layer")
        ax.locator_params(integer=True)
    gaps.plot(
        np.stack([found.gap_fractions, found.tempered]), "o-", color=COLOURS["two"], alpha=0.5
    )
    gaps.axhline(1, **THEORY)
    gaps.set_xticks([0, 1], ["raw", "tempered"])
    gaps.set(title="Gap fraction", xlim=(-0.4, 1.4), ylim=(0, None))
    fig.suptitle(found.model, parse_math=False)
    return fig
