"""The claims about stage 3."""

import math

import numpy as np
from evidence import altered, check
from mixtures_evidence import at, by_count, with_control

from twoheads.mixtures.experiments import COMPONENTS, CONTROL, END_GAME


def without_stage_two(name):
    """The runs with three components give what the control's do."""
    control = CONTROL.get(attention=False, seeds=16)[name]
    return lambda run: control[: run.seeds] if run.components == 3 else run[name]


def test_d1():
    check(
        "D1",
        from_table=with_control(lambda r: (r.risk < 1e-6) & (r.outcome != "inconclusive")),
        broken=[
            {"source": altered(COMPONENTS, outcome=without_stage_two("outcome"))},
            {"source": altered(COMPONENTS, outcome=at(16, "outcome", "inconclusive"))},
        ],
    )


def test_d6():
    check(
        "D6",
        from_table=with_control(lambda rows: 1e4 * rows.all_on_time < rows.time),
        broken=[
            {"source": altered(COMPONENTS, all_on=without_stage_two("all_on"))},
            {"source": altered(COMPONENTS, all_on=at(8, "all_on", math.inf))},
            {"source": altered(COMPONENTS, all_on=lambda run: run.horizon / 1e3)},
        ],
    )


def test_d7():
    def error(rows, margin="margin"):
        return (rows.time * rows.risk * rows[margin] ** 2 - 1).abs()

    def from_table(table):
        ends = table[table.time > 9e39]
        return {
            "near": by_count(ends, error(ends) < 0.02),
            "control": error(ends, "rival_margin") < 0.02,
            "limit": error(table.query("width == inf")).max(),
        }

    rival = altered(END_GAME, margin=lambda run: run.rival_margin)
    check("D7", from_table=from_table, broken=[{"source": rival}])


def test_d8():
    def from_table(table):
        ends = table[table.time > 9e39]
        return {
            "turned": by_count(ends, (ends.attained > 0.98) & (ends.angle_degrees < 5)),
            "control": (ends.rival_attained > 0.98) & (ends.rival_angle_degrees < 5),
            "angles": [np.median(rows.angle_degrees) for rows in (table[table.time == 0], ends)],
        }

    check(
        "D8",
        from_table=from_table,
        broken=[
            {"source": altered(END_GAME, angle=lambda run: run.angle + 5)},
            {"source": altered(END_GAME, attained=lambda run: run.rival_attained[:, None])},
        ],
    )
