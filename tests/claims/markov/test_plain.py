"""M27, which fails on a model that does score its matches highest."""

from evidence import check

from twoheads.markov import construct


def test_m27():
    two_heads = {"tried": lambda model, k: construct(k, kind="plain", kappa=10.0)}
    check("M27", from_table=lambda table: {"cases": table}, broken=[two_heads])
