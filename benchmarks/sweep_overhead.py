"""A thousand tiny runs through ``twoheads.sweep``, against the same runs in a plain loop."""

import os
import tempfile
import time

import twoheads
from twoheads import markov

RUNS = 1000


def counting(order, seed):
    tokens = markov.sample_chains(8, 32, order=order, seed=seed).tokens
    return {"confidence": markov.laplace(tokens, order, 2).max(-1).mean()}


def nothing(order, seed):
    return order


def seconds(work):
    """CPU time, with an empty cache."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TWOHEADS_CACHE"] = folder
        start = time.process_time()
        rows = work()
        spent = time.process_time() - start
    if len(rows) != RUNS or (hasattr(rows, "failed") and rows.failed.any()):
        raise SystemExit("A run is missing or has failed.")
    return spent


def compare(loop, sweep):
    """The loop's time, and the ratio. In this order, a steady drift in speed cancels."""
    plain, swept, swept_again, plain_again = map(seconds, (loop, sweep, sweep, loop))
    return (plain + plain_again) / 2, (swept + swept_again) / (plain + plain_again)


def own(function):
    orders, seeds = [1, 2, 3, 4], RUNS // 4
    return compare(
        lambda: [function(order, seed) for order in orders for seed in range(seeds)],
        lambda: twoheads.sweep(function, order=orders, seeds=seeds),
    )


def measure():
    from twoheads.selection.experiments import FLOAT32

    twoheads.sweep(FLOAT32.name)  # imports and the miniatures are paid once in a process
    stored = compare(
        lambda: [FLOAT32.run(vertices=32, seed=seed) for seed in range(RUNS)],
        lambda: twoheads.sweep(FLOAT32.name, vertices=32, seeds=RUNS),
    )
    cases = [
        ("a reader's function", own(counting), "at most 1.25"),
        (FLOAT32.name, stored, "at most 1.5"),
    ]
    rows = [
        {
            "what": f"A sweep of {RUNS:,} runs of {name}, {1000 * plain / RUNS:.1f} ms each",
            "baseline": "a plain loop",
            "value": ratio,
            "unit": "times as long",
            "target": target,
        }
        for name, (plain, ratio), target in cases
    ]
    plain, ratio = own(nothing)
    what, each = "What a sweep adds to each run of a function", 1e6 * plain * (ratio - 1) / RUNS
    return [*rows, {"what": what, "baseline": "", "value": each, "unit": "µs", "target": ""}]
