"""Part I: with attention alone, one head cannot pick an arc's endpoint on a cycle, and two can.

Read ``graphs``, ``task`` and ``model`` first, then ``constructions``, ``theory`` and ``training``.
``feedback`` finds the arcs that one head must get wrong, and ``report`` puts all this together for
one graph. ``experiments`` holds the stored runs.

>>> import networkx as nx
>>> from twoheads import selection
>>> graph = nx.DiGraph([("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")])
>>> task, best = selection.endpoint_task(graph), selection.minimum_feedback_arcs(graph)
>>> round(selection.accuracy(selection.one_head(best.order), task).item(), 3)
0.833
>>> selection.accuracy(selection.two_heads(3), task).item()
1.0
"""

from twoheads.selection.constructions import (
    MAX_K,
    biased_head,
    one_head,
    parity_gap,
    parity_heads,
    round_weights,
    two_heads,
)
from twoheads.selection.feedback.exact import FeedbackArcs, minimum_feedback_arcs
from twoheads.selection.feedback.ordering import greedy_order
from twoheads.selection.files import read_graph
from twoheads.selection.graphs import (
    Graph,
    as_graph,
    complete,
    cycle,
    planted,
    random_graph,
    tournament,
)
from twoheads.selection.model import (
    Activations,
    Architecture,
    Transformer,
    accuracy,
    correct,
    margins,
)
from twoheads.selection.report import Report, analyse
from twoheads.selection.task import Task, endpoint_task, parity_task
from twoheads.selection.theory.certificates import alternating_sum, ranking, violations
from twoheads.selection.theory.length import Lengths, lengths
from twoheads.selection.training import EVERY, Training, train

__all__ = [
    "EVERY",
    "MAX_K",
    "Activations",
    "Architecture",
    "FeedbackArcs",
    "Graph",
    "Lengths",
    "Report",
    "Task",
    "Training",
    "Transformer",
    "accuracy",
    "alternating_sum",
    "analyse",
    "as_graph",
    "biased_head",
    "complete",
    "correct",
    "cycle",
    "endpoint_task",
    "greedy_order",
    "lengths",
    "margins",
    "minimum_feedback_arcs",
    "one_head",
    "parity_gap",
    "parity_heads",
    "parity_task",
    "planted",
    "random_graph",
    "ranking",
    "read_graph",
    "round_weights",
    "tournament",
    "train",
    "two_heads",
    "violations",
]
