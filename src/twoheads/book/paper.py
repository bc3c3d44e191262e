"""The note as a paper in two columns: its Markdown, in the LaTeX of ``chapters/_paper.tex``."""

import re
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode
from mdit_py_plugins.dollarmath import dollarmath_plugin
from nbformat import NotebookNode
from sphinx.util import texescape

from twoheads.book import markup
from twoheads.book.figures import figures
from twoheads.book.prose import QUOTE

_PARSER = MarkdownIt("commonmark", {"typographer": True}).enable(["table", "smartquotes"])
_PARSER.use(dollarmath_plugin)
_AROUND = {
    "paragraph": ("", "\n\n"),
    "strong": (r"\textbf{", "}"),
    "em": (r"\emph{", "}"),
    "bullet_list": ("\\begin{itemize}\n", "\\end{itemize}\n\n"),
    "ordered_list": ("\\begin{enumerate}\n", "\\end{enumerate}\n\n"),
    "list_item": (r"\item ", ""),
    "softbreak": ("\n", ""),
    "thead": ("\\toprule\n", "\\midrule\n"),
    "tbody": ("", "\\bottomrule\n"),
    "th": (r"\textbf{", "}"),
    **dict.fromkeys(("root", "inline", "td"), ("", "")),
}


def _escape(text: str) -> str:
    texescape.init()
    return texescape.escape(text, "xelatex").replace(r"\sphinxhyphen{}", "-")


def _link(target: str, words: str) -> str:
    """Print has no other pages, so a link that leaves the note keeps only its words."""
    file, _, label = target.partition("#")
    if file.endswith(".bib"):
        return rf"\citet{{{label}}}"
    if file.endswith(".svg"):
        return rf"\Cref{{{Path(file).stem}}}"
    return words if file else rf"\Cref{{{label}}}"


def _node(node: SyntaxTreeNode) -> str:
    parts = [_node(child) for child in node.children]
    inside = "".join(parts)
    match node.type:
        case "text":
            return _escape(node.content)
        case "code_inline":
            return rf"\texttt{{{_escape(node.content)}}}"
        case "math_inline":
            return f"${node.content}$"
        case "math_block":
            return f"\\[{node.content}\\]\n"
        case "link":
            return _link(str(node.attrs["href"]), inside)
        case "heading" if inside.startswith("Appendix"):
            return f"\\section*{{{inside}}}\n"
        case "heading":
            return f"\\{'sub' * (node.tag != 'h2')}section{{{inside}}}\n"
        case "tr":
            return " & ".join(parts) + " \\\\\n"
        case "table":  # the second column takes what the others leave
            columns = "lX".ljust(len(node.children[0].children[0].children), "l")
            return _environment("tabularx", rf"{{\linewidth}}{{@{{}}{columns}@{{}}}}", inside)
        case kind if kind in _AROUND:
            return inside.join(_AROUND[kind])
    raise ValueError(f"the PDF of the note cannot show {node.type.replace('_', ' ')}")


def latex(text: str) -> str:
    r"""Markdown as LaTeX. A displayed formula continues its paragraph.

    >>> print(latex("*50%* of $x_1$, by [Euclid](a.bib#euclid)"))
    \emph{50\%} of $x_1$, by \citet{euclid}
    """
    tree = SyntaxTreeNode(_PARSER.parse(QUOTE.sub(r"\g<value>", text)))
    return _node(tree).replace("\n\n\\[", "\n\\[").strip()


def _environment(name: str, options: str, body: str) -> str:
    return f"\\begin{{{name}}}{options}\n{body}\n\\end{{{name}}}"


def _block(text: str, diagrams: set[str]) -> str:
    if m := re.fullmatch(markup.THEOREM, text, re.S):
        options = rf"[{latex(m['name'])}]\label{{{m['label']}}}"
        return _environment(m["kind"].lower(), options, latex(m["body"]))
    if m := re.fullmatch(markup.PROOF, text, re.S):
        return _environment("proof", "", latex(m["body"]))
    if m := re.fullmatch(markup.FIGURE, text, re.S):
        kind = "diagram" if m["name"] in diagrams else "plot"
        return rf"\{kind}{{{m['name']}}}{{{latex(m['body'])}}}"
    if m := re.fullmatch(r"\*\*Table \d+\.\*\*(.+?)\n\n(.+)", text, re.S):
        return rf"\widetable{{{latex(m[1])}}}{{{latex(m[2])}}}"
    if m := re.fullmatch(r"# (.+?)\n\n\*\*Abstract\.\*\*(.+)", text, re.S):
        return rf"\opening{{{latex(m[1])}}}{{{latex(m[2])}}}"
    return latex(text)


def source(note: NotebookNode, book: Path, release: str) -> str:
    """The LaTeX file, to be typeset in the folder ``book``, which has the figures as PDF."""
    diagrams = {name for name, figure in figures(book).items() if figure.diagram}
    entries = "\n".join(file.read_text("utf-8") for file in sorted(book.glob("chapters/**/*.bib")))
    cells = map(markup.plain_cell, note.cells)
    texts = [cell.source.strip() for cell in cells if cell.cell_type == "markdown"]
    fields = {  # natbib knows no eprint
        "RELEASE": _escape(release),
        "REFERENCES": re.sub(r"eprint = \{", "url = {https://arxiv.org/abs/", entries),
        "BODY": "\n\n".join(_block(text, diagrams) for text in texts),
    }
    template = (book / "chapters/_paper.tex").read_text(encoding="utf-8")
    return re.sub(r"<<(\w+)>>", lambda field: fields[field[1]], template)
