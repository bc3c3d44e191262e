"""Figure notebooks, and the parameters that they declare.

A parameter is one line of the cell tagged ``parameters``: a type, a literal, and a comment with
its range or its choices, then its meaning::

    vertices: int = 8  # [2, 64] number of vertices
    family: str = "cycle"  # {cycle, complete} which graph
"""

import ast
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from twoheads.artifact import paths
from twoheads.artifact.parameters import Parameter
from twoheads.errors import InputError, RunError, check_name

_TYPES: dict[str, Any] = {"int": int, "float": float, "str": str, "bool": bool}
_TYPES |= {"list[int]": list[int], "list[float]": list[float], "list[str]": list[str]}
_COMMENT = re.compile(r"\s*#\s*(?:\[([^],]+),([^],]+)\]|\{([^}]+)\})?\s*(.*)")


def _declared(source: str, name: str) -> dict[str, Parameter]:
    found = {}
    for node in ast.parse(source).body:
        line = source.splitlines()[(node.end_lineno or 1) - 1].encode()
        comment = _COMMENT.match(line[node.end_col_offset :].decode())
        try:
            if not (isinstance(node, ast.AnnAssign) and node.value and comment):
                raise ValueError
            hint = _TYPES[ast.unparse(node.annotation)]
            # A value derived here would keep its default when papermill changes the others.
            default = ast.literal_eval(node.value)
        except (ValueError, KeyError):
            raise RunError(
                f"In {name}, {ast.unparse(node)!r} is not one line `name: type = literal  # help`."
            ) from None
        low, high, listed, meaning = comment.groups()
        key, span = ast.unparse(node.target), (float(low or "-inf"), float(high or "inf"))
        choices = Parameter(hint=Parameter(hint=hint).kinds[0]).parse(listed or "")
        found[key] = Parameter(meaning, *span, choices, name=key, hint=hint, default=default)
    return found


@dataclass(frozen=True)
class FigureNotebook:
    path: Path
    title: str
    description: str
    parameters: dict[str, Parameter]
    diagram: bool  # which has no table

    @property
    def name(self) -> str:
        return self.path.stem

    @classmethod
    def read(cls, path: Path) -> "FigureNotebook":
        notebook = json.loads(path.read_bytes())
        cells, settings = notebook["cells"], notebook["metadata"].get("twoheads", {})
        tagged = [cell for cell in cells if "parameters" in cell["metadata"].get("tags", ())]
        if len(tagged) != 1:
            raise RunError(f"{path.name} needs exactly one cell tagged 'parameters'.")
        title, description, *_ = "".join(cells[0]["source"]).split("\n\n")
        parameters = _declared("".join(tagged[0]["source"]), path.name)
        diagram = settings.get("diagram", False)
        return cls(path, title.lstrip("# "), " ".join(description.split()), parameters, diagram)

    def convert(self, given: Mapping[str, str]) -> dict[str, Any]:
        """Check names, types and ranges. Papermill would run the defaults for a misspelt name."""
        values = {}
        for name, text in given.items():
            check_name("parameter", name, self.parameters)
            values[name] = self.parameters[name].read(text)
            if values[name] == []:
                raise InputError(f"{name} must be a list of at least one item.")
        return values


def figures(book: Path = paths.ROOT) -> dict[str, FigureNotebook]:
    """Every figure of the book, by name."""
    files = sorted((book / "chapters" / "figures").glob("[!.]*.ipynb"))
    return {path.stem: FigureNotebook.read(path) for path in files}
