"""A new claim is one module, which may bring its own experiment."""

import sys

import pytest

from twoheads.artifact import experiment, ledger
from twoheads.claims import mixtures

IMPORTS = "import toy\nfrom dataclasses import replace\n"


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Add a module to Part III's claims."""
    monkeypatch.setattr(mixtures, "__path__", [*mixtures.__path__, str(tmp_path)])
    yield lambda text: (tmp_path / "added.py").write_text(IMPORTS + text)
    sys.modules.pop(f"{mixtures.__name__}.added", None)
    vars(mixtures).pop("added", None)


def test_a_new_module_is_found_with_its_experiment(write):
    write(
        "TOY = replace(toy.experiment(), name='mixtures-toy')\n"
        "CLAIMS = [replace(toy.claim(TOY), id=name) for name in ('D100', 'D99')]"
    )
    assert list(ledger.claims(["mixtures"]))[-2:] == ["D99", "D100"]
    assert ledger.find("D99").id == "D99"
    assert experiment.find("mixtures-toy").get(seed=7)["seed"] == 7


def test_an_id_is_used_once(write):
    write("CLAIMS = [replace(toy.claim(None), id='D1')]")
    with pytest.raises(ValueError, match="Two claims have the id D1"):
        ledger.claims(["mixtures"])
