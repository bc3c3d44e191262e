"""Part III's figures at the edges of their stated ranges, and the real values on their axes."""

import math

import cells
import pandas as pd
import pytest

from twoheads import mixtures
from twoheads.artifact import paths
from twoheads.artifact._figures.marks import extract
from twoheads.book.figures import figures

FIGURES = figures()


def draw(name, **given):
    """Run a figure with values that its ranges allow, and return its table and marks."""
    figure = FIGURES[f"mixtures-{name}"]
    fig, table = cells.run(figure, figure.convert({k: str(v) for k, v in given.items()}))
    assert not table.duplicated().any()
    return table, pd.DataFrame(extract(fig))


def marks(name):
    return pd.read_csv(paths.DATA / "figures" / f"mixtures-{name}.csv")


def test_a_dip_figure_is_drawn_even_if_nothing_dips():
    _, drawn = draw("dip", widths=16, seeds=1, shown=1)
    assert drawn[drawn.panel == "2: How often"].y.min() == 0


def test_a_repeated_item_is_drawn_once():
    _, drawn = draw("gaps", components=[3, 3])
    assert drawn.panel.unique().tolist() == ["1: K = 3"]


def test_a_readers_seeds_are_drawn_without_the_published_ones():
    table, drawn = draw("control", widths=1024, seeds=1)
    separations = drawn[drawn.panel == "1: Separation"].set_index("series").y
    for attention, name in ((True, "with stage 2"), (False, "no stage 2")):
        flow = mixtures.run_flow(3, 1024, t2=None if attention else 0, t3=0)
        assert separations[name] == pytest.approx(flow.separation, rel=1e-4)
    assert table.seed.max() == 0


@pytest.mark.parametrize("name", ["gates", "sliding", "stages", "task"])
def test_a_run_that_stalls_in_stage_one_is_drawn_as_far_as_it_got(name, monkeypatch):
    def stalling(components, width, run=mixtures.run_flow, **options):
        return run(components, width, **options, max_evaluations=5 if width < math.inf else 40_000)

    monkeypatch.setattr(mixtures, "run_flow", stalling)
    table, drawn = draw(name, width=2)
    if name == "task":
        assert "4: When the solver stalled" in set(drawn.panel)
    else:
        assert set(table.stage[table.width == 2]) == {1}


@pytest.mark.parametrize(
    ("name", "panel", "values"),
    [
        ("width", "1: After stage 2", {1, 2, 4, 8, 16, 32, 64, 256}),
        ("width", "2: After stage 3", {4, 32, 256}),
        ("control", "3: Last risk", {16, 64, 256, 1024, 4096}),
        ("dip", "3: How long", {10**n for n in (2, 3, 4, 5, 6, 8)}),
        ("falls", "1: Random starts", {2, 3, 4, 6, 8, 10}),
        ("gram", "2: Towards infinite width", {10**n for n in range(1, 7)}),
    ],
)
def test_marks_that_stand_side_by_side_keep_their_real_value(name, panel, values):
    assert set(marks(name).query("panel == @panel").x.dropna()) == values


def test_the_axis_of_the_stages_holds_times():
    stages = mixtures.run_flow(3).stages
    times = [start + t for start, s in zip((0, 12, 72), stages, strict=True) for t in s.times]
    assert marks("stages").query("series == 'consistent'").x.tolist() == pytest.approx(times)
