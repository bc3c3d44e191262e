import json
from dataclasses import replace

import pytest
import toy

from twoheads import devices
from twoheads.artifact import experiment, ledger, paths, reproduce
from twoheads.artifact._runs import reports

TOY = toy.experiment()
OTHER = replace(TOY, name="selection-other")


@pytest.fixture
def book(cli, tmp_path, monkeypatch):
    """Make a book of these experiments and claims, and publish its runs."""
    monkeypatch.setitem(vars(experiment.PUBLISHED), "folder", tmp_path / "published")
    monkeypatch.setattr(reports, "UNSEEN", tmp_path / "unseen.json")

    def make(experiments, *claims, publish=True):
        named = {f"S{n}": replace(claim, id=f"S{n}") for n, claim in enumerate(claims, 1)}
        known = {each.name: each for each in experiments}
        monkeypatch.setattr(reproduce, "experiments", lambda parts: known if parts else {})
        monkeypatch.setattr(ledger, "claims", lambda parts=(1,): named if parts else {})
        assert not publish or cli("reproduce", *known, "--update", "--jobs", 1).code == 0

    return make


@pytest.fixture
def run(book, cli, tmp_path):
    """The command, on a book whose only experiment is the toy, until a test makes another."""
    each = toy.experiment()
    book([each], toy.claim(each))
    return lambda *more: cli("reproduce", "--jobs", 1, "--out", tmp_path / "new", *more)


def stored(folder):
    """The experiment and the seed of each run."""
    records = (json.loads(path.read_bytes()) for path in folder.rglob("*-*/*.json"))
    return sorted((x["experiment"][10:], x["parameters"]["seed"]) for x in records if "probe" in x)


def test_everything_is_recomputed_and_compared(run, tmp_path, monkeypatch):
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    done = run()
    assert done.code == 0 and "1 of 1 verdicts agree" in done.out and "left" in done.err
    assert len((tmp_path / "log").read_text().splitlines()) == 4
    (row,) = json.loads((tmp_path / "new/report.json").read_text())["claims"]
    assert row["published"] == row["new"] and row["experiments"] == ["selection-toy"]
    assert (row["new"]["measured"], row["new"]["verdict"]) == ("up to 3", "supported")
    assert (tmp_path / "new/report.txt").read_text() == done.out


@pytest.mark.parametrize(
    ("offset", "code", "key", "words"),
    [(500, 1, "contradicted", "contradict the published"), (150, 0, "undecided", "undecided on")],
)
def test_only_a_contradiction_fails(run, tmp_path, offset, code, key, words):
    done = run("--seed-offset", offset)
    assert done.code == code and f"up to {offset + 3}" in done.out and f"{words} one" in done.out
    report = json.loads((tmp_path / "new/report.json").read_text())
    assert (
        report[key] == report["differing"] == report["contradicted"] + report["undecided"] == ["S1"]
    )


def test_only_the_runs_that_claims_read_are_recomputed(run, book, tmp_path):
    gone = ledger.withdrawn("", "It said little.", "So it did.")
    book([TOY, OTHER], toy.claim(TOY, [{"seed": 1}]), toy.claim(TOY, [{"seed": 2}]), gone)
    assert run("--claim", "S2", "--list").out.split()[4:6] == ["selection-toy", "1"]
    done = run("--claim", "S2")
    assert done.code == 0 and "S1" not in done.out and stored(tmp_path / "new") == [("toy", 2)]
    done = run()
    assert "2 of 2 verdicts agree.\n" in done.out and "S3" not in done.out
    assert stored(tmp_path / "new") == [("toy", 1), ("toy", 2)]
    assert "S3 is withdrawn" in run("--claim", "S3").err
    assert run("selection").code == 0 and len(stored(tmp_path / "new")) == 8


def in_turn(source):
    (first,), (second,) = source.runs(TOY, [{"seed": 0}]), source.runs(OTHER, [{"seed": 3}])
    return {"seed": int(first["seed"] + second["seed"])}


def test_a_new_claim_gets_its_runs_and_the_others_stay(run, book):
    book([TOY, OTHER], replace(toy.claim(TOY), measure=in_turn), publish=False)
    done = run("--claim", "S1", "--update")
    assert done.code == 0 and "S1: supported" in done.out
    assert stored(experiment.PUBLISHED.folder) == [("other", 3), *(("toy", n) for n in range(4))]


def test_stale_published_runs_are_named_and_all_recomputed(run, book, monkeypatch, tmp_path):
    first, second = toy.experiment(), replace(OTHER)
    claim = replace(toy.claim(TOY), measure=lambda s: {"seed": len(s.runs(first) + s.runs(second))})
    book([TOY, OTHER], claim)
    monkeypatch.setattr(toy, "SCALE", 2.0)
    book([first, second], claim, publish=False)
    done = run()
    assert done.code == 1 and "is stale" in done.out and "supported. up to 8" in done.out


