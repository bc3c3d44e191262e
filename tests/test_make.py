"""What `make` would run to set up, or why it refuses."""

import os
import shutil
import subprocess
import sys
from importlib.metadata import distributions

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from twoheads.artifact import paths

LOCK = (paths.ROOT / "requirements.lock").read_text()
PINS = [Requirement(line) for line in LOCK.splitlines() if not line.startswith("#")]


@pytest.fixture
def make(tmp_path, need):
    """A dry run, with a Python that claims to be another."""
    need(shutil.which("make"), "make")
    for name in ("Makefile", "requirements.lock", "pyproject.toml"):
        shutil.copy(paths.ROOT / name, tmp_path)

    def run(*arguments, version="3.11.2", system="Linux", machine="x86_64"):
        answers = {"python_version": version, "system": system, "machine": machine}
        lines = [f"def {name}(): return {answer!r}\n" for name, answer in answers.items()]
        (tmp_path / "platform.py").write_text("".join(lines))
        command = ["make", "--dry-run", "book", f"PYTHON={sys.executable} -B", *arguments]
        # Without the flags of a make above this one.
        environment = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


def program(path, script):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("where", "gpu", "cpu_build"),
    [
        ({}, False, True),
        ({"version": "3.14.2", "machine": "aarch64"}, False, True),
        ({}, True, False),
        ({"system": "Darwin", "machine": "arm64"}, False, False),
    ],
)
def test_only_linux_with_no_gpu_asks_for_the_cpu_build(make, tmp_path, where, gpu, cpu_build):
    program(tmp_path / "nvidia-smi", "echo GPU 0" if gpu else "echo No devices were found; exit 6")
    done = make(**where)
    assert done.returncode == 0 and "pip install --quiet -r requirements.lock" in done.stdout
    assert ("cpu" in done.stdout) == cpu_build


@pytest.mark.parametrize(
    ("pip_has_it", "index_has_it", "calls"), [(1, 1, 1), (0, 1, 3), (0, 0, 3)], ids=str
)
def test_the_cpu_build_comes_from_the_first_source_that_has_it_or_not_at_all(
    make, tmp_path, pip_has_it, index_has_it, calls
):
    program(tmp_path / "nvidia-smi", "exit 1")
    refuse = f'case "$*" in *+cpu) exit {1 - pip_has_it};; esac'
    program(tmp_path / ".venv/bin/pip", f"echo pip >> calls; {refuse}")
    program(tmp_path / ".venv/bin/uv", f"echo uv >> calls; exit {1 - index_has_it}")
    (step,) = (line for line in make().stdout.splitlines() if "+cpu" in line)
    said = subprocess.check_output(step, shell=True, cwd=tmp_path, text=True)
    assert (tmp_path / "calls").read_text().split() == ["pip", "pip", "uv"][:calls]
    assert ("out of reach" in said) == (not pip_has_it and not index_has_it)


@pytest.mark.parametrize(
    ("arguments", "where", "words"),
    [
        ((), {"version": "3.10.13"}, "3.10.13 on Linux-x86_64, and the lock needs 3.11 to 3.14"),
        ((), {"version": "3.15.0"}, "PYTHON=python3.13"),
        ((), {"version": "3.14.1"}, "not 3.14.1"),
        ((), {"system": "Darwin"}, "Apple silicon"),
        ((), {"system": "Windows", "machine": "AMD64"}, "WSL"),
        (("PYTHON=./absent",), {}, "./absent is missing"),
    ],
)
def test_another_is_refused_in_one_line_before_any_work(make, arguments, where, words):
    done = make(*arguments, **where)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (2, "") and words in line


def test_the_chosen_torch_comes_before_the_lock_and_is_remembered(make, tmp_path):
    steps = make("TORCH=cu128").stdout
    assert steps.index("--torch-backend cu128") < steps.index("-r requirements.lock")
    (tmp_path / ".venv").mkdir()
    (stamp,) = (line for line in steps.splitlines() if line.endswith(".venv/ready"))
    subprocess.run(stamp, shell=True, cwd=tmp_path, check=True)
    assert make("--what-if=requirements.lock").stdout == steps


def test_the_lock_names_no_host_and_no_cuda():
    assert "://" not in LOCK and "+" not in LOCK
    assert [pin.name for pin in PINS if pin.name.startswith(("cuda", "nvidia", "triton"))] == []


def test_pip_accepts_each_pin_on_each_patch_release():
    """uv, which makes the lock, reads only the lower bound of a package's Python versions."""
    accepted = {
        (canonicalize_name(each.name), f"=={each.version}"): each.metadata.get("Requires-Python")
        for each in distributions()
    }
    refusals = {
        (pin.name, python)
        for python in (f"3.{minor}.{patch}" for minor in range(11, 15) for patch in range(20))
        for pin in PINS
        if not pin.marker or pin.marker.evaluate({"python_full_version": python})
        if python not in SpecifierSet(accepted.get((pin.name, str(pin.specifier))) or "")
    }
    assert refusals <= {("networkx", "3.14.1")}
