"""One adaptive integration: samples on a fixed grid, gate crossings, and a cap on the work."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import ContextDecorator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.integrate import DOP853, LSODA
from scipy.optimize import brentq
from threadpoolctl import ThreadpoolController

from twoheads.mixtures.task import Array

Field = Callable[[Array], Array]
PATIENCE = 300  # steps
CROSSING = np.dtype([("time", float), ("head", int), ("input", int), ("on", bool)])
# These matrices are small. More threads only wait for each other, long if a core is busy.
one_thread: ContextDecorator = ThreadpoolController().wrap(limits=1, user_api="blas")


@dataclass(frozen=True, eq=False)
class Path:
    """The samples that were reached; ``finished`` is false if the solver stalled."""

    times: Array
    states: Array
    crossings: Array
    finished: bool


@one_thread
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
    states, crossings, on = [start], [], preactivations(start) > 0

    # A failure is returned, and a trial step may overflow on its way to being rejected.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.filterwarnings("ignore", message="lsoda")
        steps = _steps(velocity, jacobian, start, clocks[-1], budget, rtol=rtol, atol=atol)
        for origin, solver in steps:
            h = preactivations(solver.y)
            if not math.isfinite(h.sum()):
                break
            turned, on = (h > 0) != on, h > 0
            if solver.t < clocks[len(states)] - origin and not turned.any():
                continue
            curve = solver.dense_output()
            states += [curve(due) for due in clocks[len(states) :] - origin if due <= solver.t]
            for gate in zip(*np.nonzero(turned), strict=True):
                clock = origin + _crossing(preactivations, curve, gate)
                crossings.append((math.expm1(clock), *gate, on[gate]))
            if len(states) == len(times):
                break
    events = np.sort(np.array(crossings, CROSSING), order="time")
    return Path(times[: len(states)], np.array(states), events, len(states) == len(times))


def _steps(
    velocity: Field, jacobian: Field | None, state: Array, end: float, budget: int, **options: Any
) -> Iterator[tuple[float, Any]]:
    """After each step, the clock at which the solver was started, and the solver.

    A new solver takes over in two cases. Late in a run, a gate can turn in less than one tick of
    the clock, and only a clock that starts again from 0 resolves it. And after a corner, LSODA's
    explicit mode can keep that corner's stiffness as a limit on its step for ever.
    """
    origin = 0.0

    def clocked(field: Field) -> Callable[[float, Array], Array]:
        return lambda clock, x: math.exp(origin + clock) * field(x)

    method = DOP853 if jacobian is None else partial(LSODA, jac=clocked(jacobian))
    while origin < end:
        solver = method(clocked(velocity), 0.0, state, end - origin, **options)
        now, explicit_steps = 0.0, 0
        while jacobian is None or explicit_steps < PATIENCE:
            jacobians = solver.njev
            solver.step()
            if solver.status == "failed" or solver.t == now or solver.nfev > budget:
                break
            now, state = solver.t, solver.y
            explicit_steps = explicit_steps + 1 if solver.njev == jacobians else 0
            yield origin, solver
        origin, budget = origin + now, budget - solver.nfev
        if now == 0 or budget <= 0:
            return


def _crossing(preactivations: Field, curve: Any, gate: tuple[int, ...]) -> float:
    """The clock at which this gate's pre-activation is 0, within the solver's last step."""

    def height(clock: float) -> float:
        return preactivations(curve(clock))[gate]

    if height(curve.t_old) * height(curve.t) >= 0:  # it was within round-off of 0 at the start
        return curve.t_old
    return brentq(height, curve.t_old, curve.t, xtol=1e-13, disp=False)
