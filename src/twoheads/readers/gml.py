"""GML, read token by token. Vertices are named by their labels, or else by their ids."""

import html
import re
from collections.abc import Iterator

from twoheads.errors import InputError
from twoheads.readers.collect import Collector, at_line, clean, quoted, undirected
from twoheads.readers.text import MAX_LINE, line_at

_TOKEN = re.compile(r'#[^\r\n]*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')
_CHARACTER = re.compile(r"&(#\d{1,7}|#x[\da-fA-F]{1,6}|\w+);")
_KEPT = ("id", "label", "name", "source", "target", "directed")
_CURE = "mend it, or export the graph again"
MAX_DEPTH = 200


def read(text: str, into: Collector) -> None:
    """Collect the one graph of a GML file."""
    graphs = 0
    graph: dict[str, str] = {}
    fields: dict[str, str] = {}
    place, shown = [0], 0
    with at_line(lambda: line_at(text, place[0])):
        for path, value in _entries(text, place):
            if place[0] > shown + MAX_LINE:
                into.progress(place[0] - shown)
                shown = place[0]
            match [key.lower() for key in path]:
                case ["graph"]:
                    if (graphs := graphs + 1) > 1:
                        raise InputError("a second graph ends; keep one in the file.")
                case ["graph", "directed"]:
                    graph[path[-1]] = value
                case ["graph", "node" | "edge" as kind, key] if key in _KEPT:
                    if path[-1] in fields:
                        raise InputError(f"the {kind} has a second {key}; keep one.")
                    fields[path[-1]] = value
                case ["graph", "node" | "edge" as kind]:
                    fields = _lowered(fields)
                    for key in ("id",) if kind == "node" else ("source", "target"):
                        if not fields.get(key):
                            raise InputError(f"the {kind} has no {key}; add one.")
                    if kind == "node":
                        label = fields.get("label") or fields.get("name") or fields["id"]
                        into.declare(fields["id"], label)
                    elif fields.get("directed") in ("0", "false", "False"):
                        raise undirected("the edge says so", "list each edge in both directions")
                    else:
                        into.arc(fields["source"], fields["target"])
                    fields = {}
    if not graphs:
        raise InputError("The input has no 'graph [', so it is not GML; check the file's format.")
    if _lowered(graph).get("directed") not in ("1", "true", "True"):
        raise undirected(
            "it does not say 'directed 1'", "add that if each edge runs from source to target"
        )
    into.check_declared()


def _lowered(fields: dict[str, str]) -> dict[str, str]:
    """Keys are case-sensitive, so "Source" counts only where there is no "source"."""
    return {key.lower(): value for key, value in sorted(fields.items())}


def _entries(text: str, place: list[int]) -> Iterator[tuple[list[str], str]]:
    """Each value with the keys that lead to it. A list comes last, with no value.

    ``place`` holds where the last token starts.
    """
    path: list[str] = []
    key = None
    for found in _TOKEN.finditer(text):
        place[0] = found.start()
        token = text[place[0] : min(found.end(), place[0] + MAX_LINE + 1)]
        if token[0] == "#":
            continue
        if len(token) > MAX_LINE or token.count('"') == 1:
            raise InputError(f"the value {quoted(token)} never ends; {_CURE}.")
        if key is None and token == "]" and path:
            yield path, ""
            path = path[:-1]
        elif key is None and (token[0].isalpha() or token[0] == "_"):
            key = token
        elif key is None or token == "]" or len(path) == MAX_DEPTH:
            raise InputError(f"broken GML at {quoted(token)}; {_CURE}.")
        elif token == "[":
            path, key = [*path, key], None
        else:
            if token[0] == '"':
                token = clean(_CHARACTER.sub(lambda match: html.unescape(match[0]), token[1:-1]))
            yield [*path, key], token
            key = None
    if path or key:
        raise InputError(f"the GML ends before its last ']'; {_CURE}.")
