"""A lab's cells, and the same lab with each folded solution pasted over its stub."""

import json
import re
from dataclasses import dataclass

NAMES = ("selection", "markov", "mixtures")
STUB = r'def (\w+)\(.*\):\n    """.*"""\n    raise NotImplementedError\("\1"\)'


@dataclass
class Exercise:
    name: str
    solution: str
    check: str


def _sources(notebook):
    return ["".join(cell["source"]) for cell in notebook["cells"]]


def exercises(notebook):
    """By the index of its stub's cell. The text comes before that cell, and the check after."""
    sources = _sources(notebook)
    return {
        index: Exercise(
            name=stub[1],
            solution=re.search(r"(?s)</summary>.*?```python\n(.*?)```", sources[index - 1])[1],
            check=sources[index + 1],
        )
        for index, source in enumerate(sources)
        if (stub := re.match(STUB, source))
    }


def solved(notebook):
    notebook = json.loads(json.dumps(notebook))
    sources = _sources(notebook)
    for index, exercise in exercises(notebook).items():
        rest = re.sub(STUB, "", sources[index])
        notebook["cells"][index]["source"] = exercise.solution + rest
    return notebook


def code(notebook):
    return [
        "".join(cell["source"])
        for cell in notebook["cells"]
        if cell["cell_type"] == "code" and cell["id"] != "setup"
    ]
