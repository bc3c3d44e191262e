"""Faults during a sweep. Each must be named, and none may cost finished work."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
import toy

from twoheads.artifact.reproduce import fill
from twoheads.artifact.store import Store
from twoheads.errors import RunError


def start(folder, log):
    environment = {**os.environ, "PYTHONPATH": str(Path(toy.__file__).parent), "TOY_LOG": str(log)}
    # A shell's background jobs ignore Ctrl-C, and their children inherit that.
    program = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    program += f"import toy; toy.run_slow_jobs({str(folder)!r})"
    return subprocess.Popen([sys.executable, "-c", program], env=environment)


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    fill(toy.slow_jobs(), Store(folder), workers=1)
    return toy.contents(folder)


@pytest.mark.parametrize(
    "how", [pytest.param(signal.SIGINT, marks=pytest.mark.release), signal.SIGKILL]
)
def test_a_rerun_keeps_finished_work(tmp_path, undisturbed, how):
    process = start(tmp_path, tmp_path / "first")
    toy.wait_for(lambda: len(list(tmp_path.glob("*/*.json"))) >= 3)
    workers = psutil.Process(process.pid).children()
    process.send_signal(how)
    assert process.wait() != 0
    finished = len(list(tmp_path.glob("*/*.json")))
    assert finished < 12
    toy.wait_for(lambda: all(not w.is_running() or w.status() == "zombie" for w in workers))

    assert start(tmp_path, tmp_path / "second").wait() == 0
    seeds = [line.split()[0] for line in (tmp_path / "second").read_text().splitlines()]
    assert len(seeds) == 12 - finished + 1  # and the miniature
    assert toy.contents(tmp_path) == undisturbed


def test_a_death_between_the_two_files_leaves_an_unfinished_run(tmp_path):
    fill(toy.jobs(), Store(tmp_path))
    before = toy.contents(tmp_path)
    next(tmp_path.glob("*/*.json")).unlink()
    fill(toy.jobs(), Store(tmp_path))
    assert toy.contents(tmp_path) == before and len(list(tmp_path.glob("*/*.json"))) == 4


@pytest.mark.release
def test_two_sweeps_may_share_a_folder(tmp_path, undisturbed):
    both = [start(tmp_path, tmp_path / "log") for _ in range(2)]
    assert [process.wait() for process in both] == [0, 0]
    assert toy.contents(tmp_path) == undisturbed
    for job in toy.slow_jobs():
        assert job.experiment.load(Store(tmp_path), job.parameters).arrays["values"].shape == (5,)


def test_a_full_disk_is_named(tmp_path, monkeypatch):
    fill(toy.jobs(2), Store(tmp_path))
    before = toy.contents(tmp_path)

    def full(path, content):
        path.touch()
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", full)
    with pytest.raises(RunError, match=r"selection-toy.*npz: No space left on device"):
        fill(toy.jobs(4), Store(tmp_path))
    assert toy.contents(tmp_path) == before and not list(tmp_path.rglob("*.partial"))


def test_a_truncated_file_is_named_and_made_again(tmp_path, capsys):
    fill(toy.jobs(), Store(tmp_path))
    before, file = toy.contents(tmp_path), next(tmp_path.glob("*/*.npz"))
    file.write_bytes(file.read_bytes()[:40])
    fill(toy.jobs(), Store(tmp_path))
    assert f"{file.name} is damaged" in capsys.readouterr().err
    assert toy.contents(tmp_path) == before


@pytest.mark.parametrize(("fault", "words"), [("nan", "NaN"), ("crash", "ZeroDivisionError")])
def test_a_failed_run_is_named_and_the_others_are_kept(tmp_path, fault, words):
    (failure,) = fill(toy.jobs(1, fault=fault) + toy.jobs(3), Store(tmp_path))
    assert f"selection-toy(seed=0, fault={fault})" in failure and words in failure
    assert len(toy.contents(tmp_path)) == 3


def test_a_dead_worker_is_reported(tmp_path):
    (failure,) = fill(toy.jobs(1, fault="die") + toy.jobs(3), Store(tmp_path), workers=2)
    assert "fault=die" in failure and "worker process died" in failure
    assert len(toy.contents(tmp_path)) == 3
