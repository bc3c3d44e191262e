"""Every page, from a local server in light mode and from file:// in dark mode."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlparse

import minibook
import pytest
from bs4 import BeautifulSoup, SoupStrainer
from playwright.sync_api import expect

from twoheads import __version__
from twoheads.artifact import paths
from twoheads.book import build as book
from twoheads.book.figures import figures

AXE = paths.ROOT / ".venv/node_modules/axe-core/axe.min.js"
PAGES = sorted(
    path.relative_to(paths.ROOT).with_suffix(".html").as_posix()
    for path in paths.CHAPTERS.rglob("[!_]*")
    if path.suffix in (".md", ".ipynb") and ".ipynb_checkpoints" not in path.parts
)
INDEXES = ["genindex.html", "py-modindex.html", "prf-prf.html", "search.html?q=softmax+M8"]
BAD_FORMULAS = """() => [...document.querySelectorAll('article .math')].filter((math) =>
    !math.querySelector('mjx-container') ||
    math.querySelector('mjx-merror, mjx-mtext[style*="red"]')).map((math) => math.textContent)"""
OVERFLOWING = """() => [...document.querySelectorAll('article *')].filter((node) => {
    if (node.closest('mjx-assistive-mml') || node.getBoundingClientRect().right <= innerWidth + 1)
        return false;
    for (let up = node.parentElement; up.tagName !== 'ARTICLE'; up = up.parentElement)
        if (getComputedStyle(up).overflowX !== 'visible') return false;
    return true;
}).slice(0, 3).map((node) => node.outerHTML.slice(0, 150))"""
SCROLLING = """() => [...document.querySelectorAll('article .cell_input pre')]
    .filter((code) => code.scrollWidth > code.clientWidth + 1).map((code) => code.textContent)"""
# The matches of a pattern that are broken over two lines, or that run past the screen's edge.
CUT = """([selector, pattern]) => [...document.querySelectorAll(selector)].flatMap((root) => {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT), cut = [];
    const edge = Math.min(innerWidth, root.parentElement.getBoundingClientRect().right) + 1;
    for (let text; (text = walker.nextNode());) {
        if (text.parentElement.closest('mjx-container, .play')) continue;
        for (const match of text.data.matchAll(new RegExp(pattern, 'g'))) {
            const range = new Range();
            range.setStart(text, match.index);
            range.setEnd(text, match.index + match[0].length);
            const boxes = [...range.getClientRects()].filter((box) => box.width);
            if (boxes.length > 1 || boxes[0]?.right > edge) cut.push(match[0]);
        }
    }
    return cut;
})"""
NUMBERS = ["article table, article .cell_output pre", r"(?<!\w)-?\d{1,9}([.,]\d+)*(e[-+]\d+)?\b"]
NAMES = ["article :is(h1, h2, h3, .sig)", r"\w+"]
SERIOUS = """async () => (await axe.run('article, .bd-search-container', {preload: false}))
    .violations.filter((v) => ['serious', 'critical'].includes(v.impact))
    .map((v) => `${v.id}: ${v.nodes[0].html.slice(0, 150)} ${v.nodes[0].failureSummary}`)"""


@cache
def text(path):
    return path.read_text(encoding="utf-8")


def sooner_or_later(name):
    """The figures' own pages are many and alike, so all but one wait for a release."""
    alike = re.match(r"chapters/figures/\w+-", name) and "selection-mlp" not in name
    return pytest.param(name, marks=[pytest.mark.release] if alike else [])


@pytest.mark.parametrize("name", [*map(sooner_or_later, PAGES), *INDEXES])
def test_page(name, visit, site, need):
    page = visit(name)
    assert page.evaluate(BAD_FORMULAS) == []
    assert page.evaluate("[...document.images].filter(i => !i.naturalWidth).map(i => i.src)") == []
    assert __version__ in page.inner_text("footer.bd-footer-content")
    page.set_viewport_size({"width": 1280, "height": 800})
    assert page.evaluate(SCROLLING) == []
    for link in set(page.evaluate("[...document.links].map(a => a.href)")):
        if link.startswith(visit.base):
            url = urlparse(link.removeprefix(visit.base))
            target = site / unquote(url.path).lstrip("/")
            assert target.is_file(), link
            assert not url.fragment or f'id="{unquote(url.fragment)}"' in text(target), link

    page.set_viewport_size({"width": 390, "height": 800})
    page.evaluate("document.querySelectorAll('.toggle-hidden button').forEach(b => b.click())")
    page.wait_for_timeout(400)  # the sidebars slide away
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert page.evaluate(OVERFLOWING) == []
    assert page.evaluate(CUT, NUMBERS) == page.evaluate(CUT, NAMES) == []
    need(AXE.exists(), "axe-core: npm install --no-save --prefix .venv axe-core")
    page.evaluate("dispatchEvent(new Event('resize'))")
    page.evaluate(text(AXE))
    assert page.evaluate(SERIOUS) == []


def test_a_cut_number_or_name_is_caught(visit):
    page = visit("chapters/references.html")
    page.set_viewport_size({"width": 390, "height": 800})
    table = (
        '<div><table><td style="padding-left: 330px; white-space: nowrap">2.262e-09</table></div>'
    )
    page.locator("article").evaluate(
        "(a, html) => a.innerHTML = html", f"{table}<h1>{'w' * 40}</h1>"
    )
    page.wait_for_timeout(400)
    assert page.evaluate(CUT, NUMBERS) == ["2.262e-09"] and page.evaluate(CUT, NAMES) == ["w" * 40]


def test_the_front_page_says_it_all_on_one_screen(visit):
    page = visit("chapters/index.html")
    page.set_viewport_size({"width": 1280, "height": 800})
    for words in ("The note", "Tesfaye", "Ekbote", "Stagewise", "Not confirmed:", "S12"):
        expect(page.locator("article").get_by_text(words).first).to_be_in_viewport(ratio=1)


def test_the_note_offers_its_pdf_and_keeps_its_references_on_the_page(visit, site):
    page = visit("chapters/note.html")
    assert page.locator("a[href$='.pdf']").count() == len(list(site.glob("*.pdf")))
    links = page.locator(".proof-text a.reference").evaluate_all("all => all.map(a => a.href)")
    assert links and all(link.startswith(f"{page.url}#note-") for link in links)


def test_the_menu_opens_on_a_phone_and_search_shows_once(visit):
    page = visit("chapters/primer.html")
    assert page.locator(".search-button-field:visible").count() == 1
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("button.primary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="What one head can do").click()
    page.wait_for_url("**/02-one-head.html")
    page.wait_for_load_state("networkidle")


def test_the_contents_drawer_closes_after_a_tap(visit):
    page = visit("chapters/claims.html")
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("button.secondary-toggle:visible").click()
    page.locator("dialog[open]").get_by_role("link", name="Mixtures").click()
    expect(page.locator("dialog[open]")).to_have_count(0)
    expect(page.locator("#mixtures > h2")).to_be_in_viewport()


@pytest.mark.parametrize("name", ["selection/03-ceiling", "figures/selection-ceiling"])
def test_a_figure_can_be_enlarged_on_a_phone(name, visit):
    page = visit(f"chapters/{name}.html")
    page.set_viewport_size({"width": 390, "height": 800})
    small = page.locator("article :is(figure, .cell_output) img").first
    for close in (
        page.get_by_role("button", name="Close").click,
        lambda: page.keyboard.press("Escape"),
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


@pytest.mark.parametrize("name", figures())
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
