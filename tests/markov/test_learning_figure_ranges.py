"""At the edges of their ranges, these figures are drawn, or refused before any training."""

import cells
import pytest

from twoheads.artifact import experiment
from twoheads.artifact._figures.marks import extract
from twoheads.book.figures import figures
from twoheads.errors import InputError

FIGURES = figures()


def draw(name, **changes):
    """A figure's table and marks, with these changes to its small parameters."""
    figure = FIGURES[f"markov-{name}"]
    fig, table = cells.run(figure, cells.small(figure) | changes)
    return table, extract(fig)


@pytest.mark.release
@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("learning", {"orders": [1, 1], "rates": [30.0, 30.0], "steps": 1, "longer": [1.0]}),
        ("noise", {"rates": [1.0, 1.0]}),
        ("patches", {"orders": [1, 1]}),
        ("precision", {"orders": [1, 1], "lengths": [8, 8]}),
        ("prior", {"alpha": 0.01, "sequence": "01"}),
        ("quiz", {"slots": 2, "order": 2}),
        ("rivals", {"orders": [3, 1, 3]}),
        ("routes", {"lag": 6, "model": 4}),
        ("rule", {"sequence": "$$"}),
        ("spelling", {"sequence": "00", "order": 1}),
        ("twins", {"widths": [8, 8], "slots": 3}),
    ],
)
def test_an_edge_is_drawn_with_each_observation_once(name, changes):
    table, marks = draw(name, **changes)
    assert len(table) and not table.duplicated().any()
    assert marks and all(mark["series"] for mark in marks)


def test_too_short_a_length_for_the_last_order_is_refused_before_training(monkeypatch):
    monkeypatch.setattr(experiment.Experiment, "many", None)
    with pytest.raises(InputError, match="length must be a whole number from 8"):
        draw("learning", orders=[1, 6], length=7)


def test_learning_is_drawn_where_no_context_repeats():
    table, _ = draw("learning", orders=[6], symbols=8, length=8, steps=1)
    assert table.gap_fraction.isna().all() and (table.excess_nats > 0).all()


def test_parameters_are_counted_at_any_order_and_length():
    table, _ = draw("parameters", order=10, length=4096, symbols=2)
    assert table.query("kind == 'one-head' and length == 4096").parameters.nunique() == 1


def test_a_rival_stands_at_its_own_order():
    _, marks = draw("rivals", orders=[3, 1])
    found = [str(m["x"]) for m in marks if m["series"] == "GRU"]
    assert found == (["1"] * 8 + ["3"] * 8) * 2


def test_the_rule_has_no_kgram_without_a_match():
    table, _ = draw("rule", sequence="AAB", order=1)
    assert table.kgram_probability.isna().all() and (table.add_one_probability == 0.5).all()


@pytest.mark.parametrize("name", ["rule", "windows"])
def test_a_letter_with_a_combining_accent_is_one_symbol(name):
    table, _ = draw(name, sequence="ae\u0301ae\u0301a")
    assert table.position.max() == 4 and set(table.symbol) == {"a", "e\u0301"}
