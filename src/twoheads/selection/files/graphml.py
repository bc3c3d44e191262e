"""GraphML, read as a stream of tags. Vertices are named by their ids."""

from __future__ import annotations

from collections.abc import Iterator
from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from twoheads.errors import InputError
from twoheads.selection.files.collect import Collector, Nodes, clean, quoted, undirected

MAX_DEPTH = 200


def read(texts: Iterator[str], into: Collector) -> None:
    """Collect the one graph of a GraphML file, with any graphs nested in its nodes."""
    # A DOCTYPE may name an outside DTD, which is never fetched. To declare an entity is an error.
    parser = DefusedExpatParser(forbid_entities=True, forbid_external=False)
    handler = _Handler(parser, into)
    parser.setContentHandler(handler)
    try:
        for text in texts:
            parser.feed(text)
        parser.close()
    except DefusedXmlException:
        raise InputError(
            "The file declares XML entities, which are never expanded; remove its DOCTYPE."
        ) from None
    except SAXParseException as error:
        raise InputError(
            f"Line {error.getLineNumber()}: broken XML ({error.getMessage()}); "
            "mend it, or export the graph again."
        ) from None
    if undeclared := [key for key in into.vertices if key not in handler.nodes]:
        into.notice("undeclared", f"Added undeclared nodes, such as {quoted(undeclared[0])}.")
    into.rename(handler.nodes | {key: key for key in undeclared})


class _Handler(ContentHandler):
    def __init__(self, parser: DefusedExpatParser, into: Collector) -> None:
        super().__init__()
        self.parser, self.into, self.nodes = parser, into, Nodes()
        self.open: list[str] = []
        self.defaults: list[str | None] = []  # the edgedefault of each open graph
        self.graphs = 0

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        tag, line = name.rpartition(":")[2], self.parser.getLineNumber()
        if not self.open and tag != "graphml":
            raise InputError(
                f"The input is XML with the root {quoted(tag)}, not GraphML; "
                "export it as GraphML or as an edge list."
            )
        if len(self.open) == MAX_DEPTH:
            raise InputError(f"Line {line}: tags nest over {MAX_DEPTH} deep; flatten the graph.")
        if "data" in self.open or "key" in self.open:
            tag = ""  # an application's own markup
        self.open.append(tag)
        if tag == "graph":
            self.graphs += not self.defaults
            if self.graphs > 1:
                raise InputError(f"Line {line}: a second graph starts; keep one in the file.")
            inherited = self.defaults[-1] if self.defaults else None
            self.defaults.append(attrs.get("edgedefault", inherited))
        elif tag == "node":
            key = self._attribute(attrs, "id")
            self.nodes.declare(key, key, line)
        elif tag == "edge":
            default = self.defaults[-1] if self.defaults else None
            if clean(attrs.get("directed", default) or "").lower() not in ("true", "1", "directed"):
                raise undirected(
                    f"the edge on line {line} has no direction",
                    'set edgedefault="directed" if each edge runs from source to target',
                )
            self.into.arc(self._attribute(attrs, "source"), self._attribute(attrs, "target"))
        elif tag == "hyperedge":
            raise InputError(f"Line {line}: a hyperedge is no arc; replace it with edges.")

    def endElement(self, name: str) -> None:
        if self.open.pop() == "graph":
            self.defaults.pop()

    def _attribute(self, attrs: AttributesImpl, name: str) -> str:
        if not (value := clean(attrs.get(name, ""))):
            line = self.parser.getLineNumber()
            raise InputError(f"Line {line}: the {self.open[-1]} has no {name}; add one.")
        return value
