"""The stored runs of Part III. Each job is one setting, over consecutive seeds."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from twoheads.artifact.experiment import Change, Column, Experiment, grid
from twoheads.artifact.store import Parameters, Run
from twoheads.mixtures.experiments.functions import (
    LATE_TIMES,
    early_margin,
    end_game,
    failures,
    first_move,
    margin_path,
    one_width,
    three_stages,
    together,
    two_stages,
)
from twoheads.mixtures.studies import DIP_FRACTIONS
from twoheads.mixtures.task import Array

__all__ = [
    "COMPONENTS",
    "CONTROL",
    "DIP",
    "DIP_FRACTIONS",
    "END_GAME",
    "FAILURES",
    "FALLS",
    "LATE_TIMES",
    "ONE_WIDTH",
    "RISES",
    "SEPARATION",
    "SMALL_SCALE",
    "TOGETHER",
    "blocks",
    "delays",
    "falls_first",
]


def blocks(seeds: int, size: int, **axes: Sequence[Any]) -> list[Parameters]:
    """Jobs of at most ``size`` seeds, which give each combination of the values ``seeds`` in all.

    >>> from twoheads.mixtures.experiments import blocks
    >>> blocks(15, 10, components=[2])
    [{'components': 2, 'seed': 0, 'seeds': 10}, {'components': 2, 'seed': 10, 'seeds': 5}]
    """
    jobs = grid(**axes, seed=range(0, seeds, size))
    return [job | {"seeds": min(size, seeds - job["seed"])} for job in jobs]


def falls_first(margins: Array) -> Array:
    """Whether each run's margin, ``[run, time]``, is lower at the first time after 0."""
    return margins[:, 1] < margins[:, 0]


def delays(times: Array, margins: Array) -> Array:
    """The time after which each run's margin rises at every sample."""
    return np.where(margins[:, 1:] <= margins[:, :-1], times[:, 1:], 0.0).max(axis=1)


def _last(curves: Array) -> Array:
    """Each row's last value before its padding of inf, which stays where there is none."""
    return np.array([row[np.isfinite(row)][-1:].min(initial=math.inf) for row in curves])


def _end(name: str) -> Callable[[Run], Array]:
    return lambda run: _last(run[name])


def _conditions(run: Run) -> dict[str, Any]:
    measures = {
        "outcome": run["outcome"],
        "separation": _last(run["separation"]),
        "final_risk": _last(run["risk"]),
    }
    names = list(enumerate(run["name"]))
    return {f"{key} ({name})": values[i] for i, name in names for key, values in measures.items()}


_RISK = {"final_risk": Column("the population risk at the end")}
_FINISHED = {"finished": Column("false if the solver stalled")}
_SCALED = {"separation": Column("Δ/ω² after stage 2")}
_MARGIN = {
    "first_margin": Column("the bias-augmented margin as stage 2 starts", lambda r: r.margin[:, 0]),
    "last_margin": Column("the same as it ends", _end("margin")),
    "falls_first": Column("whether it falls at first", lambda run: falls_first(run["margin"])),
}
_STAGES = {
    "outcome": Column("learned, not learned, or inconclusive if the solver stalled"),
    **_RISK,
    "separation": Column("Δ after stage 2"),
    "margin": Column("γ under the last attention"),
    "time_to_target": Column("when stage 3's risk passes 1e-6, or inf"),
    "horizon": Column("the length of the last stage"),
}
SCALES = [1e-1, 1e-2, 1e-4, 1e-6]
# Solvers take other steps on other CPUs, so miniatures agree only to well above their tolerance.
_experiment = partial(Experiment, tolerance=1e-4)
_SMALL = [{"components": 2, "width": 64, "seeds": 1}]
_BRIEF = {"components": 2, "width": 64, "duration": 100.0, "seeds": 1}

# To show a share above 80%, 20 seeds allow no failure and 40 allow three. No pilot of COMPONENTS
# (360 runs), END_GAME (240) or RISES (540) failed, and one of ONE_WIDTH's 180 draws did.
# With 40 seeds at each K, the power is over 99% even if one run in a hundred fails.

