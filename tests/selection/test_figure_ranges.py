"""Part I's figures at the edges of their ranges, their marks, and the pictures of graphs."""

import io
import warnings

import cells
import matplotlib.style
import pandas as pd
import pytest
from matplotlib import font_manager

from twoheads.artifact import paths
from twoheads.book.figures import figures
from twoheads.errors import InputError
from twoheads.selection import Graph, analyse, cycle, ranking
from twoheads.selection.experiments import SHOWN, TABLE, shown_job

FIGURES = figures()
ONE = {"seeds": 1, "steps": 1}
ELSEWHERE = "\N{SCRIPT SMALL G}"  # not in DejaVu Sans, but in the STIX fonts that matplotlib ships
NOWHERE = "石"


def draw(name, **values):
    figure = FIGURES[f"selection-{name}"]
    figure.convert({key: str(value) for key, value in values.items()})
    return cells.run(figure, values, lambda *_: None)


@pytest.fixture
def shipped_fonts_only(monkeypatch):
    manager, folder = font_manager.fontManager, matplotlib.get_data_path()
    shipped = [entry for entry in manager.ttflist if entry.fname.startswith(folder)]
    monkeypatch.setattr(manager, "ttflist", shipped)


def marks(name):
    return pd.read_csv(paths.DATA / "figures" / f"selection-{name}.csv")


def picture(fig, kind="raw"):
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # a missing glyph, or a layout that fails
        warnings.simplefilter("ignore", DeprecationWarning)  # between an old library and a new one
        fig.savefig(buffer, format=kind)
    return buffer.getvalue()


@pytest.mark.release
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("ceiling", {"complete": [2, 2], "random": [5, 5], "graphs": 1, "effort": 0.01}),
        ("error", {"vertices": 3, "arcs": [1, 6, 1], **ONE}),
        ("escape", {"vertices": [2, 2], "seeds": 1, "steps": 20}),
        ("feedback", {"vertices": 3, "feedback_arcs": [0, 0], "cycle_steps": 1, **ONE}),
        ("hedging", {"vertices": 2, "seeds": 1, "steps": 21}),
        ("length", {"vertices": [3, 3], "shown": 4, "seeds": 1, "steps": 20}),
        ("mlp", {"vertices": 2, "widths": [2, 2], **ONE}),
        ("ranking", {"vertices": 16, "arcs": 2, "steps": 1, "seed": 15}),
        ("scope", {"vertices": 2, **ONE}),
        ("staircase", {"largest_k": 1, **ONE}),
        ("steps", {"vertices": [2, 2], "seeds": 1, "steps": 20}),
        ("table", {"vertices": [2, 2], "one_head": [2, 2], "two_heads": [2], **ONE}),
        ("two-heads", {"vertices": 3, "steps": 1, "seed": 15}),
        ("two-hop", {"vertices": [2, 2], **ONE}),
    ],
)
def test_the_smallest_values_and_repeated_ones_work(name, values):
    fig, table = draw(name, **values)
    assert picture(fig) and len(table) and not table.duplicated().any()


def test_the_default_feedback_arcs_are_cut_to_a_smaller_graph():
    _, table = draw("feedback", vertices=4, cycle_steps=1, **ONE)
    assert table.feedback_arcs.unique().tolist() == [0, 1, 2, 3, 6]


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("error", {"vertices": 4, "steps": 1}, "arcs on 4 vertices"),
        ("mlp", {"vertices": 30, "widths": [2, 256], "seeds": 64, "steps": 1}, "2 GB"),
    ],
)
def test_a_late_job_is_refused_before_an_early_one_runs(name, values, cause):
    with pytest.raises(InputError, match=cause):
        draw(name, **values)
    assert not list(paths.cache_folder().rglob("*.npz"))


def test_a_mark_of_the_table_stands_at_its_real_width():
    shown = marks("table")
    for run in TABLE.many():
        title = f"{run.family.capitalize()}, {'one head' if run.heads == 1 else 'two heads'}"
        rows = shown[shown.panel.str.endswith(title) & (shown.x == run.width)]
        drawn = rows[rows.series == f"n = {run.vertices}, final"]
        assert drawn.y.tolist() == pytest.approx(run.final, abs=1e-6)


def test_a_bar_of_the_ranking_belongs_to_its_vertex():
    scores = ranking(SHOWN.get(**shown_job("random", 7, size=20)).model("final"))[0]
    bars = marks("ranking").query("mark == 'bar'").groupby("x").y.sum()  # one corner is at zero
    assert bars.to_dict() == pytest.approx(dict(enumerate(scores.tolist())))


@pytest.mark.parametrize("vertices", [3, 10])  # arrows, and a matrix with names
def test_a_label_is_drawn_in_a_font_that_has_it(vertices, shipped_fonts_only):
    graph = Graph((ELSEWHERE, *map(str, range(1, vertices))), cycle(vertices).arcs)
    assert picture(analyse(graph).plot())


def test_the_task_finds_a_font_too(shipped_fonts_only, capsys):
    fig, _ = draw("task", labels=[ELSEWHERE, "b", "c"])
    assert picture(fig) and not capsys.readouterr().err


def test_a_label_that_no_font_has_gets_one_notice(cli, shipped_fonts_only, capsys, tmp_path):
    draw("task", labels=[NOWHERE, "b", "c"])
    (line,) = capsys.readouterr().err.splitlines()
    assert NOWHERE in line and "boxes" in line
    arcs = f"from,to\n{NOWHERE},b\nb,c\n"
    result = cli("graph", "-", "--plot", tmp_path / "g.png", input=arcs)
    assert (result.code, result.err.count("boxes")) == (0, 1)


def test_a_report_neither_follows_nor_changes_the_users_settings():
    report = analyse(cycle(3))
    expected = picture(report.plot())
    own = {"text.usetex": True, "font.size": 30, "font.sans-serif": ["STIXGeneral"]}
    own |= {"savefig.transparent": True, "savefig.bbox": "tight"}
    with matplotlib.style.context(["dark_background", own]):
        before = dict(matplotlib.rcParams)
        assert picture(report.plot()) == expected
        assert dict(matplotlib.rcParams) == before
