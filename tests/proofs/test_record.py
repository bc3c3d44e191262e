"""The book says "machine-checked" on the word of data/proofs.json. These tests need no Coq."""

import json
import re
import runpy

from twoheads.artifact.paths import CHAPTERS, DATA, ROOT

PROOFS = ROOT / "proofs"
RECORD = json.loads((DATA / "proofs.json").read_bytes())


def test_the_record_is_of_these_very_sources():
    assert runpy.run_path(PROOFS / "check.py")["record"](PROOFS) == RECORD, "Run `make proofs`."


def test_each_box_that_a_statement_names_is_in_the_record_and_in_a_chapter():
    boxes = [box for theorem in RECORD["theorems"].values() for box in theorem["boxes"]]
    named = re.findall(r"Book: ([\w-]+)", (PROOFS / "Theorems.v").read_text("utf-8"))
    assert named and set(named) <= set(boxes)
    text = "".join(path.read_text("utf-8") for path in CHAPTERS.glob("*/*.ipynb"))
    assert set(boxes) <= set(re.findall(r'<a id=\\"([\w-]+)', text))


def test_nothing_is_admitted_even_where_no_theorem_depends_on_it():
    for path in PROOFS.glob("*.v"):
        assert not re.search(r"\b(Admitted|Axiom|Parameter|Conjecture)", path.read_text("utf-8"))


def test_each_construction_in_a_statement_is_compared_with_torch():
    named = re.compile(r"\w+Weights\.\w\w+")
    compared = (ROOT / "tests/proofs/test_forward_pass.py").read_text("utf-8")
    stated = named.findall((PROOFS / "Theorems.v").read_text("utf-8"))
    assert stated and set(stated) <= set(named.findall(compared))
