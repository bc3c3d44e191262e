"""Stored runs read back, and the tables that the figures draw."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from twoheads.artifact.experiment import Experiment
from twoheads.artifact.seeds import by_seed, seeds_of
from twoheads.artifact.store import Run
from twoheads.selection import graphs
from twoheads.selection.constructions import (
    MAX_K,
    biased_head,
    one_head,
    parity_heads,
    round_weights,
    two_heads,
)
from twoheads.selection.feedback.exact import minimum_feedback_arcs
from twoheads.selection.model import Architecture, Transformer, correct, margins
from twoheads.selection.task import Task, endpoint_task, parity_task
from twoheads.selection.theory import certificates
from twoheads.selection.theory.length import lengths
from twoheads.selection.theory.precision import enough_bits
from twoheads.selection.training import EVERY

__all__ = [
    "GraphRun",
    "biased_head_table",
    "built_head_table",
    "length_table",
    "parity_table",
    "random_head_table",
    "runs",
    "seed_table",
    "small_graph_table",
    "two_head_table",
]

Build = Callable[..., Transformer]  # a construction, or a stand-in for it


class GraphRun(Run):
    """A training run on a graph, with what follows from its parameters and arrays."""

    @property
    def graph(self) -> graphs.Graph:
        return graphs.family(self.family, self.vertices, self.size, self.graph_seed)

    @property
    def arcs(self) -> int:
        """The number of the graph's arcs."""
        return self.graph.m

    @property
    def feedback_arcs(self) -> int:
        """The size of its minimum feedback arc set."""
        return int(self.optimum)

    @property
    def task(self) -> Task:
        return endpoint_task(self.graph, self.two_hop)

    @property
    def ceiling(self) -> float:
        """The best accuracy that one head can have on this graph."""
        return 1 - int(self.optimum) / (2 * self.graph.m)

    @property
    def excess(self) -> np.ndarray:
        """Each seed's wrong inputs at its best moment, beyond those that one head must have."""
        return np.rint((1 - self.best) * 2 * self.graph.m).astype(int) - self.optimum

    @property
    def moments(self) -> np.ndarray:
        """The step of each row of ``history``."""
        return np.minimum(EVERY * np.arange(len(self.history)), self.steps)

    @property
    def _shape(self) -> Architecture:
        return Architecture(self.heads, self.width, mlp=self.mlp, **dict.fromkeys(self.parts, True))

    def first_step(self, level: float) -> np.ndarray:
        """For each seed, the first checked step with an accuracy above ``level``, or infinity."""
        return np.where(self.history > level, self.moments[:, None], np.inf).min(0)

    def model(self, moment: str = "best") -> Transformer:
        """The kept weights of all seeds, from the "best" or the "final" moment, in float64."""
        length = self.task.tokens.shape[1]
        model = Transformer(self.vertices, self._shape, length=length, seeds=range(self.seeds))
        for name, weight in model.requires_grad_(False).weights.items():
            weight.copy_(torch.from_numpy(self.arrays[f"{moment}.{name}"]))
        return model


def runs(experiment: Experiment, jobs: Sequence[dict[str, Any]] | None = None) -> list[Run]:
    """These runs of an experiment, or its published ones. A bad job is refused before any runs."""
    return experiment.many(jobs)


def seed_table(done: Iterable[Run], *names: str, **more: Callable[[Any], Any]) -> pd.DataFrame:
    """A row for each seed of these runs, with its ``final_accuracy`` and ``best_accuracy``.

    Each of the ``names`` is an attribute of a run, and each of ``more`` a function of it. Either
    makes a column from one value, or from one for each seed. A repeated run counts once.

    >>> from twoheads.selection.experiments import TWO_HOP
    >>> from twoheads.selection.runs import runs, seed_table
    >>> seed_table(runs(TWO_HOP), "vertices", "heads").iloc[17, :3].astype(int).to_dict()
    {'vertices': 4, 'heads': 2, 'seed': 1}
    """
    frames = []
    for run in done:
        columns = {name: getattr(run, name) for name in names}
        columns["seed"] = seeds_of(run.parameters)
        columns |= {f"{moment}_accuracy": run[moment].round(6) for moment in ("final", "best")}
        columns |= {name: function(run) for name, function in more.items()}
        frames.append(pd.DataFrame(by_seed(run, columns)))
    return pd.concat(frames).drop_duplicates(ignore_index=True)


