"""The Gram flow against autograd, and its cost against the width and the number of components."""

import subprocess
import sys
import time

import torch

from twoheads.mixtures import Settings, TwoHeadModel, max_margin, population, run_flow
from twoheads.mixtures.flow import staged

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


def best_time(run, repeats=5):
    times = []
    for _ in range(repeats):
        start = time.process_time()
        run()
        times.append(time.process_time() - start)
    return min(times)


def euler_margin(steps_one, steps_two):
    """γ after this many equal gradient steps in each of the first two stages."""
    model, inputs = TwoHeadModel(3, 1024), population(3)
    plan = [([model.readouts], 12.0, steps_one), ([model.keys, model.queries], 60.0, steps_two)]
    for parameters, duration, steps in plan:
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
    # The fewest steps, to within a factor of √2, that bring γ within 1e-3.
    steps = 32
    while abs(euler_margin(steps, steps) / exact - 1) > 1e-3:
        steps = round(steps * 2**0.5)
    assert abs(gram_margin(1e-8) / exact - 1) < 1e-3
    ratio = best_time(lambda: euler_margin(steps, steps), 2) / best_time(lambda: gram_margin(1e-8))
    baseline = f"{steps} autograd Euler steps a stage, which reach the same γ to 1e-3"
    return row("Stages 1 and 2 at K = 3, m = 1,024", baseline, ratio, "times as fast", "≥ 30")


def against_width():
    narrow, wide = (
        best_time(lambda m=m: [run_flow(3, m, seed=seed) for seed in range(3)], 3)
        for m in (64, 10**6)
    )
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
    return [against_euler(), against_width(), *against_components()]
