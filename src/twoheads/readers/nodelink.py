"""Node-link JSON, as networkx and d3 write it."""

import json
from typing import Any

from twoheads.errors import InputError
from twoheads.readers.collect import Collector, clean, undirected

MAX_VALUES = 5_000_000  # `json` builds them all at once, at up to 100 bytes each
_KEPT = ("directed", "nodes", "edges", "links", "id", "name", "label", "source", "target")
_SHAPE = 'give {"nodes": [{"id": …}], "edges": [{"source": …, "target": …}]}, or an edge list'


def read(text: str, into: Collector) -> None:
    """Collect the graph of a node-link file."""
    graph, nodes = _parse(text), into.declared
    if not isinstance(graph, dict):
        raise InputError(f"The JSON is a list, such as a matrix, and not node-link data; {_SHAPE}.")
    lists = [graph[key] for key in ("edges", "links") if key in graph]
    if len(lists) != 1 or not all(isinstance(x, list) for x in [*lists, graph.get("nodes", [])]):
        raise InputError(f'The JSON is not node-link data, with "edges" or "links"; {_SHAPE}.')
    if "directed" not in graph:
        into.notice("directed", 'The JSON has no "directed", so edges run from source to target.')
    elif graph["directed"] not in (True, "1", "true"):
        raise undirected('"directed" is not true', "set it if each edge runs from source to target")
    for place, node in enumerate(graph.get("nodes", [])):
        node = node if isinstance(node, dict) else {"id": node}
        key = next((key for key in ("id", "name", "label") if key in node), None)
        label = _field(node, key, "Node", place) if key else str(place)
        into.declare(label, label)
    for place, edge in enumerate(lists[0]):
        into.arc(_field(edge, "source", "Edge", place), _field(edge, "target", "Edge", place))
    by_position = {str(i): label for i, label in enumerate(nodes)}
    ends = {end for arc in into.arcs for end in arc}
    if ends and ends <= by_position.keys() and not ends & nodes.keys():
        into.notice("positions", "The edges were read as positions in the list of nodes.")
        into.declared = by_position
    elif nodes:
        into.check_declared()


def _parse(text: str) -> Any:
    """The file without its other attributes. Numbers stay text, so 7.0 is not 7."""
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise InputError(
            f"The JSON has over {MAX_VALUES:,} commas and opening brackets, which is the limit; "
            "keep only the two ends of each arc."
        )
    try:
        return json.loads(
            text,
            object_hook=lambda item: {key: item[key] for key in _KEPT if key in item},
            parse_int=str,
            parse_float=str,
            parse_constant=str,
        )
    except json.JSONDecodeError as error:
        cause = error.msg.lower().removesuffix(" at")
        raise InputError(f"Line {error.lineno}: broken JSON ({cause}); mend it.") from None
    except RecursionError:
        raise InputError(f"The JSON nests too deeply; {_SHAPE}.") from None


def _field(item: Any, key: str, kind: str, place: int) -> str:
    value = item.get(key) if isinstance(item, dict) else None
    if isinstance(value, dict):  # d3 replaces the ends of a link by the nodes themselves
        value = value.get("id")
    if isinstance(value, list):  # networkx writes a tuple this way
        value = f"({', '.join(map(str, value))})"
    if not (label := "" if value is None else clean(str(value))):
        raise InputError(f'{kind} {place + 1} of the JSON has no "{key}"; {_SHAPE}.')
    return label.encode(errors="backslashreplace").decode()  # JSON can spell half a character
