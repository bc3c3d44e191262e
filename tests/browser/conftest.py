"""Real Chromium on the built site.

TWOHEADS_SITE names the site's folder, and the default is the one that `make book` leaves.
"""

import os
import shutil
import threading
from collections import defaultdict
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from twoheads.artifact import paths

FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # offline, but for our own server
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-gpu",  # whose emulation costs more than the pages do
]
expect.set_options(timeout=20_000)  # on a busy machine a page can take that long


def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.site)


@pytest.fixture(scope="session")
def site(need):
    folder = Path(os.environ.get("TWOHEADS_SITE", paths.ROOT / "_build" / "html")).resolve()
    need((folder / "index.html").exists(), "the built site: run `make book`")
    return folder


@pytest.fixture(scope="package")
def browser(need):
    names = (os.environ.get("CHROMIUM", "chromium"), "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    need(program, "Chromium, on the PATH or named by CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture(scope="session")
def server(site):
    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=site)) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture(scope="package")
def playground_pages(browser):
    """A page for each part, which the tests share: loading one costs more than most tests do."""
    context = browser.new_context(has_touch=True)
    context.set_default_timeout(120_000)  # a busy machine is slow to load a page
    yield defaultdict(context.new_page)
    context.close()


@pytest.fixture
def playground(playground_pages, site):
    """A part's playground, from file:// and in its default state. A script error fails the test."""
    errors = []

    def open_page(part, width=1280):
        page = playground_pages[part]
        address = min((site / "chapters" / part).glob("*.html")).as_uri()
        page.once("pageerror", lambda error: errors.append(error))
        page.set_viewport_size({"width": width, "height": 640})  # what a phone's browser leaves
        if not page.url.startswith(address):
            page.goto(address)
        page.wait_for_selector("html[data-ready]", state="attached")
        # In one call, or the last test's pending save could put its state back in between.
        reset = "to => (history.replaceState(null, '', to), dispatchEvent(new Event('popstate')))"
        page.evaluate(reset, address)
        return page

    yield open_page
    assert not errors


@pytest.fixture(params=[pytest.param("server", marks=pytest.mark.release), "file"])
def visit(request, browser, site, server):
    """Open a page. A script error fails the test, as does a request that leaves the site."""
    base = server if request.param == "server" else site.as_uri()
    scheme = "light" if request.param == "server" else "dark"
    context = browser.new_context(
        color_scheme=scheme, permissions=["clipboard-read", "clipboard-write"]
    )
    page, problems = context.new_page(), []

    inside = (f"{base}/", "data:")
    page.on("request", lambda r: r.url.startswith(inside) or problems.append(f"outside: {r.url}"))
    page.on("pageerror", lambda error: problems.append(f"script error: {error}"))
    left = "net::ERR_ABORTED"  # a test has moved on from a page that was still loading
    page.on("requestfailed", lambda r: r.failure == left or problems.append(f"failed: {r.url}"))
    page.on("response", lambda r: r.status < 400 or problems.append(f"{r.status}: {r.url}"))

    def go(name, width=None):
        if width:
            page.set_viewport_size({"width": width, "height": 800})
        page.goto(f"{base}/{name}")
        page.wait_for_selector("html[data-ready]", state="attached")
        return page

    go.base = base
    yield go
    seen = list(problems)
    context.close()
    assert not seen
