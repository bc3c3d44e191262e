"""M1 to M3, M14 to M16 and M28: each fails with a part of its construction broken."""

from functools import partial

from evidence import check

from twoheads.claims.markov.exactness import summary
from twoheads.markov import construct


def rows(kind):
    return lambda table: summary(table[table.kind.str.startswith(kind)])


def without(part):
    return {"build": partial(construct, without=part)}


def instead(other):
    """An exact construction of another shape."""
    return {"build": lambda *size, kind, heads, **options: construct(*size, kind=other, **options)}


def test_m1():
    check("M1", from_table=rows("one-head"), broken=[without("flag"), instead("two-heads")])


def test_m2():
    check("M2", from_table=rows("two-heads"), broken=[without("flag")])


def test_m3():
    check("M3", from_table=rows("three-layers"), broken=[without("flag")])


def test_m14():
    check("M14", from_table=rows("attention-only"), broken=[without("content")])


def test_m15():
    check("M15", from_table=rows("no-relu"), broken=[without("norm"), instead("one-head")])


def twice_alpha(*size, **options):
    return construct(*size, **{k: 2 * v if k == "alpha" else v for k, v in options.items()})


def test_m16():
    check("M16", from_table=rows("add-one"), broken=[{"build": twice_alpha}])


def test_m28():
    check("M28", from_table=rows("plain"), broken=[without("content"), {"build": twice_alpha}])
