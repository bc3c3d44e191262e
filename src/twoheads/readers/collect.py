"""What every reader fills: vertices and arcs, kept within the limits, and notices for the user."""

import sys
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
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
    """A graph as it is read. Its arcs join ids, which get their labels when it is finished."""

    def __init__(self, progress: Callable[[float], None] = lambda amount: None) -> None:
        self.progress = progress  # takes a number of characters just read
        self.declared: dict[str, str] = {}  # the labels of the nodes that a file lists, by id
        self.arcs = Counter[tuple[str, str]]()
        self.notices: dict[str, str] = {}
        self.comments: list[tuple[int, str]] = []

    def comment(self, number: int, text: str) -> None:
        """Keep the first comments of a table: they may describe the graph, or be arcs after all."""
        if len(self.comments) < 1000:
            self.comments.append((number, text[:MAX_LABEL]))

    def notice(self, topic: str, text: str) -> None:
        """Tell the user, once for each topic."""
        self.notices.setdefault(topic, text)

    def arc(self, tail: str, head: str) -> None:
        """Count an arc. Reading stops once there are surely too many."""
        self.arcs[sys.intern(tail), sys.intern(head)] += 1  # one copy of a label serves every arc
        if len(self.arcs) > MAX_ARCS + MAX_VERTICES + 1:  # with every loop, and a header
            raise InputError(_too_many(MAX_ARCS, "arcs"))

    def declare(self, key: str, label: str) -> None:
        """Add a node, which must be new."""
        if key in self.declared:
            raise InputError(f"The node {quoted(key)} is declared twice; give each its own id.")
        if len(self.declared) == MAX_VERTICES:
            raise InputError(_too_many(MAX_VERTICES, "vertices"))
        self.declared[key] = label

    def undeclared(self) -> list[str]:
        """The ends of arcs that no list of nodes has, in their order."""
        ends = dict.fromkeys(end for arc in self.arcs for end in arc)
        return [end for end in ends if end not in self.declared]

    def check_declared(self) -> None:
        """Refuse an edge to a node that the file does not list."""
        if unknown := self.undeclared():
            raise InputError(
                f"An edge names the node {quoted(unknown[0])}, which the file does not declare; "
                "add the node, or correct the edge."
            )

    def finish(self, earlier: list[str]) -> Arcs:
        """The finished graph, with its notices after the earlier ones."""
        for key in self.undeclared():
            self.declare(key, key)
        labels = tuple(self.declared.values())
        if len(set(labels)) < len(labels):
            self.notice("names", "Some nodes share a label, so vertices are named by their ids.")
            labels = tuple(self.declared)
        index = {key: i for i, key in enumerate(self.declared)}
        arcs = [(index[tail], index[head]) for tail, head in self.arcs if tail != head]
        loops = sum(self.arcs[key, key] for key in index)
        if not arcs:
            found = "only loops" if loops else "no arcs"
            raise InputError(f"The input has {found}; give at least one arc between two vertices.")
        if len(arcs) > MAX_ARCS:
            raise InputError(_too_many(MAX_ARCS, "arcs"))
        if duplicates := self.arcs.total() - loops - len(arcs):
            self.notice("duplicates", f"Merged {_counted(duplicates, 'duplicate arc')}.")
        if loops:
            self.notice("loops", f"Dropped {_counted(loops, 'loop')}.")
        spellings: dict[str, str] = {}
        for label in labels:
            if len(label) > MAX_LABEL:
                raise InputError(
                    f"The label {quoted(label)} has over {MAX_LABEL:,} characters; shorten it."
                )
            plain = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
            twin = spellings.setdefault(plain, label)
            if twin != label:
                self.notice("twins", f"{quoted(twin)} and {quoted(label)} are different vertices.")
        return Arcs(labels, np.array(arcs, dtype=np.int64), [*earlier, *self.notices.values()])


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _too_many(limit: int, things: str) -> str:
    return f"The graph has more than {limit:,} {things}, which is the limit; give a part of it."