def test_the_report_on_unseen_seeds_grows_claim_by_claim(run, book, tmp_path, monkeypatch):
    book([TOY, OTHER], toy.claim(TOY), toy.claim(OTHER))
    assert run("--claim", "S2", "--seed-offset", 500).code == 1 and not reports.UNSEEN.exists()
    assert "10,000 or more" in run("--claim", "S2", "--seed-offset", 500, "--update").err
    monkeypatch.setattr(reports, "LEAST_OFFSET", 50)
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    assert run("--claim", "S2", "--seed-offset", 500, "--update").code == 1
    assert not (tmp_path / "log").exists()  # the runs were finished
    for _ in range(2):
        assert run("--claim", "S1", "--seed-offset", 50, "--update").code == 0
    report = json.loads(text := reports.UNSEEN.read_text())
    assert [(row["id"], row["seed_offset"]) for row in report["claims"]] == [
        ("S1", 50),
        ("S2", 500),
    ]
    assert (report["seed_offset"], report["compared"], report["differing"]) == (500, 2, ["S2"])
    assert len(report["run_seconds"]) == len(stored(experiment.PUBLISHED.folder)) == 8

    done = run("--claim", "S2", "--seed-offset", 50, "--update")
    assert done.code == 2 and "offset 500" in done.err and reports.UNSEEN.read_text() == text
    book([TOY, OTHER], toy.claim(TOY), replace(toy.claim(OTHER), criterion="Revised."))
    assert run("--claim", "S2", "--seed-offset", 50, "--update").code == 0
    assert json.loads(reports.UNSEEN.read_text())["differing"] == []


def test_an_edited_report_is_kept_and_named_before_any_work(run, tmp_path):
    assert run().code == run().code == 0
    (tmp_path / "new/report.txt").write_text("my notes")
    assert run("--seed-offset", 9).code == 2 and len(stored(tmp_path / "new")) == 4
    assert (tmp_path / "new/report.txt").read_text() == "my notes"


def test_a_diverged_run_leaves_its_claim_without_a_verdict(run, monkeypatch):
    monkeypatch.setattr(toy, "SCALE", float("nan"))
    done = run()
    assert done.code == 1 and "selection-toy(seed=2) failed" in done.out
    assert "0 of 0 verdicts agree. 1 more lack a run" in done.out


def test_update_deletes_only_runs_that_no_job_lists(run, book, tmp_path, monkeypatch):
    notes = experiment.PUBLISHED.folder / "selection-toy" / "notes.json"
    notes.write_text("{}")
    fewer = toy.experiment([{"seed": 1}, {"seed": 7}])
    book([fewer], toy.claim(fewer, [{"seed": 1}]), publish=False)
    monkeypatch.setenv("TOY_LOG", str(tmp_path / "log"))
    assert run("--update").code == 0 and notes.exists()
    assert stored(experiment.PUBLISHED.folder) == [("toy", 1), ("toy", 7)]
    assert (tmp_path / "log").read_text().split()[::2] == ["0", "7"]  # the miniature, and the new


@pytest.mark.parametrize("naming", [["--claim", "S1"], ["selection", "selection-other"]])
def test_what_downloads_runs_only_when_it_is_named(run, book, tmp_path, naming):
    heavy = replace(OTHER, downloads=True)
    book([TOY, heavy], toy.claim(heavy))
    for names in ([], ["selection"]):
        done = run(*names)
        assert done.code == 0 and "need transformers: selection-other" in done.err
    assert ("other", 0) not in stored(tmp_path / "new")
    assert "Left out" not in run(*naming).err and ("other", 0) in stored(tmp_path / "new")


def test_runs_from_one_device_never_pass_for_those_of_another(run, book, monkeypatch, tmp_path):
    def trains(*, seed, size=5, device="cpu"):
        return toy.draw(seed=seed, size=size)

    monkeypatch.setattr(devices, "resolve", lambda name: name)
    assert "cuda is not used" in run("--device", "cuda").err
    each = replace(OTHER, run=trains)
    book([each], toy.claim(each))
    assert "Keeping" not in run().err + run("--device", "cuda").err
    assert "Keeping 4" in run("--device", "cuda:1").err and "Keeping 4" in run().err


def test_one_experiment_prints_only_the_claims_that_read_it(run, book):
    live = replace(toy.claim(TOY), measure=lambda source: {"seed": source.offset})
    book([TOY, OTHER], toy.claim(TOY), toy.claim(OTHER), live)

    def printed(*arguments):
        return [line[:2] for line in run(*arguments).out.splitlines() if line.startswith("S")]

    assert printed("selection-toy") == ["S1"]
    assert printed("selection") == ["S1", "S2", "S3"]
    assert printed("selection-toy", "--claim", "S3") == ["S1", "S3"]


def test_the_list_computes_nothing(run, tmp_path):
    assert run("--list").out.splitlines()[1].split()[:2] == ["selection-toy", "4"]
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["selection-toi"], "Did you mean 'selection-toy'"),
        (["--jobs", "0"], "--jobs must be"),
        (["--seed-offset", "-1"], "--seed-offset must be"),
        (["--device", "cuda:99"], "'cuda:99' is not available"),
        (["--device", "abacus"], "'abacus' is not available"),
        (["--claim", "s1"], "Did you mean 'S1'"),
        (["--out", __file__], "Cannot write"),
        (["--out", paths.DATA], "part of the published book"),
    ],
)
def test_bad_input(run, arguments, words):
    done = run(*arguments)
    assert done.code == 2 and words in done.err and done.err.count("\n") == 1
