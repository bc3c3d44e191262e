"""A real Dask scheduler and workers, on loopback, in folders of their own."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import pytest
import toy

import twoheads
from twoheads.artifact import paths, reproduce
from twoheads.artifact.reproduce import fill
from twoheads.artifact.store import Store
from twoheads.errors import InputError

pytestmark = pytest.mark.release
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture
def cluster(tmp_path):
    """Start a scheduler, and return its address and a function that adds workers."""
    processes = []

    def start(*arguments, path=()):
        folder = tmp_path / f"process-{len(processes)}"
        folder.mkdir()
        search = os.pathsep.join(map(str, [*path, Path(toy.__file__).parent]))
        environment = {**os.environ, "PYTHONPATH": search, "TOY_LOG": str(folder / "log")}
        command = [Path(sys.executable).with_name("dask"), *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=folder, env=environment))
        return processes[-1], folder / "log"

    def workers(count, path=(), threads=1):
        flags = ["--nthreads", str(threads), "--no-nanny"]
        started = [start("worker", address, *flags, path=path) for _ in range(count)]
        with distributed.Client(address) as client:
            client.wait_for_workers(count, timeout=120)
        return started

    try:
        file = tmp_path / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", file)
        toy.wait_for(lambda: file.exists() and file.read_text().strip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        yield address, workers, processes[0]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_results_equal_the_local_ones_though_a_worker_is_killed(cluster, tmp_path):
    address, workers, _ = cluster
    (victim, log), _ = workers(2)
    real = [min(reproduce.plan([each]), key=lambda job: job.cost) for each in reproduce.select([])]
    jobs = toy.jobs(16, pause=0.5) + sorted(real, key=lambda job: job.cost)[:8]

    def kill_in_mid_run():
        toy.wait_for(lambda: log.exists() and len(log.read_text().splitlines()) >= 2)
        victim.kill()

    killer = threading.Thread(target=kill_in_mid_run)
    killer.start()
    assert fill(jobs, Store(tmp_path / "cluster"), scheduler=address) == []
    killer.join()
    assert victim.wait() == -9
    assert fill(jobs, Store(tmp_path / "local"), workers=2) == []
    assert len(toy.contents(tmp_path / "local")) == 24
    assert toy.contents(tmp_path / "cluster") == toy.contents(tmp_path / "local")


def test_a_worker_with_another_version_is_refused(cluster, tmp_path):
    address, workers, _ = cluster
    other = shutil.copytree(Path(twoheads.__file__).parent, tmp_path / "other/twoheads")
    with (other / "__init__.py").open("a") as file:
        file.write('__version__ = "0.0.1"\n')
    workers(1, path=[other.parent])
    with pytest.raises(InputError, match=r"has twoheads 0\.0\.1.*same versions"):
        fill(toy.jobs(), Store(tmp_path / "out"), scheduler=address)


def test_a_sweep_on_a_local_cluster(cli, tmp_path, monkeypatch):
    padding = bytes(100_000)  # enough to be sent apart from the runs

    def run(x, seed):
        return {"y": 6 / x + seed + padding[0], "process": os.getpid()}

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    options |= {"local_directory": tmp_path, "scheduler_kwargs": {"allowed_failures": 0}}
    words = [
        "sweep",
        "mixtures-separation",
        "-p",
        "width",
        3,
        5,
        "-p",
        "scale",
        0.1,
        "-p",
        "seeds",
        2,
    ]
    with distributed.LocalCluster(n_workers=2, **options) as local:
        table = twoheads.sweep(run, x=[0, 1, 2, 3], seeds=2, scheduler=local.scheduler_address)
        there = cli(*words, "--scheduler", local.scheduler_address)
        # Last, since Dask does not always replace a dead worker.
        fatal = twoheads.sweep(lambda x: os._exit(x), x=1, scheduler=local.scheduler_address)
    assert table.failed.tolist() == [True] * 2 + [False] * 6
    assert "ZeroDivisionError" in table.failure[0] and "died" in fatal.failure[0]
    assert table.y.dropna().tolist() == [6, 7, 3, 4, 2, 3] and os.getpid() not in set(table.process)
    monkeypatch.setenv("TWOHEADS_CACHE", str(tmp_path / "other"))
    assert there.code == 0 and "100%" in there.err and there.out == cli(*words, "--jobs", 1).out


def test_a_worker_with_two_threads_gives_the_local_numbers(cluster, capsys):
    import torch

    def run(seed):
        torch.manual_seed(seed)
        time.sleep(0.2)  # so that the other thread would seed it meanwhile
        return torch.rand(())

    address, workers, _ = cluster
    workers(1, threads=2)
    torch.set_default_dtype(torch.float64)
    try:
        there, here = (twoheads.sweep(run, seeds=4, scheduler=each) for each in (address, None))
    finally:
        torch.set_default_dtype(torch.float32)
    assert there.value.tolist() == here.value.tolist() and here.value.nunique() == 4
    assert "one run at a time" in capsys.readouterr().err


def test_a_scheduler_that_dies_gets_one_line_and_costs_no_finished_run(cluster):
    address, workers, scheduler = cluster
    workers(1)
    words = (
        "-m twoheads sweep mixtures-separation -p scale 0.1 -p width 8 -p seeds 4000 --scheduler"
    )
    command = [sys.executable, *words.split(), address]
    process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
    toy.wait_for(lambda: list(paths.cache_folder().glob("*/*.json")))
    scheduler.kill()
    said = [line for line in process.communicate()[1].splitlines() if "%" not in line]
    assert said == [f"error: The Dask scheduler at {address!r} stopped answering."]
    assert process.returncode == 1


def test_an_unreachable_scheduler_gets_one_line(cli, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        done = cli("reproduce", "selection-bits", "--scheduler", address, "--out", tmp_path)
    assert done.code == 2 and "No Dask scheduler answers" in done.err
    assert done.err.count("\n") == 1
