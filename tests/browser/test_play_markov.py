import json

import numpy as np
import pytest

from twoheads.book.playgrounds.markov import LENGTH, ORDERS, SIZES, options
from twoheads.markov import construct, kgram, laplace
from twoheads.markov.constructions.comparison import encode


def numbers(page, column):
    return [float(text) for text in page.locator(f".play td.{column}").all_inner_texts()]


@pytest.mark.parametrize("kind", SIZES)
@pytest.mark.parametrize(
    ("text", "order", "power"),
    [("00100", 2, 3), ("abcabdabccbaab", 2, 0.7), ("0100010110101", 4, 5), ("<b<b&<", 1, 0)],
)
def test_the_page_computes_what_the_package_does(playground, text, order, power, kind):
    page = playground("markov")
    page.get_by_label("Construction").select_option(kind)
    page.get_by_label("Sequence", exact=True).fill(text)
    page.get_by_label("Order k").select_option(str(order))
    page.get_by_label("Scale κ").fill(str(power))
    tokens, alphabet = encode(text)
    symbols = min(size for size in SIZES[kind] if size >= len(alphabet))
    trace = construct(order, symbols, LENGTH, kappa=10.0**power, **options(kind)).trace(tokens)
    assert page.locator(".play tbody th").all_inner_texts() == alphabet
    assert numbers(page, "model") == pytest.approx(trace.prediction[-1, : len(alphabet)], abs=6e-5)
    counted = (laplace if kind == "plain-4" else kgram)(tokens, order, len(alphabet))[-1]
    assert numbers(page, "counted") == pytest.approx(counted, abs=6e-5)
    for layer, (weights, *_) in enumerate(trace.attention):
        cells = page.locator(".play .map").nth(layer).locator("[data-weight]")
        drawn = cells.evaluate_all("cells => cells.map(cell => Number(cell.dataset.weight))")
        np.testing.assert_allclose(drawn, weights[np.tril_indices(len(tokens))], atol=1e-7)


def test_the_keyboard_moves_kappa_and_a_phone_is_wide_enough(playground):
    page = playground("markov")
    page.set_viewport_size({"width": 390, "height": 800})
    sharp = numbers(page, "model")
    assert sharp == numbers(page, "counted")
    page.get_by_label("Scale κ").press("Home")
    assert numbers(page, "model") != sharp
    assert page.locator(".play").evaluate("play => play.scrollWidth <= play.clientWidth")


@pytest.mark.parametrize(
    ("a", "b", "between"),
    [("☀️", "🌧️", ""), ("🇫🇷", "🇫🇮", ""), ("👩‍💻", "👍🏽", ", "), ("x̂", "x", ";"), ("कि", "क", "")],
)
def test_a_symbol_may_span_code_points_here_as_in_kgram(playground, cli, a, b, between):
    page, text = playground("markov"), between.join([a, b, a, a, b, a])
    page.get_by_label("Sequence", exact=True).fill(text)
    page.get_by_label("Order k").select_option("1")
    symbols = page.locator(".play tbody th").all_inner_texts()
    printed = json.loads(cli("kgram", text, "--order", 1, "--json").out)
    law = pytest.approx({a: 1 / 3, b: 2 / 3}, abs=6e-5)
    for column, key in (("model", "transformer"), ("counted", "counted")):
        assert dict(zip(symbols, numbers(page, column), strict=True)) == law
        assert printed[key] == law


@pytest.mark.parametrize("kind", SIZES)
def test_layer_one_looks_where_its_title_says(playground, kind):
    page = playground("markov")
    page.get_by_label("Construction").select_option(kind)
    first = page.locator(".play .map").first
    for order in ORDERS:
        page.get_by_label("Order k").select_option(str(order))
        words = f"{order} symbols" if order > 1 else "symbol"
        assert first.locator("strong").inner_text() == f"Layer 1: the previous {words}"
        cells = first.locator("[data-weight]")
        weights = cells.evaluate_all("cells => cells.map(cell => Number(cell.dataset.weight))")
        previous = weights[-order - 1 : -1]  # of the last row
        assert sum(previous) == pytest.approx(1) and min(previous) > 0.001


def test_the_default_always_has_a_match_and_only_the_paper_s_kind_outgrows_kappa(playground):
    page = playground("markov")
    for order in ORDERS:
        page.get_by_label("Order k").select_option(str(order))
        assert "Earlier matches" in page.locator(".play [role=status]").inner_text()
    assert numbers(page, "model") != pytest.approx(numbers(page, "counted"), abs=0.1)
    page.get_by_label("Construction").select_option("attention-only")
    assert numbers(page, "model") == numbers(page, "counted")


@pytest.mark.parametrize(
    ("text", "message"),
    [("01", "Too short"), ("01" * 13, "Too long"), ("abcde", "different"), ("0011", "never")],
)
def test_a_sequence_without_an_answer_says_why(playground, text, message):
    page = playground("markov")
    page.get_by_label("Sequence", exact=True).fill(text)
    assert message in page.locator(".play [role=status]").inner_text()
