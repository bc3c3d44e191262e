"""Broken models and runs for M1 to M12, and for M6 a world in which it would hold."""

from dataclasses import replace
from functools import partial

import numpy as np
from broken import altered, judged

from twoheads.markov import construct, experiments, sharpness, two_stage
from twoheads.markov.experiments import DESCENT, TRAINING
from twoheads.markov.training.recipe import initialise

SMALL = {"sizes": [(2, 6)], "length": 200}
no_flag = partial(construct, without="flag")


def two_heads(*size, kind):
    return construct(*size, kind="two-heads")


def three_layers(*size, kind):
    return construct(*size, kind="three-layers")


def growing(order, symbols, length, kind):
    return construct(order, symbols, length + order - 1, kind=kind)


def wasteful(order, *size, bits=None, kappa=None):
    """Its mantissas lose four bits an order. Fixed point is left alone."""
    return construct(order, *size, kappa=kappa, bits=bits and max(1, bits - 4 * order))


def too_sharp(order, symbols, length, bits=None, kappa=None):
    """Its κ takes bits in proportion to T, which a free exponent hides and fixed point does not."""
    kappa = (kappa or sharpness(order, length, 1e-10)) * 2 ** (length / 16)
    return construct(order, symbols, length, bits=bits, kappa=kappa)


def only(*working):
    """The other counterexamples are the paper's weights, whole: exact, but with both parts."""

    def build(*size, kind="one-head", without=None):
        return construct(*size, kind=kind if kind in working else "one-head", without=without)

    return build


def untrained(source, **settings):
    """A stored run whose weights are put back to their start."""
    run = experiments.trained(source, **settings)
    return replace(run, model=initialise(run.model.architecture, run.seeds))


def curves(change, **where):
    """The stored runs, with the learning curves of those that have these parameters changed."""

    def excess(run):
        return change(run["excess"]) if where.items() <= run.parameters.items() else run["excess"]

    return altered(TRAINING, excess=excess)


def stuck(excess):
    return np.broadcast_to(excess[:, :1], excess.shape)


def smaller(source, order):
    return replace(experiments.one_layer(order=order), model=construct(1, length=8))


def one_step(name):
    """What descent gives after one step of each stage."""

    def array(run):
        found = getattr(two_stage(run.parameters["length"], steps=1, held_out=256), name)
        return np.array([found] * len(run[name]))

    return altered(DESCENT, **{name: array})


CONTROLS = {
    "M1": [
        lambda: judged("M1", build=no_flag, **SMALL),
        lambda: judged("M1", build=two_heads, **SMALL),
        lambda: judged("M1", sizes=[(2, 6)], length=20),
    ],
    "M2": [lambda: judged("M2", build=no_flag, **SMALL)],
    "M3": [lambda: judged("M3", build=no_flag, **SMALL)],
    "M4": [
        lambda: judged("M4", build=growing),
        lambda: judged("M4", build=three_layers),
    ],
    "M5": [
        lambda: judged("M5", build=wasteful, orders=[2, 8], lengths=[32]),
        lambda: judged("M5", build=too_sharp, orders=[2], lengths=[32, 256]),
    ],
    "M6": [lambda: judged("M6", build=only()), lambda: judged("M6", build=only("no-relu"))],
    "M7": [
        lambda: judged("M7", curves(stuck, optimiser="muon")),
        lambda: judged("M7", curves(stuck, optimiser="adam")),
    ],
    "M8": [lambda: judged("M8", trained=untrained)],
    "M9": [
        lambda: judged("M9", curves(np.zeros_like, layers=1)),
        lambda: judged("M9", one_layer=smaller),
    ],
    "M10": [lambda: judged("M10", trained=untrained)],
    "M11": [
        lambda: judged("M11", one_step("lag_weights")),
        lambda: judged("M11", one_step("excess")),
        lambda: judged("M11", one_step("distance")),
    ],
    "M12": [
        lambda: judged("M12", curves(stuck, positions="values")),
        lambda: judged("M12", curves(np.zeros_like, positions="keys")),
    ],
}
