"""What one head and two can do on a reader's own graph."""

from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np
from torch import Tensor

from twoheads.errors import InputError, check_int
from twoheads.selection import training
from twoheads.selection.constructions import one_head, two_heads
from twoheads.selection.feedback.cycles import short_cycle
from twoheads.selection.feedback.exact import FeedbackArcs, minimum_feedback_arcs
from twoheads.selection.graphs import Graph, as_graph
from twoheads.selection.model import Architecture, correct
from twoheads.selection.task import endpoint_task
from twoheads.tables import html_table

MAX_VERTICES = 5_000  # the one-head construction then holds 800 MB of weights
SCORING = 2.5e11  # arithmetic operations: about 15 s on one slow core
WIDTH, SEEDS = 24, 8  # of the trained models
STACK, MAX_TRAINING = 500_000, 10_000_000  # numbers in a step: of all seeds, and of a lone one


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of :func:`analyse`. It prints as text, and shows as a table in a notebook.

    Attributes:
        graph: The graph.
        cycle: The labels along one directed cycle, or nothing if there is none.
        feedback_arcs: The minimum feedback arc set, or bounds on it.
        one_head_accuracy: Of the one-head construction, built on the best order found.
        two_head_accuracy: Of the two-head construction.
        inputs_scored: On how many inputs both were measured: all, or a sample.
        trained: The runs with one head and with two, if they were asked for.
        one_head_interval: After a sample, a 95% interval for the accuracy on all inputs.
        two_head_interval: The same for two heads. Both are None if all inputs were scored.
    """

    graph: Graph
    cycle: tuple[str, ...]
    feedback_arcs: FeedbackArcs
    one_head_accuracy: float
    two_head_accuracy: float
    inputs_scored: int
    trained: tuple[training.Training, ...] = ()
    one_head_interval: tuple[float, float] | None = None
    two_head_interval: tuple[float, float] | None = None

    @property
    def acyclic(self) -> bool:
        """Whether the graph has no cycle, which is when one attention-only head can solve it."""
        return not self.cycle

    @property
    def one_head_ceiling(self) -> float:
        """No attention-only head, of any width, is right on a larger share of all inputs."""
        return 1 - self.feedback_arcs.lower / (2 * self.graph.m)

    @property
    def order(self) -> tuple[str, ...]:
        """The labels, in an order with ``feedback_arcs.upper`` backward arcs."""
        return tuple(self.graph.labels[v] for v in self.feedback_arcs.order)

    @property
    def sampled(self) -> bool:
        """Whether the constructions were scored on a sample of the inputs."""
        return self.inputs_scored < 2 * self.graph.m

    def to_dict(self) -> dict[str, Any]:
        """What ``twoheads graph --json`` prints."""
        graph, found = self.graph, self.feedback_arcs
        backward = graph.arcs[graph.backward(found.order)].tolist()
        facts = {
            "vertices": graph.n,
            "arcs": graph.m,
            "acyclic": self.acyclic,
            "cycle": list(self.cycle),
            "feedback_arcs": {"lower": found.lower, "upper": found.upper},
            "one_head_ceiling": self.one_head_ceiling,
            "one_head_accuracy": self.one_head_accuracy,
            "two_head_accuracy": self.two_head_accuracy,
            "one_head_interval": self.one_head_interval and list(self.one_head_interval),
            "two_head_interval": self.two_head_interval and list(self.two_head_interval),
            "inputs": 2 * graph.m,
            "inputs_scored": self.inputs_scored,
            "sampled": self.sampled,
            "order": list(self.order),
            "backward_arcs": [[graph.labels[u], graph.labels[v]] for u, v in backward],
        }
        for name, run in zip(("one_head_trained", "two_head_trained"), self.trained, strict=False):
            scores = {"final": run.final.tolist(), "best": run.best.tolist()}
            facts[name] = {"seeds": list(run.seeds), **scores}
        return facts

    def plot(self) -> Any:
        """A matplotlib figure: the graph with its backward arcs, beside the accuracies."""
        from twoheads.selection.drawing import draw_report

        return draw_report(self, [short(label, 13) for label in self.graph.labels])

    def _rows(self) -> list[tuple[str, str]]:
        graph, found, inputs = self.graph, self.feedback_arcs, 2 * self.graph.m
        rows = [("Graph", f"{graph.n:,} vertices, {graph.m:,} arc{'s' * (graph.m > 1)}")]
        if self.acyclic:
            rows.append(("One head", "can solve it: there is no cycle"))
        else:
            rows.append(("One head", "cannot solve it by attention alone, at any width"))
            steps = [short(label) for label in (*self.cycle, self.cycle[0])]
            if len(steps) > 12:
                steps[8:-2] = [f"({len(steps) - 10:,} more)"]
            rows.append(("Cycle", " → ".join(steps)))
        size, ceiling = f"{found.upper:,}, proved", _percent(self.one_head_ceiling)
        if not found.exact:
            size = f"between {found.lower:,} and {found.upper:,} (a bracket: time ran out)"
            reached = _percent(1 - found.upper / inputs)
            ceiling = f"at most {ceiling}; the best order found gives {reached}"
        rows.append(("Minimum feedback arc set", size))
        if found.upper:
            arcs = graph.arcs[graph.backward(found.order)][:4]
            shown = [f"{short(graph.labels[u])} → {short(graph.labels[v])}" for u, v in arcs]
            rows.append(("Backward arcs", ", ".join(shown + ["…"] * (found.upper > 4))))
        scope = f"a random sample of {self.inputs_scored:,} of the" if self.sampled else "all"
        one = _estimate(self.one_head_accuracy, self.one_head_interval)
        two = _estimate(self.two_head_accuracy, self.two_head_interval)
        rows += [
            ("One-head ceiling", ceiling),
            ("One head, built", f"{one} on {scope} {inputs:,} inputs"),
            ("Two heads, built", f"{two} on the same inputs"),
        ]
        for name, run in zip(("One head", "Two heads"), self.trained, strict=False):
            low, high, best = (
                _percent(float(x)) for x in (run.final.min(), run.final.max(), run.best.max())
            )
            final = high if low == high else f"{low} to {high}"
            seeds = f"{len(run.seeds)} seed{'s' * (len(run.seeds) > 1)}"
            rows.append((f"{name}, trained", f"{final} with {seeds}; best moment {best}"))
        return rows

    def __repr__(self) -> str:
        return "\n".join(f"{name:<26}{value}" for name, value in self._rows())

    def _repr_html_(self) -> str:
        return html_table(self._rows())


def analyse(
    graph: Graph | nx.DiGraph,
    seconds: float | None = 30,
    *,
    train: bool = False,
    steps: int = 1000,
    seed: int = 0,
    progress: bool = False,
) -> Report:
    """Find the one-head ceiling of a graph, and score both constructions by forward passes.

    Args:
        graph: A graph of at most 5,000 vertices.
        seconds: The time limit of the feedback arc set solver, or None for no limit.
        train: Also train models with one head and with two: eight seeds, or fewer on a large graph.
        steps: The number of training steps.
        seed: The first training seed, and the seed of the sample that a large graph is scored on.
        progress: Show the progress of the training on standard error.

    Examples:
        >>> from twoheads.selection import analyse, cycle
        >>> analyse(cycle(3))
        Graph                     3 vertices, 3 arcs
        One head                  cannot solve it by attention alone, at any width
        Cycle                     0 → 1 → 2 → 0
        Minimum feedback arc set  1, proved
        Backward arcs             2 → 0
        One-head ceiling          83.33%
        One head, built           83.33% on all 6 inputs
        Two heads, built          100% on the same inputs
    """
    graph = as_graph(graph)
    check_int("The number of vertices", graph.n, 2, MAX_VERTICES)
    check_int("steps", steps, 1)
    check_int("seed", seed, 0, 2**32 - SEEDS)
    seeds = training_seeds(graph, seed) if train else range(0)

    found = minimum_feedback_arcs(graph, seconds)
    task = endpoint_task(_sample(graph, seed))
    one, two = correct(one_head(found.order), task)[0], correct(two_heads(graph.n), task)[0]
    sampled = len(task) < 2 * graph.m
    return Report(
        graph,
        tuple(graph.labels[v] for v in short_cycle(graph.n, graph.arcs)),
        found,
        one.double().mean().item(),
        two.double().mean().item(),
        len(task),
        tuple(_train(graph, heads, seeds, steps, progress) for heads in (1, 2) if train),
        _interval(one) if sampled else None,
        _interval(two) if sampled else None,
    )


def training_seeds(graph: Graph, first: int) -> range:
    """As many seeds as train in about a minute, and at least one. A huge graph is refused."""
    size = 2 * graph.m * graph.n
    if size > MAX_TRAINING:
        raise InputError(
            f"The graph is too large to train on: vertices times arcs is {size // 2:,}, and the "
            f"limit is {MAX_TRAINING // 2:,}. Leave out the training, or give a part of the graph."
        )
    return range(first, first + min(SEEDS, max(1, STACK // size)))


def short(label: str, length: int = 30) -> str:
    """A label for display: on one line, with no control characters, and cut to length."""
    label = "".join(c if c.isprintable() or c in "\u200c\u200d" else ascii(c)[1:-1] for c in label)
    return label if len(label) <= length else label[: length - 1] + "…"


def _sample(graph: Graph, seed: int) -> Graph:
    """The arcs to score. The count depends on the graph alone, and not on the machine's speed."""
    # One head multiplies each input by three n × n matrices, and the rest is linear in n.
    affordable = int(SCORING / (6 * graph.n * (graph.n + 50))) // 2
    if graph.m <= affordable:
        return graph
    return Graph(graph.labels, np.random.default_rng(seed).permutation(graph.arcs)[:affordable])


