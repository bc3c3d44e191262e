"""What one run of each of Part I's experiments takes and computes."""

import math
from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
import torch

from twoheads import baselines
from twoheads.artifact.parameters import Dtype, Parameter, Rate, Seed, Seeds, Steps
from twoheads.artifact.store import Arrays
from twoheads.errors import InputError, check_int, check_name
from twoheads.selection import graphs
from twoheads.selection.constructions import round_weights, two_heads
from twoheads.selection.feedback.exact import minimum_feedback_arcs
from twoheads.selection.model import Architecture, Transformer, accuracy
from twoheads.selection.task import Task, endpoint_task, layout, parity_task
from twoheads.selection.theory import certificates
from twoheads.selection.theory.precision import hard_task
from twoheads.selection.training import LOSSES, check_fits, train

_FAMILIES = ("tournament", "complete", "cycle", "random", "planted")
_PARTS = ("residual", "norm", "norm_bias", "untied", "output_bias")
_KEPT = (False, True, "final", "chances")
OURS = {
    "two heads": Architecture(2, 16, residual=True, norm=True),
    "one head": Architecture(1, 22, residual=True, norm=True),
}
MAX_RIVAL = 100  # vertices; a step on all the inputs of many more would not fit in 2 GB
MODELS = (*OURS, *baselines.KINDS)
Vertices = Annotated[int, Parameter("vertices of the graph", 2, graphs.MAX_FAMILY)]
Heads = Annotated[int, Parameter("attention heads", 1, 64)]
Width = Annotated[int, Parameter("the dimension d", 1, 4096)]


def train_on_graph(
    *,
    family: Annotated[str, Parameter("the kind of graph", choices=_FAMILIES)],
    vertices: Vertices,
    size: Annotated[int, Parameter("arcs if it is random, or feedback arcs if planted", 0)] = 0,
    graph_seed: Annotated[int, Parameter("picks a random or planted graph", 0)] = 0,
    two_hop: Annotated[bool, Parameter("the 2-hop form of the task")] = False,
    heads: Heads = 1,
    width: Width = 16,
    parts: Annotated[Sequence[str], Parameter("added to attention", choices=_PARTS)] = _PARTS[:2],
    mlp: Annotated[int, Parameter("hidden units of an MLP, or 0 for none", 0, 16384)] = 0,
    loss: Annotated[str, Parameter("what is minimised", choices=LOSSES)] = "cross-entropy",
    q: Annotated[
        Sequence[float], Parameter("the bounded loss's first and last exponent", 1e-12, 1)
    ] = (0.5, 0.9),
    steps: Steps = 600,
    rate: Rate = 0.02,
    decay: Annotated[bool, Parameter("the rate falls linearly to zero")] = False,
    seed: Seed = 0,
    seeds: Seeds = 16,
    keep: Annotated[bool | str, Parameter("what else the cache keeps", choices=_KEPT)] = False,
    dtype: Dtype = "float32",
    device: str = "cpu",
) -> dict[str, Any]:
    """``parts`` names the architecture's options. ``keep`` also returns the weights.

    With ``keep="final"`` it returns only the last ones. With ``keep="chances"`` it returns none,
    but the probability of each right answer, at the final moment and at the best.
    """
    check_name("value of keep", str(keep), map(str, _KEPT))
    graph = graphs.family(family, vertices, size, graph_seed)
    task = endpoint_task(graph, two_hop)
    shape = Architecture(heads, width, mlp=mlp, **dict.fromkeys(parts, True))
    done = train(
        task,
        shape,
        seeds=range(seed, seed + seeds),
        steps=steps,
        rate=rate,
        decay=decay,
        loss=loss,
        q=(q[0], q[1]),
        device=device,
        dtype=dtype,
    )
    out: dict[str, Any] = {"final": done.final, "best": done.best, "history": done.history}
    out |= {"optimum": minimum_feedback_arcs(graph).upper, "weights": done.model.size}
    # With this, the miniatures notice any change in the weights.
    out["checksum"] = sum(weight.abs().sum() for weight in done.model.parameters())
    models = {"final": done.model, "best": done.best_model}
    if heads == 1 and not certificates.outside_scope(shape):
        out["violations"] = sum(certificates.violations(m, graph) for m in models.values())
    for moment, model in models.items():
        kept = dict(model.weights) if keep in (True, moment) else {}
        if keep == "chances":
            every = model.trace(task).logits.softmax(-1)
            kept["chances"] = every[:, range(len(task)), task.answers]
        out |= {f"{moment}.{k}": array.to(getattr(torch, dtype)) for k, array in kept.items()}
    return out


