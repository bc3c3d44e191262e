"""The book says "machine-checked" on the word of data/proofs.json. These tests need no Coq."""

import json
import re
import runpy

from twoheads.artifact import display, ledger
from twoheads.artifact.paths import CHAPTERS, DATA, ROOT
from twoheads.book import build, links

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


def test_the_site_marks_those_boxes_alone_and_links_each_to_its_statement():
    sources = build.Sources(ROOT)
    page = {links.CHECKED: sources.files[links.CHECKED].decode()}
    raised = sources.raised(
        page | {name: "" for name in sources.notebooks if "/figures/" not in name}
    )
    marks = {}
    for name in sources.notebooks:
        for cell in json.loads(raised[name])["cells"]:
            text = "".join(cell["source"])
            for anchor in re.findall(
                r"\(#(checked-[\w-]+)\)", text.partition("Machine-checked:")[2]
            ):
                marks.setdefault(anchor, set()).add(re.search(r":label: (?:note-)?(\S+)", text)[1])
    stated = {name: set(theorem["boxes"]) for name, theorem in RECORD["theorems"].items()}
    assert marks == {display.formal(name): boxes for name, boxes in stated.items() if boxes}
    for name in stated:
        block = raised[links.CHECKED].partition(f"({display.formal(name)})=\n")[2].split("```")[1]
        assert f"Definition {name} : Prop" in block


def test_the_ledger_names_the_statements_that_bear_on_a_claim():
    named = {claim for theorem in RECORD["theorems"].values() for claim in theorem["claims"]}
    assert named <= set(ledger.claims())
    entry = ledger.find("S1").evaluate()
    assert entry["checked"] == ["one_head_follows_an_order", "the_ceiling"]
    assert "(checked.md#checked-one-head-follows-an-order)" in display.box(entry, anchor=True)
    assert ledger.withdrawn("S0", "Nothing.", "None.").evaluate()["checked"] == []
