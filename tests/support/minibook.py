"""A book of one figure and one chapter, with the real book's settings."""

import shutil

import yaml
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from twoheads.artifact import paths
from twoheads.book import notebooks

URL = "https://github.com/example/example"
PARAMETERS = """\
points: int = 3  # [2, 9] how many
slope: float = 1.0  # [0, 10] of the line
marks: bool = False  # draw marks
shifts: list[int] = [0]  # [0, 5] one line for each
style: str = "-"  # {-, :} of the line
title: str = "Demo"  # shown above"""
PLOT = """\
from twoheads.artifact.plots import figure, publish
fig, ax = figure()
for shift in shifts:
    ax.plot([shift + slope * x for x in range(points)], style + "o" * marks, label="line")
ax.set_title(title, parse_math=False)
publish(fig, "demo")"""
OPENING = """\
# Chapter

The answer is <span data-quote="answer"></span>, and $x^2$ is a square.
See [the line](../data/figures/demo.svg), [the theorem](#squares) and
[Euclid (300)](references.bib#euclid)."""
BLOCKS = (
    "![Demo](../data/figures/demo.svg)\n\n**Figure.**\nA line rises.",
    '**Theorem (Squares).** <a id="squares"></a>\nNone is negative.',
    "**Proof.**\nSigns cancel. ∎",
    "**Exercise 1.**\nSquare 3.\n\n<details>\n<summary>Solution</summary>\n\nNine.\n\n</details>",
)


def write(path, *cells, **metadata):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(notebooks.text(new_notebook(cells=list(cells), metadata=metadata)))
    return path


def figure(book, parameters=PARAMETERS, tags=("parameters",)):
    return write(
        book / "chapters/figures/demo.ipynb",
        new_markdown_cell("# Demo\n\nA line that rises."),
        new_code_cell(parameters, metadata={"tags": list(tags)}),
        new_code_cell(PLOT),
        twoheads={"diagram": True},
    )


def chapter(book, answer="6 * 7", text=OPENING):
    code = f"from twoheads.artifact.display import quote\nquote(answer={answer})"
    cells = [new_markdown_cell(each) for each in (text, *BLOCKS)]
    cells.append(new_code_cell(code, metadata={"tags": ["remove-cell"]}))
    return write(book / "chapters/chapter.ipynb", *cells)


def set_repository(book, url, branch="main"):
    """Replace the whole setting, whatever a published copy of the real book has there."""
    file = book / "_config.yml"
    config = yaml.safe_load(file.read_text()) | {"repository": {"url": url, "branch": branch}}
    file.write_text(yaml.safe_dump(config, sort_keys=False))


def make(book):
    figure(book)
    chapter(book)
    shutil.copy(paths.ROOT / "_config.yml", book)
    set_repository(book, "")
    shutil.copytree(paths.CHAPTERS / "_static", book / "chapters/_static")
    entry = "@misc{euclid, author = {Euclid}, title = {Elements}, year = {300}}"
    (book / "chapters/references.bib").write_text(entry)
    front = '# Front\n\nIt is <span data-quote="chapter:answer"></span>.\n\n```{bibliography}\n```'
    (book / "chapters/index.md").write_text(front)
    part = "- caption: Demo\n  chapters:\n"
    part += "  - file: chapters/chapter\n  - file: chapters/figures/demo\n"
    (book / "_toc.yml").write_text(f"format: jb-book\nroot: chapters/index\nparts:\n{part}")
    return book


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
