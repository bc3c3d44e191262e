"""Tables of hand-built and random models, which are scored as they are asked for."""

import itertools
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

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
from twoheads.selection.theory.precision import enough_bits

Build = Callable[..., Transformer]  # a construction, or a stand-in for it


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
