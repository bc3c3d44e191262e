"""The lock installs from wheels on each system that the manual names. Only metadata is fetched."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from itertools import product

import pytest
from packaging.requirements import Requirement

from twoheads.artifact import paths

pytestmark = pytest.mark.release

LOCK = (paths.ROOT / "requirements.lock").read_text()
PYTHONS = ["3.11.2", "3.12.0", "3.13.0", "3.14.0"]
LINUX, ARM, MAC = "x86_64-manylinux_2_28", "aarch64-manylinux_2_28", "aarch64-apple-darwin"
INTEL_MAC = "x86_64-apple-darwin"
MARKERS = {
    LINUX: {"sys_platform": "linux", "platform_machine": "x86_64"},
    ARM: {"sys_platform": "linux", "platform_machine": "aarch64"},
    MAC: {"sys_platform": "darwin", "platform_machine": "arm64"},
}
CUDA = ("cuda-", "nvidia-", "triton==")


def installed(lock, python, platform):
    """The pins that pip takes from the lock there."""
    pins = [Requirement(line) for line in lock.splitlines() if line and line[0] != "#"]
    there = {"python_full_version": python, **MARKERS[platform]}
    return {f"{p.name}{p.specifier}" for p in pins if not p.marker or p.marker.evaluate(there)}


@pytest.fixture
def check(need, tmp_path):
    """What pyproject.toml needs there is what the lock installs there, no more and no less."""
    uv = shutil.which("uv", path=sysconfig.get_path("scripts"))
    need(uv, "uv")

    def run(lock, python, platform):
        (tmp_path / "lock.txt").write_text(lock)
        command = [uv, "pip", "compile", "pyproject.toml", "--extra", "dev", "--only-binary=:all:"]
        command += ["-c", tmp_path / "lock.txt", "--no-header", "--no-annotate", "--quiet"]
        command += ["-p", sys.executable, "--python-version", python, "--python-platform", platform]
        environment = {**os.environ, "MACOSX_DEPLOYMENT_TARGET": "14.0"}
        done = subprocess.run(
            command, cwd=paths.ROOT, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        needed = {pin for pin in done.stdout.split() if not pin.startswith(CUDA)}
        differing = needed ^ installed(lock, python, platform)
        assert not differing, f"Run `make lock`. It differs in {sorted(differing)}."

    return run


@pytest.mark.parametrize(("python", "platform"), [*product(PYTHONS, MARKERS), ("3.11.5", LINUX)])
def test_the_lock_is_whole_and_has_wheels(check, python, platform):
    check(LOCK, python, platform)


@pytest.mark.parametrize(
    ("old", "new", "python", "platform", "words"),
    [
        (r"appnope==.*", "", "3.13.0", MAC, "differs in .'appnope"),
        (r"numpy==.*", "numpy==1.26.4", "3.12.0", LINUX, r"numpy==1\.26\.4"),
        (r"soupsieve==.*\n(soupsieve==\S+).*", r"\1", "3.11.2", LINUX, r"Python>=3\.11\.5"),
    ],
    ids=["made on Linux alone", "out of range", "too new for Debian 12"],
)
def test_a_faulty_lock_fails(check, old, new, python, platform, words):
    with pytest.raises(AssertionError, match=words):
        check(re.sub(f"(?m)^{old}", new, LOCK), python, platform)


@pytest.mark.parametrize(("python", "platform"), [("3.15.0", LINUX), ("3.12.0", INTEL_MAC)])
def test_what_make_refuses_has_no_wheels(check, python, platform):
    with pytest.raises(AssertionError, match="wheels"):
        check(LOCK, python, platform)
