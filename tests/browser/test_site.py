"""The site from file:// in dark mode and, for a release, from a local server in light mode."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

import minibook
import pytest
from bs4 import BeautifulSoup, SoupStrainer
from pages import BAD_FORMULAS, PAGES
from playwright.sync_api import expect

from twoheads import __version__
from twoheads.artifact import paths
from twoheads.book import build as book
from twoheads.book.figures import figures

AXE = paths.ROOT / ".venv/node_modules/axe-core/axe.min.js"
SCROLLING = """() => [...document.querySelectorAll('article .cell_input pre')]
    .filter((code) => code.scrollWidth > code.clientWidth + 1).map((code) => code.textContent)"""
BELOW = "(link, base) => link.href.slice(base.length + 1)"
SERIOUS = """async (within) => (await axe.run(within, {preload: false}))
    .violations.filter((v) => ['serious', 'critical'].includes(v.impact))
    .map((v) => `${v.id}: ${v.nodes[0].html.slice(0, 150)} ${v.nodes[0].failureSummary}`)"""


@cache
def text(path):
    return path.read_text(encoding="utf-8")


def serious(page, need, within="article, .bd-search-container"):
    need(AXE.exists(), "axe-core: npm install --no-save --prefix .venv axe-core")
    page.evaluate(text(AXE))
    return page.evaluate(SERIOUS, within)


def sooner_or_later(name):
    """One page of each kind is checked at every change, and the rest wait for a release."""
    kinds = ("chapters/index", "03-ceiling", "selection-mlp", "manual/api.", "search")
    soon = any(kind in name for kind in kinds)
    return pytest.param(name, marks=[] if soon else [pytest.mark.release])


@pytest.mark.parametrize("name", [*map(sooner_or_later, PAGES)])
def test_a_page_is_accessible(name, visit, need):
    page = visit(name, width=390)
    page.evaluate("document.querySelectorAll('.toggle-hidden button').forEach(b => b.click())")
    page.evaluate("Promise.allSettled(document.getAnimations().map((each) => each.finished))")
    assert serious(page, need) == []
    assert visit(name, width=1280).evaluate(SCROLLING) == []


def test_every_link_within_the_site_leads_somewhere(site):
    broken, count = [], 0
    for file in (site / name.partition("?")[0] for name in PAGES):
        assert f"twoheads {__version__}" in text(file)
        for link in set(re.findall(r'<a [^>]*href="([^":]*)"', text(file))):
            url, count = urlparse(link), count + 1
            target = (file.parent / unquote(url.path)).resolve() if url.path else file
            if not target.is_file() or (url.fragment and unquote(url.fragment) not in ids(target)):
                broken.append((file.name, link))
    assert broken == [] and count > len(PAGES)


@cache
def ids(path):
    return set(re.findall(r'\bid="([^"]+)"', text(path)))


@pytest.mark.parametrize("scheme", [pytest.param("light", marks=pytest.mark.release), "dark"])
@pytest.mark.parametrize(
    ("name", "link", "kind"),
    [("citing", "references.html#", ".citation"), ("manual/api", "#twoheads.markov.train", "dt")],
)
def test_the_entry_that_a_link_leads_to_is_marked_and_legible(
    visit, need, scheme, name, link, kind
):
    page = visit(f"chapters/{name}.html")
    page.emulate_media(color_scheme=scheme)
    page = visit(page.locator(f"article a[href*='{link}']").first.evaluate(BELOW, visit.base))
    look = "node => getComputedStyle(node).backgroundColor + getComputedStyle(node).outlineStyle"
    target, other = page.locator(f"{kind}:target"), page.locator(f"article {kind}:not(:target)")
    assert target.evaluate(look) != other.first.evaluate(look)
    expect(target).to_be_in_viewport()
    assert page.get_attribute("html", "data-theme") == scheme
    assert serious(page, need, ":target") == []


def test_the_front_page_leads_to_each_part_from_its_first_screen(visit):
    page = visit("chapters/index.html", width=1280)
    for part in paths.PARTS:
        expect(page.locator(f"article a[href^='{part}/']").first).to_be_in_viewport()


def test_the_note_offers_its_pdf_and_keeps_its_references_on_the_page(visit, site):
    page = visit("chapters/note.html")
    assert page.locator("a[href$='.pdf']").count() == len(list(site.glob("*.pdf")))
    links = page.locator(".proof-text a[href*='#']").evaluate_all("all => all.map(a => a.href)")
    assert links and all(link.startswith(f"{page.url}#note-") for link in links)


def test_the_menu_opens_on_a_phone_and_search_shows_once(visit):
    page = visit("chapters/primer.html")
    assert page.locator(".search-button-field:visible").count() == 1
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("button.primary-toggle:visible").click()
    page.locator("dialog[open] a[href$='02-one-head.html']").click()
    page.wait_for_url("**/02-one-head.html")
    page.wait_for_selector("html[data-ready]", state="attached")
    page.go_back()
    page.wait_for_selector("html[data-ready]", state="attached")
    assert page.url.endswith("primer.html") and page.locator("dialog[open]").count() == 0
    page.go_back()
    assert page.url == "about:blank"


@pytest.mark.parametrize("button", [".primary-toggle", ".secondary-toggle", ".search-button"])
def test_back_closes_a_menu_and_stays_on_the_page(visit, button):
    page = visit("chapters/citing.html", width=390)
    page.locator(f"button{button}:visible").click()
    page.wait_for_function("history.state?.dialog")
    page.evaluate("history.back()")
    expect(page.locator("dialog[open]")).to_have_count(0)
    assert page.url.endswith("citing.html")


def test_a_reload_leaves_no_entry_of_a_dialog_behind(visit):
    page = visit("chapters/citing.html", width=390)
    page.locator("button.search-button:visible").click()
    page.wait_for_function("history.state?.dialog")
    page.evaluate("history.scrollRestoration = 'manual'")  # which marks this entry alone
    page.reload()
    page.wait_for_function("history.scrollRestoration === 'auto'")
    page.go_back()
    assert page.url == "about:blank"


def test_the_contents_drawer_closes_after_a_tap(visit):
    page = visit("chapters/claims.html")
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Mixtures").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#mixtures > h2")).to_be_in_viewport()
    page.go_back()
    assert page.url.endswith("claims.html")


@pytest.mark.parametrize("name", ["selection/03-ceiling", "figures/selection-ceiling"])
def test_a_figure_can_be_enlarged_on_a_phone(name, visit):
    page = visit(f"chapters/{name}.html")
    page.set_viewport_size({"width": 390, "height": 800})
    small = page.locator("article :is(figure, .cell_output) img").first
    for close in (
        page.get_by_role("button", name="Close").click,
        lambda: page.keyboard.press("Escape"),
        lambda: page.evaluate("history.back()"),
    ):
        small.click()
        large = page.locator("dialog[open] img")
        assert large.bounding_box()["width"] > 2 * small.bounding_box()["width"]
        page.mouse.wheel(1000, 0)
        page.wait_for_function(
            "i => i.getBoundingClientRect().right <= 390", arg=large.element_handle()
        )
        close()
        expect(page.locator("dialog[open]")).to_have_count(0)
        page.wait_for_function("!history.state?.dialog")
        assert page.url.endswith(f"{name}.html")
    page.go_back()  # no dialog has left an entry behind
    assert page.url == "about:blank"


def test_a_proof_has_no_empty_title_bar_and_each_box_its_own_anchor(visit):
    page = visit("chapters/selection/02-one-head.html")
    assert page.locator("article .admonition:not(:has(> .admonition-title))").count() == 0
    proof = page.inner_text("#proof").strip()
    assert proof.startswith("Proof.") and proof.endswith("∎")
    boxes = page.locator(
        "article :is(.admonition:is(.claim, .proof, .exercise, .solution), .proof-text)"
    )
    anchors = boxes.evaluate_all("boxes => boxes.map(box => box.id)")
    assert {"claim-s1", "exercise-1", "solution-2", "selection-order"} <= {*anchors}
    assert len({*anchors} - {""}) == len(anchors)


def test_the_references_ids_are_links(visit):
    page = visit("chapters/references.html")
    links = page.locator(".citation a[href^='https']").evaluate_all("all => all.map(a => a.href)")
    assert "https://arxiv.org/abs/2609.04046" in links
    assert "https://openreview.net/forum?id=RRmPbbZsvl" in links
    page.evaluate("document.querySelectorAll('.citation a').forEach(a => a.remove())")
    assert not re.findall(r"\d{4}\.\d{4,5}|OpenReview \w+", page.inner_text("article"))


def test_the_figures_are_listed_by_part_with_their_names(visit):
    page = visit("chapters/figures/index.html")
    assert sorted(page.locator(".figure-index code").all_inner_texts()) == sorted(figures())
    for part in paths.PARTS:
        section = page.locator(
            "section section", has=page.get_by_role("heading", name=paths.title(part))
        )
        names = sorted(name for name in figures() if name.startswith(part))
        assert sorted(section.locator("code").all_inner_texts()) == names
    page.get_by_role("article").get_by_role("link", name=figures()["selection-mlp"].title).click()
    page.wait_for_url("**/figures/selection-mlp.html")
    page.wait_for_selector("html[data-ready]", state="attached")


@pytest.mark.parametrize("name", [*map(sooner_or_later, figures())])
def test_a_figure_and_its_page_offer_its_data(name, site):
    wanted = {"Plotted marks (CSV)": f"{name}.csv"}
    if (paths.DATA / f"figures/{name}.table.csv").exists():
        wanted["Data (CSV)"] = f"{name}.table.csv"
    own = site / f"chapters/figures/{name}.html"
    links = BeautifulSoup(text(own), "html.parser").select_one(".notebook-links")
    chapter = own.parent / links.select_one(f"a[href$='#fig-{name}']")["href"].partition("#")[0]
    figure = BeautifulSoup(text(chapter), "html.parser", parse_only=SoupStrainer(id=f"fig-{name}"))
    for page, place in ((own, links), (chapter, figure)):
        files = {a.text: page.parent / a["href"] for a in place.select("a[href$='.csv']")}
        assert {label: file.name for label, file in files.items()} == wanted
        assert all(text(file).count("\n") for file in files.values())
        assert f"twoheads figure {name}" in " ".join(place.text.split())


def test_the_api_pages_name_their_types(site):
    pages = (BeautifulSoup(text(f), "html.parser") for f in site.glob("chapters/manual/api*.html"))
    found = "\n".join(each.text for page in pages for each in page.select("dt.sig"))
    assert "tokens: ArrayLike" in found and "by: str | ArrayLike" in found
    assert not re.findall(r".*(?:_SupportsArray|_NestedSequence|~).*", found)


def test_mathjax_is_small_and_whole_and_has_its_licence(visit, site):
    folder = site / "_static/mathjax"
    assert sum(file.stat().st_size for file in folder.rglob("*.*")) < 2.5e6
    assert "Apache License" in text(folder / "LICENSE.txt")
    page = visit("chapters/primer.html")
    tex = r"\(\boldsymbol{x} \cancel{y} \mathfrak{g} \mathscr{L} \mathtt{t} \Bigg( \)"
    page.locator("article .math").first.evaluate("(math, tex) => math.textContent = tex", tex)
    page.evaluate("MathJax.typesetPromise().then(() => document.fonts.ready).then(() => {})")
    assert page.evaluate(BAD_FORMULAS) == []
    page.locator("article mjx-container").first.click(button="right")
    expect(page.get_by_role("menuitem", name="Show Math As")).to_be_visible()
    expect(page.get_by_role("menuitem", name="Accessibility")).to_be_hidden()


def test_bad_tex_passes_sphinx_and_is_caught_here(browser, tmp_path):
    source = minibook.make(tmp_path / "book")
    minibook.chapter(source, text=minibook.OPENING + "\n\n$\\nosuchmacro$ and $\\frac{1}$")
    site = book.build(tmp_path, workers=1, book=source)
    page = browser.new_page()
    page.goto(Path(site / "chapters/chapter.html").as_uri())
    page.wait_for_selector("html[data-ready]", state="attached")
    assert len(page.evaluate(BAD_FORMULAS)) == 2
    page.close()
