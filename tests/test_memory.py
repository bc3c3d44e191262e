"""The memory guards, against what the system says that a process took."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from twoheads import InputError, markov, selection

# After a tiny run has loaded the libraries, each case runs in a fork, whose peak is its own.
MEASURE = """
import os
from twoheads import markov, selection as s

def held(key):
    return next(1024 * int(x.split()[1]) for x in open("/proc/self/status") if x.startswith(key))

def measure(estimate, run):
    if os.fork() == 0:
        before = held("VmRSS")
        run()
        print(estimate / (held("VmHWM") - before), flush=True)
        os._exit(0)
    os.wait()

s.train(s.endpoint_task(s.cycle(3)), s.Architecture(), seeds=1, steps=1)
markov.train(markov.Recipe(1, length=4, steps=1))
for graph, shape, seeds, dtype in [
    (s.complete(30), s.Architecture(2, 1000), 2, "float32"),
    (s.cycle(3), s.Architecture(1, 300), 20, "float64"),
    (s.cycle(2000), s.Architecture(2, 24, residual=True, norm=True), 1, "float32"),
    (s.complete(30), s.Architecture(mlp=1000), 12, "float32"),
]:
    task = s.endpoint_task(graph)
    estimate = s.training._memory(task, shape, seeds, dtype)
    measure(estimate, lambda: s.train(task, shape, seeds=seeds, steps=2, dtype=dtype))
recipe = markov.Recipe(1, length=128, heads=4, steps=1)
measure(2 * markov.training._memory(recipe, "float32", True), lambda: markov.train(recipe, seeds=2))
"""


@pytest.mark.release
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's accounts")
def test_the_estimates_are_near_the_real_peaks():
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", MEASURE], env=one_thread)
    *upper, lower = map(float, printed.split())
    assert len(upper) == 4 and all(0.9 < ratio < 1.6 for ratio in upper), upper
    assert 0.4 < lower < 1.05


@pytest.mark.parametrize(
    ("graph", "shape", "seeds", "dtype"),
    [
        (selection.complete(30), selection.Architecture(2, 1000), 20, "float32"),
        (selection.cycle(3), selection.Architecture(1, 1000), 20, "float64"),
        (selection.complete(30), selection.Architecture(mlp=4000), 20, "float32"),
    ],
)
def test_selection_counts_weights_and_their_type_as_well_as_inputs(graph, shape, seeds, dtype):
    with pytest.raises(InputError, match="not fit in 2 GB"):
        selection.train(selection.endpoint_task(graph), shape, seeds=seeds, dtype=dtype)


def test_the_largest_graph_that_the_command_trains_on_passes_the_guard(monkeypatch):
    def enough(self, *arguments):
        raise InterruptedError

    monkeypatch.setattr(selection.Transformer, "forward", enough)
    for graph in (selection.complete(171), selection.random_graph(2000, 2500)):
        seeds = selection.report.training_seeds(graph, 0)
        with pytest.raises(InterruptedError):
            selection.report._train(graph, 2, seeds, 1, False)


@pytest.mark.parametrize(
    "work",
    [
        lambda: markov.train(markov.Recipe(2), seeds=2**32),
        lambda: markov.train(markov.Recipe(2, length=512, heads=16), seeds=10**4),
        lambda: markov.two_stage(1024, symbols=10**6),
    ],
)
def test_markov_refuses_what_the_machine_cannot_hold(work):
    with pytest.raises(InputError, match="the machine has"):
        work()
