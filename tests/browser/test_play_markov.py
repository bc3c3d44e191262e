import itertools
import json
import re

import numpy as np
import pytest

from twoheads.book.playgrounds.markov import LENGTH, ORDERS, SIZES, options
from twoheads.markov import construct, kgram, laplace
from twoheads.markov.constructions.comparison import encode


def numbers(page, row):
    return [float(text) for text in page.locator(f".play td.{row}").all_inner_texts()]


def headings(page):
    return page.locator(".play .symbol").all_text_contents()


def weights(page, layer):
    cells = page.locator(".play .map").nth(layer).locator("[data-weight]")
    return cells.evaluate_all("cells => cells.map(cell => Number(cell.dataset.weight))")


def choose(page, text=None, order=None, kind=None, power=None):
    """Set the controls that are given, in one step."""
    fill = """(fields, values) => {
        fields.forEach((field, i) => (field.value = values[i] ?? field.value));
        fields[0].dispatchEvent(new Event("input", { bubbles: true }));
    }"""
    page.locator(".play :is(input, select)").evaluate_all(fill, [text, order, kind, power])


CASES = [("00100", 2, 3), ("abcabdabccbaab", 2, 0.7), ("0100010110101", 4, 5), ("<b<b&<", 1, 0)]


def test_the_page_computes_what_the_package_does(playground):
    page = playground("markov")
    for (text, order, power), kind in itertools.product(CASES, SIZES):
        choose(page, text, order, kind, power)
        tokens, alphabet = encode(text)
        symbols = min(size for size in SIZES[kind] if size >= len(alphabet))
        trace = construct(order, symbols, LENGTH, kappa=10.0**power, **options(kind)).trace(tokens)
        counted = (laplace if kind == "plain-4" else kgram)(tokens, order, len(alphabet))[-1]
        assert headings(page) == alphabet
        for row, law in ("model", trace.prediction[-1, : len(alphabet)]), ("counted", counted):
            assert numbers(page, row) == pytest.approx(law, abs=6e-5), (text, kind)
        for layer, (first, *_) in enumerate(trace.attention):
            wanted = first[np.tril_indices(len(tokens))]
            np.testing.assert_allclose(weights(page, layer), wanted, atol=1e-7, err_msg=kind)


def test_symbols_are_read_here_as_in_kgram(playground, cli):
    page = playground("markov")
    emoji = [
        ("☀️", "🌧️", ""),
        ("🇫🇷", "🇫🇮", ""),
        ("👩‍💻", "👍🏽", ", "),
        ("x̂", "x", ";"),
        ("कि", "क", ""),
    ]
    for a, b, between in [*emoji, ("yes", "no", " "), ("<i>", "&amp", ",")]:
        choose(page, text := between.join([a, b, a, a, b, a]), order=1)
        printed = json.loads(cli("kgram", text, "--order", 1, "--json").out)
        law = pytest.approx({a: 1 / 3, b: 2 / 3}, abs=6e-5)
        for row, key in (("model", "transformer"), ("counted", "counted")):
            assert dict(zip(headings(page), numbers(page, row), strict=True)) == law
            assert printed[key] == law
    choose(page, "sun snow sun")  # the maps could not tell their initials apart
    assert headings(page) == ["1: snow", "2: sun"]
    assert set(page.locator(".play .map text").all_text_contents()) == {"1", "2"}


@pytest.mark.release
def test_layer_one_looks_where_its_title_says(playground):
    page = playground("markov")
    for kind, order in itertools.product(SIZES, ORDERS):
        choose(page, order=order, kind=kind)
        words = f"{order} symbols" if order > 1 else "symbol"
        assert page.inner_text(".play .map strong") == f"Layer 1: the previous {words}"
        previous = weights(page, 0)[-order - 1 : -1]  # of the last row
        assert sum(previous) == pytest.approx(1) and min(previous) > 0.001, kind


def test_kappa_does_what_the_chapter_says(playground):
    page, enough = playground("markov"), {}
    assert numbers(page, "model") == numbers(page, "counted")
    for kind, order in itertools.product(("attention-only", "one-head"), ORDERS):
        choose(page, order=order, kind=kind)
        said = re.search(r"κ\s=\s([\d,.]*\d)", page.inner_text(".map:last-child .note"))
        enough[kind, order] = float(said[1].replace(",", ""))
    # Attention alone needs far less only at the higher orders.
    ratios = [enough["one-head", order] / enough["attention-only", order] for order in ORDERS]
    assert ratios[0] < 1 < ratios[1] and min(ratios[2:]) > 10
    assert numbers(page, "model") != pytest.approx(numbers(page, "counted"), abs=0.1)
    choose(page, kind="attention-only")
    assert numbers(page, "model") == numbers(page, "counted")
    page.get_by_label("Scale κ").press("Home")
    assert numbers(page, "model") != numbers(page, "counted")
    choose(page, kind="plain-3")
    assert "past the slider's end" in page.inner_text(".map:last-child .note")


def test_the_limits_are_stated_and_a_long_sequence_keeps_its_answer(playground):
    page = playground("markov")
    assert page.inner_text(".play .limits") == "Sequence: 23 of at most 24 symbols"
    for text, message in [
        ("01", "order 2 needs 3 symbols"),
        ("yes no", "order 2 needs 3 words"),
        ("abcde", "over 4 different symbols"),
    ]:
        choose(page, text)
        assert message in page.inner_text(".play .limits")
        assert set(page.locator(".play td.model").all_inner_texts()) == {"–"}
    choose(page, "0011")
    assert "never occurred before" in page.inner_text(".map:last-child .note")
    choose(page, "xyz" + (kept := "001011" * 4))
    assert "only the last 24" in page.inner_text(".play .limits")
    assert numbers(page, "model") == pytest.approx(kgram(encode(kept)[0], 2)[-1], abs=6e-5)
    choose(page, "0000", kind="plain-4")  # adding one leaves a share for a symbol not yet seen
    assert headings(page) == ["0", "other"] and numbers(page, "counted") == [0.75, 0.25]
