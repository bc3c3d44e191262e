"""The trajectories that the playground of Part III plays back."""

from typing import Any

import numpy as np

from twoheads.mixtures.flow.run import run_flow
from twoheads.mixtures.flow.trajectory import Trajectory
from twoheads.mixtures.task import CONTEXT, Array

COMPONENTS = (2, 3, 4, 5)


def _short(values: Array) -> list[Any]:
    """Nested lists with four significant digits."""
    return np.vectorize(lambda x: float(f"{x:.4g}"))(values).tolist()


def _stage(stage: Trajectory, moving: bool) -> dict[str, Any]:
    """Each sample of a stage. Frozen attention is given once. Shifts are in thousandths."""
    conflicting = stage.inputs.conflicting
    shift = 1000 * (stage.attention[: None if moving else 1] - 1 / 3)[:, :, conflicting]
    return {
        "times": _short(stage.times),
        "risk": _short(stage.risk),
        "separation": _short(stage.separation),
        "gates": ["".join(map(str, gates.ravel().astype(int))) for gates in stage.gates],
        "attention": _short(shift[:, :, 0]),  # [time, head, key, query], on the example
        "features": _short(shift[:, :, :, CONTEXT].sum(axis=-1)),  # [time, head, input]
    }


def export() -> dict[str, Any]:
    """One default run for each K."""
    runs = {}
    for count in COMPONENTS:
        stages = run_flow(count).stages
        inputs = stages[0].inputs
        runs[str(count)] = {
            "labels": inputs.labels.astype(int).tolist(),
            "conflicting": inputs.conflicting.tolist(),
            "example": inputs.name(int(np.argmax(inputs.conflicting))),
            "stages": [_stage(stage, moving=number == 1) for number, stage in enumerate(stages)],
        }
    return runs
