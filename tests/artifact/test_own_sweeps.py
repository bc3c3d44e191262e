"""twoheads.sweep on a reader's own function."""

import importlib
import json
import os
import random
import signal
import subprocess
import sys
import threading
from dataclasses import dataclass

import numpy as np
import pandas as pd
import psutil
import pytest
import toy

import twoheads
from twoheads import InputError
from twoheads.artifact import paths


def test_a_row_for_each_setting_and_seed():
    table = twoheads.sweep(
        lambda a, b, seed, c: {"sum": a + seed, "a": b + c},
        a=np.arange(2),
        b="xy",
        c=("z",),
        seeds=2,
    )
    assert table.drop(columns="failure").to_dict("list") == {
        "a": [0, 0, 1, 1],
        "b": ["xy"] * 4,
        "c": ["z"] * 4,
        "seed": [0, 1, 0, 1],
        "sum": [0, 1, 1, 2],
        "result_a": ["xyz"] * 4,
        "failed": [False] * 4,
    }


@dataclass
class Found:
    score: float
    curve: np.ndarray


def test_results_come_back_from_the_cache_as_they_were(capsys):
    import torch

    kinds = [0.1 + 0.2, torch.tensor(2.5), Found(np.float32(0.1), np.array([1, np.inf]))]
    kinds += [pd.Series({"text": 'é"\n', "huge": 2**70})]
    first, again = (twoheads.sweep(lambda i: kinds[i], i=range(4), cache="a") for _ in range(2))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert again.value[:2].tolist() == [0.1 + 0.2, 2.5] and again.curve[2] == [1, np.inf]
    assert again.score[2] == np.float32(0.1) and again.text[3] == 'é"\n'
    assert capsys.readouterr().err.count("100%") == 1
    (file,) = (path for path in paths.cache_folder().rglob("*") if path.is_file())
    assert len([json.loads(line) for line in file.read_text().split("\n") if line]) == 4


def test_only_new_values_and_seeds_are_computed():
    calls = []

    def run(x, seed):
        calls.append((x, seed))
        return repr(x)

    twoheads.sweep(run, x=[1], seeds=2, cache="a")
    table = twoheads.sweep(run, seeds=3, x=[1, 1, 1.0, True], cache="a")
    assert len(calls) == 12 and table.value.tolist()[::3] == ["1", "1", "1.0", "True"]
    twoheads.sweep(run, x=[1], seeds=2, cache="b")
    assert len(calls) == 14


def test_a_function_may_be_a_value():
    apply = lambda rule: rule(3)  # noqa: E731
    assert twoheads.sweep(apply, rule=[lambda x: x + 1, abs]).value.tolist() == [4, 3]
    assert twoheads.sweep(apply, rule=[lambda x: x + 2]).value.tolist() == [5]


def test_a_function_is_computed_afresh(tmp_path, monkeypatch):
    def read(x):
        return (tmp_path / "data").read_text() + os.environ["SUFFIX"]

    for text, suffix in ("ab", "cb", "cd"):
        (tmp_path / "data").write_text(text)
        monkeypatch.setenv("SUFFIX", suffix)
        assert twoheads.sweep(read, x=0).value[0] == text + suffix
    assert not paths.cache_folder().exists()


def test_a_cache_tells_apart_values_that_differ_only_in_their_type():
    @dataclass
    class Other:
        score: float
        curve: np.ndarray

    for kind in (Found, Other, Found):
        table = twoheads.sweep(lambda x: type(x).__name__, x=kind(1, np.ones(2)), cache="a")
        assert table.value[0] == kind.__name__


def test_an_interrupted_sweep_hands_over_its_rows_or_resumes():
    def run(x):
        if x == stop:
            raise KeyboardInterrupt
        return 10 * x + stop

    stop = 2
    table = twoheads.sweep(run, x=range(4))
    assert table.value[:2].tolist() == [2, 12] and table.failed.tolist() == [0, 0, 1, 1]
    assert "interrupted" in table.failure[3]
    with pytest.raises(KeyboardInterrupt):
        twoheads.sweep(run, x=range(4), cache="a")
    stop = 5
    assert twoheads.sweep(run, x=range(4), cache="a").value.tolist() == [2, 12, 25, 35]


@pytest.fixture
def light(monkeypatch):
    """Workers import torch, which is slow, only if this process has it."""
    monkeypatch.delitem(sys.modules, "torch", raising=False)


def test_workers_give_the_numbers_of_this_process():
    import torch

    def run(trial):
        return {"python": random.random(), "numpy": np.random.rand(), "torch": torch.rand(())}

    tables = []
    torch.set_default_dtype(torch.float64)
    try:
        for jobs in (1, 2):
            for seed in (random.seed, np.random.seed, torch.manual_seed):
                seed(0)
            tables.append(
                twoheads.sweep(run, trial=range(6), jobs=jobs).assign(next=run(0)["numpy"])
            )
    finally:
        torch.set_default_dtype(torch.float32)
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert tables[0][["python", "numpy", "torch"]].nunique().tolist() == [6, 6, 6]
    assert (tables[1].torch != tables[1].torch.astype("float32")).all()
    assert not set(twoheads.sweep(run, trial=range(6)).numpy) & set(tables[0].numpy)


def test_what_a_row_sets_in_torch_reaches_neither_the_next_nor_the_caller():
    import torch

    def run(x):
        before = torch.zeros(1).element_size()
        torch.set_default_dtype(torch.float64)
        return before

    assert twoheads.sweep(run, x=range(2)).value.tolist() == [4, 4]
    assert torch.get_default_dtype() is torch.float32


