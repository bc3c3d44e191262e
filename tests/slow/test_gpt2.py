"""The real GPT-2, which this test downloads."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from twoheads.markov.experiments import GPT2, PRETRAINED


@pytest.mark.release
def test_the_command_repeats_a_stored_run_within_2_gb():
    (run,) = (run for run in PRETRAINED.many() if run.model == GPT2 and run.symbols > 2)
    options = {key: run.parameters[key] for key in ("revision", "order", "symbols", "pool", "seed")}
    options |= {"sequences": run.sequences, "alphabets": len(run["alphabets"])}
    flags = [f"--{key}={value}" for key, value in options.items()]
    command = [sys.executable, "-m", "twoheads", "probe", GPT2, "--json", *flags]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        found = json.load(process.stdout)
        assert os.wait4(process.pid, 0)[2].ru_maxrss < 2e6  # in kB
    assert found["revision"] == run.revision
    assert found["gap_fraction"] == pytest.approx(np.median(run["gap_fractions"]), rel=1e-3)
    assert found["interval"] == pytest.approx(np.median(run["intervals"], 0), rel=1e-3)
    for head in found["heads"]:
        stored = run["mass"][:, head["layer"], head["head"]].mean()
        assert head["mass"] == pytest.approx(stored, abs=1e-3)
    assert {(5, 5), (6, 9), (7, 10)} <= {(h["layer"], h["head"]) for h in found["heads"][:10]}
