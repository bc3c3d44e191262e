"""Part I's experiments in a sweep: what they take, and the columns that they give."""

from typing import Any

from twoheads.artifact._runs.layout import Column, Layout, Takes
from twoheads.baselines import KINDS
from twoheads.errors import InputError
from twoheads.selection import graphs
from twoheads.selection.model import Architecture
from twoheads.selection.rivals import OURS, train_rival
from twoheads.selection.runs import train_on_graph, train_on_parity
from twoheads.selection.task import endpoint_task
from twoheads.selection.theory.precision import bits_needed, float32_accuracy
from twoheads.selection.training import LOSSES, check_fits

_FAMILIES = ("tournament", "complete", "cycle", "random", "planted")
_PARTS = ("residual", "norm", "norm_bias", "untied", "output_bias")
_SHAPE = {"heads": Takes("attention heads", 1, 64), "width": Takes("the dimension d", 1, 4096)}
_VERTICES = {"vertices": Takes("vertices of the graph", 2, graphs.MAX_FAMILY)}
_FINAL = {"final": Column("accuracy after the last step")}
_BEST = {"best": Column("accuracy at the best moment")}


def _check_graph(setting: dict[str, Any]) -> None:
    if len(setting["q"]) != 2:
        raise InputError(f"q must be two numbers, the first and the last, not {setting['q']}.")
    heads, width, mlp = setting["heads"], setting["width"], setting["mlp"]
    shape = Architecture(heads, width, mlp=mlp, **dict.fromkeys(setting["parts"], True))
    graph = graphs.family(*(setting[k] for k in ("family", "vertices", "size", "graph_seed")))
    check_fits(endpoint_task(graph, setting["two_hop"]), shape, 1, setting["dtype"])


LAYOUTS = {
    train_on_graph: Layout(
        takes={
            "family": Takes("the kind of graph", choices=_FAMILIES),
            **_VERTICES,
            "size": Takes("arcs of a random graph, or feedback arcs of a planted one", 0),
            "graph_seed": Takes("picks a random or planted graph", 0),
            "two_hop": Takes("the 2-hop form of the task"),
            **_SHAPE,
            "parts": Takes("what is added to attention", choices=_PARTS),
            "mlp": Takes("hidden units of an MLP, or 0 for none", 0, 16384),
            "loss": Takes("what is minimised", choices=LOSSES),
            "q": Takes("the bounded loss's first and last exponent", 1e-12, 1),
            "keep": Takes("what else the cache keeps", choices=(False, True, "final", "chances")),
        },
        columns={
            **_FINAL,
            **_BEST,
            "ceiling": Column("one head's limit, 1 − |MFAS|/2m", lambda run: run.ceiling),
            "arcs": Column("m, the arcs of the graph", lambda run: run.graph.m),
            "feedback_arcs": Column("|MFAS|, or the fewest found", lambda run: run["optimum"]),
            "weights": Column("the size of the model"),
        },
        check=_check_graph,
        ignored=["keep"],
    ),
    train_on_parity: Layout({"k": Takes("bits in the input", 1, 16), **_SHAPE}, _FINAL | _BEST),
    bits_needed: Layout(
        {"vertices": Takes("vertices of the graph", 2, 8192)},
        {"bits": Column("the shortest mantissa with which the two narrow heads stay right")},
    ),
    float32_accuracy: Layout(
        {"vertices": Takes("vertices of the graph", 2, 65536)},
        {"accuracy": Column("of the two narrow heads on hard inputs, in float32")},
    ),
    train_rival: Layout(
        {"model": Takes("the kind of model", choices=(*OURS, *KINDS)), **_VERTICES},
        {**_FINAL, "weights": Column("the size of the model", lambda run: run["size"])},
    ),
}
