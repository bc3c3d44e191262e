"""Part I: one attention head cannot pick an arc's endpoint on a graph with a cycle, and two can.

>>> import networkx as nx
>>> graph = nx.DiGraph([("rock", "scissors"), ("scissors", "paper"), ("paper", "rock")])
>>> task = endpoint_task(graph)
>>> round(accuracy(one_head(minimum_feedback_arcs(graph).order), task).item(), 3)
0.833
>>> accuracy(two_heads(3), task).item()
1.0
"""

from twoheads.selection.certificates import alternating_sum, ranking
from twoheads.selection.constructions import biased_head, one_head, parity_heads, two_heads
from twoheads.selection.feedback import FeedbackArcs, minimum_feedback_arcs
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
from twoheads.selection.model import Activations, Architecture, Transformer, accuracy, correct
from twoheads.selection.report import Report, analyse
from twoheads.selection.task import Task, endpoint_task, parity_task
from twoheads.selection.training import Training, train

__all__ = [
    "Activations",
    "Architecture",
    "FeedbackArcs",
    "Graph",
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
    "minimum_feedback_arcs",
    "one_head",
    "parity_heads",
    "parity_task",
    "planted",
    "random_graph",
    "ranking",
    "read_graph",
    "tournament",
    "train",
    "two_heads",
]
