"""Figure notebooks, and the parameters that they declare.

A parameter is one line of the cell tagged ``parameters``: a type, a literal, and a comment with
its range or its choices, then its meaning::

    vertices: int = 8  # [2, 64] number of vertices
    family: str = "cycle"  # {cycle, complete} which graph
"""

import ast
import json
import math
import re
import tempfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from twoheads.artifact import paths
from twoheads.artifact.outputs import write_atomically
from twoheads.errors import InputError, RunError, check_name

if TYPE_CHECKING:
    from twoheads.artifact._figures.look import Look

_TYPE = re.compile(r"(int|float|str|bool)|list\[(int|float|str)\]")
_COMMENT = re.compile(r"\s*#\s*(?:\[([^],]+),([^],]+)\]|\{([^}]+)\})?\s*(.*)")
_WORDS = {"int": "a whole number", "float": "a number", "str": "text", "bool": "true or false"}


@dataclass(frozen=True)
class Parameter:
    name: str
    kind: str
    many: bool
    default: Any
    span: tuple[float, float] | None
    choices: tuple[str, ...]
    meaning: str

    @property
    def allowed(self) -> str:
        words = f"one of {', '.join(self.choices)}" if self.choices else _WORDS[self.kind]
        if self.span:
            words += " from {:g} to {:g}".format(*self.span)
        return f"a comma-separated list, each item {words}" if self.many else words

    def convert(self, text: str) -> Any:
        """By the declared type: papermill would leave ``true``, ``[1,2]`` and ``1e-3`` as text."""
        try:
            if not self.many:
                return self._item(text)
            items = text.strip().removeprefix("[").removesuffix("]").split(",")
            return [self._item(item.strip().strip("'\"")) for item in items]
        except (ValueError, KeyError, OverflowError):
            raise InputError(f"{self.name} must be {self.allowed}, not {text!r}.") from None

    def _item(self, text: str) -> Any:
        if self.choices and text not in self.choices:
            raise ValueError
        if self.kind == "bool":
            return {"true": True, "false": False}[text.lower()]
        if self.kind == "str":
            return text
        number = float(text)
        low, high = self.span or (-math.inf, math.inf)
        if not low <= number <= high or (self.kind == "int" and number != int(number)):
            raise ValueError
        return int(number) if self.kind == "int" else number


def _declared(source: str, name: str) -> dict[str, Parameter]:
    found = {}
    for node in ast.parse(source).body:
        line = source.splitlines()[(node.end_lineno or 1) - 1].encode()
        comment = _COMMENT.match(line[node.end_col_offset :].decode())
        try:
            if not (isinstance(node, ast.AnnAssign) and node.value and comment):
                raise ValueError
            if not (kind := _TYPE.fullmatch(ast.unparse(node.annotation))):
                raise ValueError
            # A value derived here would keep its default when papermill changes the others.
            default = ast.literal_eval(node.value)
        except ValueError:
            raise RunError(
                f"In {name}, {ast.unparse(node)!r} is not one line `name: type = literal  # help`."
            ) from None
        low, high, choices, meaning = comment.groups()
        key = ast.unparse(node.target)
        span = (float(low), float(high)) if low else None
        options = tuple(choice.strip() for choice in choices.split(",")) if choices else ()
        many = bool(kind[2])
        found[key] = Parameter(key, kind[1] or kind[2], many, default, span, options, meaning)
    return found


@dataclass(frozen=True)
class FigureNotebook:
    path: Path
    title: str
    description: str
    parameters: dict[str, Parameter]

    @classmethod
    def read(cls, path: Path) -> "FigureNotebook":
        cells = json.loads(path.read_bytes())["cells"]
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
        if len(tagged) != 1:
            raise RunError(f"{path.name} needs exactly one cell tagged 'parameters'.")
        title, description, *_ = "".join(cells[0]["source"]).split("\n\n")
        parameters = _declared("".join(tagged[0]["source"]), path.name)
        return cls(path, title.lstrip("# "), " ".join(description.split()), parameters)

    def convert(self, given: Mapping[str, str]) -> dict[str, Any]:
        """Check names, types and ranges. Papermill would run the defaults for a misspelt name."""
        for name in given:
            check_name("parameter", name, self.parameters)
        return {name: self.parameters[name].convert(text) for name, text in given.items()}

    def run(
        self, given: Mapping[str, str], out: Path, jobs: int = 1, look: "Look | None" = None
    ) -> None:
        """Write the executed notebook, the picture and the plotted data into ``out``."""
        values = self.convert(given)
        from twoheads.artifact import experiment, plots
        from twoheads.artifact._figures.look import Look
        from twoheads.book import notebooks

        environment = {plots.FOLDER: str(out.resolve())}
        environment |= {experiment.PUBLISHED_ONLY: "", **(look or Look()).environment()}
        environment["TWOHEADS_CACHE"] = str(paths.cache_folder().resolve())

        def execute(plan: str = "") -> Any:
            variables = environment | {experiment.REHEARSAL: plan}
            return notebooks.execute(notebooks.read(self.path), self.path.name, values, variables)

        done = execute() if jobs == 1 else _rehearsed(execute, jobs)
        write_atomically(out / self.path.name, notebooks.text(done))


def _rehearsed(execute: Callable[[str], Any], workers: int) -> Any:
    """Run a notebook until it lacks no run, and between times compute all that it asked for.

    Many notebooks ask for one run at a time, so a pool inside the kernel would stand idle.
    """
    from twoheads.artifact.experiment import find
    from twoheads.artifact.store import cache
    from twoheads.artifact.sweep import Job, sweep

    asked: set[str] = set()
    while True:
        with tempfile.TemporaryDirectory() as folder:
            plan = Path(folder) / "plan"
            try:
                done = execute(str(plan))
            except (InputError, RunError):
                if not plan.exists():  # else a stand-in may be to blame
                    raise
            if not plan.exists():
                return done
            lines = list(dict.fromkeys(plan.read_text(encoding="utf-8").splitlines()))
        if asked.issuperset(lines):
            return execute("")
        asked.update(lines)
        jobs = [Job(find(name), job) for name, job in map(json.loads, lines)]
        if failures := sweep(jobs, cache(), workers=workers):
            raise RunError(f"{len(failures)} of the figure's runs failed. The others are kept.")


def figures(book: Path = paths.ROOT) -> dict[str, FigureNotebook]:
    """Every figure of the book, by name."""
    files = sorted((book / "chapters" / "figures").glob("*.ipynb"))
    return {path.stem: FigureNotebook.read(path) for path in files}
