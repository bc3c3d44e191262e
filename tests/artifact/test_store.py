import getpass
import json
import pickle
import socket
from functools import partial

import numpy as np
import pytest
import toy

from twoheads.artifact import experiment, paths
from twoheads.artifact.reproduce import fill
from twoheads.artifact.store import (
    DamagedResult,
    MissingResult,
    StaleResult,
    Store,
    UnknownFormat,
    save_run,
)
from twoheads.errors import InputError, RunError


@pytest.fixture
def published(tmp_path, monkeypatch):
    monkeypatch.setitem(vars(experiment.PUBLISHED), "folder", tmp_path / "published")
    fill(toy.jobs(), experiment.PUBLISHED)
    return toy.experiment().path(experiment.PUBLISHED, toy.jobs()[1].parameters)


def test_a_run_comes_back_whole_with_its_record(published):
    values = toy.experiment().get(seed=1)["values"]
    assert np.array_equal(values, np.random.default_rng(1).normal(size=5))
    record = json.loads(published.read_text())
    assert record["parameters"] == {"seed": 1, "size": 5, "pause": 0, "fault": ""}
    assert {"format", "versions", "cpu", "threads", "seconds", "probe", "source"} <= set(record)
    for private in (getpass.getuser(), socket.gethostname(), str(published.parent)):
        assert f'"{private}' not in published.read_text()


def test_equal_parameters_share_a_key():
    path = partial(toy.experiment().path, Store(paths.ROOT, by_maker=False))
    assert path({"x": 1, "y": (2.0,)}) == path({"y": [2], "x": 1.0})
    assert path({"x": 1}) != path({"x": 1.5})


@pytest.mark.parametrize("scale", [1.0001, -1])
def test_a_stale_run_fails_and_names_the_cure(published, monkeypatch, scale):
    monkeypatch.setattr(toy, "SCALE", scale)
    with pytest.raises(StaleResult, match="twoheads reproduce selection-toy --update"):
        toy.experiment().get(seed=1)


def test_rounding_is_not_staleness(published, monkeypatch):
    monkeypatch.setattr(toy, "SCALE", 1 + 1e-12)
    assert len(toy.experiment().published()) == 4


@pytest.mark.parametrize("suffix", [".npz", ".json"])
def test_a_truncated_file_is_named(published, suffix):
    file = published.with_suffix(suffix)
    file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(DamagedResult, match=file.name):
        toy.experiment().get(seed=1)


@pytest.mark.parametrize("probe", [None, [], "12", [None], [[1.0]], {"1": 1}])
def test_a_record_without_its_check_is_damaged(published, probe):
    published.write_text(json.dumps(json.loads(published.read_text()) | {"probe": probe}))
    with pytest.raises(DamagedResult, match=published.name):
        toy.experiment().get(seed=1)


def test_a_run_is_read_by_key_or_attribute_and_survives_a_worker(published):
    run = pickle.loads(pickle.dumps(toy.experiment().get(seed=1)))
    assert (run.size, run.seed, list(run)) == (5, run["seed"], ["values", "seed"])
    with pytest.raises(KeyError, match="no array 'size', only values, seed"):
        run["size"]


def test_python_objects_are_never_stored(tmp_path):
    with pytest.raises(RunError, match="'values' holds Python objects"):
        save_run(tmp_path / "a.json", {"values": np.array([{}])}, {"probe": [0.0]})
    assert list(tmp_path.rglob("*.npz")) == []


def test_an_unknown_format_is_named_and_never_overwritten(published):
    published.write_text('{"format": 99}')
    with pytest.raises(UnknownFormat, match="format 99"):
        fill(toy.jobs(), experiment.PUBLISHED)
    assert published.read_text() == '{"format": 99}'


def test_a_missing_published_run_is_not_quietly_computed(published):
    published.unlink()
    with pytest.raises(MissingResult, match="--update"):
        toy.experiment().get(seed=1)


def test_other_parameters_go_to_the_cache_once(published, tmp_path, monkeypatch):
    before = toy.contents(experiment.PUBLISHED.folder)
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    for _ in range(2):
        assert len(toy.experiment().get(seed=77, size=9)["values"]) == 9
    assert (tmp_path / "log").read_text().count("77 ") == 1
    assert len(toy.contents(paths.cache_folder())) == 1
    assert toy.contents(experiment.PUBLISHED.folder) == before


def test_the_book_may_use_only_published_runs(published, monkeypatch):
    monkeypatch.setenv(experiment.PUBLISHED_ONLY, "1")
    with pytest.raises(MissingResult, match="add it to the jobs"):
        toy.experiment().get(seed=77)


def test_a_notebook_computes_its_missing_runs_on_workers(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    monkeypatch.setenv(experiment.JOBS, "2")
    runs = toy.experiment().many([{"seed": 8}, {"seed": 9}])
    assert np.array_equal(runs[1]["values"], np.random.default_rng(9).normal(size=5))
    processes = dict(map(str.split, (tmp_path / "log").read_text().splitlines()))
    assert len({processes[seed] for seed in "089"}) == 3  # the miniature runs here


def test_a_crash_in_a_notebooks_run_says_where_it_was():
    with pytest.raises(RunError, match="ZeroDivisionError: on purpose") as caught:
        toy.experiment().get(seed=77, fault="crash")
    assert "in draw" in str(caught.value.__cause__)


def test_a_cache_that_cannot_be_written_is_named_before_any_run(tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    paths.cache_folder().touch()
    with pytest.raises(InputError, match="Cannot keep runs in"):
        toy.experiment().get(seed=77)
    assert not (tmp_path / "log").exists()
