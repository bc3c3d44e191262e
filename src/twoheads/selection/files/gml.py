"""GML, read as a stream of tokens. Vertices are named by their labels, or else by their ids."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator

from twoheads.errors import InputError
from twoheads.selection.files.collect import Collector, Nodes, clean, quoted, undirected
from twoheads.selection.files.stream import MAX_LINE

_TOKEN = re.compile(r'\n|#.*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')
_CHARACTER = re.compile(r"&(#\d{1,7}|#x[\da-fA-F]{1,6}|\w+);")
_KEPT = ("id", "label", "name", "source", "target")
_CURE = "mend it, or export the graph again"
MAX_DEPTH = 200


def read(texts: Iterator[str], into: Collector) -> None:
    """Collect the one graph of a GML file."""
    nodes, graphs, directed = Nodes(), 0, False
    fields: dict[str, str] = {}
    for line, path, value in _entries(texts):
        match path:
            case ["graph"]:
                if (graphs := graphs + 1) > 1:
                    raise InputError(f"Line {line}: a second graph ends; keep one in the file.")
            case ["graph", "directed"]:
                directed = value in ("1", "true", "True")
            case ["graph", "node" | "edge" as kind, key] if key in _KEPT:
                if key in fields:
                    raise InputError(f"Line {line}: the {kind} has a second {key}; keep one.")
                fields[key] = value
            case ["graph", "node" | "edge" as kind]:
                for key in ("id",) if kind == "node" else ("source", "target"):
                    if not fields.get(key):
                        raise InputError(f"Line {line}: the {kind} has no {key}; add one.")
                if kind == "node":
                    label = fields.get("label") or fields.get("name") or fields["id"]
                    nodes.declare(fields["id"], label, line)
                else:
                    into.arc(fields["source"], fields["target"])
                fields = {}
    if not graphs:
        raise InputError("The input has no 'graph [', so it is not GML; check the file's format.")
    if not directed:
        raise undirected(
            "it does not say 'directed 1'", "add that if each edge runs from source to target"
        )
    into.rename(nodes)


def _entries(texts: Iterator[str]) -> Iterator[tuple[int, list[str], str]]:
    """Each value with its line and the keys that lead to it. A list comes last, with no value."""
    path: list[str] = []
    key, line = None, 1
    for line, token in _tokens(texts):
        if key is None and token == "]" and path:
            yield line, path, ""
            path = path[:-1]
        elif key is None and (token[0].isalpha() or token[0] == "_"):
            key = token.lower()
        elif key is None or token == "]" or len(path) == MAX_DEPTH:
            raise InputError(f"Line {line}: broken GML at {quoted(token)}; {_CURE}.")
        elif token == "[":
            path, key = [*path, key], None
        else:
            if token[0] == '"':
                token = clean(_CHARACTER.sub(lambda match: html.unescape(match[0]), token[1:-1]))
            yield line, [*path, key], token
            key = None
    if path or key:
        raise InputError(f"Line {line}: the GML ends before its last ']'; {_CURE}.")


def _tokens(texts: Iterator[str]) -> Iterator[tuple[int, str]]:
    line, rest = 1, ""
    while True:
        text = next(texts, None)
        buffer, rest = rest + ("\n" if text is None else text), ""
        for match in _TOKEN.finditer(buffer):
            token = match[0]
            if token == "\n":
                line += 1
            elif match.end() == len(buffer):
                rest = token  # it may go on in the next piece
            elif token[0] != "#":
                yield line, token
                line += token.count("\n")
        if len(rest) > MAX_LINE or (text is None and rest):
            raise InputError(f"Line {line}: the value {quoted(rest)} never ends; {_CURE}.")
        if text is None:
            return
