"""A hit has an excerpt, and opens at its place with the words marked."""

import json
import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from twoheads.artifact import ledger

PHONE = {"width": 390, "height": 800}
TYPESET = "!document.querySelector('.math:not(:has(*))') && document.fonts.status === 'loaded'"


def search(visit, query):
    page = visit(f"search.html?{urlencode({'q': query})}")
    page.wait_for_selector("html[data-ready] .search-summary")
    page.wait_for_function(TYPESET)
    return page, page.locator("#search-results li")


def follow(page, hit):
    hit.locator("a").click()
    page.wait_for_url("**/chapters/**")
    page.wait_for_selector("html[data-ready]", state="attached")


@pytest.mark.parametrize(("rank", "narrow"), [(0, True), (1, False)], ids=["chapter", "ledger"])
def test_a_claims_id_opens_at_its_box(visit, rank, narrow):
    page, hits = search(visit, "M8")
    if narrow:
        page.set_viewport_size(PHONE)
    expect(hits.nth(rank).locator(".context")).to_contain_text(ledger.find("M8").statement[:25])
    follow(page, hits.nth(rank))
    mark = page.locator("#claim-m8 .admonition-title .highlighted")
    expect(mark).to_have_text("M8")
    expect(mark).to_be_in_viewport()
    assert 40 < mark.bounding_box()["y"] < 200  # just under the page's header


def test_an_id_does_not_find_longer_ones(visit):
    _, hits = search(visit, "m1")
    assert {*hits.locator(".highlighted").all_inner_texts()} == {"M1"}
    assert all(title.startswith("M1:") for title in hits.locator("a").all_inner_texts()[:2])


@pytest.mark.parametrize(
    ("query", "anchor"),
    [
        ("minimum_feedback_arcs", "twoheads.selection.minimum_feedback_arcs"),
        ("one head follows an order", "selection-order"),
        ("selection-mlp", "fig-selection-mlp"),
        ("bibtex", "how-to-cite"),
    ],
)
def test_a_name_finds_its_entry_first(visit, query, anchor):
    page, hits = search(visit, query)
    follow(page, hits.first)
    expect(page.locator(f"[id='{anchor}']")).to_be_in_viewport()
    assert page.url.endswith(f"#{anchor}")


@pytest.mark.parametrize(
    ("query", "chapter"),
    [
        ("gap fraction", "markov/01"),
        ("feedback arc sets", "selection/02"),
        ("conditional k-gram", "markov/01"),
    ],
)
def test_the_books_definition_comes_first(visit, query, chapter):
    page, hits = search(visit, query)
    page.set_viewport_size(PHONE)
    follow(page, hits.first)
    assert f"/{chapter}" in page.url
    word = query.split()[0]
    expect(page.locator(":target em .highlighted", has_text=word).first).to_be_in_viewport()


def test_a_theorem_or_figure_is_found_by_the_number_that_its_page_prints(visit):
    page = visit("chapters/markov/02-two-windows.html")
    numbered = "all => all.map((box) => [box.id, box.querySelector('.caption-number').textContent])"
    boxes = page.locator(".proof.admonition, .book-figure").evaluate_all(numbered)
    assert {"Fig.", "Lemma"} <= {number.split()[0] for _, number in boxes}
    page, hits = search(visit, "Theorem")
    for anchor, number in boxes:
        page.evaluate("(query) => Search.performSearch(query)", number)
        href = hits.first.locator("a").get_attribute("href")
        assert "02-two-windows" in href and href.endswith(f"#{anchor}")


def test_a_word_deep_in_a_section_is_brought_into_view(visit, site):
    data = (site / "_static/places.js").read_text("utf-8").partition("=")[2].rstrip(";\n")
    place = max(json.loads(data)["chapters/primer"], key=lambda p: len("".join(p["passages"])))
    text = re.sub(r"\\[([].*?\\[])]", "", " ".join(place["passages"])).lower()
    deep = re.findall(r"\b[a-z]{7,}", text[1000:])  # past what a phone's screen holds
    word = min((word for word in deep if word[:4] not in text[:1000]), key=data.lower().count)
    page = visit("chapters/references.html", width=PHONE["width"])
    page.locator("button.search-button:visible").click()
    page.locator("dialog[open] input[name=q]").fill(word)
    page.keyboard.press("Enter")
    hit = page.locator(f"#search-results li:has(a[href*='/primer.'][href$='#{place['anchor']}'])")
    expect(hit.locator(".context .highlighted").first).to_have_text(word, ignore_case=True)
    follow(page, hit)
    expect(page.locator(":target .highlighted", has_text=word).first).to_be_in_viewport()


def test_a_hit_unfolds_its_solution_and_spoils_no_formula(visit):
    page, hits = search(visit, "solution softmax")
    assert hits.locator(".math").count() == hits.locator(".math mjx-container").count() > 0
    follow(page, hits.filter(has=page.locator("a[href*='#solution']")).first)
    expect(page.locator(":target > :not(.admonition-title) .highlighted").first).to_be_visible()
    assert page.locator(":target.toggle-hidden, .math .highlighted").count() == 0


def test_a_common_word_is_listed_in_pages(visit):
    page, hits = search(visit, "heads")
    assert hits.count() == 50
    page.get_by_role("button", name="Show more").click()
    assert hits.count() == 100
    page.wait_for_function(TYPESET)


@pytest.mark.parametrize("query", ["qqqq", "<img src=qqqq>", "(*"])
def test_nothing_found_says_so(visit, query):
    page, hits = search(visit, query)
    assert hits.count() == 0 and page.inner_text(".search-summary") == "No places match."