def random_head_table(two_hop: bool = False, seed: int = 0) -> pd.DataFrame:
    """A row for each untrained head that tests the ranking, on the complete digraph with n = 4.

    ``norm`` is 1 with a residual and a norm, and ``arcs_right`` counts the fully right arcs.
    """
    graph, frames, first = graphs.complete(4), [], seed
    task = endpoint_task(graph, two_hop)
    for width, count in ((2, 500), (8, 500), (64, 50), (256, 4)):
        for norm in (False, True):
            shape = Architecture(1, width, residual=norm, norm=norm)
            seeds = range(first, first := first + count)
            model = Transformer(4, shape, length=task.tokens.shape[1], seeds=seeds)
            model.requires_grad_(False).weights["token"].mul_(2)  # so that tokens matter
            right = correct(model, task).unflatten(1, (-1, 2)).numpy()
            columns: dict[str, Any] = {"width": width, "norm": int(norm), "seed": seeds}
            columns |= {"wrong_inputs": (~right).sum((1, 2)), "arcs_right": right.all(2).sum(1)}
            columns["violations"] = certificates.violations(model, graph).numpy()
            frames.append(pd.DataFrame(columns))
    return pd.concat(frames).assign(model="random", heads=1, vertices=graph.n, arcs=graph.m)


def small_graph_table(two_hop: bool = False, build: Build = one_head) -> pd.DataFrame:
    """The built head on every digraph with up to four vertices, from its best order by brute force.

    Graphs that agree in every column share a row, and ``graphs`` counts them.
    """
    frames = []
    for n in (2, 3, 4):
        every, orders = graphs.complete(n), list(itertools.permutations(range(n)))
        task = endpoint_task(every, two_hop)
        has = np.array(list(itertools.product((0, 1), repeat=every.m)))[1:]  # [graph, arc]
        backward = has @ np.transpose([every.backward(order) for order in orders])
        models = [build(order, two_hop) for order in orders]
        right = torch.cat([correct(model, task) for model in models])
        wrong = (~right).unflatten(1, (-1, 2)).sum(2).numpy()[backward.argmin(1)]
        columns = {"vertices": n, "arcs": has.sum(1), "feedback_arcs": backward.min(1)}
        columns["width"] = max(model.architecture.width for model in models)
        frames.append(pd.DataFrame(columns | {"wrong_inputs": (has * wrong).sum(1)}))
    counted = pd.concat(frames).value_counts().sort_index().reset_index(name="graphs")
    return counted.assign(model="built", heads=1, family="all")


def _scored(model: Transformer, task: Task) -> dict[str, Any]:
    wrong = int((~correct(model, task)).sum())
    shape = {"heads": model.architecture.heads, "width": model.architecture.width}
    return {"model": "built", "vertices": task.vertices, **shape, "wrong_inputs": wrong}


