"""What no one claim's test can see: that it exists, and that the published reruns are today's."""

import re
from copy import deepcopy
from pathlib import Path

import pytest
from evidence import published

from twoheads.artifact import ledger, paths

LIVE = [name for name, claim in ledger.claims().items() if claim.evidence != "none"]


def test_every_claim_has_its_one_test():
    code = "".join(file.read_text("utf-8") for file in Path(__file__).parent.glob("*/test_*.py"))
    assert sorted(re.findall(r'\bcheck\(\s*"(\w+)"', code)) == sorted(LIVE)


def test_a_chapter_shows_every_claim_that_has_a_figure():
    chapters = "".join(path.read_text("utf-8") for path in paths.CHAPTERS.glob("*/*.ipynb"))
    drawn = {name for name, claim in ledger.claims().items() if claim.figure}
    assert drawn - {*re.findall(r"> \*\*(\w+): [a-z ]+\*\*", chapters)} == set()


def outdated(report):
    """The claims of which a published report says something else than the ledger does."""
    for row in report["claims"]:
        entry = published(row["id"])
        same = all(row[key] == entry[key] for key in ("statement", "criterion"))
        if not (same and row["published"]["verdict"] == entry["verdict"]):
            yield row["id"]


@pytest.mark.parametrize("report", ledger.reports(), ids=lambda report: report["seed_offset"])
def test_a_published_rerun_is_of_todays_ledger(report):
    assert list(outdated(report)) == []
    loosened = deepcopy(report)
    loosened["claims"][0]["criterion"] += " Or nearly."
    assert list(outdated(loosened)) == [report["claims"][0]["id"]]


def test_every_sampled_claim_was_rerun_on_unseen_seeds():
    sampled = (entry for entry in map(published, LIVE) if entry["evidence"] == "sampled")
    assert [entry["id"] for entry in sampled if not ledger.held_out(entry)] == []
