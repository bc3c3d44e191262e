"""Make the API pages readable: short signatures, and examples that run when they are copied."""

import ast
import doctest
import inspect
import re
import sys
import textwrap
from collections import defaultdict
from types import ModuleType
from typing import Any

from numpy.typing import ArrayLike
from sphinx.application import Sphinx
from sphinx.util.typing import stringify_annotation

# ArrayLike is a long union, whose `str` moves to the front in `str | ArrayLike`.
_ARRAY = re.escape(stringify_annotation(ArrayLike, "smart")).replace(r"\ str\ \|", r"(?: str \|)?")
_EXAMPLE = re.compile(r"(?m)^( *)>>> .*(?:\n\1 *\S.*)*")


def shorten(signature: str) -> str:
    """A signature with ``ArrayLike`` by its name, and with defaults that are Python.

    A default such as ``<function f>`` is not, and Sphinx then prints raw types.
    """
    signature = re.sub(_ARRAY, "~numpy.typing.ArrayLike", signature)
    signature = re.sub(r"<(?:function|class) '?(?:[\w.]+\.)?(\w+)'?>", r"\1", signature)
    return re.sub(r"<factory>|<function [\w.]*<lambda>>", "...", signature)


def _shorten_signature(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, signature: str, returns: str
) -> tuple[str, str]:
    return signature and shorten(signature), returns


def _home(name: str, value: Any, documented: str, module: ModuleType) -> str:
    """The shortest path that exports this value, from those that lead to the documented name."""
    steps = documented.split(".")
    for path in (".".join(steps[:end]) for end in range(1, len(steps) + 1)):
        if name in getattr(sys.modules.get(path), "__all__", ()):
            return path
    return getattr(value, "__module__", module.__name__)


def with_imports(example: str, documented: str, module: ModuleType) -> str:
    """A doctest that first imports the names which it would take from its module."""
    names: dict[str, set[str]] = defaultdict(set)
    modules, kept = set(), []
    for line in example.splitlines():
        if found := re.fullmatch(r">>> from ([\w.]+) import ([\w, ]+)", line):
            names[found[1]].update(found[2].split(", "))
        elif line.startswith(">>> import "):
            modules.add(line.removeprefix(">>> "))
        else:
            kept.append(line)
    tree = ast.parse("".join(each.source for each in doctest.DocTestParser().get_examples(example)))
    used, bound = set[str](), set[str]()
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            (used if isinstance(node.ctx, ast.Load) else bound).add(node.id)
        elif isinstance(node, ast.alias):
            bound.add(node.asname or node.name)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
    for name in (used - bound) & vars(module).keys():
        if isinstance(value := vars(module)[name], ModuleType):
            alias = "" if value.__name__ == name else f" as {name}"
            modules.add(f"import {value.__name__}{alias}")
        else:
            names[_home(name, value, documented, module)].add(name)
    taken = (f"from {path} import {', '.join(sorted(names[path]))}" for path in sorted(names))
    return "\n".join([*(f">>> {line}" for line in (*sorted(modules), *taken)), *kept])


def _complete_examples(
    app: Sphinx, what: str, name: str, obj: Any, options: Any, lines: list[str]
) -> None:
    module = inspect.getmodule(getattr(obj, "fget", obj))
    if module is None:
        return

    def complete(found: re.Match[str]) -> str:
        whole = with_imports(textwrap.dedent(found[0]), name, module)
        return textwrap.indent(whole, found[1])

    lines[:] = _EXAMPLE.sub(complete, "\n".join(lines)).split("\n")


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-signature", _shorten_signature)
    app.connect("autodoc-process-docstring", _complete_examples)
