"""The text of every place with an anchor, which ``search.js`` searches and ``preview.js`` shows.

Sphinx's own index knows only pages, and fetches them for its excerpts, which fails from file://.
"""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

from twoheads.artifact.outputs import write_atomically

_BLOCKS = nodes.literal_block | nodes.doctest_block | nodes.math_block
_PASSAGES = nodes.paragraph | nodes.caption | nodes.row | _BLOCKS
_SILENT = nodes.raw | nodes.Invisible | nodes.legend | nodes.label | nodes.image
_NAVIGATION = {"toctree-wrapper", "notebook-links"}


def _text(node: nodes.Node) -> str:
    if isinstance(node, nodes.Text):
        return node.astext()
    if isinstance(node, nodes.math | nodes.math_block):
        return (r"\({}\)" if isinstance(node, nodes.math) else r"\[{}\]").format(node.astext())
    if isinstance(node, _SILENT):
        return ""
    return (" · " if isinstance(node, nodes.row) else "").join(map(_text, node.children))


def _heading(node: nodes.Element, numbers: Mapping[str, str]) -> tuple[str, str, str] | None:
    """The kind, the anchor and the title of a node that a link can lead to."""
    if isinstance(node, addnodes.desc) and node[0]["ids"]:
        return "api", node[0]["ids"][0], node[0]["ids"][0]
    if not node["ids"]:
        return None
    anchor = node["ids"][0]
    number = numbers.get(anchor, "")  # a page outside the contents has none
    if "realtype" in node:
        return "theorem", anchor, f"{node['realtype'].title()} {number}{_text(node[0])}"
    if isinstance(node, nodes.figure):
        return "figure", anchor, f"Figure {number} ({anchor.partition('fig-')[2]})"
    if isinstance(node, nodes.citation):
        return "reference", anchor, "Reference"
    if isinstance(node, nodes.section | nodes.Admonition) and isinstance(node[0], nodes.title):
        return "claim" if "claim" in node["classes"] else "text", anchor, _text(node[0])
    return ("text", anchor, "Proof") if "proof-text" in node["classes"] else None


def places(
    node: nodes.Element, numbers: Mapping[str, str], around: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """The places in ``node``. Other text joins the place ``around``, as do the terms it defines."""
    for child in node.children:
        if not isinstance(child, nodes.Element) or isinstance(child, _SILENT):
            continue
        if isinstance(child, _PASSAGES):
            around["passages"].append(" ".join(_text(child).split()))
            stressed = child.findall(lambda each: isinstance(each, nodes.emphasis | nodes.strong))
            around["terms"].extend(map(_text, stressed))
        elif heading := _heading(child, numbers):
            own: dict[str, Any] = {"passages": [], "terms": []}
            own["kind"], own["anchor"], own["title"] = heading
            yield own
            yield from places(child, numbers, own)
        elif not _NAVIGATION & {*child["classes"]}:
            yield from places(child, numbers, around)


def setup(app: Sphinx) -> None:
    pages: dict[str, Any] = {}

    def collect(app: Sphinx, name: str, template: str, context: Any, doctree: Any) -> None:
        if doctree:
            kinds = app.env.toc_fignumbers.get(name, {}).values()
            numbers = {at: ".".join(map(str, n)) for kind in kinds for at, n in kind.items()}
            pages[name] = list(places(doctree, numbers, {"passages": [], "terms": []}))

    def write(app: Sphinx, error: Exception | None) -> None:
        if pages and not error:
            order = {name: pages[name] for name in app.env.collect_relations() if name in pages}
            data = json.dumps(order, separators=(",", ":"))
            write_atomically(Path(app.outdir, "_static/places.js"), f"const PAGES = {data};\n")
            write_atomically(Path(app.outdir, "searchindex.js"), "")  # which every page loads

    app.connect("html-page-context", collect)
    app.connect("build-finished", write)
