import json

import pytest

from twoheads import selection as s
from twoheads.selection.model import margins
from twoheads.selection.playground import LABELS


def compare_with_python(page):
    ticked = page.eval_on_selector_all(".play input:checked", "all => all.map(b => b.ariaLabel)")
    graph = s.Graph(LABELS, [[LABELS.index(end) for end in arc.split(" to ")] for arc in ticked])
    order = [LABELS.index(label) for label in page.inner_text(".play .order").split(", ")]
    optimum, task = s.minimum_feedback_arcs(graph).upper, s.endpoint_task(graph)
    for name, model, wrong in (("one", s.one_head(order), optimum), ("two", s.two_heads(5), 0)):
        line = page.locator(f"[data-model={name}]")
        assert f"{len(task) - wrong} of {len(task)} inputs right" in line.inner_text()
        leads = json.loads(line.get_attribute("data-leads"))
        assert leads == pytest.approx(margins(model, task)[0].tolist(), abs=1e-12)
    assert page.locator(".play .readout li").count() == optimum
    return optimum


def test_closing_a_cycle_by_keyboard_and_by_touch(playground):
    page = playground("selection")
    assert compare_with_python(page) == 0
    page.get_by_label("paper to rock").press("Space")
    assert compare_with_python(page) == 1
    for arc in ("lizard to Spock", "Spock to lizard"):
        page.get_by_label(arc).tap()
    assert compare_with_python(page) == 2
    page.get_by_role("button", name="All arcs").tap()
    assert compare_with_python(page) == 10
    page.get_by_role("button", name="Clear").press("Enter")
    assert "add an arc" in page.inner_text(".play .readout")
