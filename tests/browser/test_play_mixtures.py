import re
import unicodedata

import numpy as np
import pytest

from twoheads.mixtures import run_flow
from twoheads.mixtures.task import CONTEXT


def shown(page, name):
    """A number on the page, which may have a power of ten but never a programmer's "e"."""
    text = page.locator(f'.play [data-value="{name}"]').inner_text()
    assert not re.search("[e-]", text)
    text = re.sub("( × |^)10(?=[⁻⁰¹²³⁴-⁹])", lambda m: "e" if m[1] else "1e", text)
    return float(unicodedata.normalize("NFKC", text).replace("−", "-"))


@pytest.mark.parametrize("components", [pytest.param(2, marks=pytest.mark.release), 5])
def test_every_panel_shows_what_python_computes(playground, components):
    page, flow = playground("mixtures"), run_flow(components)
    page.get_by_label("Components K").select_option(str(components))
    for position, number, share in [(0, 0, 0), (60, 0, 1), (90, 1, 0.5), (120, 1, 1), (180, 2, 1)]:
        page.locator('.play input[name="progress"]').fill(str(position))
        stage = flow.stages[number]
        sample = round(share * (len(stage.times) - 1))
        assert shown(page, "stage") == number + 1
        assert shown(page, "time") == pytest.approx(stage.times[sample], rel=1e-3)
        digits = 1e-3 if number < 2 else 0.05  # a power of ten comes with two digits
        assert shown(page, "risk") == pytest.approx(stage.risk[sample], rel=digits)
        thousandths = 1000 * stage.separation[sample]
        assert shown(page, "separation") == pytest.approx(thousandths, abs=0.006)
        on = stage.gates[sample].sum()
        assert shown(page, "gates") == page.locator(".play .gates .on").count() == on

        example = np.argmax(stage.inputs.conflicting)
        cells = page.locator(".play .shift").all_text_contents()
        expected = 1000 * (stage.attention[sample, :, example] - 1 / 3).ravel()
        assert [float(c.replace("−", "-")) for c in cells] == pytest.approx(expected, abs=0.051)
        assert page.locator(".play .feature").count() == len(stage.inputs) // 2


@pytest.mark.release
def test_the_features_part_along_the_diagonal_in_stage_two(playground):
    page = playground("mixtures")

    def below_the_diagonal(position):
        page.locator('.play input[name="progress"]').fill(str(position))
        offsets = "dots => dots.map(d => d.cx.baseVal.value - 150 + d.cy.baseVal.value - 82)"
        return np.array(page.locator(".play circle.feature").evaluate_all(offsets))

    assert np.abs(below_the_diagonal(60)).max() < 10
    assert below_the_diagonal(120).min() > 40


@pytest.mark.release
def test_every_k_is_drawn_to_one_scale(playground):
    page, pixels, inks = playground("mixtures"), [], []
    page.get_by_label("Training", exact=True).fill("120")
    for components in (2, 5):
        page.get_by_label("Components K").select_option(str(components))
        offsets = "dots => dots.map(d => d.cx.baseVal.value - 150 + d.cy.baseVal.value - 82)"
        stage = run_flow(components).stages[1]
        positive = stage.inputs.conflicting & (stage.inputs.labels > 0)
        plus, minus = stage.attention[-1][:, positive, CONTEXT].sum(-1)
        pixels += list(page.locator(".play circle.feature").evaluate_all(offsets) / (plus - minus))
        opacities = "cells => cells.map(cell => Number(cell.getAttribute('fill-opacity')))"
        ink = np.ptp(page.locator(".play .attention rect").evaluate_all(opacities))
        shifts = np.abs(stage.attention[-1, :, np.argmax(stage.inputs.conflicting)] - 1 / 3)
        inks.append(ink / np.ptp(shifts))
    assert pixels == pytest.approx([pixels[0]] * len(pixels), rel=0.01)
    assert inks[0] == pytest.approx(inks[1], rel=0.01)


def test_the_scales_are_labelled_and_the_gates_return_is_explained(playground):
    page = playground("mixtures")
    first, second, third = (stage.times[-1] for stage in run_flow(3).stages)
    assert third == 1e14
    ends = page.locator(".play .duration").all_text_contents()
    assert ends == [f"{first:g}", f"{second:g}", "10¹⁴"]
    assert page.locator(".play .start").all_text_contents() == ["0", "0", "1"]
    assert "dashed diagonal" in page.inner_text(".play .features + .note")
    labels = page.locator(".play .risk text").all_text_contents()
    assert {"time t", "t, log scale", "risk, cube-root scale"} <= set(labels)
    assert "every gate back on" in page.inner_text(".play .gates + .note")


def test_the_slider_works_by_keyboard_and_by_touch(playground):
    page = playground("mixtures")
    slider = page.locator('.play input[name="progress"]')
    slider.press("End")
    assert shown(page, "risk") < 1e-6
    slider.press("Home")
    assert shown(page, "risk") == pytest.approx(np.log(2), abs=1e-4)
    slider.tap()
    assert shown(page, "stage") == 2
