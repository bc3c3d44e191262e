"""The claims about stage 2."""

import math

import numpy as np
from evidence import altered, check
from mixtures_evidence import at, with_control

from twoheads.mixtures import studies
from twoheads.mixtures.experiments import COMPONENTS, CONTROL, TOGETHER


def test_d5():
    untrained = CONTROL.get(attention=False, seeds=16).separation
    check(
        "D5",
        from_table=with_control(lambda rows: (rows.separation > 0) & (rows.margin > 0)),
        broken=[
            {"source": altered(COMPONENTS, separation=lambda run: untrained[: run.seeds])},
            {"source": altered(COMPONENTS, margin=at(16, "margin", 0.0))},
        ],
    )


def test_d9():
    def from_table(table):
        return {"ratio": table.query("components == 3").eval("scaled_gap / cubic_term").min()}

    check("D9", from_table=from_table)


def test_d12():
    def from_table(table):
        starts = table.groupby("components").head(2).groupby("components")
        two, three = (np.polyfit(np.log(r.time), np.log(r.scaled_gap), 1)[0] for _, r in starts)
        return {"two": two, "three": three}

    check("D12", from_table=from_table)


def test_d13():
    def from_table(table):
        rows = table.query("schedule == 'map'")
        return {
            "signs": np.sign(rows.separation) == np.sign(rows.formula),
            "slopes": np.isclose(rows.slope, rows.formula, rtol=0.01, atol=0),
        }

    def changed(name, change):
        return {"cases": lambda: [row | {name: change(row[name])} for row in cases]}

    cases = studies.separation_map(3)
    broken = [changed("formula", lambda x: 1.05 * x), changed("separation", abs)]
    check("D13", from_table=from_table, broken=broken)


def test_d14():
    def from_table(table):
        events = table.dropna(subset="event").set_index(["event", "seed"]).sort_index()
        names = ("consistent_risk", "separation", "conflicting_risk", "end")
        one, two, three, end = (events.loc[name] for name in names)
        alone = (one.conflicting_risk > 0.99 * math.log(2)) & (one.unevenness < 0.01)
        learned = end.consistent_risk + end.conflicting_risk < 2e-3
        return {
            "ordered": alone & (one.time < two.time) & (two.time < three.time) & learned,
            "apart": (two.time > 5 * one.time) & (three.time > 5 * two.time),
            "times": [each.time.median() for each in (one, two, three)],
        }

    def from_a_large_start(name):
        """The control's attention is uneven from the start. It ends sooner, so we add our end."""
        start = TOGETHER.get(components=2, scale=3.0, duration=100.0)[name]
        size = start.shape[1]
        return lambda run: np.hstack([np.resize(start, (run.seeds, size)), run[name][:, size:]])

    names = ("consistent", "conflicting", "separation", "unevenness")
    sources = [
        altered(TOGETHER, **{name: from_a_large_start(name) for name in names}),
        altered(TOGETHER, separation=lambda run: run.separation * 0),
        altered(TOGETHER, separation=lambda run: run.separation / 15),  # it comes last
        altered(TOGETHER, conflicting=lambda run: run.conflicting + 0.01),
    ]
    check("D14", from_table=from_table, broken=[{"source": each} for each in sources])
