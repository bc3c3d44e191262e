"""Stored runs read back, and the tables that the figures draw."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch

from twoheads.artifact.experiment import Experiment
from twoheads.artifact.seeds import by_seed, seeds_of
from twoheads.artifact.store import Run
from twoheads.selection import graphs
from twoheads.selection.model import Architecture, Transformer
from twoheads.selection.runs.live import (
    biased_head_table,
    built_head_table,
    parity_table,
    random_head_table,
    small_graph_table,
    two_head_table,
)
from twoheads.selection.task import Task, endpoint_task
from twoheads.selection.theory.length import lengths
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


def length_table(
    done: Iterable[Run], heads: Callable[[Any], Transformer] = lambda run: run.model("final")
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
