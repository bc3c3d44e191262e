"""The site's pages, for the tests that open them in a browser."""

from twoheads.artifact import paths

PAGES = sorted(
    path.relative_to(paths.ROOT).with_suffix(".html").as_posix()
    for path in paths.CHAPTERS.rglob("[!_]*")
    if path.suffix in (".md", ".ipynb") and ".ipynb_checkpoints" not in path.parts
)
PAGES += ["genindex.html", "py-modindex.html", "prf-prf.html", "search.html?q=softmax+M8"]
BAD_FORMULAS = """() => [...document.querySelectorAll('article .math')].filter((math) =>
    !math.querySelector('mjx-container') ||
    math.querySelector('mjx-merror, mjx-mtext[style*="red"]')).map((math) => math.textContent)"""
