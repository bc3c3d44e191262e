"""A program written against a release keeps working. Each folder here records one release."""

import json
import re
from pathlib import Path
from unittest import mock

import pytest
import snapshot
from evidence import shared_ledger

from twoheads.artifact import display, experiment, ledger

RELEASES = [path.parent for path in Path(__file__).parent.glob("*/names.json")]
releases = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


def recorded(release, what):
    return json.loads((release / f"{what}.json").read_bytes())


@pytest.mark.release
@pytest.mark.parametrize(
    "cells",
    [
        pytest.param(cells, id=f"{release.name}/{name}")
        for release in RELEASES
        for name, cells in recorded(release, "notebooks").items()
    ],
)
def test_a_downloaded_notebook_runs_on_the_stored_runs_and_quotes_no_nan(
    cells, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv(experiment.PUBLISHED_ONLY, "1")
    monkeypatch.setenv(ledger.MEASURED, shared_ledger()[ledger.MEASURED])
    monkeypatch.setattr(display, "quote", quote := mock.Mock(wraps=display.quote))
    namespace = {}
    for cell in cells:
        exec(cell, namespace)
    assert not list(tmp_path.iterdir())
    for call in quote.call_args_list:
        for name, value in call.kwargs.items():
            assert not re.search(r"\bnan\b", str(value)), name


@releases
def test_every_name_takes_the_calls_that_it_took(release):
    for name, then in recorded(release, "names").items():
        now = snapshot.arguments(snapshot.resolve(name))
        by_position = [each[0] for each in then if each[1]]
        assert [each[0] for each in now if each[1]][: len(by_position)] == by_position, name
        assert {each[0] for each in then} <= {each[0] for each in now}, name
        required = [{each[0] for each in side if not each[2]} for side in (now, then)]
        assert required[0] <= required[1], name


@releases
@pytest.mark.parametrize(
    ("what", "read"), [("flags", snapshot.flags), ("figures", snapshot.figure_parameters)]
)
def test_commands_keep_their_flags_and_figures_their_parameters(release, what, read):
    now = read()
    for name, then in recorded(release, what).items():
        assert set(then) <= set(now[name]), name
