"""The minimum feedback arc set: the fewest arcs that any order of the vertices turns backwards.

Every order pays exactly one arc of each 2-cycle, and need pay none between strong components.
What is left is solved a component at a time. Orders give upper bounds, and sets of cycles that
must each lose an arc give lower bounds. The work stops when the two meet or the time is up.
"""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass

import networkx as nx
import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array

from twoheads.errors import check_positive
from twoheads.selection.feedback.cycles import (
    Cycle,
    disjoint_cycles,
    strong_components,
    violated_cycles,
)
from twoheads.selection.feedback.ordering import anneal, backward, peel
from twoheads.selection.graphs import Graph, as_graph

HUGE = 20_000  # past this many arcs in a component, a time limit is better spent on the order


@dataclass(frozen=True)
class FeedbackArcs:
    """Bounds on the size of a minimum feedback arc set.

    Attributes:
        lower: No order has fewer backward arcs.
        upper: The number of backward arcs in ``order``.
        order: The indices of the vertices, from first to last.
    """

    lower: int
    upper: int
    order: tuple[int, ...]

    @property
    def exact(self) -> bool:
        """Whether ``order`` is proved optimal."""
        return self.lower == self.upper

    def __repr__(self) -> str:
        size = f"exactly {self.upper}" if self.exact else f"between {self.lower} and {self.upper}"
        return f"<FeedbackArcs: {size}, with an order of {len(self.order)} vertices>"


def minimum_feedback_arcs(graph: Graph | nx.DiGraph, seconds: float | None = None) -> FeedbackArcs:
    """Find an order of the vertices with the fewest backward arcs, and prove that it is best.

    The problem is NP-hard. After ``seconds`` the answer is a bracket round the optimum; with no
    limit it is exact, however long that takes. A run that ends well within its limit returns the
    same order each time.

    >>> import networkx as nx
    >>> from twoheads.selection import minimum_feedback_arcs
    >>> minimum_feedback_arcs(nx.cycle_graph(5, nx.DiGraph))
    <FeedbackArcs: exactly 1, with an order of 5 vertices>
    """
    if seconds is not None:
        check_positive("seconds", seconds)
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    graph = as_graph(graph)
    n, arcs = graph.n, graph.arcs
    mutual = np.isin(arcs @ [n, 1], arcs @ [1, n])
    single = arcs[~mutual]
    groups = _components(n, single)
    parts = [_Component(single[rows]) for rows in groups]
    # Cheap bounds for every component come first, so that a hard one cannot starve the others.
    for stage, share in ((_Component.estimate, 0.5), (_Component.solve, 1.0)):
        unsolved = [part for part in parts if not part.solved]
        end = _after(share, deadline)
        for i, part in enumerate(unsolved):
            stage(part, _after(1 / (len(unsolved) - i), end))

    kept = np.ones(len(single), dtype=bool)
    for rows, part in zip(groups, parts, strict=True):
        kept[rows] = ~backward(part.order, part.arcs)
    order = peel(n, single[kept])
    lower = int(mutual.sum()) // 2 + sum(part.lower for part in parts)
    return FeedbackArcs(lower, int(backward(order, arcs).sum()), tuple(order))


def _after(share: float, deadline: float) -> float:
    """The moment at which this share of the remaining time will have passed."""
    now = time.monotonic()
    return now + share * (deadline - now)


def _components(n: int, arcs: np.ndarray) -> list[list[int]]:
    """The rows of the arcs inside each strong component, the smallest component first."""
    inside: dict[int, list[int]] = {}
    for row, (tail, head) in enumerate(strong_components(n, arcs)[arcs].tolist()):
        if tail == head:
            inside.setdefault(tail, []).append(row)
    return sorted(inside.values(), key=len)


class _Component:
    """A strong component without 2-cycles, with the best bounds found for it so far."""

    def __init__(self, arcs: np.ndarray) -> None:
        vertices, renumbered = np.unique(arcs, return_inverse=True)
        self.n, self.arcs = len(vertices), renumbered.reshape(-1, 2)
        self.order = peel(self.n, self.arcs)
        self.lower, self.upper = 1, int(backward(self.order, self.arcs).sum())
        self.cycles: set[Cycle] = set()

    @property
    def solved(self) -> bool:
        return self.lower >= self.upper

    def estimate(self, deadline: float) -> None:
        """Bounds that need no solver: a short descent, and cycles that share no arc."""
        self.search(self.order, sweeps=10, heat=0.0, deadline=_after(0.4, deadline))
        through = self.arcs[backward(self.order, self.arcs)]
        packed = disjoint_cycles(self.n, self.arcs, through, deadline)
        self.lower = max(self.lower, packed)

    def solve(self, deadline: float) -> None:
        """Close the gap from both sides, cheap methods first."""
        if len(self.arcs) <= HUGE or deadline == math.inf:
            self.cover(integral=False, deadline=_after(0.5, deadline))
            self.search(self.order, sweeps=200, heat=0.2, deadline=_after(0.3, deadline))
            self.cover(integral=True, deadline=_after(0.7, deadline))
        sweeps = 400
        while not self.solved and time.monotonic() < deadline:
            self.search(self.order, sweeps=sweeps, heat=0.2, deadline=deadline)
            sweeps *= 2

    def search(self, start: Sequence[int], *, sweeps: int, heat: float, deadline: float) -> None:
        """Anneal from an order, and keep the result if it is the best yet."""
        if self.solved:
            return
        order = anneal(
            start, self.arcs, sweeps=sweeps, heat=heat, goal=self.lower, deadline=deadline
        )
        if (count := int(backward(order, self.arcs).sum())) < self.upper:
            self.order, self.upper = order, count

    def cover(self, *, integral: bool, deadline: float) -> None:
        """Cut every known cycle as cheaply as possible, add the cycles that survive, and repeat.

        Each round solves a relaxation of the whole problem, so its value is a lower bound. Arcs
        may be cut by fractions unless ``integral``.
        """
        cut = np.zeros(len(self.arcs))
        if not self.cycles:
            self.cycles = violated_cycles(self.n, self.arcs, cut, deadline)
        while not self.solved and (seconds := deadline - time.monotonic()) > 0:
            result = milp(
                np.ones(len(cut)),
                constraints=LinearConstraint(self._incidence(), lb=1),
                bounds=Bounds(0, 1),
                integrality=int(integral),
                options={"time_limit": seconds, "mip_rel_gap": 0},
            )
            # An interrupted linear programme bounds nothing; an interrupted search tree does.
            bound = result.fun if result.success else result.mip_dual_bound if integral else None
            if bound is not None and math.isfinite(bound):
                self.lower = max(self.lower, math.ceil(bound - 1e-3))
            if result.x is None:
                return
            cut = result.x.round() if integral else result.x.clip(0, 1)
            repaired = peel(self.n, self.arcs[cut < 0.5])
            self.search(repaired, sweeps=10, heat=0.0, deadline=deadline)
            if self.solved:
                return
            survivors = violated_cycles(self.n, self.arcs, cut, deadline) - self.cycles
            if not survivors:
                return
            self.cycles |= survivors

    def _incidence(self) -> csr_array:
        cycles = sorted(self.cycles)
        columns = np.concatenate(cycles, dtype=np.int32)
        starts = np.cumsum([0, *map(len, cycles)], dtype=np.int32)
        shape = (len(cycles), len(self.arcs))
        return csr_array((np.ones(len(columns)), columns, starts), shape=shape)
