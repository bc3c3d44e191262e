"""The MyST that leads a reader of the site to notebooks, data, commands and formal statements."""

import re
import shlex
from collections.abc import Sequence

from twoheads.artifact import ledger, paths
from twoheads.artifact.display import formal
from twoheads.book.figures import FigureNotebook

INDEX = "chapters/figures/index.md"
CHECKED = "chapters/checked.md"


def _data(figure: FigureNotebook) -> list[str]:
    """A figure's table, unless it is a diagram, and the marks that were read back from it."""
    table = f"{{download}}`Data (CSV) </data/figures/{figure.name}.table.csv>`"
    marks = f"{{download}}`Plotted marks (CSV) </data/figures/{figure.name}.csv>`"
    return [marks] if figure.diagram else [table, marks]


def under_caption(figure: FigureNotebook) -> str:
    notebook = f"{{doc}}`Notebook </chapters/figures/{figure.name}>`"
    links = " · ".join([notebook, *_data(figure), f"`twoheads figure {figure.name}`"])
    return f":::{{only}} html\n{links}\n:::"


def _commands(figure: FigureNotebook) -> list[str]:
    """How to rerun a figure as it is, and with a parameter. Each is a block that runs as copied."""
    command = f"twoheads figure {figure.name}"
    lines = ["To redraw it from a shell:", f"```console\n$ {command}\n```"]
    if first := next(iter(figure.parameters.values()), None):
        value = ",".join(map(str, first.default)) if first.many else str(first.default)
        lines.append("Change this value, or set any other parameter below in the same way:")
        lines.append(f"```console\n$ {command} -p {first.name} {shlex.quote(value)}\n```")
    return lines


def instructions(page: str, figure: FigureNotebook | None) -> str:
    """How to run the notebook of this page, which may be a figure's."""
    lines = [f"[Download this notebook](path:/{page}) to run it in Jupyter."]
    if figure:
        links = [f"{{numref}}`fig-{figure.name}` in the book", *_data(figure)]
        lines = [" · ".join(links), "", *lines, *_commands(figure)]
    return "::::{only} html\n:::{container} notebook-links\n" + "\n".join(lines) + "\n:::\n::::"


def index(names: Sequence[str], part: str) -> str:
    """A table of those figures that belong to the part."""
    head = "```{table}\n:class: figure-index\n\n| In the book | Notebook | Name |\n|-|-|-|\n"
    own = [name for name in names if name.startswith(f"{part}-")]
    rows = "".join(f"| {{numref}}`fig-{name}` | {{doc}}`{name}` | `{name}` |\n" for name in own)
    return f"\n## {paths.title(part)}\n\n{head}{rows}```\n"


def machine_checked(label: str) -> str:
    """The last line of a theorem's box, if Coq has checked it."""
    names = ledger.checked("boxes", label)
    links = "; ".join(f"[{name.replace('_', ' ')}](#{formal(name)})" for name in names)
    return links and f"\n\n:::{{container}} machine-checked\nMachine-checked: {links}.\n:::"


def formal_statements() -> str:
    """The two files that a sceptic has to read, with an anchor at each statement."""
    model, theorems = (
        (paths.ROOT / "proofs" / file).read_text("utf-8") for file in ("Model.v", "Theorems.v")
    )
    parts = [f"\n## Model.v\n\n```coq\n{model}```\n\n## Theorems.v\n"]
    for piece in re.split(r"\n\n(?=\(\*\* )", theorems):
        stated = re.findall(r"(?m)^Definition (\w+) : Prop\b", piece)
        parts += [*(f"({formal(name)})=" for name in stated), f"```coq\n{piece.strip()}\n```\n"]
    return "\n".join(parts)
