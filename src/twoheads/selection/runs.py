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
from twoheads.selection.constructions import one_head
from twoheads.selection.model import Architecture, Transformer, correct
from twoheads.selection.task import Task, endpoint_task
from twoheads.selection.theory import certificates
from twoheads.selection.training import EVERY

__all__ = ["GraphRun", "random_head_table", "runs", "seed_table", "small_graph_table"]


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


def random_head_table(two_hop: bool = False) -> pd.DataFrame:
    """A row for each untrained head that tests the ranking, on the complete digraph with n = 4.

    ``norm`` is 1 with a residual and a norm, and ``arcs_right`` counts the fully right arcs.
    """
    graph, frames, first = graphs.complete(4), [], 0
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


def small_graph_table(two_hop: bool = False) -> pd.DataFrame:
    """The built head on every digraph with up to four vertices, from its best order by brute force.

    Graphs that agree in every column share a row, and ``graphs`` counts them.
    """
    frames = []
    for n in (2, 3, 4):
        every, orders = graphs.complete(n), list(itertools.permutations(range(n)))
        task = endpoint_task(every, two_hop)
        has = np.array(list(itertools.product((0, 1), repeat=every.m)))[1:]  # [graph, arc]
        backward = has @ np.transpose([every.backward(order) for order in orders])
        right = torch.cat([correct(one_head(order, two_hop), task) for order in orders])
        wrong = (~right).unflatten(1, (-1, 2)).sum(2).numpy()[backward.argmin(1)]
        columns = {"vertices": n, "arcs": has.sum(1), "feedback_arcs": backward.min(1)}
        frames.append(pd.DataFrame(columns | {"wrong_inputs": (has * wrong).sum(1)}))
    counted = pd.concat(frames).value_counts().sort_index().reset_index(name="graphs")
    return counted.assign(model="built", heads=1, family="all")
