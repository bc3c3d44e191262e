"""The memory guards, against what the system says that a process took."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from twoheads import InputError, markov, selection
from twoheads.selection import report
from twoheads.selection.training import check_fits

# After a tiny run has loaded the libraries, each case runs in a fork, whose peak is its own.
MEASURE = """
import os
import torch
from twoheads import markov, selection as s
from twoheads.markov.training import loop

def held(key):
    return next(1024 * int(x.split()[1]) for x in open("/proc/self/status") if x.startswith(key))

def measure(estimate, run):
    if os.fork() == 0:
        before = held("VmRSS")
        run()
        print(estimate / (held("VmHWM") - before), flush=True)
        os._exit(0)
    assert os.wait()[1] == 0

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
measure(2 * loop._memory(recipe, "float32", True), lambda: markov.train(recipe, seeds=2))
# Held whole, the first of these would take 0.27 GB an array, and the second 0.8 GB.
measure(4e8, lambda: markov.evaluate(lambda x: torch.zeros(*x.shape, 64), 1, 64, 1024))
attention, tokens = torch.full((2, 12, 2048, 2048), 1 / 2048), torch.randint(2, (2, 2048))
measure(3e8, lambda: markov.induction_scores(attention, tokens))
"""


@pytest.mark.release
@pytest.mark.skipif(not Path("/proc/self/status").exists(), reason="reads Linux's accounts")
def test_the_estimates_are_near_the_real_peaks():
    one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
    printed = subprocess.check_output([sys.executable, "-c", MEASURE], env=one_thread)
    *upper, lower, scoring, heads = map(float, printed.split())
    assert len(upper) == 4 and all(0.9 < ratio < 1.6 for ratio in upper), upper
    assert 0.4 < lower < 1.05
    assert scoring > 1 and heads > 1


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


def sparse(arcs, n=2000):
    ends = [(arc % n, (arc + 1 + arc // n) % n) for arc in range(arcs)]
    return selection.Graph(tuple(map(str, range(n))), ends)


@pytest.mark.parametrize(
    ("largest", "larger"),
    [
        (selection.complete(171), selection.complete(172)),
        (sparse(2500), sparse(2501)),
    ],
)
def test_the_largest_graph_that_the_command_trains_on_passes_the_guard(largest, larger):
    task, seeds = selection.endpoint_task(largest), len(report.training_seeds(largest, 0))
    shape = selection.Architecture(2, report.WIDTH, residual=True, norm=True)
    check_fits(task, shape, seeds)
    with pytest.raises(InputError, match="not fit in 2 GB"):
        check_fits(task, shape, 10 * seeds)
    with pytest.raises(InputError, match="too large to train on"):
        report.training_seeds(larger, 0)


@pytest.mark.parametrize(
    "work",
    [
        lambda: markov.train(markov.Recipe(2), seeds=2**32),
        lambda: markov.train(markov.Recipe(2, length=512, heads=16), seeds=10**4),
        lambda: markov.two_stage(1024, symbols=10**6),
        lambda: markov.sample_chains(10**6, 4096, order=1, symbols=10**4),
        lambda: markov.Transformer(markov.Architecture(10**12, 8, 16, ())),
    ],
)
def test_markov_refuses_what_the_machine_cannot_hold(work):
    with pytest.raises(InputError, match="the machine has"):
        work()


@pytest.mark.parametrize(
    "work",
    [
        lambda: markov.Recipe(order=1, symbols=10**9),
        lambda: markov.evaluate(lambda tokens: pytest.fail("called"), symbols=50_257),
    ],
)
def test_a_task_past_the_limit_is_refused_before_any_work(work):
    with pytest.raises(InputError, match="length × symbols may be at most 1,048,576"):
        work()
