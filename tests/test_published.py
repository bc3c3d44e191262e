"""What is committed: stored runs, notebooks and figures."""

import ast
import builtins
import json
import re
import symtable
from importlib import import_module

import evidence
import pytest
import yaml

import twoheads
from twoheads.artifact import experiment, ledger, paths, reproduce
from twoheads.artifact.display import box, formal
from twoheads.book import build, notebooks, prose
from twoheads.book.figures import figures

NOTEBOOKS = sorted(p for p in paths.CHAPTERS.rglob("*.ipynb") if ".ipynb_" not in str(p.parent))
FIGURES = figures()
FORMAL = {*map(formal, json.loads((paths.DATA / "proofs.json").read_bytes())["theorems"])}


def source(path, kind):
    cells = json.loads(path.read_bytes())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == kind)


@pytest.mark.parametrize("name", experiment.experiments())
def test_stored_runs_are_whole_fresh_and_all_used(name):
    each = experiment.experiments()[name]
    assert len(each.published()) == len(each.jobs) and any(each.behaviour)
    stored = list((experiment.PUBLISHED.folder / name).glob("*.json"))
    assert len(stored) == len(reproduce.plan([each]))


def test_the_data_stays_small():
    assert sum(path.stat().st_size for path in paths.DATA.rglob("*")) < 40e6


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_ran_cleanly(path):
    text = path.read_text(encoding="utf-8")
    assert '"name": "stderr"' not in text
    assert not re.search(r"glue:figure|site-packages|\.venv|/tmp/|/home/", text)


@pytest.fixture(scope="module")
def sources():
    return build.Sources(paths.ROOT)


def test_the_numbers_in_the_prose_are_those_that_the_cells_quote(sources):
    def numbers(text):
        return re.findall(r"data-quote=[^>]*>[^<]*", text)

    for name, page in sources.filled().items():
        assert numbers(sources.files[name].decode()) == numbers(page), name


def dead_links(path, text):
    for target, _, label in re.findall(r"\]\((?!https?:)([^)#]*)(#([^)]*))?\)", text):
        file = path.parent / target if target else path
        if file.name == "checked.md" and label in FORMAL:  # the site adds these to the page
            continue
        anchor = rf'id=\\"{label}\\"|@\w+\{{{label},'
        if not file.is_file() or (
            label and not re.search(anchor, file.read_text(encoding="utf-8"))
        ):
            yield f"{target}#{label}"


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebooks_links_lead_somewhere_in_a_clone(path):
    texts = []
    prose.rewrite(notebooks.read(path), lambda text: texts.append(text) or text)
    assert (
        list(dead_links(path, re.sub(r"(?s)```.*?```|\$\$.*?\$\$|\$[^$]+\$", "", "\n".join(texts))))
        == []
    )
    assert len(list(dead_links(path, "[a](lost.ipynb) [b](#lost)"))) == 2


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_imports_only_what_the_manual_documents(path):
    pages = "".join(page.read_text() for page in paths.CHAPTERS.glob("manual/api*.md"))
    documented = {"twoheads", *re.findall(r"auto(?:module|class):: ([\w.]+)", pages)}
    code = re.sub(r"(?m)^( *)%.*", r"\1pass", source(path, "code"))
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("twoheads"):
            for name in (each.name for each in node.names):
                if f"{node.module}.{name}" not in documented:
                    assert node.module in documented and name in import_module(node.module).__all__


def test_each_figure_stands_in_one_chapter_and_each_claims_figure_exists():
    text = "\n".join(source(path, "markdown") for path in NOTEBOOKS if path.stem != "note")
    assert sorted(re.findall(r"/([\w-]+)\.svg\)\s+\*\*Figure\.", text)) == sorted(FIGURES)
    assert {claim.figure for claim in ledger.claims().values() if claim.figure} <= {*FIGURES}
    assert sorted(path.stem for path in paths.DATA.glob("figures/*.svg")) == sorted(FIGURES)


def test_the_citation_has_this_version():
    citation = yaml.safe_load((paths.ROOT / "CITATION.cff").read_text())
    assert citation["version"] == twoheads.__version__


def test_the_guides_one_module_and_one_test_make_a_claim(tmp_path, monkeypatch):
    guide = (paths.ROOT / "CONTRIBUTING.md").read_text(encoding="utf-8")
    module, test, *_ = re.findall(r"(?s)```python\n(.*?)```", guide)
    (tmp_path / "long_cycle.py").write_text(module, encoding="utf-8")
    package = import_module("twoheads.claims.selection")
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    monkeypatch.setattr(evidence, "shared_ledger", dict)
    exec(test, namespace := {})
    namespace["test_s99"]()
    assert "S99: supported" in box(ledger.find("S99").evaluate(), anchor=True)


def undefined(code):
    top = symtable.symtable(code, "cells", "exec")
    scopes, used = [top], set()
    for scope in scopes:
        scopes += scope.get_children()
        used |= {s.get_name() for s in scope.get_symbols() if s.is_global() and s.is_referenced()}
    bound = {s.get_name() for s in top.get_symbols() if s.is_assigned() or s.is_imported()}
    return used - bound - {*dir(builtins)}


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_the_code_that_the_site_shows_needs_no_hidden_cell(path):
    cells = (cell for cell in notebooks.read(path).cells if cell.cell_type == "code")
    hidden = {"remove-cell", "remove-input"}
    shown = "\n".join(c.source for c in cells if not hidden & {*c.metadata.get("tags", ())})
    assert undefined(shown) == set()
    assert undefined("import a\ndef f(x):\n    return [a(y) + b for y in len(x)]") == {"b"}
