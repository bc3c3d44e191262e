"""For each claim of Part III, broken inputs that must lower its verdict."""

import math
from unittest.mock import patch

import numpy as np
from broken import altered, judged

from twoheads.mixtures import run_flow, theory
from twoheads.mixtures.experiments import (
    COMPONENTS,
    CONTROL,
    DIP,
    END_GAME,
    FALLS,
    ONE_WIDTH,
    RISES,
    SEPARATION,
    TOGETHER,
)
from twoheads.mixtures.flow import attention


def spoiled(name, experiment, **changes):
    return lambda: judged(name, altered(experiment, **changes))


def at(count, key, value):
    """Put this value in every seed of one K."""
    return lambda run: np.where(run.components == count, value, run[key])


def everywhere(value):
    return lambda run: np.full(run.seeds, value)


def forgets_a_transpose():
    right = attention.factor_velocity
    with patch.object(attention, "factor_velocity", lambda r, m: right(r, m.swapaxes(1, 2))):
        return judged("D2")


def wrong_slope():
    right = theory.separation_slope
    with patch.object(theory, "separation_slope", lambda *given: 1.05 * right(*given)):
        return judged("D13")


def once_at_the_widest(run):
    return run.fell if run.width < 1e8 else np.arange(run.seeds) == 0


def too_narrow(count, width, **options):
    return run_flow(count, 1, **options)


# A change to CONTROL, or to `fell_late`, makes the claim's own control pass.
CONTROLS = {
    "D1": [
        spoiled("D1", COMPONENTS, outcome=at(16, "outcome", "inconclusive")),
        spoiled("D1", CONTROL, outcome=everywhere("learned")),
    ],
    "D2": [forgets_a_transpose],
    "D3": [
        spoiled("D3", SEPARATION, separation=lambda run: run.separation - 99 * (run.scale < 1e-5)),
        spoiled("D3", ONE_WIDTH, final_risk=lambda run: run.final_risk + 1e-12 / run.scale),
        spoiled("D3", ONE_WIDTH, finished=at(5, "finished", False)),
    ],
    "D4": [spoiled("D4", COMPONENTS, last_crossing=lambda run: run.first_crossing)],
    "D5": [
        spoiled("D5", COMPONENTS, separation=everywhere(-1e-9)),
        spoiled("D5", COMPONENTS, margin=at(16, "margin", 0.0)),
        spoiled("D5", CONTROL, separation=lambda run: abs(run.separation)),
    ],
    "D6": [
        spoiled("D6", COMPONENTS, all_on=at(8, "all_on", math.inf)),
        spoiled("D6", COMPONENTS, all_on=lambda run: run.horizon / 1e3),
        spoiled("D6", CONTROL, all_on=everywhere(1.0)),
    ],
    "D7": [
        spoiled("D7", END_GAME, margin=lambda run: run.margin * 1.02),
        lambda: judged("D7", run=lambda count, width: run_flow(count, width, t3=1e5)),
    ],
    "D8": [
        spoiled("D8", END_GAME, angle=lambda run: run.angle + 5),
        spoiled("D8", END_GAME, attained=lambda run: run.rival_attained[:, None]),
    ],
    "D10": [
        spoiled("D10", FALLS, fell=lambda run: run.fell_late),
        spoiled("D10", FALLS, fell=once_at_the_widest),
        spoiled("D10", FALLS, fell_late=everywhere(True)),
    ],
    "D11": [
        spoiled("D11", RISES, margin=lambda run: run.margin * (np.arange(38) < 37)),
        spoiled("D11", DIP, margin=lambda run: np.tile(abs(np.arange(38) - 9), (run.seeds, 1))),
    ],
    "D13": [wrong_slope, lambda: judged("D13", run=too_narrow)],
    "D14": [
        spoiled("D14", TOGETHER, unevenness=lambda run: run.unevenness + 0.1),
        spoiled("D14", TOGETHER, separation=lambda run: run.separation * 0),
        spoiled("D14", TOGETHER, conflicting=lambda run: run.conflicting + 0.01),
    ],
}
