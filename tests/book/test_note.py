"""The note takes its theorems from the chapters, and the front page agrees with the ledger."""

import re

import pytest
from evidence import published
from nbformat.v4 import new_markdown_cell, new_notebook

from twoheads.artifact import paths
from twoheads.book import build, excerpts, notebooks, paper
from twoheads.book.prose import NOTE

CHAPTER = [
    '**Lemma (Small).** <a id="small"></a>\nIt is <span data-quote="size">3</span>.',
    "**Proof.**\nBy [far](02.ipynb#far), [near](#near) and [itself](#small). ∎",
    "![Title](../../data/figures/plot.svg)\n\n**Figure.**\nAfter [Euclid](references.bib#euclid).",
]


def copied(*tags):
    note = new_notebook(cells=[new_markdown_cell("old", metadata={"tags": [tag]}) for tag in tags])
    chapter = new_notebook(cells=[new_markdown_cell(text) for text in CHAPTER])
    excerpts.copy_into_note({NOTE: note, "chapters/part/01.ipynb": chapter})
    return [cell.source for cell in note.cells]


def test_a_copy_keeps_its_numbers_and_its_links():
    assert copied("theorem:small", "proof:small", "figure:plot") == [
        '**Lemma (Small).** <a id="note-small"></a>\n'
        'It is <span data-quote="part/01:size">3</span>.',
        "**Proof.**\nBy [far](part/02.ipynb#far), [near](part/01.ipynb#near) "
        "and [itself](#note-small). ∎",
        "![Title](../data/figures/plot.svg)\n\n**Figure.**\n"
        "After [Euclid](part/references.bib#euclid).",
    ]
    with pytest.raises(ValueError, match="'theorem:lost', which no chapter has"):
        copied("theorem:lost")


def test_the_committed_note_has_todays_theorems_and_its_proofs_need_no_others():
    def texts(note):
        return [cell.source for cell in note.cells if cell.cell_type == "markdown"]

    sources = build.Sources(paths.ROOT)
    assert texts(sources.notebooks[NOTE]) == texts(notebooks.read(paths.ROOT / NOTE))
    proofs = [text for text in texts(sources.notebooks[NOTE]) if text.startswith("**Proof")]
    links = re.findall(r"\]\(([^)]*#[^)]*)\)", "".join(proofs))
    assert links and all(link.startswith("#note-") for link in links)


def test_text_stays_text_in_latex_and_what_cannot_be_printed_is_named():
    assert paper.latex(r"\\input{x} & a_b") == r"\textbackslash{}input\{x\} \& a\_b"
    with pytest.raises(ValueError, match="cannot show blockquote"):
        paper.latex("> quoted")


@pytest.mark.parametrize("page", ["chapters/index.md", "README.md"])
@pytest.mark.parametrize("heading", ["Confirmed", "Not fully confirmed", "New"])
def test_a_summary_links_only_to_claims_with_that_verdict(page, heading):
    text = (paths.ROOT / page).read_text(encoding="utf-8")
    item = re.search(rf"- \*\*{heading}\.\*\*.*(\n  .*)*", text)[0]
    names = re.findall(r"#claim-(\w+)", item)
    assert names
    for entry in (published(name.upper()) for name in names):
        assert (entry["verdict"] == "supported") == (heading != "Not fully confirmed")
        assert (entry["origin"] == "ours") == (heading == "New")