def built_head_table(seed: int = 0, build: Build = one_head) -> pd.DataFrame:
    """The built head on 30 random digraphs, 36 shuffled transitive tournaments and a complete one.

    Every DAG is a subgraph of the transitive tournament of its order.
    """
    sizes = [(5 + i % 8, 2 * (5 + i % 8) + i // 3) for i in range(30)]
    cases = [("random", graphs.random_graph(n, m, seed + i)) for i, (n, m) in enumerate(sizes)]
    generator = np.random.default_rng(seed)
    for every in map(graphs.complete, range(5, 41)):
        forward = every.arcs[~every.backward(generator.permutation(every.n))]
        cases.append(("tournament", graphs.Graph(every.labels, forward)))
    rows = []
    for family, graph in [*cases, ("complete", graphs.complete(16))]:
        best = minimum_feedback_arcs(graph)
        row = {"family": family, "arcs": graph.m, "feedback_arcs": best.lower, "graphs": 1}
        rows.append(row | _scored(build(best.order), endpoint_task(graph)))
    return pd.DataFrame(rows)


def two_head_table(build: Build = two_heads) -> pd.DataFrame:
    """Two built heads on the complete digraphs up to n = 40: wide, and narrow and rounded."""
    rows = []
    for n in range(2, 41):
        task, bits = endpoint_task(graphs.complete(n)), enough_bits(n)
        rows.append({"test": "one-hot"} | _scored(build(n, one_hot=True), task))
        rounded = _scored(round_weights(build(n), bits), task)
        rows.append({"test": "proved bits", "mantissa_bits": bits} | rounded)
    return pd.DataFrame(rows)


def biased_head_table(build: Build = biased_head) -> pd.DataFrame:
    """The built head with a biased norm, on the complete digraphs with 2 to 32 and 64 vertices."""
    sizes = [*range(2, 33), 64]
    return pd.DataFrame(_scored(build(n), endpoint_task(graphs.complete(n))) for n in sizes)


def parity_table(seed: int = 0, build: Build = parity_heads, sharpness: float = 10) -> pd.DataFrame:
    """Built models for k-ESP, and the alternating sums of random ones with k and k + 1 heads.

    The random queries are multiplied by ``sharpness``: near uniform attention, every sum is tiny.
    """
    built, frames, seeds = [], [], range(seed, seed + 50)
    for symbols, k in itertools.product((2, 3), range(1, MAX_K + 1)):
        model, task = build(k, symbols), parity_task(k, symbols)
        row = {"k": k, "inputs": len(task), "logit_gap": margins(model, task).median().item()}
        built.append(_scored(model, task) | row)
    for k, extra in itertools.product(range(1, 7), (0, 1)):
        model = Transformer(2, Architecture(k + extra, 8), length=k + 3, seeds=seeds)
        model.requires_grad_(False).weights["query"].mul_(sharpness)
        sums = {"seed": seeds, "alternating_sum": certificates.alternating_sum(model).numpy()}
        frames.append(pd.DataFrame(sums).assign(model="random", vertices=2, k=k, heads=k + extra))
    return pd.concat([pd.DataFrame(built), *frames]).rename(columns={"vertices": "symbols"})


def length_table(
    done: Iterable[Run], heads: Build = lambda run: run.model("final")
) -> pd.DataFrame:
    """A row for each head with a biased norm that ends above 75% on its complete digraph.

    It holds the shares of the variance in the joint part of the length that the biases' difference,
    its sign alone and the two together explain, and the accuracy with the first fit in that part's
    place.
    """
    frames = []
    for run in done:
        parts, (u, v) = lengths(heads(run), run.graph), run.graph.arcs.T
        joint = (parts.length - parts.product(0 * parts.bias))[..., 1]
        rise = parts.bias[:, v] - parts.bias[:, u]
        both = torch.stack([rise, rise.sign()], -1)
        fit = (both @ both.pinverse() @ joint[..., None])[..., 0]
        scores = {
            "explained_by_product": parts.explained(parts.bias),
            "explained_by_sign": torch.cosine_similarity(joint, rise.sign()).square(),
            "explained_by_both": torch.cosine_similarity(joint, fit).square(),
            "product_accuracy": parts.accuracy(parts.product(parts.bias)),
        }
        columns = by_seed(run, {name: x.numpy().round(6) for name, x in scores.items()})
        frames.append(seed_table([run], "vertices", "steps").assign(**columns))
    return pd.concat(frames).query("final_accuracy > 0.75").drop_duplicates(ignore_index=True)
