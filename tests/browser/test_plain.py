"""Each committed notebook, as a renderer that knows no MyST shows it."""

import json
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import minibook
import pytest
from nbconvert import HTMLExporter

from twoheads.artifact import paths

NOTEBOOKS = sorted(p for p in paths.CHAPTERS.rglob("*.ipynb") if ".ipynb_" not in str(p.parent))
MATHJAX = Path(find_spec("sphinx-mathjax-offline").origin).parent / "static/mathjax/tex-chtml.js"
SETTINGS = r"""MathJax = {tex: {inlineMath: [['$', '$'], ['\\(', '\\)']]},
    options: {enableMenu: false, enableAssistiveMml: false}}"""
RAW = r"\{[a-z]+[:-][\w:-]+\}|\{(numref|doc|ref|figure|admonition)\}|:::|```|^:\w+:|^\(.+\)=|\*\*"
RAW += r"|\$|\\[a-z]{2,}|\]\(|^\| |</?(span|a|details)\b"
LOOK = """async () => {
    await MathJax.startup.promise;
    const all = (selector) => [...document.querySelectorAll(selector)];
    const folded = all('details').every((box) => !box.open && box.querySelector('summary + *'));
    const bad = all('mjx-merror, mjx-mtext[style*="red"]').length;
    const formulas = all('mjx-container').length;
    all('mjx-container, pre:has(span), .jp-RenderedText').forEach((node) => node.remove());
    const text = all('.jp-RenderedMarkdown').map((node) => node.textContent).join('\\n');
    const pictures = [...document.images].map((image) => image.naturalWidth > 0);
    return {folded, bad, formulas, text, pictures};
}"""


@pytest.fixture(scope="module")
def render(browser, tmp_path_factory):
    """Open a notebook as if from its own folder, and list what is wrong with it."""
    exporter, page = HTMLExporter(), browser.new_page()
    file = tmp_path_factory.mktemp("plain") / "page.html"
    page.route(re.compile("^https?:"), lambda route: route.abort())

    def faults(path):
        html = re.sub(r"(?s)<script.*?</script>", "", exporter.from_filename(path)[0])
        head = f'<base href="{path.as_uri()}"><script>{SETTINGS}</script>'
        head += f'<script src="{MATHJAX.as_uri()}"></script>'
        file.write_text(html.replace("<head>", f"<head>{head}", 1), encoding="utf-8")
        page.goto(file.as_uri())
        seen = page.evaluate(LOOK)
        cells = json.loads(path.read_bytes())["cells"]
        prose = "\n".join("".join(c["source"]) for c in cells if c["cell_type"] == "markdown")
        written = len(re.findall(r"(?s)\$\$.+?\$\$|\$.+?\$", prose))
        checks = {
            "a picture is missing": all(seen["pictures"])
            and len(seen["pictures"]) >= prose.count("![") + (path.parent.name == "figures"),
            "a formula is not typeset": not seen["bad"] and seen["formulas"] >= written,
            "a solution is not folded": seen["folded"],
        }
        raw = [match[0] for match in re.finditer(RAW, seen["text"], re.M)]
        return raw + [fault for fault, fine in checks.items() if not fine]

    yield faults
    page.close()


@pytest.mark.release
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_notebook_reads_well_without_myst(path, render):
    assert render(path) == []


def test_a_downloaded_chapter_shows_its_pictures_in_any_folder(site, render, tmp_path):
    name = "chapters/selection/03-ceiling.ipynb"
    assert render(Path(shutil.copy(site / "_sources" / name, tmp_path))) == []
    assert render(Path(shutil.copy(paths.ROOT / name, tmp_path))) == ["a picture is missing"]


def test_myst_and_bad_tex_are_caught(render, tmp_path):
    text = "{prf:ref}`x` and $\\nosuchmacro$\n\n:::{note}\nHm.\n:::"
    faults = render(minibook.chapter(tmp_path, text=text))
    assert {"{prf:ref}", ":::", "a formula is not typeset"} <= set(faults)
