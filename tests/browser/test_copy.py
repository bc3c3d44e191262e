"""What a copy button puts on the clipboard runs."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from twoheads.artifact import paths

API = sorted(page.stem for page in paths.CHAPTERS.glob("manual/api-*.md"))
MANUAL = sorted(page.stem for page in paths.CHAPTERS.glob("manual/[!_]*.md"))
pytestmark = pytest.mark.parametrize("visit", ["file"], indirect=True)
PRESS = """async (buttons) => {
    const texts = [];
    for (const button of buttons) {
        await navigator.clipboard.writeText('nothing was copied');
        button.click();
        texts.push(await navigator.clipboard.readText());
    }
    return texts;
}"""


def copied(page, blocks):
    return page.locator(f"article {blocks} button.copybtn").evaluate_all(PRESS)


def shell(text, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    command, variables = ["bash", "-e", "-o", "pipefail"], {**os.environ, "PATH": path}
    return subprocess.check_output(command, input=text, text=True, cwd=folder, env=variables)


def test_every_example_of_the_api_runs_by_itself(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = (visit(f"chapters/manual/{name}.html") for name in API)
    examples = [text for page in pages for text in copied(page, ".highlight:has(.gp)")]
    assert len(examples) > 30
    for example in examples:
        exec(compile(example, example, "exec"), {})


def test_a_shell_block_gives_its_commands_alone(visit, site):
    count = 0
    for name in MANUAL:
        if "highlight-console" not in (site / f"chapters/manual/{name}.html").read_text("utf-8"):
            continue
        page = visit(f"chapters/manual/{name}.html")
        blocks = page.locator("article .highlight-console pre").all_inner_texts()
        for block, text in zip(blocks, copied(page, ".highlight-console"), strict=True):
            lines = block.replace("\\\n", "").splitlines()
            typed = [line[2:].partition(" #")[0].split() for line in lines if line[:2] == "$ "]
            assert [line.split() for line in text.replace("\\\n", "").splitlines()] == typed
            count += 1
    assert count > 5


def test_a_command_that_is_shown_with_its_output_runs(visit, tmp_path):
    (text,) = copied(visit("chapters/manual/commands.html"), ".highlight-console:has-text('rock,')")
    assert "rock → scissors → paper → rock" in shell(text, tmp_path)


def test_the_commands_on_a_figures_page_draw_it(visit, tmp_path):
    plain, changed = copied(visit("chapters/figures/markov-rule.html"), ".highlight-console")
    assert plain == "twoheads figure markov-rule" and " -p " in changed
    shell(changed, tmp_path)
    marks = "figures/markov-rule.csv"
    assert (tmp_path / "_build" / marks).read_text() == (paths.DATA / marks).read_text()
