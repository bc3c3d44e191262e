"""Raise a notebook's plain Markdown to MyST, for the site and the PDF.

CONTRIBUTING.md lists the forms. A theorem, proof, exercise, figure or playground is a whole cell.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell

from twoheads.artifact.display import OVERVIEW
from twoheads.book import links
from twoheads.book.figures import FigureNotebook
from twoheads.book.prose import LINK, NOTE, QUOTE, rewrite

_ANCHOR = r'<a id="(?P<label>[\w-]+)"></a>'
_KINDS = "Theorem|Lemma|Corollary|Proposition|Definition"
_IMAGE = r"!\[[^\n]*\]\([./]*data/figures/(?P<name>[\w-]+)\.svg\)\s+"
THEOREM = rf"\*\*(?P<kind>{_KINDS}) \((?P<name>[^\n]+)\)\.\*\* {_ANCHOR}\s+(?P<body>.+)"
PROOF = r"\*\*Proof\.\*\*\s+(?P<body>.+?)\s*∎"
_SOLUTION = r"<details>\s*<summary>Solution</summary>\s+(?P<solution>.+?)\s+</details>"
_EXERCISE = rf"\*\*(?P<name>Exercise \d+)\.\*\*\s+(?P<body>.+?)\s+{_SOLUTION}"
FIGURE = rf"{_IMAGE}\*\*Figure\.\*\*\s+(?P<body>.+)"
_INTERACTIVE = "On the website, this figure is interactive."
_PLAYGROUND = rf"{_IMAGE}\*\*{_INTERACTIVE}\*\*\s+(?P<body>.+)"
_BOX = rf"(?m)^> \*\*(?P<name>[^*\n]+)\*\*(?: {_ANCHOR})?\n(?P<body>(?:>.*\n?)+)"
_LEDGER = rf"(?m)^\| {re.escape(' | '.join(OVERVIEW))} \|\n(?:\|.*\n?)+"
_FOLD = r"(?ms)^<details>\s*<summary>(?!Solution<)([^<\n]+)</summary>(.+?)</details>"
_BEGUN = rf"^(\*\*({_KINDS}|Proof|Exercise|Figure)\b[^*\n]*\.\*\*|!\[|<details>)"


def _directive(name: str, argument: str, body: str, *options: str) -> str:
    return "\n".join([f"`````{{{name}}} {argument}", *options, "", body.strip(), "`````", ""])


def _box(box: re.Match[str]) -> str:
    """A block quote under a bold title, which for a claim is its id and its verdict."""
    body = re.sub(r"(?m)^> ?", "", box["body"])
    claim = re.fullmatch(r"[A-Z]+\d+: ([a-z ]+)", box["name"])
    style = f":class: claim {claim[1].replace(' ', '-')}" if claim else ":class: important"
    target = f"({box['label']})=\n" if box["label"] else ""
    return target + _directive("admonition", box["name"], body, style)


def _ledger(table: re.Match[str]) -> str:
    """The table of all claims, which the site filters. Without widths it is too wide to print."""
    return _directive("table", "", table[0], ":class: ledger", ":widths: 8 49 12 19 12")


def _picture(figure: FigureNotebook) -> str:
    """The start of an image's directive. The star picks the SVG for the site, the PDF for print."""
    alt = json.dumps(figure.description, ensure_ascii=False)
    return f"/data/figures/{figure.name}.*\n:alt: {alt}"


def _figure(figure: FigureNotebook, caption: str, page: Path) -> str:
    options = f":name: {_figure_label(figure.name, page)}", ":figclass: book-figure"
    body = f"{caption}\n\n{links.under_caption(figure)}"
    return _directive("figure", _picture(figure), body, *options)


def _playground(still: FigureNotebook, words: str, part: str) -> str:
    """A figure to play with. Its still picture stands in for it in print and without scripts."""
    printed = f"```{{raw}} latex\n\\emph{{{_INTERACTIVE}}}\n```"
    body = f"{printed}\n\n{words}\n\n```{{image}} {_picture(still)}\n:class: still\n```"
    return _directive("container", f"playground playground-{part}", body)


