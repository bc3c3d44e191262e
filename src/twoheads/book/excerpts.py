"""The note's theorems, proofs and figures, which the build copies from the chapters.

A cell of the note is tagged ``theorem:LABEL``, ``proof:LABEL`` or ``figure:NAME``.
"""

import posixpath
import re
from collections.abc import Mapping

from nbformat import NotebookNode

from twoheads.book.prose import LINK, NOTE, PICTURE, QUOTE

_LABEL = re.compile(r'(?<=\)\.\*\* <a id=")[\w-]+')


def _originals(notebooks: Mapping[str, NotebookNode]) -> dict[str, tuple[str, str]]:
    """By tag, each page and text that the note can take."""
    found = {}
    for page, notebook in notebooks.items():
        label = None
        for text in (cell.source for cell in notebook.cells if page != NOTE):
            if stated := _LABEL.search(text):
                label = stated[0]
                found[f"theorem:{label}"] = page, text
            elif text.startswith("**Proof.**"):
                found[f"proof:{label}"] = page, text
            elif (picture := PICTURE.match(text)) and "**Figure.**" in text:
                found[f"figure:{picture[2]}"] = page, text
    return found


def _moved(text: str, page: str, tags: set[str]) -> str:
    """The text with its links and numbers as the note needs them."""

    def relink(link: re.Match[str]) -> str:
        label = link["label"]
        if f"theorem:{label}" in tags:
            return f"[{link['text']}](#note-{label})"
        target = posixpath.join(posixpath.dirname(page), link["file"]) if link["file"] else page
        file = posixpath.relpath(target, posixpath.dirname(NOTE))
        return f"[{link['text']}]({file}#{label})" if label else f"[{link['text']}]({file})"

    def requote(span: re.Match[str]) -> str:
        home = page.removeprefix("chapters/").removesuffix(".ipynb")
        name = span["name"] if ":" in span["name"] else f"{home}:{span['name']}"
        return f'<span data-quote="{name}">{span["value"]}</span>'

    text = PICTURE.sub(r"\1(../data/figures/\2.svg)", _LABEL.sub(r"note-\g<0>", text))
    return QUOTE.sub(requote, LINK.sub(relink, text))


def copy_into_note(notebooks: Mapping[str, NotebookNode]) -> None:
    """Rewrite each tagged cell of the note, if the book has one."""
    cells = notebooks[NOTE].cells if NOTE in notebooks else ()
    tagged = {tag: cell for cell in cells for tag in cell.metadata.get("tags", ()) if ":" in tag}
    originals = _originals(notebooks)
    for tag, cell in tagged.items():
        if tag not in originals:
            raise ValueError(f"a cell is tagged {tag!r}, which no chapter has")
        page, text = originals[tag]
        cell.source = _moved(text, page, set(tagged))
