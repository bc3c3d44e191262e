"""The text that ``search.js`` looks through: every place with an anchor, and its passages.

Sphinx's own index knows only pages, and fetches them for its excerpts, which fails from file://.
"""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from twoheads.artifact.outputs import write_atomically

SCRIPT = "search-places.js"
_PASSAGES = (nodes.paragraph, nodes.caption, nodes.row, nodes.literal_block, nodes.doctest_block)
_SILENT = (nodes.raw, nodes.Invisible, nodes.math_block, nodes.legend, nodes.label, nodes.image)
_NAVIGATION = {"toctree-wrapper", "notebook-links"}


def _text(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.math):
        return rf"\({node.astext()}\)"
    if isinstance(node, _SILENT):
        return ""
    return (" · " if isinstance(node, nodes.row) else "").join(map(_text, node.children))


def _heading(node: nodes.Element) -> tuple[str, str] | None:
    """The anchor and the title of a node that a hit can lead to."""
    if isinstance(node, addnodes.desc) and node[0]["ids"]:
        return node[0]["ids"][0], node[0]["ids"][0]
    if not node["ids"]:
        return None
    anchor = node["ids"][0]
    if isinstance(node, nodes.section | nodes.Admonition) and isinstance(node[0], nodes.title):
        return anchor, f"{node.get('realtype', '').title()} {_text(node[0]).strip()}".strip()
    if isinstance(node, nodes.figure):
        return anchor, f"Figure {anchor.removeprefix('fig-')}"
    if isinstance(node, nodes.citation):
        return anchor, "Reference"
    return (anchor, "Proof") if "proof-text" in node["classes"] else None


def places(node: nodes.Element, passages: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """The places inside ``node``. The text that belongs to none of them joins ``passages``."""
    for child in node.children:
        if not isinstance(child, nodes.Element) or isinstance(child, _SILENT):
            continue
        if isinstance(child, _PASSAGES):
            passages.append(" ".join(_text(child).split()))
        elif heading := _heading(child):
            own: list[str] = []
            inner = list(places(child, own))
            yield (*heading, [*filter(None, own)])
            yield from inner
        elif not _NAVIGATION & {*child["classes"]}:
            yield from places(child, passages)


def setup(app: Sphinx) -> None:
    pages: dict[str, Any] = {}

    def collect(app: Sphinx, name: str, template: str, context: Any, doctree: Any) -> None:
        if doctree:
            pages[name] = list(places(doctree, []))
        elif name == "search":
            app.add_js_file(SCRIPT)
            app.add_js_file(app.config.mathjax_path, defer="defer")

    def write(app: Sphinx, error: Exception | None) -> None:
        if pages and not error:
            order = [name for name in app.env.collect_relations() if name in pages]
            data = json.dumps([[name, pages[name]] for name in order], separators=(",", ":"))
            write_atomically(Path(app.outdir, "_static", SCRIPT), f"const PAGES = {data};\n")

    app.connect("html-page-context", collect)
    app.connect("build-finished", write)