def _block(text: str, page: Path, figures: Mapping[str, FigureNotebook]) -> str:
    if (m := re.match(_IMAGE, text)) and m["name"] not in figures:
        raise ValueError(f"the figure {m['name']!r} has no notebook")
    if m := re.fullmatch(THEOREM, text, re.S):
        body = m["body"] + links.machine_checked(m["label"].removeprefix("note-"))
        return _directive(f"prf:{m['kind'].lower()}", m["name"], body, f":label: {m['label']}")
    if m := re.fullmatch(PROOF, text, re.S):
        return _directive("container", "proof-text", f"**Proof.**\n{m['body']}")
    if m := re.fullmatch(_EXERCISE, text, re.S):
        task = _directive("admonition", m["name"], m["body"], ":class: exercise")
        folded = _directive("admonition", "Solution", m["solution"], ":class: dropdown solution")
        return f"{task}\n{folded}"
    if m := re.fullmatch(FIGURE, text, re.S):
        return _figure(figures[m["name"]], m["body"], page)
    if m := re.fullmatch(_PLAYGROUND, text, re.S):
        return _playground(figures[m["name"]], m["body"], page.parent.name)
    text = re.sub(_FOLD, lambda m: _directive("admonition", m[1], m[2], ":class: dropdown"), text)
    if m := re.search(_BEGUN, text, re.M):
        line = text[m.start() :].splitlines()[0][:60]
        raise ValueError(f"{line!r} does not start a cell in a form that CONTRIBUTING.md lists")
    return re.sub(_BOX, _box, re.sub(_LEDGER, _ledger, text))


def _is_theorem(page: Path, label: str) -> bool:
    anchor = rf").** <a id=\"{label}\">"  # as it stands in the notebook's JSON
    return page.is_file() and anchor in page.read_text(encoding="utf-8")


def _figure_label(name: str, page: Path) -> str:
    """The note shows figures of the chapters again, under numbers of its own."""
    return f"note-fig-{name}" if page.match(NOTE) else f"fig-{name}"


def _numbered(words: str, number: str) -> str:
    """A link's words are part of its sentence, so only a bare "the figure" gives way."""
    bare = re.fullmatch(
        r"(?i)(the )?(first |last )?(figure|diagram|theorem|lemma)( above| below)?", words
    )
    return number if bare else f"{words} ({number})"


def inline(text: str, page: Path) -> str:
    """Numbers lose their marks, and links to figures, theorems and papers become references."""

    def reference(link: re.Match[str]) -> str:
        file, label = link["file"], link["label"] or ""
        if figure := re.fullmatch(r"[./]*data/figures/([\w-]+)\.svg", file):
            return _numbered(link["text"], f"{{numref}}`{_figure_label(figure[1], page)}`")
        if file.endswith(".bib"):
            return f"{{cite:t}}`{label}`"
        if label.startswith(("claim-", "checked-")):
            return f"[{link['text']}](#{label})"
        if label and _is_theorem(page.parent / file if file else page, label):
            return _numbered(link["text"], f"{{prf:ref}}`{label}`")
        return link[0]

    return LINK.sub(reference, QUOTE.sub(r"\g<value>", text))


def plain_cell(cell: NotebookNode) -> NotebookNode:
    """A hidden cell that only writes Markdown, which may hold headings, becomes that Markdown."""
    if cell.cell_type == "code" and "remove-input" in cell.metadata.get("tags", ()):
        texts = [output.get("data", {}).get("text/markdown") for output in cell.outputs]
        if None not in texts:
            return new_markdown_cell("\n\n".join(texts), id=cell.id)
    return cell


def to_myst(
    notebook: NotebookNode, book: Path, name: str, figures: Mapping[str, FigureNotebook]
) -> NotebookNode:
    """The notebook ``name`` of the book as Sphinx reads it, with a cell on how to run it."""
    page, cells = book / name, [*map(plain_cell, notebook.cells)]
    figure = figures[page.stem] if page.parent.name == "figures" else None
    how = new_markdown_cell(links.instructions(name, figure), id="links")
    cells.insert(1 if figure else len(cells), how)
    raised = NotebookNode(notebook, cells=cells)
    return rewrite(raised, lambda text: inline(_block(text.strip(), page, figures), page))
