"""M27 and M29, and the measures by which M29 judges a model."""

import pytest
from evidence import altered, check

from twoheads.claims.markov.plain import ATTENDS, LEARNT, PLAIN, scored
from twoheads.markov import construct, sample_chains

TOKENS = sample_chains(64, 24, order=2).tokens


def built(order, **options):
    return scored(construct(order, kind="plain", heads=4, **options), TOKENS, 2)


def test_m27():
    two_heads = {"tried": lambda model, k: construct(k, kind="plain", kappa=10.0)}
    check("M27", from_table=lambda table: {"cases": table}, broken=[two_heads])


def test_the_measures_tell_an_induction_head_from_a_lower_or_a_broken_one():
    right, lower, blind = built(2), built(1), built(2, without="content", kappa=10.0)
    assert [right[k] for k in ("gap_fraction", "mass", "mixed")] == pytest.approx(
        [0, 1, 1], abs=1e-6
    )
    assert [lower["gap_fraction"], lower["mass"]] == pytest.approx([1, right["lower"]])
    assert abs((1 + right["lower"]) / 2 - ATTENDS) < 0.02
    assert blind["mass"] < ATTENDS and blind["gap_fraction"] > LEARNT


def test_m29():
    def all_like(found):
        changes = {k: lambda run, k=k: 0 * run[k] + found[k] for k in ("gap_fraction", "mass")}
        return {"source": altered(PLAIN, **changes)}

    check(
        "M29",
        from_table=lambda table: {"models": table.query("steps == 1500")},
        broken=[all_like(built(2)), all_like(built(1))],
    )
