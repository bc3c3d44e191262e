"""Part III's experiments in a sweep: what they take, and the columns that they give."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from twoheads.artifact._runs.layout import Column, Layout, Takes
from twoheads.artifact.store import Run
from twoheads.mixtures import experiments
from twoheads.mixtures.experiments import delays, falls_first
from twoheads.mixtures.flow.settings import BIASES, MAX_WIDTH, SCALES
from twoheads.mixtures.task import MAX_COMPONENTS, Array

_TAKES = {
    "components": Takes("K, the components of the mixture", 2, MAX_COMPONENTS),
    "width": Takes("the width m", 1, MAX_WIDTH, infinite=True),
    "scale": Takes("ω, the scale of the initial attention", *SCALES),
    "bias": Takes("b, the bias of the ReLUs", *BIASES),
    "attention": Takes("train the attention in stage 2"),
    "duration": Takes("of the flow", 0, 1e12),
    "t1": Takes("the duration of stage 1, by default 4K", 0, 1e12),
    "t2": Takes("the duration of stage 2, by default 20K", 0, 1e12),
    "t3": Takes("the duration of stage 3", 0, 1e40),
}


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
_COLUMNS = {
    experiments.COMPONENTS: {
        "outcome": Column("learned, not learned, or inconclusive if the solver stalled"),
        **_RISK,
        "separation": Column("Δ after stage 2"),
        "margin": Column("γ under the last attention"),
        "time_to_target": Column("when stage 3's risk passes 1e-6, or inf"),
        "horizon": Column("the length of the last stage"),
    },
    experiments.SEPARATION: _SCALED | _FINISHED,
    experiments.DIP: {
        **_MARGIN,
        "delay": Column("when it starts to rise for good", lambda r: delays(r.times, r.margin)),
        "succeeded": Column("whether the run learned, with Δ above 0"),
    },
    experiments.TOGETHER: {
        "consistent": Column("the final loss on consistent inputs", _end("consistent")),
        "conflicting": Column("the final loss on conflicting inputs", _end("conflicting")),
        "separation": Column("Δ at the end", _end("separation")),
        "unevenness": Column("the final attention's distance from uniform", _end("unevenness")),
        "finished": Column(
            "false if the solver stalled", lambda run: np.isfinite(run["consistent"][:, -1])
        ),
    },
    experiments.FAILURES: {
        "<outcome, separation or final_risk> (<condition>)": Column(
            "for an admissible run, each broken condition and the control", _conditions
        )
    },
    experiments.END_GAME: {
        "final_risk": Column("the population risk at the end", _end("risk")),
        "angle": Column("from the max-margin readout at the end, in degrees", _end("angle")),
        "attained": Column("the share of γ that the last readout attains", _end("attained")),
        "margin": Column("γ under the last attention"),
        "rival_angle": Column("the angle of the best readout of infinite width"),
        "rival_attained": Column("the share of γ that it attains"),
    },
    experiments.ONE_WIDTH: {
        **_RISK,
        **_SCALED,
        "all_on": Column("whether all gates are on at the end"),
        "stalled": Column("whether the run was repeated at a looser tolerance"),
        **_FINISHED,
    },
    experiments.FALLS: {
        "start": Column("the bias-augmented margin as stage 2 starts"),
        "fell": Column("whether it is lower after a millionth of it, in a run that succeeds"),
        "fell_late": Column("the same after a hundredth"),
    },
    experiments.RISES: _MARGIN,
}
LAYOUTS = {each.run: Layout(_TAKES, columns) for each, columns in _COLUMNS.items()}
