"""A figure in a reader's style and size, and with a reader's runs computed in parallel."""

import io

import matplotlib
import minibook
import numpy as np
import pandas as pd
import pytest
from matplotlib.image import imread
from matplotlib.patches import Circle
from nbformat.v4 import new_code_cell, new_markdown_cell

from twoheads.artifact import plots
from twoheads.artifact._figures.export import check_picture, write_picture
from twoheads.book import figures
from twoheads.book.style_options import read_style
from twoheads.errors import InputError

THEIRS = {
    "lines.linewidth": 7,
    "patch.linewidth": 5,
    "font.family": "serif",
    "axes.grid": True,
    "xtick.color": "red",
    "savefig.transparent": True,
    "savefig.bbox": "tight",
    "figure.dpi": 30,
}


def drawn():
    fig, ax = plots.figure()
    ax.plot([0, 1], label="line")
    ax.add_patch(Circle((0.5, 0.5), 0.2, fill=False))
    ax.legend()
    return fig


def png(fig):
    buffer = io.BytesIO()
    fig.savefig(buffer, format="png")
    return buffer.getvalue()


def test_a_readers_settings_do_not_change_a_figure_and_come_back():
    plain = png(drawn())
    with matplotlib.rc_context(THEIRS):
        before = matplotlib.rcParams.copy()
        drawn()  # and abandoned
        first, second = drawn(), drawn()
        assert png(first) == plain
        assert second.axes[0].plot([])[0].get_linewidth() == 1.5
        plots.publish(second, "second")
        assert dict.items(matplotlib.rcParams) == dict.items(before)
        assert png(first) == plain and dict.items(matplotlib.rcParams) == dict.items(before)


def test_settings_that_the_reader_has_left_are_not_brought_back():
    with matplotlib.rc_context(THEIRS):
        fig = drawn()
    png(fig)
    assert not matplotlib.rcParams["axes.grid"]


@pytest.mark.parametrize(("name", "start"), [("a.PNG", b"\x89PNG"), ("a.pdf", b"%PDF")])
def test_a_picture_has_the_format_of_its_name_and_may_be_drawn_again(tmp_path, name, start):
    write_picture(drawn(), tmp_path / name)
    check_picture(tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)
    with pytest.raises(InputError, match="End the name in"):
        check_picture(tmp_path / "a.jpg")


def published(folder, monkeypatch, draw, style=None, size=None, dpi=None):
    for name, value in read_style(style, size, dpi).environment().items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv(plots.FOLDER, str(folder))
    plots.publish(draw(), "demo")
    return imread(folder / "demo.png")[..., :3]


@pytest.mark.parametrize(
    ("options", "shape"),
    [({}, (374, 704)), ({"size": "8x2", "dpi": 50}, (100, 400)), ({"size": "3.2"}, (187, 352))],
)
def test_the_size_and_the_dpi(tmp_path, monkeypatch, options, shape):
    assert published(tmp_path, monkeypatch, drawn, **options).shape[:2] == shape


def test_text_that_does_not_fit_is_reported(tmp_path, monkeypatch, capsys):
    def draw():
        fig, ax = plots.figure()
        ax.set_title("A title that needs more than three inches of paper")
        return fig

    for size, reported in (("6", False), ("3x2", True)):
        published(tmp_path, monkeypatch, draw, size=size)
        assert ("runs off" in capsys.readouterr().err) == reported


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_style_sheet_wins_over_the_book_and_a_flag_over_both(tmp_path, monkeypatch, encoding):
    sheet = tmp_path / "slide.mplstyle"
    lines = ['figure.facecolor : "#ff0000"  # é', "", "figure.figsize: 4, 3", "savefig.dpi: 20"]
    sheet.write_bytes("\r\n".join([*lines, "backend: none"]).encode(encoding))
    picture = published(tmp_path, monkeypatch, drawn, str(sheet), dpi=50)
    assert picture.shape[:2] == (150, 200) and picture[0, 0].tolist() == [1, 0, 0]


