import json

import pytest

from twoheads import selection as s
from twoheads.book.playgrounds.selection import LABELS
from twoheads.selection.model import margins


def arcs(page):
    ticked = page.eval_on_selector_all(".play input:checked", "all => all.map(b => b.ariaLabel)")
    return {tuple(arc.split(" to ")) for arc in ticked}


def compare_with_python(page):
    graph = s.Graph(LABELS, sorted([LABELS.index(end) for end in arc] for arc in arcs(page)))
    order = [LABELS.index(label) for label in page.inner_text(".play .order").split(", ")]
    optimum, task = s.minimum_feedback_arcs(graph).upper, s.endpoint_task(graph)
    for name, model, wrong in (("one", s.one_head(order), optimum), ("two", s.two_heads(5), 0)):
        line = page.locator(f"[data-model={name}]")
        assert f"{len(task) - wrong} of {len(task)} right" in line.inner_text()
        leads = json.loads(line.get_attribute("data-leads"))
        assert leads == pytest.approx(margins(model, task)[0].tolist(), abs=1e-12)
    missed = [i for i, right in enumerate(s.correct(s.one_head(order), task)[0]) if not right]
    mistakes = page.locator(".play .readout li").all_inner_texts()
    assert len(mistakes) == optimum
    for i, words in zip(missed, mistakes, strict=True):
        u, v, selector, _ = task.text(i).split()
        said = LABELS[s.one_head(order)(task.tokens)[0, i].argmax()]
        which = {"1": "first", "2": "second"}[selector]
        assert words == f"Asked for the {which} word of “{u} {v}”, it says “{said}”."
    dashed = page.locator(".play path[stroke-dasharray='5 3']").count()
    assert dashed == optimum and ("dashed arc" in page.inner_text(".play")) == (optimum > 0)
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


def test_the_buttons_change_the_graph_that_was_drawn(playground):
    page = playground("selection")
    close, undo = (page.get_by_role("button", name=name) for name in ("Close the cycle", "Undo"))
    assert undo.is_disabled()
    page.get_by_role("button", name="Clear").click()
    assert close.is_disabled()
    drawn = {("Spock", "paper"), ("paper", "lizard"), ("lizard", "rock"), ("scissors", "rock")}
    for tail, head in drawn:
        page.get_by_label(f"{tail} to {head}").click()
    close.click()
    closed = drawn | {("rock", "Spock")}
    assert arcs(page) == closed and compare_with_python(page) == 1
    page.get_by_role("button", name="No cycle").click()
    assert arcs(page) < closed and len(arcs(page)) == 4 and compare_with_python(page) == 0
    for earlier in (closed, drawn):
        undo.click()
        assert arcs(page) == earlier


def test_a_button_with_nothing_left_to_do_keeps_the_focus(playground):
    page = playground("selection")
    page.add_style_tag(content="html { scroll-behavior: auto !important; }")
    start = arcs(page)
    for name in ("Close the cycle", "No cycle", "All arcs", "Clear", "Undo"):
        button = page.get_by_role("button", name=name)
        button.focus()
        top = page.evaluate("scrollY")
        for _ in range(20):
            page.keyboard.press("Space")
            if button.is_disabled():
                break
        page.keyboard.press("Space")
        assert button.is_disabled() and page.evaluate("scrollY") == top
        assert button.evaluate("button => button === document.activeElement")
    assert arcs(page) == start
