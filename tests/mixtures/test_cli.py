import json
import subprocess
import sys

import pytest
from threadpoolctl import ThreadpoolController

from twoheads.book.playgrounds.mixtures import export
from twoheads.mixtures import run_flow
from twoheads.mixtures.flow.readout import ReadoutField


def test_json_is_the_run_that_python_gives(cli):
    options = ["--width", "1e2", "--bias", 0.2, "--scale", 0.05, "--seed", 4, "--t2", 30]
    result = cli("flow", "--components", 3, *options, "--json")
    flow, shown = run_flow(3, 100, bias=0.2, scale=0.05, seed=4, t2=30), json.loads(result.out)
    assert (result.code, result.err) == (0, "")
    assert shown["risk"] == dict(zip(("stage1", "stage2", "stage3"), flow.risk, strict=True))
    assert (shown["margin"], shown["separation"]) == (flow.margin, flow.separation)
    assert (shown["outcome"], shown["admissible"]) == ("learned", True)


def test_text_gives_an_account_of_each_stage(cli):
    out = cli("flow", "--components", 2, "--width", "inf").out
    for words in ("m = ∞", "Stage 1, readouts", "Stage 2, attention", "Δ = 0.00817", "Learned"):
        assert words in out


def test_a_large_flow_shows_progress_and_runs_on_one_thread(cli, monkeypatch):
    threads, jacobian = set(), ReadoutField.jacobian

    def watched(field, state):
        threads.update(pool["num_threads"] for pool in blas.info())
        return jacobian(field, state)

    monkeypatch.setattr(ReadoutField, "jacobian", watched)
    blas = ThreadpoolController().select(user_api="blas")
    with blas.limit(limits=2):
        result = cli("flow", "--components", 12, "--width", "inf", "--t2", 1, "--json")
        assert {pool["num_threads"] for pool in blas.info()} == {2}
    assert threads == {1} and "100%" in result.err and json.loads(result.out)["admissible"]


def test_an_inadmissible_duration_runs_with_a_notice(cli):
    result = cli("flow", "--components", 3, "--width", "inf", "--t1", 0.2, "--json")
    shown = json.loads(result.out)
    assert result.code == 0 and "breaks T1 > t*" in result.err
    assert (shown["outcome"], shown["broken_condition"]) == ("not learned", "T1 > t*")


def test_a_real_stall_is_inconclusive_and_still_json(cli):
    result = cli("flow", "--components", 2, "--width", 1, "--scale", 10, "--t2", 1e12, "--json")
    shown = json.loads(result.out)
    assert (result.code, shown["outcome"], shown["risk"]["stage3"]) == (0, "inconclusive", None)


@pytest.mark.parametrize(
    ("option", "value"),
    [("components", x) for x in (1, 33, "nan")]
    + [("width", x) for x in (0, -3, 2.5, "nan", "-inf", "wide", "1e99")]
    + [(name, x) for name in ("bias", "scale") for x in (0, -1, "nan", "inf")]
    + [("seed", -1), ("t1", "nan")],
)
def test_bad_input_gets_one_line(cli, option, value):
    result = cli("flow", "--components", 3, f"--{option}={value}")
    assert (result.code, result.out) == (2, "")
    assert result.err.count("\n") == 1 and option in result.err


def test_a_flow_and_the_ledger_load_without_torch():
    code = (
        "import sys, twoheads.cli, twoheads.claims.mixtures;"
        "assert twoheads.cli.main(['flow', '--components', '2']) == 0;"
        "assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


def test_the_playground_export_is_small_json():
    runs = export()
    assert len(json.dumps(runs, allow_nan=False)) < 300_000
    assert all(run["stages"][2]["risk"][-1] < 1e-6 for run in runs.values())
