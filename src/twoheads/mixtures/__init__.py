"""Part III: how two heads learn a balanced orthogonal mixture by gradient flow.

Read ``task`` and ``model`` first, then ``settings``, ``flow`` and the closed forms in ``theory``.
``explicit`` checks the flow against the model, ``studies`` follows the margin along a flow, and
``experiments`` holds the stored runs.

>>> from twoheads.mixtures import run_flow
>>> flow = run_flow(components=3, width=1024)
>>> flow.outcome, flow.separation > 0
('learned', True)
"""

from typing import TYPE_CHECKING, Any

from twoheads.mixtures.flow.margin import Margin, max_margin
from twoheads.mixtures.flow.run import Flow, run_flow, train_together
from twoheads.mixtures.flow.trajectory import Trajectory
from twoheads.mixtures.settings import Settings
from twoheads.mixtures.task import Population, population
from twoheads.mixtures.theory import Admissibility, admissibility

if TYPE_CHECKING:
    from twoheads.mixtures.model import TwoHeadModel

__all__ = [
    "Admissibility",
    "Flow",
    "Margin",
    "Population",
    "Settings",
    "Trajectory",
    "TwoHeadModel",
    "admissibility",
    "max_margin",
    "population",
    "run_flow",
    "train_together",
]


def __getattr__(name: str) -> Any:
    # Only the explicit model needs torch, whose import takes longer than a whole flow.
    if name == "TwoHeadModel":
        from twoheads.mixtures.model import TwoHeadModel

        return TwoHeadModel
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
