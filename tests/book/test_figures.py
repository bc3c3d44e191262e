"""Papermill's traps, and the data that a figure plots."""

import csv
import io

import minibook
import pandas as pd
import papermill
import pytest
from committed import table_difference

from twoheads.artifact import csv_text, display, plots
from twoheads.artifact._figures.marks import extract, to_csv
from twoheads.artifact._figures.style import Style
from twoheads.book import figures, notebooks
from twoheads.book.figures import FigureNotebook
from twoheads.book.redraw import redraw
from twoheads.errors import InputError, RunError


@pytest.fixture
def demo(tmp_path):
    return FigureNotebook.read(minibook.figure(tmp_path))


def test_we_read_the_parameters_that_papermill_reads(demo):
    assert list(demo.parameters) == list(papermill.inspect_notebook(demo.path))


def test_a_misspelt_parameter_is_refused(demo):
    with pytest.raises(InputError, match="Did you mean 'points'"):
        demo.convert({"pionts": "4"})


def test_values_take_their_declared_type(demo):
    given = {"marks": "true", "shifts": "[1,2]", "slope": "1e-3", "title": "007", "points": "4"}
    expected = {"marks": True, "shifts": [1, 2], "slope": 0.001, "title": "007", "points": 4}
    assert repr(demo.convert(given)) == repr(expected)


@pytest.mark.parametrize(
    "bad",
    "points=2.5 points=10 points=x points=inf slope=nan marks=2 shifts=1,9 shifts= style=x".split(),  # noqa: SIM905
)
def test_a_wrong_type_or_range_is_refused(demo, bad):
    name, value = bad.split("=")
    with pytest.raises(InputError, match=f"{name} must be"):
        demo.convert({name: value})


def test_a_missing_tag_fails(tmp_path):
    with pytest.raises(RunError, match="tagged 'parameters'"):
        FigureNotebook.read(minibook.figure(tmp_path, tags=()))


@pytest.mark.parametrize("line", ["twice: int = 2 * points  # derived", "bare = 2  # no type"])
def test_only_typed_literals_are_parameters(tmp_path, line):
    with pytest.raises(RunError, match="name: type = literal"):
        FigureNotebook.read(minibook.figure(tmp_path, f"{minibook.PARAMETERS}\n{line}"))


def test_two_runs_are_identical_and_a_readers_text_stays_text(demo, tmp_path, capsys):
    progress = "from twoheads.progress import warn; import time; warn(f'At {time.time()}')"
    minibook.edit(demo.path, "fig, ax = figure()", f"{progress}; fig, ax = figure()")
    hostile = '$x^$ <b> "); raise SystemExit #\\'
    runs = []
    for _ in range(2):
        redraw(
            demo.path, demo.convert({"slope": "2", "title": hostile}), tmp_path / "out", 1, Style()
        )
        runs.append({path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()})
    first, second = runs
    assert first == second and len(first) == 5
    assert capsys.readouterr().err.count("At ") == 2
    assert str(tmp_path).encode() not in first["demo.ipynb"]
    rows = list(csv.DictReader(io.StringIO(first["demo.csv"].decode())))
    assert [row["y"] for row in rows] == ["0", "2", "4"] and rows[0]["panel"] == f"1: {hostile}"


@pytest.fixture
def command(demo, cli, monkeypatch):
    """The command on a notebook that draws nothing, with a list of the times that it ran."""
    ran = []
    monkeypatch.setattr(figures, "figures", lambda: {"demo": demo})
    monkeypatch.setattr(notebooks, "execute", lambda book, *given: ran.append(given) or book)
    return lambda out: cli("figure", "demo", "--out", out), ran


@pytest.mark.parametrize("name", ["demo.ipynb", "demo.svg", "demo.table.csv"])
def test_an_edited_or_foreign_file_stops_the_command_before_any_work(command, tmp_path, name):
    figure, ran = command
    done = figure(tmp_path)
    assert done.code == 0 and "table.csv" not in done.out
    (tmp_path / name).write_text("mine")
    done = figure(tmp_path)
    assert done.code == 2 and f"{name} would be lost" in done.err and len(ran) == 1
    assert (tmp_path / name).read_text() == "mine"


