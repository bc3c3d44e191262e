"""Give each claim, theorem, proof and exercise an anchor, and each proof its closing mark."""

from docutils import nodes
from sphinx.application import Sphinx

_BOXES = {"claim", "proof", "proof-text", "exercise", "solution"}


def _anchor(box: nodes.Element) -> str:
    if "proof-text" in box["classes"]:
        return "proof"
    title = box[0].astext()
    return nodes.make_id(f"claim {title.partition(':')[0]}" if "claim" in box["classes"] else title)


def _name(app: Sphinx, doctree: nodes.document) -> None:
    """These anchors are the page's own: only the ledger's box of a claim is a target for links."""
    for box in [node for node in doctree.findall(nodes.Element) if _BOXES & {*node["classes"]}]:
        if not box["ids"]:
            name = anchor = _anchor(box)
            count = 1
            while anchor in doctree.ids:
                anchor = f"{name}-{(count := count + 1)}"
            box["ids"].append(anchor)
            doctree.ids[anchor] = box
        if "proof-text" in box["classes"]:
            if not isinstance(box[-1], nodes.paragraph):
                box.append(nodes.paragraph())
            box[-1] += nodes.raw("", '<span class="qed">∎</span>', format="html")
            box[-1] += nodes.raw("", r"\nobreak\hspace*{\fill}$\blacksquare$", format="latex")


def setup(app: Sphinx) -> None:
    app.connect("doctree-read", _name)
