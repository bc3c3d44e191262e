"""The PDFs that `make pdf` leaves."""

import re
import shutil
import subprocess

import pytest

from twoheads import __version__
from twoheads.artifact import ledger, paths
from twoheads.book.figures import figures

pytestmark = pytest.mark.release


def test_the_pdf_has_the_chapters_and_the_ledger_and_no_plotting_code(need):
    pdf = paths.ROOT / "_build/html/twoheads.pdf"
    need(pdf.exists(), "the PDF: run `make pdf`")
    need(shutil.which("pdftotext"), "pdftotext, from poppler-utils")
    text = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True)
    for words in ("Contents", __version__, "Solution", "Ekbote", "Part III"):
        assert words in text
    assert re.search(r"Theorem \d+(\.\d+)? \(Every head holds a ranking\)", text)
    assert len(set(re.findall(r"Fig\. ([\d.]+):", text))) == len(figures())
    assert all(
        re.search(rf"{name}: (partly|not|supp|undec|withd)", text) for name in ledger.claims()
    )
    assert "Claim Statement Part Verdict Source" in text and "arXiv:2609.04046" in text
    for words in ("publish(", "set_title", "??", "{glue"):
        assert words not in text


def test_the_note_is_a_short_paper_with_its_proofs_and_every_papers_claim(need):
    pdf = paths.ROOT / "_build/html/twoheads-note.pdf"
    need(pdf.exists(), "the note: run `make pdf`")
    need(shutil.which("pdftotext"), "pdftotext, from poppler-utils")
    text = subprocess.check_output(["pdftotext", "-raw", pdf, "-"], text=True)
    assert 5 <= text.count("\f") <= 8
    source = (paths.CHAPTERS / "note.ipynb").read_text(encoding="utf-8")
    assert text.count("Proof.") == source.count('"proof:') > 3
    assert len(re.findall(r"(?m)^Figure \d\. ", text)) == source.count('"figure:')
    papers = [name for name, claim in ledger.claims().items() if claim.origin == "paper"]
    assert all(re.search(rf"(?m)^{name} ", text) for name in papers)
    for words in ("Abstract", __version__, "Related work", "Limits", "References", "Ekbote"):
        assert words in text
    for words in ("??", "span", "**", "$"):
        assert words not in text
