"""What every reader fills: vertices and arcs, kept within the limits, and notices for the user."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from twoheads.errors import InputError

MAX_VERTICES = 5_000
MAX_ARCS = 200_000
MAX_LABEL = 1_000
PADDING = " \t\r\n\v\f\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"


def clean(text: str) -> str:
    """Text without padding, and with one spelling for a space and for each accented letter."""
    text = text.strip(PADDING)
    return text if text.isascii() else unicodedata.normalize("NFC", text.replace("\xa0", " "))


def quoted(text: str) -> str:
    """The user's text as it stands in a message: short, and on one line."""
    return repr(text if len(text) <= 40 else text[:39] + "…")


def undirected(evidence: str, cure: str) -> InputError:
    """The refusal of an undirected graph."""
    return InputError(f"The graph is undirected ({evidence}), but the task needs arcs; {cure}.")


@contextmanager
def at_line(line: Callable[[], int | None]) -> Iterator[None]:
    """Start each refusal with the number of the line that was being read."""
    try:
        yield
    except InputError as error:
        cause = str(error)
        raise InputError(f"Line {line()}: {cause[0].lower()}{cause[1:]}") from None


class Arcs(NamedTuple):
    """A graph as it was read: each row of ``arcs`` holds the indices of a tail and a head."""

    labels: tuple[str, ...]
    arcs: np.ndarray
    notices: list[str]


class Collector:
    """A graph as it is read. It refuses the first vertex or arc past a limit."""

    def __init__(self, progress: Callable[[float], None] = lambda amount: None) -> None:
        self.progress = progress  # takes a number of characters just read
        self.vertices: dict[str, int] = {}
        self.declared: dict[str, str] = {}  # the labels of the nodes that a file lists, by id
        self.arcs: dict[tuple[int, int], None] = {}  # a set that remembers its order
        self.duplicates = self.loops = 0
        self.notices: dict[str, str] = {}
        self.comments: list[tuple[int, str]] = []

    def comment(self, number: int, text: str) -> None:
        """Keep the first comments of a table: they may describe the graph, or be arcs after all."""
        if len(self.comments) < 1000:
            self.comments.append((number, text[:MAX_LABEL]))

    def notice(self, topic: str, text: str) -> None:
        """Tell the user, once for each topic."""
        self.notices.setdefault(topic, text)

    def vertex(self, label: str) -> int:
        """The index of a vertex, which is added if it is new."""
        if label not in self.vertices:
            if len(self.vertices) == MAX_VERTICES:
                raise InputError(_too_many(MAX_VERTICES, "vertices"))
            if len(label) > MAX_LABEL:
                raise InputError(
                    f"The label {quoted(label)} has over {MAX_LABEL:,} characters; shorten it."
                )
            self.vertices[label] = len(self.vertices)
        return self.vertices[label]

    def arc(self, tail: str, head: str, times: int = 1) -> None:
        """Add an arc, unless it is a loop or a duplicate."""
        arc = self.vertex(tail), self.vertex(head)
        if tail == head:
            self.loops += times
            return
        self.duplicates += times - (arc not in self.arcs)
        self.arcs[arc] = None
        if len(self.arcs) > MAX_ARCS:
            raise InputError(_too_many(MAX_ARCS, "arcs"))

    def declare(self, key: str, label: str) -> None:
        """Add a node, which must be new."""
        if key in self.declared:
            raise InputError(f"The node {quoted(key)} is declared twice; give each its own id.")
        if len(self.declared) == MAX_VERTICES:
            raise InputError(_too_many(MAX_VERTICES, "vertices"))
        self.declared[key] = label

    def rename(self, names: Mapping[str, str]) -> None:
        """Put the declared nodes, in their order and by their names, in place of the ids."""
        ids = list(self.vertices)
        if (unknown := next((i for i in ids if i not in names), None)) is not None:
            raise InputError(
                f"An edge names the node {quoted(unknown)}, which the file does not declare; "
                "add the node, or correct the edge."
            )
        if len(set(names.values())) < len(names):
            self.notice("names", "Some nodes share a label, so vertices are named by their ids.")
            names = {key: key for key in names}
        self.vertices = {}
        index = {key: self.vertex(name) for key, name in names.items()}
        self.arcs = {(index[ids[u]], index[ids[v]]): None for u, v in self.arcs}

    def finish(self, earlier: list[str]) -> Arcs:
        """The finished graph, with its notices after the earlier ones."""
        if not self.arcs:
            found = "only loops" if self.loops else "no arcs"
            raise InputError(f"The input has {found}; give at least one arc between two vertices.")
        if self.duplicates:
            self.notice("duplicates", f"Merged {_counted(self.duplicates, 'duplicate arc')}.")
        if self.loops:
            self.notice("loops", f"Dropped {_counted(self.loops, 'loop')}.")
        spellings: dict[str, str] = {}
        for label in self.vertices:
            plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
            twin = spellings.setdefault(plain, label)
            if twin != label:
                self.notice("twins", f"{quoted(twin)} and {quoted(label)} are different vertices.")
        arcs = np.array(list(self.arcs), dtype=np.int64)
        return Arcs(tuple(self.vertices), arcs, [*earlier, *self.notices.values()])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _too_many(limit: int, things: str) -> str:
    return f"The graph has more than {limit:,} {things}, which is the limit; give a part of it."
