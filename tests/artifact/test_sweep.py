"""twoheads.sweep and `twoheads sweep` on the book's experiments."""

import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import toy

import twoheads
from twoheads import InputError, markov, mixtures, selection
from twoheads.artifact import experiment, paths
from twoheads.artifact.experiment import Change, Experiment, experiments
from twoheads.artifact.seeds import seeds_of

BOOK = experiments()
TINY = {"family": "complete", "vertices": 4, "width": 4, "steps": 30, "dtype": "float64"}


@pytest.fixture
def computed(monkeypatch):
    """The parameters of each run that this process computes for a sweep."""
    calls, execute = [], experiment.execute

    def spy(run, parameters, *device):
        calls.extend([parameters] if device else [])  # a miniature names no device
        return execute(run, parameters, *device)

    monkeypatch.setattr(experiment, "execute", spy)
    return calls


@pytest.mark.parametrize("name", BOOK)
def test_every_experiment_gives_a_row_for_each_seed(name):
    each = BOOK[name]
    declared, small = each.parameters, dict(each.miniatures[0])
    assert all(p.meaning for p in declared.values())
    seeds = 2 if "seed" in declared else 1
    table = twoheads.sweep(name, **small | ({"seeds": 2} if seeds == 2 else {}))
    assert len(table) == seeds and not table.failed.any()
    results = table.drop(columns=[*declared, "failed", "failure"], errors="ignore")
    assert len(results.columns) and results.notna().all(axis=None)
    assert not [column for column in table if column.startswith("result_")]
    assert all(np.isscalar(cell) for cell in results.iloc[0])


@pytest.mark.parametrize("name", BOOK)
def test_with_no_axes_the_published_runs_come_back(name, computed):
    each, table = BOOK[name], twoheads.sweep(name)
    listed = map(each.complete, each.jobs)
    rows = {str(job | {"seed": n, "seeds": 1}) for job in listed for n in seeds_of(job)}
    assert len(table) == len(rows)
    assert not computed and not table.failed.any()


def test_rows_equal_the_science_called_directly():
    table = twoheads.sweep("selection-table", **TINY, heads=[1, 2], seeds=[7, 2])
    assert table[["heads", "seed"]].values.tolist() == [[1, 7], [1, 2], [2, 7], [2, 2]]
    shape = selection.Architecture(2, 4, residual=True, norm=True)
    task = selection.endpoint_task(selection.complete(4))
    done = selection.train(task, shape, seeds=[7, 2], steps=30, rate=0.02, dtype="float64")
    assert table.final[2:].tolist() == done.final.tolist() and set(table.ceiling) == {0.75}

    recipe = {"order": 1, "length": 8, "steps": 3}
    table = twoheads.sweep("markov-training", **recipe, seed=3, seeds=2, dtype="float64")
    done = markov.train(markov.Recipe(**recipe), seeds=[3, 4], dtype="float64")
    assert np.allclose(table.gap_fraction, done.gap_fraction, rtol=1e-9)
    assert table.weights[0] == done.model[0].count_parameters()

    (row,) = twoheads.sweep("mixtures-components", width=np.inf, seed=[5]).itertuples()
    assert row.margin == pytest.approx(mixtures.run_flow(3, np.inf).margin)


def test_more_seeds_compute_only_the_new_ones(computed):
    few = twoheads.sweep("selection-table", **TINY, seeds=[1, 2])
    more = twoheads.sweep("selection-table", **TINY, seeds=5)
    assert [(job["seed"], job["seeds"]) for job in computed] == [(1, 2), (3, 2), (0, 1)]
    pd.testing.assert_frame_equal(more[1:3].reset_index(drop=True), few)
    together = BOOK["selection-table"].get(**TINY, seeds=5)
    assert more.best.tolist() == together["best"].tolist()


def test_a_published_run_is_not_served_as_a_new_one(computed):
    table = twoheads.sweep("selection-bits", vertices=8)
    assert computed == [{"vertices": 8}] and table.bits[0] == BOOK["selection-bits"].many()[0].bits


def test_torchs_default_type_does_not_reach_an_experiment():
    import torch

    def noise(*, seed: int = 0):
        return {"bytes": torch.zeros(1).element_size()}

    torch.set_default_dtype(torch.float64)
    try:
        table = twoheads.sweep(Experiment("selection-noise", noise, [], [{}]), seed=1)
        assert table.bytes[0] == 4 and torch.get_default_dtype() is torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


