"""The package as a reader installs it: in a new environment, away from the checkout."""

import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import distribution

import labs
import minibook
import pytest
import snapshot

from twoheads.artifact import ledger, paths

pytestmark = pytest.mark.release


def run(*command, folder, expect=0):
    # Python itself would otherwise be free to write its byte code into the package.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1", "PYTHONPATH": ""}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == expect, done.stderr[-3000:]
    return done


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "build", "-n", "-o", folder, folder=paths.ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_and_a_git_install_hold_the_whole_book(wheel, tmp_path, need):
    """So they build the site that the checkout builds."""
    need((paths.ROOT / ".git").exists(), "a git checkout")
    # Older versions of pip refuse a git address that names no host.
    git = paths.ROOT.as_uri().replace("file://", "git+file://localhost", 1)
    book = ["_config.yml", "_toc.yml", "CITATION.cff", "chapters", "data"]
    book += ["proofs/Model.v", "proofs/Theorems.v"]
    tracked = run("git", "ls-files", "src", *book, folder=paths.ROOT).stdout.splitlines()
    expected = {re.sub("^src/|^", lambda m: "" if m[0] else "twoheads/_book/", n) for n in tracked}
    for kind, source in {"wheel": wheel, "git": git}.items():
        flags = ["-q", "--no-deps", "--no-compile", "--target", kind]
        run(sys.executable, "-m", "pip", "install", *flags, source, folder=tmp_path)
        assert [name for name in expected if not (tmp_path / kind / name).is_file()] == []


def test_every_command_works_and_writes_nothing_into_the_package(wheel, tmp_path):
    url = wheel.as_uri()
    run(sys.executable, "-m", "venv", "env", folder=tmp_path)
    locked = ["install", "-q", "-c", paths.ROOT / "requirements.lock"]
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    torch = distribution("torch")  # this environment's build, since the usual one brings CUDA
    for name in {file.parts[0] for file in torch.files} - {".."}:
        (packages / name).symlink_to(torch.locate_file(name))
    pip = [tmp_path / "env/bin/pip", *locked]
    run(*pip, f"twoheads @ {url}", folder=tmp_path)

    def twoheads(*arguments, expect=0):
        return run(tmp_path / "env/bin/twoheads", *arguments, folder=tmp_path, expect=expect)

    package = packages / "twoheads"

    def files():
        return {path: path.stat().st_mtime_ns for path in package.rglob("*")}

    before = files()
    assert "py.typed" in {path.name for path in before}
    (tmp_path / "cycle.csv").write_text("a,b\nb,c\nc,a\n")
    graph = json.loads(twoheads("graph", "cycle.csv", "--json", "--plot", "graph.png").stdout)
    assert graph["feedback_arcs"]["upper"] == 1
    assert json.loads(twoheads("kgram", "00100", "--order", "2", "--json").stdout)["matches"] == 1
    flow = json.loads(twoheads("flow", "--components", "2", "--json").stdout)
    assert flow["outcome"] == "learned"
    assert len(json.loads(twoheads("claims", "--json").stdout)) == len(ledger.claims())
    assert "[book]" in twoheads("book", expect=2).stderr
    assert files() == before

    run(*pip, f"twoheads[book] @ {url}", folder=tmp_path)
    before = files()
    twoheads("figure", "selection-mlp", "-p", "widths", "3", "-p", "steps", "5", "--out", "figure")
    assert (tmp_path / "figure/selection-mlp.csv").exists()
    assert "checkout" in twoheads("book", "--update", expect=2).stderr
    assert files() == before

    # A lab is one file, which a student fills in and runs anywhere.
    for name in labs.NAMES:
        lab = json.loads((package / f"_book/chapters/labs/{name}.ipynb").read_bytes())
        (tmp_path / "lab.ipynb").write_text(json.dumps(labs.solved(lab)))
        run(tmp_path / "env/bin/papermill", "lab.ipynb", "done.ipynb", folder=tmp_path)
        passed = re.findall(r"Exercise \d passes", (tmp_path / "done.ipynb").read_text("utf-8"))
        assert len(passed) == len(labs.exercises(lab)) >= 5
    assert files() == before

    # The extra brings all that the notebooks import, and all that a build needs.
    code = [cell for cells in snapshot.notebooks().values() for cell in cells]
    imports = re.findall(r"(?m)^(?:from|import) ([\w.]+)", "\n".join(code))
    run(tmp_path / "env/bin/python", "-c", f"import {', '.join(set(imports))}", folder=tmp_path)
    shutil.rmtree(package / "_book/chapters")
    minibook.make(package / "_book")
    before = files()
    twoheads("book", "--out", "site")
    assert "The answer is 42" in (tmp_path / "site/html/chapters/chapter.html").read_text()
    assert files() == before
