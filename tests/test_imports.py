"""What the contracts in .importlinter cannot say."""

import re
import subprocess
import sys
from pathlib import Path

import grimp
import networkx as nx

import twoheads


def test_no_pattern_repeats_a_group_possessively():
    """Debian 12's Python matches those wrongly, and the tests may not be running on it."""
    source = Path(twoheads.__file__).parent.rglob("*.py")
    assert [file.name for file in source if re.search(r"\)[*+?]\+", file.read_text("utf-8"))] == []


def test_no_module_imports_the_package_that_imports_it():
    graph = grimp.build_graph("twoheads", cache_dir=None)
    imports = {name: graph.find_modules_directly_imported_by(name) for name in graph.modules}
    assert "twoheads.markov.model" in imports["twoheads.markov"]
    assert not [cycle for cycle in nx.simple_cycles(nx.DiGraph(imports)) if len(cycle) > 1]


def test_a_part_loads_without_the_tools_of_the_book():
    tools = {"IPython", "sphinx", "matplotlib", "twoheads.artifact", "twoheads.claims"}
    code = "import sys, twoheads.markov, twoheads.mixtures, twoheads.selection; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "twoheads.markov.model" in loaded and tools & loaded == set()


def test_only_the_registry_imports_by_name_below_the_commands():
    """The contracts cannot see an import that is made from a string."""
    package = Path(twoheads.__file__).parent
    found = (file for file in package.rglob("*.py") if "import_module(" in file.read_text("utf-8"))
    names = {file.relative_to(package).as_posix() for file in found}
    assert {name for name in names if not name.startswith(("cli/", "book/"))} == {
        "__init__.py",
        "artifact/registry.py",
    }