def test_what_all_published_runs_share_is_the_default():
    table = twoheads.sweep("selection-two-hop", vertices=4, steps=1, seeds=1)
    assert table.two_hop.all() and table.parts[0] == "residual,norm"


def stacked(*, bad: int = -1, gain: float = 1.0, seed: int = 0, seeds: int = 4):
    numbers = np.arange(seed, seed + seeds)
    return {"value": np.where(numbers == bad, np.nan, toy.SCALE * gain * numbers)}


def own(**more):
    return Experiment("selection-stacked", stacked, [], [{}], **more)


def test_only_the_seed_that_spoils_a_stack_is_marked():
    table = twoheads.sweep(own(), bad=[2, 9])
    assert table.failed.tolist() == [False, False, True] + [False] * 5
    assert "NaN" in table.failure[2] and table.value.dropna().tolist() == [0, 1, 3, 0, 1, 2, 3]


def test_a_stale_or_damaged_run_is_computed_again(monkeypatch, computed):
    twoheads.sweep(own(), seeds=2)
    monkeypatch.setattr(toy, "SCALE", 3.0)
    assert twoheads.sweep(own(), seeds=2).value.tolist() == [0, 3]
    for pattern in ("*/*.npz", "*/*.json"):
        next(paths.cache_folder().glob(pattern)).write_text("[")
        assert twoheads.sweep(own(), seeds=2).value.tolist() == [0, 3]
    assert len(computed) == 4


def test_a_cached_run_is_found_though_its_key_leaves_out_an_added_parameter(computed):
    grown = own(changes=[Change(added={"gain": 2.0})])
    for _ in range(2):
        assert twoheads.sweep(grown, gain=[2, 1], seed=[1]).value.tolist() == [2, 1]
    assert len(computed) == 2


@pytest.mark.parametrize(
    ("axes", "words"),
    [
        ({"widht": 4}, "Did you mean 'width'"),
        ({"width": [4, 0]}, "width must be a whole number from 1"),
        ({"width": [4, 4.5]}, "width must be"),
        ({"width": "4"}, "width must be"),
        ({"width": True}, "width must be"),
        ({"width": []}, "no values"),
        ({"rate": [0.1, float("nan")]}, "rate must be"),
        ({"two_hop": 1}, "true or false"),
        ({"family": ["complete", "ring"]}, "one of tournament"),
        ({"family": "random", "size": [3, 13]}, "arcs on 4 vertices"),
        ({"parts": [["norm"], ["norm_bias"]]}, "needs norm"),
        ({"parts": "norm"}, "a list"),
        ({"q": [0.5]}, "two numbers"),
        ({"vertices": [4, 500]}, "not fit"),
        ({"seeds": 0}, "seeds must be"),
        ({"seeds": [1, -1]}, "A seed must be"),
        ({"seed": 1, "seeds": [1]}, "Leave it out"),
        ({"steps": range(1, 10**12)}, "over 1,000,000"),
        ({"jobs": 0}, "jobs must be"),
        ({"cache": "pilot"}, "always kept"),
    ],
)
def test_bad_values_are_refused_before_any_work(axes, words, computed):
    with pytest.raises(InputError, match=words):
        twoheads.sweep("selection-table", **TINY | axes)
    assert not computed


@pytest.mark.parametrize("family", ["tournament", "complete", "cycle", "random", "planted"])
def test_the_memory_is_judged_before_the_graph_is_made(family, monkeypatch):
    task = selection.endpoint_task(selection.graphs.family(family, 9, 5))
    monkeypatch.setattr(selection.graphs, "family", None)
    monkeypatch.setattr("twoheads.selection.training.MEMORY", 0)
    with pytest.raises(InputError, match=f"on {len(task)} inputs would not fit"):
        twoheads.sweep("selection-table", family=family, vertices=9, size=5)


