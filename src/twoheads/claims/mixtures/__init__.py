"""The claims of Part III. We have only the paper's abstract, so the model that they test is ours.

The abstract says "with high probability", and "for every K". :func:`usually` is how we read that.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts
from twoheads.artifact.statistics import share
from twoheads.artifact.store import Run
from twoheads.claims import chosen
from twoheads.mixtures.experiments import COMPONENTS, CONTROL
from twoheads.mixtures.task import Array

ByCount = dict[int, Array]  # for each K, one value a seed
USUALLY = "over 90% of all runs, and over 80% at each K"
SETTING = "We run 40 seeds at each of K = 2, 3, 4, 5, 8 and 16, with width 1,024."
SKIPPED = "The control, which is not judged, skips stage 2 (K = 3, widths 16 to 4,096)."
from_abstract = partial(Claim, source="abstract", reconstructed=True)


def by_count(runs: list[Run], value: Callable[[Run], Array]) -> ByCount:
    """A value of each seed of these runs."""
    counts = sorted({run.components for run in runs})
    return {k: np.concatenate([value(run) for run in runs if run.components == k]) for k in counts}


def joined(values: ByCount) -> Array:
    return np.concatenate(list(values.values()))


def with_control(value: Callable[[Run], Array], source: Source) -> Facts:
    """A value of each seed in the ``SETTING``, and of each seed of the control."""
    runs, control = source.runs(COMPONENTS), chosen(source, CONTROL, attention=False)
    return {"runs": by_count(runs, value), "control": joined(by_count(control, value))}


def usually(what: str, flags: ByCount, control: ArrayLike | None = None) -> list[Estimate]:
    """The conditions of ``USUALLY``, and a control's share, which is only reported."""
    return [
        Estimate.of(f"Share {what}", share(joined(flags)), 0.9),
        *(Estimate.of(f"The same at K = {k}", share(each), 0.8) for k, each in flags.items()),
        *([] if control is None else [Estimate.of("The same in the control", share(control))]),
    ]


def counted(flags: ByCount | ArrayLike) -> str:
    """A share as a person would say it."""
    found = share(joined(flags) if isinstance(flags, dict) else flags)
    amount = {0: "none of the", found.total: "all"}.get(found.count, f"{found.count} of the")
    return f"{amount} {found.total:,}"
