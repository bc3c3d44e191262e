"""The claims about the bias-augmented margin."""

import numpy as np
from evidence import altered, check
from mixtures_evidence import by_count

from twoheads.artifact import ledger
from twoheads.mixtures.experiments import DIP, FALLS, RISES


def test_d10():
    def from_table(table):
        narrow, wide = (rows for _, rows in table.dropna(subset="fell").groupby("width"))
        return {
            name: by_count(rows, rows.fell.astype(bool))
            for name, rows in (("narrow", narrow), ("wide", wide))
        }

    def seven_to_one_in_400(run):
        thinned = np.arange(run.seeds) < (7 if run.width == 10**4 else 1)
        return thinned if run.components == 10 else run.fell

    too_late = altered(FALLS, fell=lambda run: run.fell_late)
    check("D10", from_table=from_table, broken=[{"source": too_late}])
    thinned = ledger.find("D10").evaluate(altered(FALLS, fell=seven_to_one_in_400))
    assert thinned["verdict"] != "supported"


def test_d11():
    def from_table(table):
        runs = table.query("time == 0")
        runs = runs.assign(wait=(runs.delay / runs.t2).round(10))
        counts = runs.groupby("components")
        return {"waits": {k: dict(list(own.groupby("width").wait)) for k, own in counts}}

    early = RISES.get(components=3, width=10**8, t1=0.15, seeds=40)  # stage 1 ends before t*
    same_delays = DIP.get(width=10**6).margin  # at every width
    check(
        "D11",
        from_table=from_table,
        broken=[
            {"source": altered(RISES, margin=lambda run: early.margin[: run.seeds])},
            {"source": altered(DIP, margin=lambda run: same_delays)},
        ],
    )
