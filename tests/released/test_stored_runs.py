"""What a reader stored with a release is found, and used unchanged."""

import inspect
import json
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import twoheads
from twoheads.artifact import experiment, paths, reproduce
from twoheads.artifact.experiment import Change
from twoheads.artifact.store import StaleResult, Store

STORED = [
    pytest.param(listing.parent / "runs", name, given, id=f"{listing.parent.name}/{name}")
    for listing in Path(__file__).parent.glob("*/runs.json")
    for name, given in json.loads(listing.read_bytes()).items()
]


def files():
    return {path: path.read_bytes() for path in paths.cache_folder().glob("*/*")}


stored_runs = pytest.mark.parametrize(("folder", "name", "given"), STORED)
# Each way to grow alone, then all of them, one after another.
GROWTHS = ["parameter", "array", "miniature", "parameter array miniature"]


@cache
def outputs(name, parameters):
    """The real experiment's arrays. Every variant below shares these few tiny runs."""
    return experiment.execute(experiment.experiments()[name].run, json.loads(parameters)).arrays


def grown(name, how, gain=2, before=1, new_gain=None, **defaults):
    """The experiment as a later version has it. ``gain`` scales the numbers that it returns."""
    each, steps = experiment.experiments()[name], how.split()

    def run(**parameters):
        scale = parameters.pop("gain", 1)
        arrays = outputs(name, json.dumps(parameters, sort_keys=True))
        scale = scale if scale == 1 else new_gain or scale
        arrays = {k: v * scale if v.dtype.kind == "f" else v for k, v in arrays.items()}
        return arrays | ({"an_array": np.arange(3.0)} if "array" in steps else {})

    declared = [
        p.replace(default=defaults.get(k, p.default))
        for k, p in inspect.signature(each.run).parameters.items()
        if k != "device"
    ]
    if "parameter" in steps:
        declared.append(declared[0].replace(name="gain", default=gain))
    run.__signature__ = inspect.Signature(declared)
    changes = {
        "parameter": Change(added={"gain": before}),
        "array": Change(arrays=["an_array"]),
        "miniature": Change(miniatures=each.miniatures[:1]),
    }
    return replace(each, run=run, changes=[*each.changes, *map(changes.get, steps)])


def assert_unchanged(run, folder):
    with np.load(next(folder.glob("*.npz"))) as stored:
        assert set(run) == set(stored)
        assert all(np.array_equal(run[key], stored[key]) for key in stored)


@stored_runs
@pytest.mark.parametrize("how", [None, *GROWTHS])
def test_a_stored_run_is_found_and_left_alone(folder, name, given, how, capsys):
    shutil.copytree(folder, paths.cache_folder())
    before = files()
    each = grown(name, how, gain=1) if how else experiment.experiments()[name]
    run = each.get(**given)
    assert_unchanged(run, folder / name)
    assert run.parameters["seeds"] == given["seeds"]
    assert files() == before and not capsys.readouterr().err


@stored_runs
def test_a_new_default_gets_a_new_run_and_spares_the_old(folder, name, given):
    shutil.copytree(folder, paths.cache_folder())
    before, each = files(), grown(name, "parameter", gain=2)
    new, old = each.get(**given), each.get(**given, gain=1)
    assert_unchanged(old, folder / name)
    assert new.parameters["seeds"] == given["seeds"] and not all(
        np.array_equal(new[k], old[k]) for k in old
    )
    assert len(files()) == len(before) + 2 and before.items() < files().items()


@stored_runs
def test_a_changed_default_is_served_no_old_run(folder, name, given):
    each = grown(name, "", seed=1)

    def pinned(holder):
        return replace(holder, miniatures=[{"seed": 0, **small} for small in holder.miniatures])

    each = replace(pinned(each), changes=list(map(pinned, each.changes)))
    assert each.usable(Store(folder, by_maker=False), each.complete(given)) is None
    assert_unchanged(
        each.load(Store(folder, by_maker=False), each.complete(given | {"seed": 0})), folder / name
    )


@stored_runs
@pytest.mark.parametrize("wrong", [{"how": "parameter", "before": 2}, {"how": "", "seed": 1}])
def test_other_behaviour_is_never_served_an_old_run(folder, name, given, wrong):
    each = grown(name, **wrong)
    with pytest.raises(StaleResult):
        each.load(Store(folder, by_maker=False), each.complete(given | {"seed": 0}))


@stored_runs
def test_an_update_keeps_the_run_and_lengthens_its_check(folder, name, given, cli, monkeypatch):
    shutil.copytree(folder, paths.cache_folder())
    monkeypatch.setitem(vars(experiment.PUBLISHED), "folder", paths.cache_folder())

    def later(**options):
        return replace(grown(name, GROWTHS[-1], **options), jobs=[given | {"gain": 1}])

    before, each = files(), later()
    assert_unchanged(later(new_gain=3).many()[0], folder / name)  # the short check is blind to it
    monkeypatch.setattr(reproduce, "experiments", lambda parts: {name: each})
    assert cli("reproduce", name, "--update", "--jobs", 1).code == 0
    (record,) = (path for path, content in files().items() if content != before[path])
    old, new = json.loads(before[record]), json.loads(record.read_bytes())
    assert new | {"probe": new["probe"][: len(old["probe"])]} == old
    assert_unchanged(each.many()[0], folder / name)

    each = later(new_gain=3)
    with pytest.raises(StaleResult, match="--update"):
        each.many()
    assert cli("reproduce", name, "--update", "--jobs", 1).code == 0
    assert "an_array" in each.many()[0] and files().keys() == before.keys()


@stored_runs
def test_a_sweep_computes_its_own_run_beside_the_old_one(folder, name, given):
    shutil.copytree(folder, paths.cache_folder())
    before, each = files(), experiment.find(name)
    table = twoheads.sweep(name, **each.complete(given))
    assert before.items() < files().items() and not table.failed.any()
