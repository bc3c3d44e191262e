"""M4 to M6 and M13, on constructions that cost too much or need too little."""

from functools import partial

import numpy as np
from evidence import check

from twoheads.markov import bottleneck, construct, sharpness


def rows(query):
    return lambda table: {"cases": table.query(query)}


def test_m4():
    def growing(order, symbols, length, kind):
        """Under the formula at every order, but not the same at each."""
        return construct(order, symbols, length - (order > 1), kind=kind)

    def three_layers(*size, kind):
        return construct(*size, kind="three-layers")

    check("M4", from_table=rows("judged"), broken=[{"build": growing}, {"build": three_layers}])


def test_m5():
    def wasteful(order, symbols, length, bits=None, kappa=None):
        """Its mantissas lose two bits an order."""
        return construct(
            order, symbols, length, kappa=kappa, bits=bits and max(1, bits - 2 * order)
        )

    def too_sharp(order, symbols, length, bits=None, kappa=None):
        """Its κ takes bits in proportion to T, which a free exponent hides."""
        kappa = (kappa or sharpness(order, length, 1e-10)) * 2 ** (length / 64)
        return construct(order, symbols, length, bits=bits, kappa=kappa)

    broken = [{"build": wasteful}, {"build": too_sharp}]
    check("M5", from_table=rows("bits_needed > 0"), broken=broken)


def test_m6():
    def relu_needed(*size, kind="one-head", without=None):
        return construct(*size, kind=kind, without="norm" if kind == "no-relu" else without)

    def unbreakable(*size, kind="one-head", without=None):
        return relu_needed(*size, kind=kind)

    def narrow_attention(*size, kind="one-head", without=None):
        """The paper's weights pose as attention alone: exact, and of a fixed width."""
        return relu_needed(*size, kind=kind.replace("attention-only", "one-head"), without=without)

    broken = [{"build": unbreakable}, {"build": narrow_attention}]
    check("M6", from_table=rows("order > 0"), broken=broken, right={"build": relu_needed})


def test_m13():
    def cell_to_spare(slots, cells, order):
        return bottleneck.lookup(slots, cells + 1, order)

    def strangers(model, slots, order):
        return bottleneck.Twins(np.indices((2, slots))[0], 0.0)

    def blunt(*size, kappa):
        return construct(*size, kappa=0.1)

    broken = [
        {"random_model": partial(bottleneck.random_model, layers=2)},
        {"lookup": cell_to_spare},
        {"twins": strangers},
        {"build": blunt},
    ]
    check("M13", from_table=rows("model != 'searched layer'"), broken=broken)
