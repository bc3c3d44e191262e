"""The playgrounds under a real pointer and keyboard, and on a phone."""

import numpy as np
import pytest
from playwright.sync_api import expect

SLIDER = ".play input[type=range]"
# The elements whose top or bottom is off the screen, or has something over it.
OUT_OF_SIGHT = """all => all.filter((element) => {
    const { left, width, top, bottom } = element.getBoundingClientRect();
    const at = (y) => document.elementFromPoint(left + width / 2, y);
    return ![top + 2, bottom - 2].every((y) => element.contains(at(y)));
}).map((element) => element.outerHTML.slice(0, 80))"""


def release(*values):
    return [pytest.param(value, marks=pytest.mark.release) for value in values]


def scroll(element, top):
    """Bring an element to this many pixels from the top of the screen."""
    by = "element.getBoundingClientRect().top - top"
    element.evaluate(f"(element, top) => scrollBy({{ top: {by}, behavior: 'instant' }})", top)


def opened(playground, part, width):
    page = playground(part, width)
    page.wait_for_function("document.getAnimations().length === 0")
    return page


@pytest.mark.parametrize("width", [412, *release(768, 1024, 1366)])
@pytest.mark.parametrize("part", ["markov", "mixtures"])
def test_a_dragged_slider_follows_the_pointer_and_moves_no_picture(playground, part, width):
    page = opened(playground, part, width)
    slider = page.locator(SLIDER)
    scroll(slider, 300)
    places = "all => all.flatMap(each => Object.values(each.getBoundingClientRect().toJSON()))"
    parts, box = page.locator(f"{SLIDER}, .play svg"), slider.bounding_box()
    before, top = parts.evaluate_all(places), float(slider.get_attribute("max"))

    def point(share, thumb=16):
        x = box["x"] + thumb / 2 + share * (box["width"] - thumb)
        page.mouse.move(x, box["y"] + box["height"] / 2)

    point(float(slider.input_value()) / top)
    page.mouse.down()
    for share in [*np.linspace(0.5, 1, 6), *np.linspace(0.9, 0, 10)]:
        point(share)
        assert float(slider.input_value()) / top == pytest.approx(share, abs=0.02)
        assert parts.evaluate_all(places) == pytest.approx(before, abs=0.5)
    page.mouse.up()


# The answers that should be on the screen, in turn, together with all the controls.
ANSWERS = {
    "selection": [".scores, svg"],
    "markov": [f".answer, .map:nth-child({layer}) svg" for layer in (1, 2)],
    "mixtures": [".risk", ".features", ".gates", ".attention"],
}
CROWDED = {  # the widest that each can get
    "selection": "",
    "markov": "?order=5&construction=plain-4&log-kappa=6",
    "mixtures": "?components=5&progress=179",
}
SPILLING = """play => [play, ...play.querySelectorAll('div, p, label, table, strong')]
    .filter((each) => each.scrollWidth > each.clientWidth + 1).map((each) => each.outerHTML)"""


@pytest.mark.parametrize("width", [320, 360, *release(390)])
@pytest.mark.parametrize("part", ANSWERS)
def test_a_phone_shows_each_control_with_the_answers_that_it_changes(playground, part, width):
    page = opened(playground, part, width)
    play = page.locator(".play")
    page.evaluate("query => history.replaceState(null, '', query)", CROWDED[part] or "?")
    page.dispatch_event("body", "popstate")
    controls = play.locator("input, select, .controls:not(.share) button")
    for answers in map(play.locator, ANSWERS[part]):
        scroll(answers.last, 634 - answers.last.bounding_box()["height"])
        assert controls.or_(answers).evaluate_all(OUT_OF_SIGHT) == []
    assert play.evaluate(SPILLING) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_back_to_top_keeps_off_a_playground_and_returns_after_it(playground):
    page = opened(playground, "selection", 360)
    button = page.locator("#pst-back-to-top")
    for top in (-2500, -2400):  # the theme shows it on the way up
        scroll(page.locator(".play"), top)
        page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    expect(button).to_be_visible(timeout=30_000)
    scroll(page.locator(".scores"), 580)
    expect(button).to_be_hidden(timeout=30_000)
    assert button.evaluate("button => button.style.display") == "block"  # the theme still would


@pytest.mark.parametrize("width", [320, *release(360, 768, 1280)])
def test_typing_a_sequence_moves_nothing(playground, width):
    page = opened(playground, "markov", width)
    field, play = page.get_by_label("Sequence", exact=True), page.locator(".play")
    parts = play.locator("input, select, table, svg, .share")
    places = "all => all.flatMap(each => [each.getBoundingClientRect().top, each.clientHeight])"
    scroll(play, 100)
    before = parts.evaluate_all(places)
    texts = ["", "0", "0011", "01" * 40, "abcde", "☀️🌧️" * 4, "a" * 90 + " b b b b b b", "w" * 24]
    for kind, order in ("one-head", "1"), ("plain-4", "5"):
        page.get_by_label("Construction").select_option(kind)
        page.get_by_label("Order k").select_option(order)
        for text in texts:
            field.fill(text)
            assert parts.evaluate_all(places) == pytest.approx(before, abs=0.5), (kind, text)
            assert play.evaluate(SPILLING) == []
