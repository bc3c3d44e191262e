"""The API pages: their examples, their names, and what they do to signatures."""

import doctest
import re
from importlib import import_module

import numpy as np
import pytest
from numpy.typing import ArrayLike
from sphinx.util.typing import stringify_annotation

from twoheads.artifact import experiment, paths
from twoheads.book import api

OPENING = (paths.CHAPTERS / "manual/api.md").read_text(encoding="utf-8")
FIRST = dict(re.findall(r"(?ms)^### (\S+)$(.*?)(?=^#)", OPENING))


@pytest.mark.parametrize("name", re.findall(r"(?m)^\|.*\[`(.+)`\]", OPENING))
def test_each_of_the_first_names_has_an_example_that_prints_what_it_shows(
    name, tmp_path, monkeypatch
):
    if name == "markov.probe":
        pytest.importorskip("transformers")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(experiment.PUBLISHED_ONLY, "1")  # or a missing run would be trained
    examples = re.findall(r"(?s)```pycon\n(.*?)```", FIRST[name])
    assert f"{name}(" in "".join(examples)
    for example in examples:
        test = doctest.DocTestParser().get_doctest(example, {}, name, None, 0)
        failed, attempted = doctest.DocTestRunner().run(test)
        assert attempted and not failed


@pytest.mark.parametrize("part", paths.PARTS)
def test_a_parts_page_has_all_its_names_and_opens_with_the_first_ones(part):
    (page,) = paths.CHAPTERS.glob(f"manual/api-*{part}.md")
    names = re.findall(r"(?:autofunction|autoclass|py:data):: (\w+)", page.read_text("utf-8"))
    assert sorted(names) == sorted(import_module(f"twoheads.{part}").__all__)
    first = [name.removeprefix(f"{part}.") for name in FIRST if name.startswith(part)]
    assert first and names[: len(first)] == first


def test_an_array_keeps_its_name_inside_other_types():
    def shown(annotation):
        return api.shorten(stringify_annotation(annotation, "smart"))

    assert shown(dict[int, ArrayLike]).count("|") == 0
    assert shown(str | ArrayLike | None).split(" | ")[::2] == ["str", "None"]
    assert shown(np.ndarray | None) == "~numpy.ndarray | None"
