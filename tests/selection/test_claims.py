"""Each criterion, fed a broken model or result."""

import numpy as np
import pytest

from twoheads import selection as s
from twoheads.artifact import ledger
from twoheads.selection import experiments as e
from twoheads.selection.runs import Run, runs


def altered(experiment, **changes):
    return [
        Run(run.parameters, {**run.arrays, **{k: f(run) for k, f in changes.items()}})
        for run in runs(experiment)
    ]


def at(level):
    return lambda run: np.full(run.seeds, level)


def reversed_head(order, two_hop=False):
    return s.one_head(list(order)[::-1], two_hop)


def without(build, weight):
    def broken(*arguments, **options):
        model = build(*arguments, **options)
        model.weights[weight].zero_()
        return model

    return broken


BROKEN = [
    ("S1", lambda: {"build": reversed_head}),
    ("S2", lambda: {"trained": altered(e.SCATTER, violations=at(1))}),
    ("S2", lambda: {"trained": altered(e.SCATTER, best=at(1.0))}),
    ("S3", lambda: {"build": reversed_head}),
    ("S3", lambda: {"trained": altered(e.SCATTER, best=at(1.0))}),
    ("S4", lambda: {"build": without(s.two_heads, "key")}),
    ("S4", lambda: {"bits": altered(e.BITS, bits=lambda run: run.vertices**0.5)}),
    ("S5", lambda: {"build": reversed_head}),
    ("S5", lambda: {"trained": altered(e.TWO_HOP, violations=at(1))}),
    ("S6", lambda: {"table": altered(e.TABLE, final=at(0.98))}),
    ("S7", lambda: {"table": altered(e.TABLE, best=at(0.75))}),
    ("S8", lambda: {"table": altered(e.TABLE, final=at(0.999))}),
    ("S9", lambda: {"planted": altered(e.PLANTED, best=at(0.9))}),
    ("S10", lambda: {"sweep": altered(e.MLP, final=at(0.75))}),
    ("S11", lambda: {"full": altered(e.CEILING, best=at(0.7))}),
    ("S12", lambda: {"build": without(s.biased_head, "norm_bias")}),
    ("S12", lambda: {"scope": altered(e.SCOPE, **{"best.token": lambda run: np.zeros(1)})}),
    ("S13", lambda: {"build": without(s.parity_heads, "key")}),
    ("S13", lambda: {"trained": altered(e.STAIRCASE, alternating_sum=at(1e-3))}),
    ("S14", lambda: {"trained": altered(e.STAIRCASE, best=at(1.0))}),
    ("S14", lambda: {"trained": altered(e.STAIRCASE, best=at(0.5))}),
]


def judged(name, **arguments):
    claim = ledger.find(name)
    return claim.judge(claim.measure(**arguments))


@pytest.mark.parametrize(("name", "arguments"), BROKEN)
def test_a_broken_input_is_not_supported(name, arguments):
    assert judged(name, **arguments()) == "not supported"


def test_partial_support_is_told_from_full():
    assert judged("S7", table=altered(e.TABLE, best=at(0.7))) == "supported"
    assert judged("S7", table=altered(e.TABLE, best=at(0.5))) == "partly supported"
    assert judged("S11", drawn=altered(e.RANDOM, best=at(0.5))) == "partly supported"


def test_kept_weights_still_score_what_was_stored():
    for run in [*runs(e.SHOWN), *runs(e.SCOPE)]:
        assert np.array_equal(s.accuracy(run.model("best"), run.task), run.best)
