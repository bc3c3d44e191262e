"""A link to a theorem, claim, figure or reference shows what it says, on hover and on focus."""

import pytest
from playwright.sync_api import expect

# The words of a node outside its formulas, and how many formulas it has.
SAID = """(node) => {
    const copy = node.cloneNode(true), formulas = copy.querySelectorAll('mjx-container');
    [...formulas, ...copy.querySelectorAll('.label, .headerlink')].forEach((n) => n.remove());
    return [copy.textContent.replace(/\\s/g, ''), formulas.length];
}"""


def preview(page):
    expect(page.get_by_role("tooltip")).to_be_in_viewport(ratio=1)
    page.wait_for_function("!document.querySelector('#preview .math:not(:has(mjx-container))')")
    return page.get_by_role("tooltip")


@pytest.mark.parametrize(
    ("name", "link", "part"),
    [
        ("citing", "#markov-attention-alone", ""),  # from a page that has no formula of its own
        ("citing", "references.html#", " p"),
        ("departures", "#claim-", " > p:nth-of-type(2)"),
        ("claims", "#fig-", " .caption-text"),
    ],
    ids=["theorem", "reference", "claim", "figure"],
)
def test_a_preview_says_what_the_links_target_says(visit, name, link, part):
    page = visit(f"chapters/{name}.html")
    link = page.locator(f"article a[href*='{link}']").first
    link.hover()
    words, formulas = preview(page).evaluate(SAID)
    page.wait_for_function("[...document.images].every((image) => image.naturalWidth)")
    link.click()
    page.wait_for_selector("html[data-ready] :target")
    there, count = page.locator(f":target{part}").first.evaluate(SAID)
    assert len(there) > 40 and there in words and formulas == count


def test_the_keyboard_opens_and_closes_one_that_fits_a_phone(visit):
    page = visit("chapters/citing.html", width=360)
    link = page.locator("article a[href*='#markov-attention-alone']")
    page.keyboard.press("Tab")
    link.focus()
    box = preview(page)
    expect(link).to_have_attribute("aria-describedby", "preview")
    page.wait_for_function("(box) => box.scrollWidth <= box.clientWidth", arg=box.element_handle())
    page.keyboard.press("Escape")
    expect(box).to_be_hidden()
    expect(link).to_be_focused()


def test_the_pointer_can_move_onto_one_and_away(visit):
    page = visit("chapters/citing.html")
    page.clock.install()
    page.locator("article a[href*='references.html#']").first.hover()
    box = preview(page)
    box.hover()
    page.clock.run_for(1000)
    expect(box).to_be_visible()
    page.locator("article h1").hover(position={"x": 1, "y": 1})
    expect(box).to_be_hidden()
