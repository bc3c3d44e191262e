"""Node-link JSON, as networkx and d3 write it, read one node or link at a time."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

from twoheads.errors import InputError
from twoheads.selection.files.collect import Collector, Nodes, clean, undirected
from twoheads.selection.files.stream import MAX_LINE

_SHAPE = 'give {"nodes": [{"id": …}], "edges": [{"source": …, "target": …}]}, or an edge list'
_SPACE = re.compile(r"\s*")


def read(texts: Iterator[str], into: Collector) -> None:
    """Collect the graph of a node-link file."""
    cursor, nodes = _Cursor(texts), Nodes()
    seen: set[str] = set()
    if cursor.peek() == "[":
        raise InputError(f"The JSON is a list, such as a matrix, and not node-link data; {_SHAPE}.")
    for _ in cursor.items("{", "}"):
        key = cursor.value()
        cursor.expect(":")
        key = "edges" if key == "links" else key
        if key not in ("nodes", "edges", "directed"):
            cursor.value()
            continue
        if key in seen:
            raise InputError(f'Line {cursor.line}: the JSON gives its "{key}" twice; keep one.')
        seen.add(key)
        if key == "directed":
            if cursor.value() not in (True, "1", "true"):
                raise undirected(
                    '"directed" is not true', "set it if each edge runs from source to target"
                )
            continue
        for _ in cursor.items("[", "]"):
            line, item = cursor.line, cursor.value()
            if key == "edges":
                into.arc(_field(item, "source", line), _field(item, "target", line))
            else:
                item = item if isinstance(item, dict) else {"id": item}
                name = next((name for name in ("id", "name", "label") if name in item), None)
                label = _field(item, name, line) if name else str(len(nodes))
                nodes.declare(label, label, line)
    if cursor.peek():
        raise cursor.broken("more text follows the graph")
    if "edges" not in seen:
        raise InputError(f'The JSON has no "edges" or "links", so it is not node-link; {_SHAPE}.')
    if "directed" not in seen:
        into.notice("directed", 'The JSON has no "directed", so edges run from source to target.')
    by_position = {str(i): label for i, label in enumerate(nodes)}
    ends = into.vertices.keys()
    if ends and ends <= by_position.keys() and not ends & nodes.keys():
        into.notice("positions", "The edges were read as positions in the list of nodes.")
        into.rename(by_position)
    elif nodes:
        into.rename(nodes)


def _field(item: Any, key: str, line: int) -> str:
    value = item.get(key) if isinstance(item, dict) else None
    if isinstance(value, dict):  # d3 replaces the ends of a link by the nodes themselves
        value = value.get("id")
    if not (label := "" if value is None else clean(_text(value))):
        raise InputError(f'Line {line}: an entry has no "{key}"; {_SHAPE}.')
    return label.encode(errors="backslashreplace").decode()  # JSON can spell half a character


def _text(value: Any) -> str:
    if isinstance(value, list):  # networkx writes a tuple this way
        return f"({', '.join(map(str, value))})"
    return value if isinstance(value, str) else json.dumps(value)


class _Cursor:
    """A place in JSON text. Numbers are kept as they are spelt."""

    def __init__(self, texts: Iterator[str]) -> None:
        self.texts, self.text, self.at, self.line = texts, "", 0, 1
        self.decoder = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str)

    def peek(self) -> str:
        """The next character that is no space, or nothing at the end."""
        while True:
            spaces = _SPACE.match(self.text, self.at)
            self._move(spaces.end() if spaces else self.at)
            if self.at < len(self.text) or not self._more():
                return self.text[self.at : self.at + 1]

    def expect(self, character: str) -> None:
        """Step over this character."""
        if self.peek() != character:
            raise self.broken(f"expected '{character}'")
        self.at += 1

    def items(self, opening: str, closing: str) -> Iterator[None]:
        """Stop at each item of a list or an object, for the caller to read."""
        self.expect(opening)
        while self.peek() != closing:
            yield
            if self.peek() != closing:
                self.expect(",")
        self.at += 1

    def value(self) -> Any:
        """Read one whole value."""
        self.peek()
        while True:
            try:
                value, end = self.decoder.raw_decode(self.text, self.at)
            except RecursionError:
                raise self.broken("it nests too deeply") from None
            except json.JSONDecodeError as error:
                if len(self.text) - self.at > MAX_LINE:
                    raise self.broken(f"no value ends within {MAX_LINE:,} characters") from None
                if not self._more():
                    self._move(error.pos)
                    raise self.broken(error.msg.lower().removesuffix(" at")) from None
            else:
                # A number may go on in the next piece, even after a point or an exponent's sign.
                if end + 2 < len(self.text) or not self._more():
                    self._move(end)
                    return value

    def broken(self, cause: str) -> InputError:
        """The refusal of the text at this place."""
        return InputError(
            f"Line {self.line}: broken JSON ({cause}); mend it, or export the graph again."
        )

    def _move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def _more(self) -> bool:
        if (text := next(self.texts, None)) is not None:
            self.text, self.at = self.text[self.at :] + text, 0
        return text is not None
