"""Parts, claims and experiments are found, and listed nowhere."""

import sys

import pytest

import twoheads
from twoheads.artifact import experiment, ledger, paths
from twoheads.artifact.outputs import write_atomically


@pytest.fixture
def part(tmp_path, monkeypatch):
    """Write a module of a fourth part, called extra."""

    def write(name, text):
        (tmp_path / "extra" / name).write_text(text)

    (tmp_path / "extra/claims").mkdir(parents=True)
    write("claims/__init__.py", "")
    monkeypatch.setattr(twoheads, "__path__", [*twoheads.__path__, str(tmp_path)])
    yield write
    for name in [name for name in sys.modules if name.startswith("twoheads.extra")]:
        del sys.modules[name]
    vars(twoheads).pop("extra", None)


def listing(*ids):
    imports = "import toy\nfrom dataclasses import replace\n"
    return f"{imports}CLAIMS = [replace(toy.claim(None), id=i) for i in {ids}]"


def test_parts_come_in_the_order_of_the_book(tmp_path):
    for name in ("a/claims/__init__.py", "b/claims/__init__.py", "c/claims/__init__.py", "d/x.py"):
        write_atomically(tmp_path / name, "")
    (tmp_path / "toc").write_text(
        "- glob: chapters/c/*\n- glob: chapters/d/*\n- file: chapters/b/1"
    )
    assert paths.find_parts(tmp_path, tmp_path / "toc") == ("c", "b", "a")


def test_new_modules_are_found(part, monkeypatch):
    part("claims/one.py", listing("X10", "X1"))
    part("claims/two.py", listing("X2"))
    part("experiments.py", "import toy\nTOY = toy.experiment()")
    assert list(ledger.claims(["extra"])) == ["X1", "X2", "X10"]
    assert list(experiment.experiments(["extra"])) == ["selection-toy"]
    monkeypatch.setattr(ledger, "PARTS", ("mixtures", "extra"))
    assert ledger.find("X2").id == "X2"


def test_an_id_is_used_once(part):
    part("claims/one.py", listing("X1", "X1"))
    with pytest.raises(ValueError, match="Two claims have the id X1"):
        ledger.claims(["extra"])
