"""Nothing that other code computed is served as new. These tests edit a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import toy

import twoheads
from twoheads.artifact import experiment, paths

# The miniatures stop at a width of 64, so they cannot see this edit.
SETUP = """
import importlib, pathlib, twoheads
from twoheads.mixtures import experiments
from twoheads.mixtures.experiments import functions

def edit():
    file, line = pathlib.Path(functions.__file__), "run.separation / scale**2"
    file.write_text(file.read_text().replace(line, f"7.0 if width > 64 else {line}"))

def swept(**more):
    return twoheads.sweep("mixtures-separation", width=99, scale=0.1, seeds=1, **more).separation[0]

def got():
    return experiments.SEPARATION.get(width=99, scale=0.1, seeds=1).separation[0]
"""


@pytest.fixture
def python(tmp_path):
    """Run a program on the copy, and return what it says on standard error."""
    skip = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(twoheads.__file__).parent, tmp_path / "src/twoheads", ignore=skip)
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "src")}

    def run(program):
        command = [sys.executable, "-c", SETUP + program]
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stderr

    return run


def test_an_edit_that_only_large_runs_feel_is_computed_beside_the_old_run(python):
    said = python("""
import pytest
assert swept() == got() != 7
edit()
with pytest.raises(twoheads.InputError, match="changed on disk"):
    swept(jobs=2)
assert swept() != 7  # this process still has the old code
for module in (twoheads.provenance, twoheads, functions, experiments):
    importlib.reload(module)
assert swept() == got() == 7
""")
    before = toy.contents(paths.cache_folder())
    assert len(before) == 1 and "into your cache" not in said
    said = python("assert got() == swept() == got() == 7")
    after = toy.contents(paths.cache_folder())
    assert len(after) == 2 and before.items() < after.items() and said.count("100%") == 1


def test_another_version_of_a_library_gets_its_own_run(monkeypatch):
    first = toy.experiment().get(seed=77)
    monkeypatch.setattr(experiment, "versions", lambda: first.record["versions"] | {"numpy": "9"})
    assert toy.experiment().get(seed=77).record["sha256"] == first.record["sha256"]
    assert len(toy.contents(paths.cache_folder())) == 2


def test_a_run_depends_on_its_own_part_and_on_no_claim(monkeypatch):
    def source(name):
        each = experiment.find(name)
        return experiment.Experiment(name, each.run, [], []).code["source"]

    for file, changed in [
        (("mixtures", "task.py"), True),
        (("errors.py",), True),
        (("claims", "mixtures", "__init__.py"), False),
        (("markov", "model.py"), False),
    ]:
        before, anything = source("mixtures-dip"), toy.experiment().code
        monkeypatch.setitem(twoheads.provenance._CHECKSUMS, file, "edited")
        assert (source("mixtures-dip") != before) == changed and toy.experiment().code != anything
