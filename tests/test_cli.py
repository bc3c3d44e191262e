import ast
import json
import subprocess
import sys

import pytest

from twoheads.artifact import paths
from twoheads.artifact.figures import figures
from twoheads.cli import output

KEYS = "id statement origin reconstructed evidence reported measured criterion figure verdict"


def imported_by(program):
    printed = subprocess.check_output(
        [sys.executable, "-c", f"import sys; {program}; print(*sys.modules)"], text=True
    )
    return set(printed.splitlines()[-1].split())


def test_help_imports_no_torch():
    assert "torch" not in imported_by("from twoheads.cli import main; main(['--help'])")


def test_the_package_needs_no_book_tools():
    modules = imported_by("import twoheads.selection, twoheads.markov, twoheads.mixtures")
    assert not modules & {"papermill", "sphinx", "IPython", "nbformat", "distributed", "igraph"}


@pytest.mark.parametrize("part", paths.PARTS)
def test_the_parts_do_not_import_each_other(part):
    others = tuple(f"twoheads.{other}" for other in paths.PARTS if other != part)
    for file in (paths.ROOT / "src/twoheads" / part).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            assert not (isinstance(node, ast.ImportFrom) and node.module.startswith(others)), file


def test_the_ledger_as_json(cli):
    done = cli("claims", "--json")
    entries = json.loads(done.out)
    sizes = {"S": 14, "M": 12, "D": 14}
    assert [e["id"] for e in entries] == [f"{p}{i + 1}" for p in sizes for i in range(sizes[p])]
    assert all(list(entry) == KEYS.split() for entry in entries)
    page = (paths.CHAPTERS / "claims.ipynb").read_text(encoding="utf-8")
    assert all(f"{entry['id']}: {entry['verdict']}" in page for entry in entries)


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
