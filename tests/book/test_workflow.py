"""The workflow publishes only what was checked, and cannot destroy a branch."""

import os
import subprocess

import pytest
import yaml

from twoheads.artifact import paths
from twoheads.artifact.outputs import write_atomically
from twoheads.book.extension import COLAB_BRANCH


def test_every_change_is_checked_and_only_main_is_published_after_the_release_checks():
    workflow = yaml.safe_load((paths.ROOT / ".github/workflows/pages.yml").read_text())
    events = workflow[True]  # YAML reads `on` as true
    assert events["push"] is None and events["pull_request"] is None  # with no filter
    build, deploy = workflow["jobs"]["build"], workflow["jobs"]["deploy"]
    steps = [(step.get("run", step.get("uses")), step.get("if")) for step in build["steps"]]
    first, *later = steps[steps.index((".ci/run", None)) + 1 :]
    assert first[0] == ".ci/release" and deploy["needs"] == "build"
    conditions = {deploy["if"], first[1], *(condition for _, condition in later)}
    assert conditions == {"github.ref == 'refs/heads/main'"}


@pytest.fixture
def git(tmp_path):
    """Run git in a repository that stands for the one on GitHub."""

    def run(*words):
        command = ["git", "-c", "user.name=Someone", "-c", "user.email=", *words]
        return subprocess.check_output(command, cwd=tmp_path / "remote", text=True).strip()

    (tmp_path / "remote").mkdir()
    run("init", "--quiet", "--bare")
    return run


def push(folder, notebook, linked="owner/name"):
    link = f"https://colab.research.google.com/github/{linked}/blob/{COLAB_BRANCH}/a.ipynb"
    write_atomically(folder / "site/a.html", link if linked else "no link")
    for old in folder.glob("site/_sources/chapters/*"):
        old.unlink()
    write_atomically(folder / "site/_sources/chapters" / notebook, "{}")
    command = [paths.ROOT / ".github/push-notebooks", "site", (folder / "remote").as_uri()]
    given = {"GITHUB_REPOSITORY": "owner/name", "GITHUB_SHA": "abc", "TMPDIR": str(folder)}
    return subprocess.check_output(command, cwd=folder, env=os.environ | given, text=True)


def test_each_push_adds_a_commit_with_todays_notebooks(git, tmp_path):
    push(tmp_path, "old.ipynb")
    first = git("rev-parse", COLAB_BRANCH)
    push(tmp_path, "new.ipynb")
    assert git("rev-parse", f"{COLAB_BRANCH}^") == first
    assert git("ls-tree", "-r", "--name-only", COLAB_BRANCH) == "chapters/new.ipynb"


@pytest.mark.parametrize("linked", [None, "upstream/name"])
def test_nothing_is_pushed_unless_the_site_links_to_this_repository(git, tmp_path, linked):
    push(tmp_path, "a.ipynb", linked)
    assert git("for-each-ref") == ""


def test_a_branch_to_which_someone_committed_is_left_alone(git, tmp_path):
    push(tmp_path, "a.ipynb")
    theirs = git("commit-tree", "-m", "Mine", "-p", COLAB_BRANCH, f"{COLAB_BRANCH}^{{tree}}")
    git("branch", "--force", COLAB_BRANCH, theirs)
    assert "::warning::" in push(tmp_path, "b.ipynb")
    assert git("rev-parse", COLAB_BRANCH) == theirs
