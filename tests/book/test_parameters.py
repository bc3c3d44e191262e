"""Each parameter of each figure changes the picture, all by itself."""

import math

import cells
import minibook
import pytest
from committed import table_difference

from twoheads.artifact import paths, plots
from twoheads.artifact._figures.marks import extract, to_csv
from twoheads.book.figures import FigureNotebook, figures
from twoheads.errors import InputError

FIGURES = figures()


def neighbours(parameter, value):
    """Other values, the cheapest first."""
    if isinstance(value, list):
        return [[*value[:-1], other] for other in neighbours(parameter, value[-1])]
    if isinstance(value, bool):
        return [not value]
    if parameter.choices or isinstance(value, str):
        return [c for c in parameter.choices if c != value] or [value[::-1] + value[0]]
    low, high = parameter.low, parameter.high
    near = [value + 1, value - 1, 3 * value] if int in parameter.kinds else [value / 2, 2 * value]
    return [other for other in near if low <= other <= high]


def idle_parameters(figure, small):
    """Those for which no neighbour of the ``small`` values changes what is plotted."""

    def draw(values, publish):
        fig, _ = cells.run(figure, values, publish)
        styles = [(line.get_marker(), line.get_ls()) for ax in fig.axes for line in ax.lines]
        return to_csv(extract(fig)), styles

    def changes(name, value):
        try:
            data, styles = draw({**small, name: value}, lambda *arguments: None)
        except InputError:
            return False
        return styles != base[1] or table_difference(base[0], data)

    base = draw(small, plots.publish)
    return [
        name
        for name, each in figure.parameters.items()
        if not any(changes(name, v) for v in neighbours(each, small.get(name, each.default)))
    ]


@pytest.mark.parametrize("name", FIGURES)
def test_each_number_has_a_range_that_holds_its_default(name):
    figure = FIGURES[name]
    assert set(cells.small(figure)) <= set(figure.parameters)
    for each in figure.parameters.values():
        assert math.isfinite(each.high) or each.choices or each.kinds[0] in (str, bool)
        assert each.checked(each.default) == each.default


@pytest.mark.release
@pytest.mark.parametrize("name", FIGURES)
def test_each_parameter_changes_its_figure(name):
    figure = FIGURES[name]
    small = cells.small(figure)
    before = {path: path.stat().st_mtime_ns for path in paths.DATA.rglob("*")}
    assert idle_parameters(figure, small) == []
    assert before == {path: path.stat().st_mtime_ns for path in paths.DATA.rglob("*")}


def test_a_parameter_that_is_only_named_is_caught(tmp_path):
    declared = f"{minibook.PARAMETERS}\nidle: int = 2  # [1, 9] idle, though idle is named"
    figure = FigureNotebook.read(minibook.figure(tmp_path, declared))
    assert idle_parameters(figure, {}) == ["idle"]
