"""Part III's claims on stored runs, each recomputed from its figure's table alone."""

import math

import pandas as pd

from twoheads.artifact.statistics import power_law, share
from twoheads.claims.mixtures import Rate

RUN = ["components", "width", "scale", "attention", "seed"]


def rate(rows, happened):
    return Rate.of(dict(list(happened.groupby(rows.components))))


def with_and_without_stage_two(table):
    return table[table.attention & (table.width == 1024)], table[~table.attention]


def risk_vanishes(table):
    ends = table.sort_values("time").groupby(RUN).tail(1)
    ends = ends.assign(learned=(ends.risk < 1e-6) & (ends.outcome != "inconclusive"))
    trained, skipped = with_and_without_stage_two(ends)
    return {
        "learned": rate(trained, trained.learned),
        "control": share(skipped.learned),
        "stalled": (skipped.outcome == "inconclusive").sum(),
    }


def width_suffices(table):
    two = table.query("experiment == 'mixtures-separation'")
    two = two.assign(won=two.finished & (two.scaled_separation > 0))
    won = two.pivot(index=["width", "seed"], columns="scale", values="won")
    table = table.assign(
        learned=table.finished & (table.final_risk < 1e-6),
        passed=table.finished & (table.final_risk < 1e-7),
    )
    three = table.query("experiment == 'mixtures-small-scale'")
    learned = three.groupby(["width", "seed"]).learned.all()
    wide = table.query("experiment == 'mixtures-one-width'")
    usual = wide.query("t2 == 20 * components")
    draws = usual.groupby(["components", "seed"], as_index=False).passed.all()
    return {
        "narrower": {width: share(own) for width, own in learned.groupby("width")},
        "kept": share(won[won[0.1]].all(axis=1)),
        "passed": rate(draws, draws.passed),
        "control": share(wide.query("t2 < 20 * components").passed),
        "repeated": share(usual.repeated),
    }


def gates_cross_apart(table):
    stages = table.query("event == 'stage' and attention")
    stages = stages.assign(spread=stages.last_switch_time / stages.first_switch_time > 1 + 1e-6)
    runs = stages.groupby(RUN, as_index=False, dropna=False).spread.all()
    finite, counts = runs.query("width < inf"), stages.query("width < inf")
    return {
        "spread": rate(finite, finite.spread),
        "control": share(runs.query("width == inf").spread),
        "resolved": counts.resolved.sum() / (counts.switches - 1).sum(),
    }


def features_separate(table):
    table = table.assign(separated=(table.separation > 0) & (table.margin > 0))
    trained, skipped = with_and_without_stage_two(table)
    return {
        "separated": rate(trained, trained.separated),
        "control": share(skipped.separated),
        "separable": (skipped.margin > 0).sum(),
    }


def gates_stay_on(table):
    runs = table.query("event == 'stage' and stage == 3")
    runs = runs.assign(stayed=1e4 * runs.all_on_time < runs.final_time)
    trained, skipped = with_and_without_stage_two(runs)
    return {"on": rate(trained, trained.stayed), "control": share(skipped.stayed)}


def risk_asymptote(table):
    def error(rows, margin="margin"):
        return (rows.time * rows.risk * rows[margin] ** 2 - 1).abs()

    ends = table[table.time > 9e39]
    return {
        "near": rate(ends, error(ends) < 0.02),
        "control": share(error(ends, "rival_margin") < 0.02),
        "limit": error(table.query("width == inf")).max(),
    }


def readout_turns(table):
    ends = table[table.time > 9e39]
    return {
        "turned": rate(ends, (ends.attained > 0.98) & (ends.angle_degrees < 5)),
        "control": share((ends.rival_attained > 0.98) & (ends.rival_angle_degrees < 5)),
        "start": table.angle_degrees[table.time == 0].median(),
        "end": ends.angle_degrees.median(),
        "rival": ends.rival_angle_degrees.median(),
    }


def margin_falls(table):
    def by_width(column):
        counts = table.dropna(subset=column).groupby("components")
        return {k: [share(x) for _, x in own.groupby("width")[column]] for k, own in counts}

    def lasting(shares):
        seen = {k: by for k, by in shares.items() if min(each.count for each in by) > 0}
        return [k for k, by in seen.items() if by[-1].high >= by[0].low]

    early = by_width("fell")
    return {
        "lasting": lasting(early),
        "control": lasting(by_width("fell_late")),
        "widest": {k: by[-1] for k, by in early.items()},
        "narrowest": {k: by[0] for k, by in early.items()},
        "started": share(table.query("components == 10 and width == 1e8").margin > 0),
    }


def margin_recovers(table):
    runs = table.query("time == 0")
    runs = runs.assign(wait=(runs.delay / runs.t2).round(10))
    usual = runs.query("t1 == 4 * components")
    widest = usual[usual.width == usual.groupby("components").width.transform("max")]
    fits = {
        k: power_law(dict(list(own.groupby("width").wait)))
        for k, own in usual.groupby("components")
    }
    slowest = max(fits, key=lambda k: fits[k].high)
    return {
        "soon": rate(widest, widest.wait < 0.01),
        "control": share(runs.query("t1 < 4 * components").wait < 0.01),
        "slowest": slowest,
        "fit": fits[slowest],
        "fitted": (usual.wait[usual.components == slowest] > 0).sum(),
    }


def events(run):
    """When a run halves each risk and separates. An event that never comes counts as time 0."""
    half = math.log(2) / 2
    reached = (run.consistent_risk < half, run.separation > 0.1, run.conflicting_risk < half)
    one, two, three = (run.loc[each.idxmax()] for each in reached)
    alone = one.conflicting_risk > 0.99 * math.log(2) and one.unevenness < 0.01
    return pd.Series(
        {
            "one": one.time,
            "two": two.time,
            "three": three.time,
            "ordered": alone and 0 < 5 * one.time < two.time <= three.time,
            "risk": (run.consistent_risk.iloc[-1] + run.conflicting_risk.iloc[-1]) / 2,
        }
    )


def stages_emerge(table):
    together = table[table.stage.isna()].groupby(["components", "scale", "seed"])
    runs = together.apply(events, include_groups=False).reset_index()
    runs = runs.assign(seen=runs.ordered & (runs.risk < 1e-3))
    pairs = runs.query("components == 2 and scale < 1")
    return {
        "two": share(pairs.seen),
        "apart": share(pairs.seen & (pairs.three > 5 * pairs.two)),
        "first": (pairs.two / pairs.one).median(),
        "second": (pairs.three / pairs.two).median(),
        "more": share(runs.query("components > 2").seen),
        "control": share(runs.query("scale > 1").ordered),
    }


RECOMPUTED = {
    "D1": risk_vanishes,
    "D3": width_suffices,
    "D4": gates_cross_apart,
    "D5": features_separate,
    "D6": gates_stay_on,
    "D7": risk_asymptote,
    "D8": readout_turns,
    "D10": margin_falls,
    "D11": margin_recovers,
    "D14": stages_emerge,
}
