"""On a screen 360 pixels wide, no page is too wide, and no formula, number or name is cut."""

import pytest
from pages import BAD_FORMULAS, PAGES

WIDTH = 360
SMALLEST = 12  # pixels, for a formula's type. The text has 16, and a formula that fits has 18.
pytestmark = pytest.mark.parametrize("visit", ["file"], indirect=True)
OVERFLOWING = """() => [...document.querySelectorAll('article *')].filter((node) => {
    if (node.closest('mjx-assistive-mml') || node.getBoundingClientRect().right <= innerWidth + 1)
        return false;
    for (let up = node.parentElement; up.tagName !== 'ARTICLE'; up = up.parentElement)
        if (getComputedStyle(up).overflowX !== 'visible') return false;
    return true;
}).slice(0, 3).map((node) => node.outerHTML.slice(0, 150))"""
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
# The TeX of each formula that is too small, or has a symbol outside a box around it or the screen.
UNREADABLE = """(smallest) => [...window.MathJax?.startup?.document.math ?? []].filter((math) => {
    const root = math.typesetRoot;
    const boxes = [...root.querySelectorAll('mjx-c')].map((c) => c.getBoundingClientRect())
        .filter((box) => box.width);
    if (!boxes.length) return false;
    const left = Math.min(...boxes.map((b) => b.left));
    const right = Math.max(...boxes.map((b) => b.right));
    for (let up = root; up; up = up.parentElement) {
        const box = up.getBoundingClientRect();
        if (box.width && (left < box.left - 4 || right > box.right + 4)) return true;
    }
    return parseFloat(getComputedStyle(root).fontSize) < smallest;
}).map((math) => math.math)"""
ADD = """async (html) => {
    document.querySelector('article section').insertAdjacentHTML('beforeend', html);
    await typeset(document.querySelector('article'));
}"""
LAST = "article .math >> nth=-1"


def faults(page):
    page.evaluate("document.querySelectorAll('article details').forEach((d) => d.open = true)")
    found = {
        "not typeset": page.evaluate(BAD_FORMULAS),
        "cut or too small": page.evaluate(UNREADABLE, SMALLEST),
        "past the edge": page.evaluate(OVERFLOWING),
        "cut number": page.evaluate(CUT, NUMBERS),
        "cut name": page.evaluate(CUT, NAMES),
        "wide page": page.evaluate("document.documentElement.scrollWidth > innerWidth"),
        "no picture": page.evaluate("[...document.images].some((image) => !image.naturalWidth)"),
    }
    return {fault: cases for fault, cases in found.items() if cases}


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits(name, visit):
    assert faults(visit(name, WIDTH)) == {}


def test_a_long_formula_breaks_outside_its_brackets_and_mends_on_a_wide_screen(visit):
    page = visit("chapters/references.html", WIDTH)
    terms = " + ".join(f"(a_{n} + b_{n} + c_{n})" for n in range(4))
    for tex in (f"y = {terms}", rf"\begin{{aligned}} y &= {terms} \end{{aligned}}"):
        page.evaluate(ADD, rf'<p><span class="math">\({tex}\)</span></p>')
        page.evaluate(ADD, rf'<div class="math">\[{tex}\]</div>')
        assert faults(page) == {}
        tops = "all => all.map((c) => Math.round(c.getBoundingClientRect().top))"
        opening, closing = (page.locator(LAST).locator(c) for c in (".mjx-c28", ".mjx-c29"))
        assert opening.evaluate_all(tops) == closing.evaluate_all(tops)
        assert len(set(opening.evaluate_all(tops))) > 1
    page.set_viewport_size({"width": 1280, "height": 800})
    page.wait_for_function("!document.querySelector('.broken')")
    assert len(set(opening.evaluate_all(tops))) == 1


def test_each_fault_is_caught(visit):
    page = visit("chapters/references.html", WIDTH)
    tex = rf"\frac{{{'x' * 60}}}{{2}}"  # which cannot break
    page.evaluate(ADD, rf'<div class="math">\[{tex}\]</div>')
    assert faults(page) == {"cut or too small": [tex]}
    page.locator(LAST).evaluate("math => math.style = 'overflow: hidden'")
    assert faults(page) == {"cut or too small": [tex]}
    page.locator(LAST).evaluate("math => math.style = ''")
    assert {"past the edge", "wide page"} <= {*faults(page)}
    cell = '<td style="padding-left: 330px; white-space: nowrap">2.262e-09'
    page.evaluate(ADD, f"<div><table>{cell}</table></div><h1>{'w' * 40}</h1>")
    assert (faults(page)["cut number"], faults(page)["cut name"]) == (["2.262e-09"], ["w" * 40])