def test_a_generator_that_workers_would_copy_is_refused(light):
    rng = np.random.default_rng(0)
    assert twoheads.sweep(lambda x: rng.random(), x=range(6)).value.nunique() == 6
    with pytest.raises(InputError, match="generator that was made outside"):
        twoheads.sweep(lambda x: rng.random(), x=range(6), jobs=2)
    assert twoheads.sweep(lambda x: rng is not None, x=0, jobs=2).value[0]


def cell(source):
    scope = {"__name__": "__main__"}
    exec(source, scope)
    return scope["f"]


@pytest.mark.parametrize("source", ["import mine\ndef f(x):", "def f(x):\n import mine"])
def test_workers_run_the_helpers_that_this_process_has(source, tmp_path, monkeypatch, light):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    try:
        for number in (1, 22):
            text = f"import functools\n@functools.cache\ndef g(): return {number}"
            (tmp_path / "mine.py").write_text(text)
            importlib.invalidate_caches()
            importlib.reload(importlib.import_module("mine"))
            (tmp_path / "mine.py").write_text("def g(): return 'edited, and not reloaded'")
            table = twoheads.sweep(cell(f"{source}\n return mine.g()"), x=0, jobs=2)
            assert table.value.tolist() == [number]
    finally:
        del sys.modules["mine"]


def test_what_cannot_travel_is_refused():
    lock = threading.Lock()
    with pytest.raises(InputError, match="cannot be sent to a worker"):
        twoheads.sweep(lambda x: lock.locked(), x=[0, 1], jobs=2)


def test_each_kind_of_failure_is_a_marked_row_and_is_tried_again(tmp_path, light):
    def run(x):
        faults = {
            50: lambda: 1 / 0,
            100: lambda: {"value": x, "curve": [1, np.nan]},
            150: lambda: os.kill(os.getpid(), signal.SIGKILL),
            200: sys.exit,
            250: lambda: None,
            251: object,
        }
        return x if x not in faults or (tmp_path / "mended").exists() else faults[x]()

    table = twoheads.sweep(run, x=range(300), jobs=2, cache="a")
    assert table.x[table.failed].tolist() == [50, 100, 150, 200, 250, 251]
    causes = ["ZeroDivisionError", "'curve' is NaN", "died", "SystemExit", "nothing", "a object"]
    assert all(cause in said for cause, said in zip(causes, table.failure.dropna(), strict=True))
    assert (table.value == table.x).sum() == 295
    (tmp_path / "mended").touch()
    assert twoheads.sweep(run, x=range(300), cache="a").value.tolist() == list(range(300))


SCRIPT = """
import sys, time, twoheads
def run(x):
    with open(sys.argv[1], "a") as file:
        print(x, file=file)
    time.sleep(0.15)
    return x * x
assert twoheads.sweep(run, x=range(12), jobs=JOBS, cache="a").value.tolist()[11] == 121
"""


@pytest.mark.parametrize("jobs", [1, pytest.param(2, marks=pytest.mark.release)])
def test_a_killed_script_resumes(tmp_path, jobs):
    def finished():
        return sum(f.read_text().count("\n") for f in paths.cache_folder().rglob("*.jsonl"))

    script = tmp_path / "script.py"
    script.write_text(SCRIPT.replace("JOBS", str(jobs)).replace("sys.argv[1]", "'log'"))
    process = subprocess.Popen([sys.executable, script], cwd=tmp_path)
    toy.wait_for(lambda: finished() >= 3)
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.wait()
    toy.wait_for(lambda: all(not w.is_running() or w.status() == "zombie" for w in workers))
    kept = finished()
    (tmp_path / "log").unlink()
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
    assert 0 < len((tmp_path / "log").read_text().split()) == 12 - kept


def test_a_torn_line_is_computed_again(capsys):
    square = lambda x: x * x  # noqa: E731
    twoheads.sweep(square, x=[5, 6, 7], cache="a")
    (file,) = paths.cache_folder().rglob("*.jsonl")
    file.write_text(file.read_text().replace(": 25", "\0\0\0\0")[:-3])
    for _ in range(2):
        assert twoheads.sweep(square, x=[5, 6, 7], cache="a").value.tolist() == [25, 36, 49]
    assert capsys.readouterr().err.count("1 of 3 rows come from the cache") == 1


def test_a_cache_that_cannot_be_written_is_named_before_any_work():
    paths.cache_folder().touch()
    with pytest.raises(InputError, match="Cannot write"):
        twoheads.sweep(lambda x: pytest.fail("it ran"), x=1, cache="a")


@pytest.mark.parametrize(
    ("function", "axes", "words"),
    [
        (lambda width: 0, {"widht": 1}, "Did you mean 'width'"),
        (lambda a, b: 0, {"a": 1}, "needs a value for b"),
        (lambda a: 0, {"a": 1, "seeds": 2}, "a parameter called seed"),
        (lambda a, /: 0, {"a": 1}, "by name"),
        (lambda scheduler: 0, {"scheduler": ["cosine"]}, "Rename"),
        (lambda a, b: 0, {"a": range(2000), "b": range(2000)}, "over 1,000,000"),
        (lambda a: 0, {"a": 1, "cache": "../up"}, "a short name"),
        (lambda a: 0, {"a": 1, "cache": True}, "a short name"),
        (lambda a: 0, {"a": abs, "cache": "a"}, "cannot tell one builtin"),
        (lambda cache: 0, {"cache": "a"}, "Rename"),
        (3, {}, "name or a function"),
    ],
)
def test_bad_input_is_refused(function, axes, words):
    with pytest.raises(InputError, match=words):
        twoheads.sweep(function, **axes)
