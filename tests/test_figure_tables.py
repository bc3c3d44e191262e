"""Each figure's published table and marks."""

import json

import pandas as pd
import pytest

from twoheads.artifact import paths
from twoheads.book.figures import figures

FIGURES = figures()


def published(name, suffix, **options):
    return pd.read_csv(paths.DATA / "figures" / f"{name}.{suffix}", **options)


@pytest.mark.parametrize("name", FIGURES)
def test_only_a_diagram_has_no_table(name):
    settings = json.loads(FIGURES[name].path.read_bytes())["metadata"].get("twoheads", {})
    if settings.get("diagram"):
        assert not (paths.DATA / "figures" / f"{name}.table.csv").exists()
        return
    table = published(name, "table.csv")
    assert len(table) and not table.duplicated().any() and table.notna().any().all()
    assert all(column.isidentifier() and column.islower() for column in table)


@pytest.mark.parametrize("name", FIGURES)
def test_every_mark_has_its_series(name):
    marks = published(name, "csv", dtype=str, keep_default_na=False)
    assert marks[marks.series == ""].panel.unique().tolist() == []
