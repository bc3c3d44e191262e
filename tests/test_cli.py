import json
import os
import re
import subprocess
import sys
from unittest import mock

import evidence
import pytest

from twoheads.artifact import paths
from twoheads.book.figures import figures
from twoheads.cli import output

KEYS = "id statement origin reconstructed evidence reported measured criterion figure verdict"
KEYS += " source estimates"


def imported_by(program):
    printed = subprocess.check_output(
        [sys.executable, "-c", f"import sys; {program}; print(*sys.modules)"], text=True
    )
    return set(printed.splitlines()[-1].split())


def test_help_imports_no_torch():
    assert "torch" not in imported_by("from twoheads.cli import main; main(['--help'])")


def test_part_three_and_its_claims_import_no_torch():
    program = "import twoheads.mixtures; from twoheads.artifact import ledger; ledger.find('D1')"
    assert "torch" not in imported_by(program)


def test_the_package_needs_no_book_tools():
    modules = imported_by("import twoheads.selection, twoheads.markov, twoheads.mixtures")
    assert not modules & {"papermill", "sphinx", "IPython", "nbformat", "distributed", "igraph"}


def test_the_ledger_as_json(cli):
    with mock.patch.dict(os.environ, evidence.shared_ledger()):
        entries = json.loads(cli("claims", "--json").out)
    assert all(set(KEYS.split()) <= set(entry) for entry in entries)
    for letter in "SMD":  # no number is skipped, so no claim was lost
        ids = [entry["id"] for entry in entries if entry["id"][0] == letter]
        assert ids and ids == [f"{letter}{number + 1}" for number in range(len(ids))]
    page = (paths.CHAPTERS / "claims.ipynb").read_text(encoding="utf-8")
    shown = set(re.findall(r"\*\*([SMD]\d+): (?!withdrawn)([a-z ]+)\*\*", page))
    assert shown == {(e["id"], e["verdict"]) for e in entries if e["verdict"] != "withdrawn"}


def test_the_list_of_figures(cli):
    listed = cli("figure").out
    assert all(f"{name}: " in listed for name in figures())
    assert "vertices = 8: vertices of each random graph (a whole number from 3 to 20)" in listed


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("figure selection-tabel", "Did you mean 'selection-table'"),
        ("figure selection-mlp -p vertex 5", "Did you mean 'vertices'"),
        ("figure selection-mlp -p vertices -5", "from 2 to 40"),
        ("figure selection-mlp -p vertices", "a name and a value"),
        ("figure selection-error -p vertices 3", "arcs on 3 vertices must be"),
        ("figure -p vertices 5", "needs a figure's name"),
        ("book --jobs 0", "--jobs must be"),
        ("claims --jsno", "--json"),
        ("clams", "No such command"),
    ],
)
def test_bad_input_gets_one_line(cli, tmp_path, monkeypatch, arguments, words):
    monkeypatch.chdir(tmp_path)
    done = cli(*arguments.split())
    assert done.code == 2 and words in done.err and done.err.count("\n") == 1 and not done.out


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setattr(output, "find_spec", lambda name: None)
    done = cli("book")
    assert done.code == 2 and "[book]" in done.err
