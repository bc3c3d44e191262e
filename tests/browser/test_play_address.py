"""A playground's state is in its address, and the answers always fit the controls."""

from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

# What the controls hold, and all that the playground shows.
STATE = """() => [
    [...document.querySelectorAll('.play :is(input, select)')].map((c) => [c.value, c.checked]),
    [...document.querySelectorAll('.play :is(.dock, .panels, .readout)')].map((e) => e.innerHTML),
]"""
TEXT = "<b> a&b=%20#+ <b> 🌧️ <b>"
CHANGED = {
    "selection": {"arcs": "rock-scissors.scissors-paper.paper-rock"},
    "markov": {"sequence": TEXT, "order": "1", "construction": "plain-3", "log-kappa": "6"},
    "mixtures": {"components": "5", "progress": "180"},
}
BROKEN = {
    "selection": [{"arcs": text} for text in ("rock-rock", "rock-paper.", "<img src=x>")],
    "markov": [
        {"order": "0", "construction": "__proto__", "log-kappa": "1e999"},
        {"sequence": "01" * 5000, "order": "", "log-kappa": "NaN"},
    ],
    "mixtures": [{"components": "constructor", "progress": "-1"}, {"progress": "1.5"}],
}


def change(page, part):
    if part == "selection":
        page.get_by_role("button", name="Close the cycle").click()
    elif part == "markov":
        page.get_by_label("Sequence", exact=True).fill(TEXT)
        page.get_by_label("Order k").select_option("1")
        page.get_by_label("Construction").select_option("plain-3")
        page.get_by_label("Scale κ").press("End")
    else:
        page.get_by_label("Components K").select_option("5")
        page.get_by_label("Training", exact=True).press("End")
    wait_for(page, CHANGED[part])


def wait_for(page, values):
    held = "values => Object.entries(values).every(([name, value]) => "
    held += "new URLSearchParams(location.search).get(name) === value)"
    page.wait_for_function(held, arg=values, timeout=10_000)


def state(page):
    page.wait_for_selector("html[data-ready]", state="attached")
    return page.evaluate(STATE)


def follow(page, query):
    """Arrive at another address of this page, as Back does, without the cost of loading it."""
    page.evaluate("query => history.pushState(null, '', `?${query}`)", query)
    page.dispatch_event("body", "popstate")


def quick(part):
    """The three share this code, so every change tries one of them, and a release the others."""
    return [pytest.param(p, marks=() if p == part else pytest.mark.release) for p in CHANGED]


@pytest.mark.parametrize("part", quick("selection"))
def test_back_and_reload_restore_the_controls_and_the_answers(playground, site, part):
    page = playground(part)  # Playwright turns the page cache off
    default, entries = state(page), page.evaluate("history.length")
    change(page, part)
    changed = state(page)
    assert changed[0] != default[0] and changed[1] != default[1]
    assert page.evaluate("history.length") == entries  # or Back would undo each key
    page.goto((site / "_static/play.css").as_uri())
    page.go_back()
    assert state(page) == changed

    # Within the page, each entry of the history keeps its own state.
    page.evaluate("location.hash = 'exercises'")
    old = page.evaluate("location.search")
    page.get_by_role("button", name="Reset").press("Enter")
    page.wait_for_function("old => location.search !== old", arg=old)
    assert state(page) == default and page.url.endswith("#exercises")
    page.go_back()
    assert state(page) == changed
    page.reload()
    assert state(page) == changed


@pytest.mark.parametrize("part", quick("markov"))
def test_a_shared_link_opens_at_the_same_example(playground, part):
    page = playground(part)
    change(page, part)
    link = page.get_by_role("link", name="Link to this example").evaluate("link => link.href")
    assert dict(parse_qsl(urlsplit(link).query)) == CHANGED[part]
    other = page.context.new_page()
    other.set_viewport_size({"width": 360, "height": 640})
    other.goto(link)
    assert state(other) == state(page)
    assert 0 < other.locator(".play").bounding_box()["y"] < 150
    assert other.locator(".play .answer b, .play .map b").count() == 0  # the text stays text
    other.close()


@pytest.mark.parametrize("part", BROKEN)
def test_a_broken_address_is_named_and_gives_the_default(playground, part):
    page = playground(part)
    default, alert = state(page), page.locator(".play [role=alert]")
    for values in BROKEN[part]:
        follow(page, urlencode(CHANGED[part]))
        assert alert.is_hidden() and state(page) != default
        follow(page, urlencode(values))
        names = " or ".join(f"“{name}”" for name in values)
        assert f"no usable value for {names}, so the default" in alert.inner_text()
        assert state(page) == default
    follow(page, "utm_source=mail&%E0%A4%A&=&toString=1")
    assert alert.is_hidden() and state(page) == default


def test_a_burst_of_changes_leaves_the_last_in_the_address(playground):
    """Browsers ignore a page that asks for hundreds of addresses in a few seconds."""
    page = playground("selection")
    toggle = "box => { for (let i = 0; i < 301; i++) box.click(); }"
    page.get_by_label("paper to rock").evaluate(toggle)
    wait_for(page, CHANGED["selection"])
