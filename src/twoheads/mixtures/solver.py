"""One adaptive integration: samples on a fixed grid, gate crossings, and a cap on the work."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.integrate import DOP853, LSODA
from scipy.optimize import brentq

from twoheads.mixtures.task import Array

Field = Callable[[Array], Array]
CROSSING = np.dtype([("time", float), ("head", int), ("input", int), ("on", bool)])


@dataclass(frozen=True, eq=False)
class Path:
    """The samples that were reached; ``finished`` is false if the solver stalled."""

    times: Array
    states: Array
    crossings: Array
    finished: bool


def integrate(
    velocity: Field,
    start: Array,
    times: Array,
    *,
    preactivations: Field,
    rtol: float,
    atol: float | Array,
    budget: int,
    jacobian: Field | None = None,
) -> Path:
    """Follow dx/dt = velocity(x) in the clock ln(1 + t), with ``budget`` evaluations at most.

    With a Jacobian the solver is LSODA, which copes with stiffness; without one it is DOP853.
    ``times`` starts at 0. A gate crosses when its entry of ``preactivations`` changes sign.
    """
    clocks = np.log1p(times)
    options: dict[str, Any] = {"rtol": rtol, "atol": atol}
    if jacobian is not None:
        options["jac"] = lambda clock, x: math.exp(clock) * jacobian(x)
    method = DOP853 if jacobian is None else LSODA
    states, crossings, on = [start], [], preactivations(start) > 0

    # A failure is returned, and a trial step may overflow on its way to being rejected.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", message="lsoda")
        solver = method(
            lambda clock, x: math.exp(clock) * velocity(x), 0.0, start, clocks[-1], **options
        )
        while len(states) < len(times) and solver.nfev < budget:
            solver.step()
            h = preactivations(solver.y)
            if solver.status == "failed" or solver.t == solver.t_old or not math.isfinite(h.sum()):
                break
            turned, on = (h > 0) != on, h > 0
            if solver.t < clocks[len(states)] and not turned.any():
                continue
            curve = solver.dense_output()
            states.extend(curve(clock) for clock in clocks[len(states) :] if clock <= solver.t)
            for gate in zip(*np.nonzero(turned), strict=True):
                clock = _crossing(preactivations, curve, gate)
                crossings.append((math.expm1(clock), *gate, on[gate]))
    events = np.sort(np.array(crossings, CROSSING), order="time")
    return Path(times[: len(states)], np.array(states), events, len(states) == len(times))


def _crossing(preactivations: Field, curve: Any, gate: tuple[int, ...]) -> float:
    """The clock at which this gate's pre-activation is 0, within the solver's last step."""

    def height(clock: float) -> float:
        return preactivations(curve(clock))[gate]

    if height(curve.t_old) * height(curve.t) >= 0:  # it was within round-off of 0 at the start
        return curve.t_old
    return brentq(height, curve.t_old, curve.t, xtol=1e-13, disp=False)