def _interval(right: Tensor) -> tuple[float, float]:
    """A 95% interval for the accuracy, from whether each input of the sampled arcs is right.

    Arcs are what is drawn, so an arc's two inputs are not independent. The accuracy is the mean of
    the shares of arcs with at least one right and with both, and each gets a 97.5% exact interval.
    """
    from scipy.stats import binomtest  # slow to load

    counts = right.view(-1, 2).sum(1)
    shares = (binomtest(int((counts >= least).sum()), len(counts)) for least in (1, 2))
    low, high = np.mean([share.proportion_ci(0.975) for share in shares], axis=0)
    return float(low), float(high)


def _train(graph: Graph, heads: int, seeds: range, steps: int, progress: bool) -> training.Training:
    shape = Architecture(heads=heads, width=WIDTH, residual=True, norm=True)
    loss = "bounded" if heads == 1 else "cross-entropy"  # only one head must give up on inputs
    task, q = endpoint_task(graph), (0.05, 1.0)
    return training.train(task, shape, seeds=seeds, steps=steps, loss=loss, q=q, progress=progress)


def _estimate(share: float, interval: tuple[float, float] | None) -> str:
    if interval is None:
        return _percent(share)
    return f"{_percent(share)} (95% interval {_percent(interval[0])} to {_percent(interval[1])})"


def _percent(share: float) -> str:
    """Two decimals, or as many more as it takes not to round up to 100%."""
    if share == 1:
        return "100%"
    return next(text for places in range(2, 20) if (text := f"{share:.{places}%}")[:3] != "100")
