"""The examples of the README and of the manual's how-to run."""

import code
import re

import numpy as np

from twoheads import markov
from twoheads.artifact import paths


class Console(code.InteractiveConsole):
    def showtraceback(self, *arguments, **options):
        raise

    showsyntaxerror = showtraceback


def run(page):
    """Paste the page's examples into a console, a line at a time."""
    text, console = (paths.ROOT / page).read_text(encoding="utf-8"), Console()
    for example in re.findall(r"(?s)```python\n(.*?)```", text):
        for line in example.split("\n"):
            console.push(line)
    return console.locals


def test_your_own_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = run("chapters/manual/models.md")
    intact = markov.evaluate(made["model"], order=1).gap_fraction
    assert np.isclose(intact, made["ours"].gap_fraction[0])
    assert not np.isclose(intact, made["ablated"].gap_fraction)
    assert not np.allclose(made["patched"], made["model"].predict(made["tokens"]))


def test_a_sweep_of_your_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = run("chapters/manual/sweeps.md")
    table, one = made["table"], made["table"].query("heads == 1")
    assert len(table) == 24 and not table.failed.any() and (tmp_path / "cycle.png").exists()
    assert (one.best <= one.ceiling + 1e-12).all() and table.best.max() == 1
    assert np.allclose(made["counted"].gap_fraction[:4], [1, 1, 0, 0])  # by its definition
    assert made["wider"].equals(made["counted"])


def test_the_readme():
    assert 1 < run("README.md")["score"].gap_fraction < np.inf