#: All three stages, for each K.
COMPONENTS = _experiment(
    "mixtures-components",
    three_stages,
    blocks(40, 10, components=[2, 3, 4, 5, 8, 16]),
    _SMALL,
    columns=_STAGES,
)
#: With stage 2 and without, at each width.
CONTROL = _experiment(
    "mixtures-control",
    three_stages,
    grid(attention=[True, False], width=[16, 64, 256, 1024, 4096], seeds=[16]),
    _SMALL,
    changes=[Change(miniatures=[_SMALL[0] | {"attention": False, "seed": 502}])],
    columns=_STAGES,
)
#: Stages 1 and 2, by scale and width.
SEPARATION = _experiment(
    "mixtures-separation",
    two_stages,
    grid(scale=SCALES, width=[1, 2, 4, 8, 16, 32, 64, 256]),
    [{"width": 4, "scale": 0.1, "seeds": 1}, {"width": 64, "scale": 1e-4, "seeds": 1}],
    columns=_SCALED | _FINISHED,
)
#: All three stages from a small start.
SMALL_SCALE = _experiment(
    "mixtures-small-scale",
    three_stages,
    grid(scale=SCALES, width=[4, 32, 256]),
    [{"components": 2, "width": 64, "scale": 1e-2, "seeds": 1}],
    columns=_STAGES,
)
#: The margin early in stage 2.
DIP = _experiment(
    "mixtures-dip",
    early_margin,
    grid(width=[10**n for n in range(2, 7)]),
    _SMALL,
    columns={
        **_MARGIN,
        "delay": Column("when it starts to rise for good", lambda r: delays(r.times, r.margin)),
        "succeeded": Column("whether the run learned, with Δ above 0"),
    },
)
#: All weights trained at once; the control starts with attention far from uniform.
TOGETHER = _experiment(
    "mixtures-together",
    together,
    [
        *grid(components=[2, 3, 5]),
        {"components": 2, "seed": 5, "seeds": 35},
        # All 120 pilots kept the order. Above 90%, 40 seeds allow no failure and 80 allow two.
        {"components": 2, "seed": 40, "seeds": 40},
        {"components": 2, "scale": 3.0, "duration": 100.0},
    ],
    [_BRIEF],
    changes=[Change(added={"scale": 0.1}, miniatures=[_BRIEF | {"scale": 0.2}])],
    columns={
        "consistent": Column("the final loss on consistent inputs", _end("consistent")),
        "conflicting": Column("the final loss on conflicting inputs", _end("conflicting")),
        "separation": Column("Δ at the end", _end("separation")),
        "unevenness": Column("the final attention's distance from uniform", _end("unevenness")),
        "finished": Column(
            "false if the solver stalled", lambda run: np.isfinite(run["consistent"][:, -1])
        ),
    },
)
#: One run for each broken condition.
FAILURES = _experiment(
    "mixtures-failures",
    failures,
    [{}],
    [{"width": 10**4, "t3": 1.0}],
    columns={
        "<outcome, separation or final_risk> (<condition>)": Column(
            "for an admissible run, each broken condition and the control", _conditions
        )
    },
)
#: Stage 3 to t = 1e40.
END_GAME = _experiment(
    "mixtures-end-game",
    end_game,
    blocks(40, 20, components=[2, 3, 5, 8]),
    _SMALL,
    columns={
        "final_risk": Column("the population risk at the end", _end("risk")),
        "angle": Column("from the max-margin readout at the end, in degrees", _end("angle")),
        "attained": Column("the share of γ that the last readout attains", _end("attained")),
        "margin": Column("γ under the last attention"),
        "rival_angle": Column("the angle of the best readout of infinite width"),
        "rival_attained": Column("the share of γ that it attains"),
    },
)
#: One width for every scale; the control shortens stage 2 in proportion to the scale.
ONE_WIDTH = _experiment(
    "mixtures-one-width",
    one_width,
    [
        *blocks(40, 20, components=[2, 3, 5], scale=[1e-1, 1e-3, 1e-6]),
        {"components": 3, "scale": 1e-3, "t2": 0.6, "seeds": 8},
    ],
    [_SMALL[0] | {"scale": 1e-2}, _SMALL[0] | {"scale": 1e-2, "t2": 20.0}],
    columns={
        **_RISK,
        **_SCALED,
        "all_on": Column("whether all gates are on at the end"),
        "stalled": Column("whether the run was repeated at a looser tolerance"),
        **_FINISHED,
    },
)
#: How often the margin falls first, for each K. Where that is rare, there are more seeds.
FALLS = _experiment(
    "mixtures-falls",
    first_move,
    # In pilots, a fall came in 45% of the runs up to K = 4, 30% at 6, 9% at 8 and 2% at 10.
    # Thirty falls at each width show a ratio of 1 to be above 1/3, with a power of 99%.
    [
        *blocks(80, 40, components=[2, 3, 4], width=[10**4, 10**8]),
        *blocks(160, 80, components=[6], width=[10**4, 10**8]),
        *blocks(400, 120, components=[8], width=[10**4, 10**8]),
        *blocks(1600, 400, components=[10], width=[10**4, 10**8]),
    ],
    [{"components": 2, "width": 10**4, "seed": 500, "seeds": 3}],
    columns={
        "start": Column("the bias-augmented margin as stage 2 starts"),
        "fell": Column("whether it is lower after a millionth of it, in a run that succeeds"),
        "fell_late": Column("the same after a hundredth"),
    },
)
#: When the margin rises for good, for each K; the control ends stage 1 before t*.
RISES = _experiment(
    "mixtures-rises",
    margin_path,
    [
        *grid(components=[2, 4], width=[10**4, 10**8], seeds=[40]),
        *blocks(40, 20, components=[8], width=[10**4, 10**8]),
        {"components": 3, "width": 10**8, "t1": 0.15, "seeds": 40},
    ],
    [_SMALL[0], _SMALL[0] | {"t1": 0.1}],
    columns=_MARGIN,
)
