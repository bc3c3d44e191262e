"""The claims about the width."""

from unittest import mock

import numpy as np
from evidence import altered, check
from mixtures_evidence import at, by_count

from twoheads.mixtures.experiments import ONE_WIDTH, SEPARATION
from twoheads.mixtures.explicit import both_routes
from twoheads.mixtures.flow import attention


def test_d2():
    def from_table(table):
        return {"errors": dict(table.dropna(subset="difference").groupby("width").difference.max())}

    right = attention.factor_velocity
    forgets_a_transpose = mock.patch.object(
        attention, "factor_velocity", lambda r, m: right(r, m.swapaxes(1, 2))
    )
    check("D2", from_table=from_table, broken=[{"compare": forgets_a_transpose(both_routes)}])


def test_d3():
    def from_table(table):
        two = table.query("experiment == 'mixtures-separation'")
        two = two.assign(won=two.finished & (two.scaled_separation > 0))
        won = two.pivot(index=["width", "seed"], columns="scale", values="won")
        wide = table.query("experiment == 'mixtures-one-width'")
        wide = wide.assign(passed=wide.finished & (wide.final_risk < 1e-7))
        draws = wide.groupby(["components", "seed"], as_index=False).passed.all()
        return {
            "passed": by_count(draws, draws.passed),
            "repeated": wide.repeated.sum(),
            "kept": won[won[0.1]].all(axis=1),
        }

    short = ONE_WIDTH.get(components=3, scale=1e-3, t2=0.6, seeds=8)  # stage 2 shrinks with ω
    sources = [
        altered(ONE_WIDTH, final_risk=lambda run: np.resize(short.final_risk, run.seeds)),
        altered(SEPARATION, separation=lambda run: run.separation - 99 * (run.scale < 1e-5)),
        altered(ONE_WIDTH, final_risk=lambda run: run.final_risk + 1e-12 / run.scale),
        altered(ONE_WIDTH, finished=at(5, "finished", False)),
    ]
    check("D3", from_table=from_table, broken=[{"source": each} for each in sources])
