"""The package as a reader installs it: in a new environment, away from the checkout."""

import json
import os
import subprocess
import sys

import pytest

from twoheads.artifact import paths

pytestmark = pytest.mark.slow


def run(*command, folder, expect=0):
    # Python itself would otherwise be free to write its byte code into the package.
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == expect, done.stderr[-3000:]
    return done


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_every_command_works_and_writes_nothing_into_the_package(kind, tmp_path, need):
    if kind == "wheel":
        run(sys.executable, "-m", "build", "-n", "-o", tmp_path, folder=paths.ROOT)
        url = next(tmp_path.glob("*.whl")).as_uri()
    else:
        need((paths.ROOT / ".git").exists(), "a git checkout")
        # Older versions of pip refuse a git address that names no host.
        url = paths.ROOT.as_uri().replace("file://", "git+file://localhost", 1)
    run(sys.executable, "-m", "venv", "env", folder=tmp_path)
    pip = [tmp_path / "env/bin/pip", "install", "-q", "-c", paths.ROOT / "requirements.lock"]
    run(*pip, f"twoheads @ {url}", folder=tmp_path)

    def twoheads(*arguments, expect=0):
        return run(tmp_path / "env/bin/twoheads", *arguments, folder=tmp_path, expect=expect)

    def files():
        package = next(tmp_path.glob("env/lib/*/site-packages/twoheads"))
        return {path: path.stat().st_mtime_ns for path in package.rglob("*")}

    before = files()
    assert "py.typed" in {path.name for path in before}
    (tmp_path / "cycle.csv").write_text("a,b\nb,c\nc,a\n")
    graph = json.loads(twoheads("graph", "cycle.csv", "--json", "--plot", "graph.png").stdout)
    assert graph["feedback_arcs"]["upper"] == 1
    assert json.loads(twoheads("kgram", "00100", "--order", "2", "--json").stdout)["matches"] == 1
    flow = json.loads(twoheads("flow", "--components", "2", "--json").stdout)
    assert flow["outcome"] == "learned"
    assert len(json.loads(twoheads("claims", "--json").stdout)) == 40
    assert "[book]" in twoheads("book", expect=2).stderr
    assert files() == before

    run(*pip, f"twoheads[book] @ {url}", folder=tmp_path)
    before = files()
    twoheads("figure", "selection-mlp", "-p", "widths", "3", "-p", "steps", "5", "--out", "figure")
    assert (tmp_path / "figure/selection-mlp.csv").exists()
    assert "checkout" in twoheads("book", "--update", expect=2).stderr
    twoheads("book", "--out", "site")
    assert (tmp_path / "site/html/chapters/claims.html").exists()
    assert files() == before
