"""The Gram flow against autograd, and its cost against the width and the number of components."""

import subprocess
import sys
import time
from functools import partial

import torch

from twoheads.mixtures import Settings, TwoHeadModel, max_margin, population, run_flow
from twoheads.mixtures.flow.run import staged

# Peak memory needs a process of its own, and Linux's VmHWM: ru_maxrss would count this parent's.
ONE_RUN = """
import sys, time
from twoheads.mixtures import run_flow
start = time.process_time()
flow = run_flow(int(sys.argv[1]))
seconds = time.process_time() - start
assert flow.outcome == "learned"
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM"))
print(seconds, int(peak.split()[1]) / 1024)
"""


def best_times(runs, repeats):
    """The least time of each. They take turns, so that a busy spell slows them all alike."""

    def timed(run):
        start = time.process_time()
        run()
        return time.process_time() - start

    rounds = [[timed(run) for run in runs] for _ in range(repeats)]
    return [min(column) for column in zip(*rounds, strict=True)]


def euler_margin(steps):
    """γ after this many equal gradient steps in each of the first two stages."""
    model, inputs = TwoHeadModel(3, 1024), population(3)
    plan = [([model.readouts], 12.0), ([model.keys, model.queries], 60.0)]
    for parameters, duration in plan:
        for _ in range(steps):
            gradients = torch.autograd.grad(model.risk(inputs), parameters)
            with torch.no_grad():
                for parameter, gradient in zip(parameters, gradients, strict=True):
                    parameter -= duration / steps * gradient
    return max_margin(inputs, (model.keys.mT @ model.queries).detach().numpy()).value


def row(what, baseline, value, unit, target=""):
    return {"what": what, "baseline": baseline, "value": value, "unit": unit, "target": target}


def against_euler():
    factor = TwoHeadModel(3, 1024).gram_factor()

    def gram_margin(tolerance):
        return staged(Settings(3, 1024, 0.1, 0.1, 0, 12.0, 60.0, 0.0, tolerance), factor).margin

    exact = gram_margin(1e-11)
    # Euler's error is erratic, because of the gates. The first count that happens to bring γ
    # within 1e-3 is the kindest baseline.
    steps = 32
    while abs(euler_margin(steps) / exact - 1) > 1e-3:
        steps = round(steps * 2**0.5)
    baseline = f"{steps:,} autograd Euler steps a stage, which reach γ to 1e-3"
    assert abs(gram_margin(1e-6) / exact - 1) < 1e-4
    runs = [partial(euler_margin, steps), partial(gram_margin, 1e-6), partial(gram_margin, 1e-8)]
    euler, loose, usual = best_times(runs, 7)
    what = "Stages 1 and 2 at K = 3, m = 1,024"
    return [
        row(
            f"{what}, tolerance 1e-6 (γ to 1e-4)", baseline, euler / loose, "times as fast", "≥ 30"
        ),
        row(f"{what}, default tolerance 1e-8", baseline, euler / usual, "times as fast"),
    ]


def against_width():
    def three_seeds(width):
        return [run_flow(3, width, seed=seed) for seed in range(3)]

    narrow, wide = best_times([partial(three_seeds, m) for m in (64, 10**6)], 5)
    return row("Three stages at m = 1,000,000", "m = 64", wide / narrow, "times the cost", "≤ 1.5")


def against_components():
    rows = []
    for count in (3, 8, 16, 32):
        command = [sys.executable, "-c", ONE_RUN, str(count)]
        seconds, memory = map(float, subprocess.check_output(command).split())
        size = ", ten times the usual K" if count == 32 else ""
        what = f"Three stages at K = {count} ({len(population(count)):,} inputs{size})"
        rows += [row(what, "", seconds, "s"), row(what, "", memory, "MB peak", "≤ 2,000")]
    return rows


def measure() -> list[dict]:
    return [*against_euler(), against_width(), *against_components()]
