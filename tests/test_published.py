"""What is committed: stored runs, notebooks and figures."""

import json
import re

import pytest
import yaml

import twoheads
from twoheads.artifact import experiment, ledger, notebooks, paths, plotted, reproduce
from twoheads.artifact.figures import figures

NOTEBOOKS = sorted(p for p in paths.CHAPTERS.rglob("*.ipynb") if ".ipynb_" not in str(p.parent))
FIGURES = figures()


def source(path, kind):
    cells = json.loads(path.read_bytes())["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == kind)


@pytest.mark.parametrize("name", experiment.experiments())
def test_stored_runs_are_whole_fresh_and_all_used(name):
    each = experiment.experiments()[name]
    assert len(each.published()) == len(each.jobs) and any(each.probe)
    stored = list((experiment.PUBLISHED.folder / name).glob("*.json"))
    assert len(stored) == len(reproduce.plan([each]))


def test_the_data_stays_small():
    assert sum(path.stat().st_size for path in paths.DATA.rglob("*")) < 20e6


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_ran_cleanly_and_hides_nothing_from_nbval(path):
    notebooks.check_executed(path)
    text = path.read_text(encoding="utf-8")
    assert '"name": "stderr"' not in text
    assert not re.search(r"NBVAL_|nbval-|glue:figure|site-packages|\.venv|/tmp/|/home/", text)


def test_each_figure_stands_in_one_chapter_and_each_claim_has_a_figure():
    prose = "\n".join(source(path, "markdown") for path in NOTEBOOKS)
    assert sorted(re.findall(r"\{book-figure\} (\S+)", prose)) == sorted(FIGURES)
    assert {claim.figure for claim in ledger.claims().values()} <= set(FIGURES)
    assert sorted(path.stem for path in paths.DATA.glob("figures/*.svg")) == sorted(FIGURES)


@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_changes_with_its_parameters(name, cli, tmp_path):
    figure = FIGURES[name]
    code = source(figure.path, "code")
    for parameter in figure.parameters.values():
        assert len(re.findall(rf"\b{parameter.name}\b", code)) > 1
        assert parameter.span or parameter.kind in ("str", "bool")

    arguments = []
    for key, value in json.loads(figure.path.read_bytes())["metadata"]["twoheads"]["small"].items():
        arguments += ["-p", key, ",".join(map(str, value)) if isinstance(value, list) else value]
    before = {path: path.stat().st_mtime_ns for path in paths.DATA.rglob("*")}
    done = cli("figure", name, *arguments, "--out", tmp_path)
    assert done.code == 0, done.err
    old, new = (folder / f"{name}.csv" for folder in (paths.DATA / "figures", tmp_path))
    assert plotted.difference(old.read_text(encoding="utf-8"), new.read_text(encoding="utf-8"))
    assert before == {path: path.stat().st_mtime_ns for path in paths.DATA.rglob("*")}


def test_the_citation_has_this_version():
    citation = yaml.safe_load((paths.ROOT / "CITATION.cff").read_text())
    assert citation["version"] == twoheads.__version__
