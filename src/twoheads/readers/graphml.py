"""GraphML, read as a stream of tags. Vertices are named by their ids, or by an attribute."""

from xml.sax import SAXParseException
from xml.sax.handler import ContentHandler
from xml.sax.xmlreader import AttributesImpl

from defusedxml import DefusedXmlException
from defusedxml.expatreader import DefusedExpatParser

from twoheads.errors import InputError, parameter
from twoheads.readers.collect import MAX_LABEL, Collector, at_line, clean, quoted, undirected
from twoheads.readers.text import MAX_LINE

MAX_DEPTH = 200


def read(text: str | bytes, into: Collector, labels: str | None) -> None:
    """Collect the one graph of a GraphML file, with any graphs nested in its nodes."""
    # A DOCTYPE may name an outside DTD, which is never fetched. To declare an entity is an error.
    parser = DefusedExpatParser(forbid_entities=True, forbid_external=False)
    handler = _Handler(into, labels)
    parser.setContentHandler(handler)
    try:
        with at_line(parser.getLineNumber):
            for at in range(0, len(text), MAX_LINE):
                piece = text[at : at + MAX_LINE]
                parser.feed(piece if at else piece.lstrip())  # a pasted file may start blank
                into.progress(len(piece))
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
    except InputError:
        raise
    except (LookupError, ValueError):
        raise InputError("The XML declares an encoding that is not read; use UTF-8.") from None
    if undeclared := into.undeclared():
        into.notice("undeclared", f"Added undeclared nodes, such as {quoted(undeclared[0])}.")
    names = {key: clean("".join(parts)) or key for key, parts in handler.names.items()}
    if labels is not None and not names:
        known = ", ".join(map(quoted, list(handler.keys.values())[:8])) or "none"
        raise InputError(f"No node has the attribute {quoted(labels)}; the file declares {known}.")
    if labels is None and any(key != name for key, name in names.items()):
        offer = parameter("labels", handler.offered)
        into.notice("ids", f"Vertices are named by their ids; try {offer}.")
    if labels:
        into.declared.update(names)


class _Handler(ContentHandler):
    def __init__(self, into: Collector, labels: str | None) -> None:
        super().__init__()
        self.into = into
        self.open: list[str] = []
        self.defaults: list[str | None] = []  # the edgedefault of each open graph
        self.graphs = 0
        self.wanted = ("name", "label") if labels is None else (labels,)
        self.keys: dict[str, str] = {}  # the names of the nodes' attributes, by their ids
        self.names: dict[str, list[str]] = {}  # the text of each node's wanted attribute
        self.parents: list[str] = []  # the ids of the open nodes
        self.offered, self.reading = "", False

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        tag = name.rpartition(":")[2]
        if not self.open and tag != "graphml":
            raise InputError(
                f"The input is XML with the root {quoted(tag)}, not GraphML; "
                "export it as GraphML or as an edge list."
            )
        if len(self.open) == MAX_DEPTH:
            raise InputError(f"tags nest over {MAX_DEPTH} deep; flatten the graph.")
        if "data" in self.open or "key" in self.open:
            tag = ""  # an application's own markup
        self.open.append(tag)
        if tag == "graph":
            self.graphs += not self.defaults
            if self.graphs > 1:
                raise InputError("a second graph starts; keep one in the file.")
            inherited = self.defaults[-1] if self.defaults else None
            self.defaults.append(attrs.get("edgedefault", inherited))
        elif tag == "node":
            key = self._attribute(attrs, "id")
            self.into.declare(key, key)
            self.parents.append(key)
        elif tag == "key" and attrs.get("for", "all") in ("node", "all"):
            self.keys[attrs.get("id", "")] = attrs.get("attr.name") or attrs.get("id", "")
        elif self.open[-2:] == ["node", "data"]:
            if (attribute := self.keys.get(attrs.get("key", ""), "")) in self.wanted:
                self.names[self.parents[-1]], self.offered, self.reading = [], attribute, True
        elif tag == "edge":
            default = self.defaults[-1] if self.defaults else None
            if clean(attrs.get("directed", default) or "").lower() not in ("true", "1", "directed"):
                raise undirected(
                    "the edge has no direction",
                    'set edgedefault="directed" if each edge runs from source to target',
                )
            self.into.arc(self._attribute(attrs, "source"), self._attribute(attrs, "target"))
        elif tag == "hyperedge":
            raise InputError("a hyperedge is no arc; replace it with edges.")

    def endElement(self, name: str) -> None:
        tag, self.reading = self.open.pop(), False
        if tag in ("graph", "node"):
            (self.defaults if tag == "graph" else self.parents).pop()

    def characters(self, content: str) -> None:
        if self.reading and len(parts := self.names[self.parents[-1]]) <= MAX_LABEL:
            parts.append(content[: MAX_LABEL + 1])

    def _attribute(self, attrs: AttributesImpl, name: str) -> str:
        if not (value := clean(attrs.get(name, ""))):
            raise InputError(f"the {self.open[-1]} has no {name}; add one.")
        return value