def test_the_command_writes_what_python_returns(cli, tmp_path):
    words = "-p components 2 -p width 16,64 inf -p scale 1e-2 -p seeds 2 --jobs 2 --out"
    done = cli("sweep", "mixtures-separation", *words.split(), tmp_path / "new/rows.csv")
    assert done.code == 0 and "Wrote 6 rows" in done.err and "100%" in done.err and not done.out
    paths.cache_folder().rename(tmp_path / "used")
    axes = {"components": 2, "width": [16, 64, np.inf], "scale": 0.01, "seeds": 2}
    written = pd.read_csv(tmp_path / "new/rows.csv", converters={"separation": float})
    expected = twoheads.sweep("mixtures-separation", **axes)
    assert written.iloc[:, :-1].values.tolist() == expected.iloc[:, :-1].values.tolist()


def test_the_command_replaces_only_its_own_unedited_table(cli, tmp_path, computed):
    out = tmp_path / "rows.csv"
    words = ["sweep", "selection-bits", "--jobs", 1, "--out", out, "-p", "vertices"]
    assert cli(*words, 3).code == cli(*words, 4).code == 0
    out.write_text(edited := out.read_text() + "mine")
    assert cli(*words, 5).code == 2 and out.read_text() == edited and len(computed) == 2


def test_a_cache_that_cannot_be_written_is_named_before_any_run(cli, computed):
    paths.cache_folder().touch()
    done = cli("sweep", "selection-bits", "--jobs", 1, "-p", "vertices", 3)
    assert done.code == 2 and "Cannot keep runs in" in done.err and not computed


def test_a_list_is_one_word_of_the_command(cli):
    fixed = [word for key, value in TINY.items() for word in ("-p", key, value)]
    more = ["-p", "parts", "norm,norm_bias", "", "-p", "two_hop", "TRUE", "-p", "seeds", 4, 2]
    table = pd.read_csv(io.StringIO(cli("sweep", "selection-table", "--jobs=1", *fixed, *more).out))
    assert table.parts.fillna("").tolist() == ["norm,norm_bias"] * 2 + [""] * 2
    assert table.seed.tolist() == [4, 2] * 2 and table.two_hop.all()


def test_a_failed_row_is_written_and_the_command_fails(cli):
    words = "sweep selection-staircase -p k 1 -p heads 1 -p steps 3 -p seeds 1 -p rate 0.01 1e30"
    done = cli(*words.split(), "--jobs", 1)
    table = pd.read_csv(io.StringIO(done.out))
    assert done.code == 1 and table.failed.tolist() == [False, True] and "NaN" in done.err


def test_with_no_name_the_command_lists_the_experiments(cli):
    listed = cli("sweep").out
    assert all(f"{name}:" in listed for name in BOOK)
    assert "layers = 2: the depth" in listed and "-> gap_fraction: " in listed


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("selection-tabel", "Did you mean 'selection-table'"),
        ("selection-table -p width 8", "needs a value for family and vertices"),
        ("selection-bits -p vertices", "a name and its values"),
        ("selection-bits -pvertices", "a name and its values"),
        ("selection-bits -p vertices -8", "from 2 to"),
        ("selection-bits -p vertices eight", "not 'eight'"),
        ("selection-bits -p vertices 8 -p seeds 2", "no parameter"),
        ("markov-training -p order 3 -p length 4", "length must be"),
        ("markov-ablation -p order 1 -p groups heads", "JSON"),
        ('markov-ablation -p order 1 -p groups {"a":[1]}', "pairs"),
        ("-p vertices 8 selection-bits", "name first"),
        ("selection-rivals -p model GRU -p vertices 2000", "from 2 to 100"),
        ("selection-bits --jobs 0", "--jobs must be"),
        ("selection-bits --out rows.xlsx", "ends in .csv"),
        ("selection-bits --out DATA/rows.csv", "published book"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, words):
    done = cli("sweep", *(word.replace("DATA", str(paths.DATA)) for word in arguments.split()))
    assert done.code == 2 and words in done.err and done.err.count("\n") == 1 and not done.out


def test_what_is_slow_to_import_waits_until_it_is_needed():
    program = """
import sys, twoheads
from twoheads.cli import main
main(["sweep", "--help"]), main(["figure", "--help"])
assert not {"torch", "pandas", "numpy"} & set(sys.modules)
twoheads.sweep(lambda x: x, x=1), twoheads.sweep("mixtures-failures")
assert not {"torch", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)
