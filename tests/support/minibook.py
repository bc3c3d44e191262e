"""A book of one figure and one chapter, with the real book's settings."""

import shutil

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from twoheads.artifact import notebooks, paths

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
CHAPTER = """\
# Chapter

The answer is {glue:text}`answer`, and $x^2$ is a square.

```{book-figure} demo
A line rises.
```"""


def write(path, *cells):
    path.parent.mkdir(parents=True, exist_ok=True)
    notebook = new_notebook(cells=list(cells))
    notebooks.normalise(notebook)
    nbformat.write(notebook, path)
    return path


def figure(book, parameters=PARAMETERS, tags=("parameters",)):
    return write(
        book / "chapters/figures/demo.ipynb",
        new_markdown_cell("# Demo\n\nA line that rises."),
        new_code_cell(parameters, metadata={"tags": list(tags)}),
        new_code_cell(PLOT),
    )


def chapter(book, answer="6 * 7", text=CHAPTER):
    code = f"from twoheads.artifact.display import quote\nquote(answer={answer})"
    cells = new_markdown_cell(text), new_code_cell(code, metadata={"tags": ["remove-cell"]})
    return write(book / "chapters/chapter.ipynb", *cells)


def make(book):
    figure(book)
    chapter(book)
    shutil.copy(paths.ROOT / "_config.yml", book)
    shutil.copy(paths.CHAPTERS / "references.bib", book / "chapters")
    shutil.copytree(paths.CHAPTERS / "_static", book / "chapters/_static")
    (book / "chapters/index.md").write_text("# Front\n")
    pages = "- file: chapters/chapter\n- file: chapters/figures/demo\n"
    (book / "_toc.yml").write_text(f"format: jb-book\nroot: chapters/index\nchapters:\n{pages}")
    return book


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))
