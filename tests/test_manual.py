"""The examples of the README and of the manual's how-to run."""

import code
import itertools
import re

import numpy as np
import pytest
from scipy.special import beta
from scipy.stats import chisquare

from twoheads import markov
from twoheads.artifact import paths


class Console(code.InteractiveConsole):
    def showtraceback(self, *arguments, **options):
        raise

    showsyntaxerror = showtraceback


class Parser(Console):
    def runcode(self, code):
        """Some examples need a cluster or a download."""


def paste(text, console):
    """Paste a page's examples into a console, a line at a time."""
    for example in re.findall(r"(?s)```python\n(.*?)```", text):
        for line in example.split("\n"):
            console.push(line)
    return console.locals


def run(page):
    return paste((paths.ROOT / page).read_text(encoding="utf-8"), Console())


def test_every_example_can_be_pasted():
    for page in (paths.CHAPTERS / "manual").glob("*.md"):
        paste(page.read_text(encoding="utf-8"), Parser(filename=page.name))
    for blank_line_wrong in ("def f():\n    x = 1\n\n    return x\n", "if x:\n    y\nz\n"):
        with pytest.raises(SyntaxError):
            paste(f"```python\n{blank_line_wrong}```", Parser())


def probability(row, order):
    """Of a binary sequence, averaged over the chains of this order: a Beta integral a context."""
    counts = np.zeros((2,) * (order + 1))
    for window in np.lib.stride_tricks.sliding_window_view(row, order + 1):
        counts[*window] += 1
    return 0.5**order * beta(counts[..., 0] + 1, counts[..., 1] + 1).prod()


def test_your_own_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    made = run("chapters/manual/models.md")
    intact = markov.evaluate(made["model"], order=1).gap_fraction
    assert np.isclose(intact, made["ours"].gap_fraction[0])
    assert not np.isclose(intact, made["ablated"].gap_fraction)
    assert not np.allclose(made["patched"], made["model"].predict(made["tokens"]))
    assert [made[run].rules["gru.weight_hh_l0"] for run in ("mine", "mixed")] == ["muon", "adam"]
    assert made["table"].model.tolist() == ["my GRU"] * 2

    # The mixture's predictor gives each sequence its probability, which has a closed form.
    tokens = np.array(list(itertools.product((0, 1), repeat=7)))
    laws = made["mixture"].predict(tokens)
    predicted = 0.5 * np.take_along_axis(laws[:, :-1], tokens[:, 1:, None], -1).prod((1, 2))
    exact = [np.mean([probability(row, order) for order in (1, 2, 3)]) for row in tokens]
    np.testing.assert_allclose(predicted, exact)
    drawn = made["mixture"].sample(40_000, 7, np.random.default_rng(0)) @ 2 ** np.arange(7)[::-1]
    assert chisquare(np.bincount(drawn), 40_000 * predicted).pvalue > 0.001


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
