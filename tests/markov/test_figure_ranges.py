"""At the edges of its stated ranges, a figure is drawn, or refused before any training."""

import cells
import pytest

from twoheads.artifact import experiment
from twoheads.artifact._figures.marks import extract
from twoheads.book.figures import figures
from twoheads.errors import InputError

FIGURES = figures()


def draw(name, **given):
    """Run a figure from its small values and these, and give its marks and its table."""
    figure = FIGURES[f"markov-{name}"]
    values = figure.convert({key: str(value) for key, value in given.items()})
    fig, table = cells.run(figure, cells.small(figure) | values)
    return extract(fig), table


@pytest.mark.release
@pytest.mark.filterwarnings(
    "error::RuntimeWarning", "error::UserWarning", "ignore::DeprecationWarning"
)
@pytest.mark.parametrize(
    ("name", "given"),
    [
        ("attention", {"orders": [7, 7], "lengths": [10, 10], "seeds": [1, 1], "steps": 1}),
        ("construction", {"sequence": "$$", "order": 1, "kappa": 1e12}),
        ("constructions", {"orders": [3, 1, 3, 64], "length": 16}),
        ("curriculum", {"orders": [1, 1]}),
        ("descent", {"lengths": [3, 3], "shown": 3, "steps": 1}),
        ("heads", {"orders": [3, 3], "named": 0}),
        ("hedging", {"order": 3, "sequences": 32}),
        ("maps", {"sequence": "1", "order": 6, "seeds": 2, "steps": 1}),
    ],
)
def test_an_edge_gives_a_picture_and_a_table_without_repeats(name, given):
    marks, table = draw(name, **given)
    assert marks and all(mark["series"] for mark in marks)
    assert len(table) and not table.duplicated().any()


@pytest.mark.parametrize(
    ("name", "given", "cause"),
    [
        ("attention", {"orders": [1, 2]}, "for each order"),
        ("construction", {"sequence": "01", "order": 2}, "3 to 1,024 symbols"),
        ("construction", {"sequence": "0" * 1025}, "2 to 1,024 symbols"),
        ("constructions", {"orders": [16], "length": 16}, "order 16"),
        ("ingredients", {"order": 3, "length": 4}, "length must be"),
        ("maps", {"sequence": ""}, "1 to 32 symbols"),
        ("maps", {"sequence": "0" * 33}, "1 to 32 symbols"),
        ("maps", {"sequence": "012"}, "outside the alphabet"),
    ],
)
def test_what_cannot_be_drawn_is_refused_before_any_run(monkeypatch, name, given, cause):
    monkeypatch.setattr(experiment.Experiment, "many", None)
    with pytest.raises(InputError, match=cause):
        draw(name, **given)


@pytest.mark.parametrize(
    ("name", "orders", "series"),
    [("division", [3, 1, 3], "head 18.6"), ("carried", [2, 4], "sham")],
)
def test_spread_marks_carry_their_order_when_one_is_left_out(name, orders, series):
    marks, _ = draw(name, orders=orders)
    assert {float(mark["x"]) for mark in marks if mark["series"] == series} == set(orders)


def test_a_construction_is_tested_at_an_order_that_its_test_sequences_allow():
    marks, table = draw("constructions", orders=[1, 64], length=16)
    (limit,) = table.query("kind == 'attention-only' and dtype == 'float32'").itertuples()
    assert limit.passed and 64 < limit.tested_order < limit.highest_order
    assert limit.tested_order in [mark["x"] for mark in marks if mark["series"] == "tested order"]