def check_graph_run(setting: dict[str, Any]) -> None:
    if len(setting["q"]) != 2:
        raise InputError(f"q must be two numbers, the first and the last, not {setting['q']}.")
    heads, width, mlp = setting["heads"], setting["width"], setting["mlp"]
    shape = Architecture(heads, width, mlp=mlp, **dict.fromkeys(setting["parts"], True))
    family, n, size = setting["family"], setting["vertices"], setting["size"]
    check_int("The number of vertices", n, 2, 1_000_000)
    check_int("size", size, 0)
    # The memory is judged on a task with no data, since making a large graph takes seconds.
    pairs = n * (n - 1) // 2
    arcs = {"tournament": pairs, "cycle": n, "random": size, "planted": pairs + size}
    inputs = 2 * min(arcs.get(family, 2 * pairs), 2 * pairs)
    tokens = torch.empty(inputs, layout(setting["two_hop"]).length, device="meta")
    hollow = Task(tokens, tokens[:, 0], ("",) * (n + 3))
    check_fits(hollow, shape, setting.get("seeds", 1), setting["dtype"])
    graphs.family(family, n, size, setting["graph_seed"])  # which checks its own parameters


def train_on_parity(
    *,
    k: Annotated[int, Parameter("bits in the input", 1, 16)],
    heads: Heads,
    width: Width = 16,
    steps: Steps = 2000,
    rate: Rate = 0.01,
    seed: Seed = 0,
    seeds: Seeds = 16,
    dtype: Dtype = "float32",
    device: str = "cpu",
) -> dict[str, Any]:
    done = train(
        parity_task(k),
        Architecture(heads, width, residual=True, norm=True),
        seeds=range(seed, seed + seeds),
        steps=steps,
        rate=rate,
        device=device,
        dtype=dtype,
    )
    out = {"final": done.final, "best": done.best, "history": done.history}
    return out | {"alternating_sum": certificates.alternating_sum(done.model)}


def train_rival(
    *,
    model: Annotated[str, Parameter("the kind of model", choices=MODELS)],
    vertices: Annotated[int, Parameter("vertices of the complete digraph", 2, MAX_RIVAL)] = 10,
    steps: Steps = 600,
    rate: Rate = 0.01,  # as good as 0.003, 0.03 or 0.1 for each model, on seeds 500 and 501
    seed: Seed = 0,
    seeds: Seeds = 6,
    dtype: Dtype = "float32",
    device: str = "cpu",
) -> dict[str, Any]:
    """Any kind of model on a complete digraph, at the size of two heads."""
    check_int("vertices", vertices, 2, MAX_RIVAL)
    shape: Any
    task = endpoint_task(graphs.complete(vertices))
    if model in OURS:
        shape = OURS[model]
    else:
        size = Transformer(vertices, OURS["two heads"]).size
        make = baselines.of_size(model, size, vertices + 3, vertices, 4, layers=1)
        shape = lambda: baselines.Last(make())  # noqa: E731
    done = train(
        task,
        shape,
        seeds=range(seed, seed + seeds),
        steps=steps,
        rate=rate,
        device=device,
        dtype=dtype,
        progress=False,
    )
    checksum = sum(weight.detach().abs().sum().cpu() for weight in done.model[0].parameters())
    size = baselines.count_parameters(done.model[0])
    return {"final": done.final, "size": size, "checksum": checksum}


def bits_needed(*, vertices: Annotated[int, Parameter("vertices of the graph", 2, 8192)]) -> Arrays:
    """The shortest mantissa that works, coming down one bit at a time from a generous one."""
    model, task = two_heads(vertices), hard_task(vertices, np.arange(vertices))
    for bits in range(2 * math.ceil(math.log2(vertices)) + 2, 0, -1):
        if accuracy(round_weights(model, bits), task) < 1:
            return {"bits": np.array(bits + 1)}
    return {"bits": np.array(1)}


def float32_accuracy(
    *, vertices: Annotated[int, Parameter("vertices of the graph", 2, 65536)], seed: Seed = 0
) -> Arrays:
    """The accuracy on up to 2,000 hard inputs when the arithmetic, too, is in float32."""
    tails = np.random.default_rng(seed).permutation(vertices)[:500]
    return {"accuracy": accuracy(two_heads(vertices).float(), hard_task(vertices, tails)).numpy()}