def test_so_does_a_place_that_cannot_be_written(command, demo):
    figure, ran = command
    done = figure(demo.path / "out")
    assert done.code == 2 and "Cannot write into" in done.err and not ran


DRAWINGS = {
    "line": lambda ax, x: ax.plot([0, x]),
    "scatter": lambda ax, x: ax.scatter([0], [x]),
    "shade": lambda ax, x: ax.scatter([0], [0], c=[x]),
    "bar": lambda ax, x: ax.bar([0], [x]),
    "image": lambda ax, x: ax.imshow([[0, x]]),
    "mesh": lambda ax, x: ax.pcolormesh([[0, x]]),
    "band": lambda ax, x: ax.fill_between([0, 1], [0, x]),
    "span": lambda ax, x: ax.axhspan(0, x),
    "error bar": lambda ax, x: ax.errorbar([0], [0], [x]),
    "text": lambda ax, x: ax.text(0, 0, f"{x:.3f}"),
}


@pytest.mark.parametrize("draw", DRAWINGS.values(), ids=DRAWINGS)
def test_every_kind_of_mark_is_compared_within_a_tolerance(draw):
    def table(x):
        fig, ax = plots.figure()
        draw(ax, x)
        return to_csv(extract(fig))

    assert table_difference(table(1), table(1 + 1e-6)) is None
    assert "line" in table_difference(table(1), table(1.01))


def test_a_spreadsheet_does_not_run_a_label():
    text = to_csv([{"text": "=1+1", "series": "@a", "x": -1}])
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["text"], row["series"], row["x"]) == ("'=1+1", "'@a", "-1")


def test_text_in_a_table_is_not_markup():
    assert display.escape("|a| <b> $x$ *y*") == r"\|a\| \<b\> \$x\$ \*y\*"


def marks(fig, *columns):
    rows = csv.DictReader(io.StringIO(to_csv(extract(fig))))
    return [tuple(row[column] for column in columns) for row in rows]


def test_a_mark_on_a_categorical_axis_carries_its_ticks_label():
    fig, (top, bottom) = plots.figure(2, sharex=True)
    top.plot([-0.3, 1.2], [7, 8], ".", label="_final")
    top.axhline(3, label="ceiling")
    bottom.bar([1], [2], label="count")
    bottom.set_xticks([0, 1], [5, 256])
    bottom.set_xlabel("width")
    assert marks(fig, "x_axis", "series", "x", "y") == [
        ("width", "final", "5", "7"),
        ("width", "final", "256", "8"),
        *[("width", "ceiling", "", "3")] * 2,
        ("width", "count", "256", "0"),
        ("width", "count", "256", "2"),
    ]


def test_a_cell_is_where_the_picture_has_it():
    fig, (named, ranged) = plots.figure(2)
    fig.colorbar(named.imshow([[1], [2]]), label="score")
    named.set_yticks([0, 1], ["c", "a"])
    ranged.imshow([[3], [4]], extent=(0, 10, 0, 4), origin="lower", label="mass")
    assert marks(fig, "series", "x", "y", "value") == [
        ("score", "0", "c", "1"),
        ("score", "0", "a", "2"),
        ("mass", "5", "1", "3"),
        ("mass", "5", "3", "4"),
    ]


def test_a_continuous_axis_keeps_its_numbers():
    fig, ax = plots.figure()
    ax.plot([1.25, 2.5], [0.3, 0.6])
    ax.set_xticks([1, 2, 3])
    ax.set_yticks([0, 0.5, 1], ["none", "half", "all"])
    assert marks(fig, "series", "x", "y") == [("", "1.25", "0.3"), ("", "2.5", "0.6")]


def test_a_tables_text_is_inert_and_its_numbers_are_not():
    table = pd.DataFrame({"label": ["=A1", "-1", "b"], "score": [-1.5, float("nan"), 2]})
    assert csv_text.to_csv(table) == "label,score\n'=A1,-1.5\n-1,\nb,2\n"
    assert "columns" in table_difference("a\n1\n", "b\n1\n")
