"""The ledger's table, against the claims themselves."""

import pytest
from evidence import published
from playwright.sync_api import expect

from twoheads.artifact import ledger, paths


def shown(page):
    return page.locator("table.ledger tbody tr:visible a").all_inner_texts()


@pytest.mark.parametrize("width", [390, 1280])
def test_the_filters_combine_and_the_address_keeps_them(visit, width):
    page, claims = visit("chapters/claims.html"), ledger.claims()
    page.set_viewport_size({"width": width, "height": 800})
    expect(page.locator("table.ledger tbody tr").first).to_be_in_viewport()
    assert shown(page) == [*claims]
    page.get_by_label("Verdict", exact=True).select_option("supported")
    left = [name for name in claims if published(name)["verdict"] == "supported"]
    assert shown(page) == left
    page.get_by_label("Part", exact=True).select_option(paths.title("markov"))
    left = [name for name in left if name in ledger.claims(["markov"])]
    assert shown(page) == left
    page.get_by_label("Source", exact=True).select_option("ours")
    left = [name for name in left if claims[name].source == "ours"]
    assert shown(page) == left and left
    page = visit(page.url.removeprefix(f"{visit.base}/"))
    assert shown(page) == left
    page.get_by_label("Source", exact=True).select_option("abstract")
    expect(page.locator(".ledger-filters output")).to_have_text(f"0 of {len(claims)} entries")


def test_a_row_leads_to_its_box_and_each_box_has_its_link(visit):
    page = visit("chapters/claims.html")
    page.locator("table.ledger").get_by_role("link", name="S7", exact=True).click()
    expect(page.locator("#claim-s7 .admonition-title")).to_be_in_viewport()
    anchors = [f"#claim-{name.lower()}" for name in ledger.claims()]
    for links in (".ledger a", ".claim > .admonition-title a:visible"):
        assert page.locator(links).evaluate_all("all => all.map(a => a.hash)") == anchors


def test_each_judged_interval_is_drawn(visit):
    page = visit("chapters/claims.html")
    estimates = [each for name in ledger.claims() for each in published(name)["estimates"]]
    drawn = page.locator(".claim .interval:visible")
    assert drawn.evaluate_all("all => all.map(span => span.className)") == [
        f"interval {each['side']} {each['state']}" for each in estimates if each["state"]
    ]