def test_on_a_dark_ground_ink_turns_light_and_pale_fills_dark(tmp_path, monkeypatch):
    fig = []

    def draw():
        made, (left, right) = plots.figure(1, 2)
        left.plot([0, 1], **plots.THEORY, label="theory")
        left.plot([1, 0], color=plots.COLOURS["one"])
        left.text(0.5, 0.5, "boxed", bbox={"fc": "white"})
        left.legend()
        right.imshow([[0, 1]], cmap=plots.HEAT)
        right.text(0, 0, "pale cell"), right.text(1, 0, "dark cell", color="white")
        fig.append(made)
        return made

    assert published(tmp_path, monkeypatch, draw, "dark_background")[0, 0].max() == 0
    left, right = fig[0].axes
    inked = [left.lines[0], left.get_legend().legend_handles[0], *left.texts, *right.texts]
    light = [min(matplotlib.colors.to_rgb(each.get_color())) > 0.8 for each in inked]
    assert light == [True, True, True, False, True]
    assert matplotlib.colors.same_color(left.lines[1].get_color(), plots.COLOURS["one"])
    assert max(left.texts[0].get_bbox_patch().get_facecolor()[:3]) == 0


@pytest.mark.parametrize(
    ("sheet", "options", "words"),
    [
        ("font.size: 9\nfont.sise: 9", [], "Did you mean 'font.size'"),
        ("\nfont.size: large-ish", [], "Line 2 of"),
        ("font.size = 9", [], "setting: value"),
        ("axes.facecolor: #222222", [], "starts a comment"),
        ("font.family: No Such Font", [], "not installed: No Such Font"),
        ("figure.figsize: 900, 2", [], "from 1 to 60"),
        ("# nothing", [], "holds no style"),
        (None, ["--style", "missing.mplstyle"], "Cannot read"),
        (None, ["--style", "dark"], "Did you mean"),
        (None, ["--size", "8,5"], "WIDTHxHEIGHT"),
        (None, ["--size", "0x4"], "WIDTHxHEIGHT"),
        (None, ["--dpi", "nan"], "dpi must be"),
        (None, ["--size", "50x50", "--dpi", "600"], "pixels"),
        (None, ["--jobs", "0"], "--jobs must be"),
    ],
)
def test_a_bad_style_gets_one_line_before_any_work(cli, tmp_path, sheet, options, words):
    if sheet:
        (tmp_path / "mine").write_text(sheet)
        options = ["--style", tmp_path / "mine"]
    done = cli("figure", "selection-task", *options, "--out", tmp_path / "out")
    assert done.code == 2 and words in done.err and done.err.count("\n") == 1
    assert not (tmp_path / "out").exists()


TRAINING = """\
import pandas as pd
from twoheads.artifact.plots import figure, publish
from twoheads.selection.experiments import STAIRCASE
runs = STAIRCASE.many(dict(k=k, heads=2, steps=40, seeds=2, rate=rate) for k in (1, 2, 3))
fig, ax = figure()
ax.plot([run["history"][2].mean() for run in runs])
publish(fig, "demo", pd.DataFrame({"sum": [run["alternating_sum"][0] for run in runs]}))"""


@pytest.fixture
def demo(tmp_path, monkeypatch):
    path = minibook.write(
        tmp_path / "demo.ipynb",
        new_markdown_cell("# Demo\n\nIt trains."),
        new_code_cell("rate: float = 0.01  # how fast", metadata={"tags": ["parameters"]}),
        new_code_cell(TRAINING),
    )
    monkeypatch.setattr(figures, "figures", lambda: {"demo": figures.FigureNotebook.read(path)})
    return path


@pytest.mark.release
def test_a_kernel_computes_its_missing_runs_on_workers(demo, cli, tmp_path):
    from twoheads.selection.experiments.functions import train_on_parity

    done = cli("figure", "demo", "--jobs", 2, "--size", "4x2", "--dpi", 50, "--out", tmp_path / "a")
    assert done.code == 0 and "computing 3 of 3" in done.err
    assert "demo.table.csv" in done.out and imread(tmp_path / "a/demo.png").shape[:2] == (100, 200)
    direct = [train_on_parity(k=k, heads=2, steps=40, seeds=2) for k in (1, 2, 3)]
    sums = [run["alternating_sum"][0].item() for run in direct]
    assert np.allclose(pd.read_csv(tmp_path / "a/demo.table.csv")["sum"], sums, rtol=1e-5)
