"""M7 to M11, on runs that never learnt and on models that lack what is claimed."""

from dataclasses import replace

import numpy as np
from evidence import altered, check

from twoheads.artifact import ledger
from twoheads.artifact.experiment import Source
from twoheads.artifact.statistics import power_law, share
from twoheads.markov import construct, successor_counts, two_stage
from twoheads.markov.experiments import DESCENT, TRAINING, trained


def curves(change, **where):
    """The stored runs, with the learning curves of those that have these parameters changed."""

    def excess(run):
        return change(run["excess"]) if where.items() <= run.parameters.items() else run["excess"]

    return {"source": altered(TRAINING, excess=excess)}


def stuck(excess):
    return np.broadcast_to(excess[:, :1], excess.shape)


def models(make):
    """The stored scores, with other models."""

    def load(source, **settings):
        run = trained(source, **settings)
        return replace(run, model=make(run))

    return {"load": load}


def final(table, model, order):
    return table[(table.step == table.steps) & (table.model == model) & (table.order == order)]


def test_m7():
    def from_table(table):
        muon = {f"order {k} with Muon": final(table, "two layers", k) for k in (1, 2, 3)}
        rows = muon | {"order 3 with Adam alone": final(table, "two layers, Adam", 3)}
        return {name: own.gap_fraction for name, own in rows.items()}

    broken = [curves(stuck, order=1), curves(stuck, optimiser="adam")]
    check("M7", from_table=from_table, broken=broken)


def test_m8():
    def from_table(table):
        rows = table.query("model == 'trained' and order == 3")
        return {
            "gaps": rows.gap_fraction.to_numpy(),
            "lags": rows.filter(like="lag_").to_numpy(),
            "mass": rows.mass.to_numpy(),
        }

    def falling(run):
        """Lags 1 and 3 change places."""
        table = run.model.blocks[0].heads[0].key_positions.data
        table[:, [1, 3]] = table[:, [3, 1]]
        return run.model

    def unfocused(run):
        run.model.blocks[1].heads[0].query.data *= 0
        return run.model

    check("M8", from_table=from_table, broken=[models(falling), models(unfocused)])


def test_m9():
    def from_table(table):
        one, two = final(table, "one layer, longer", 3), final(table, "two layers", 3)
        sizes = [one.parameters.min(), two.parameters.max()]
        return {"one": one.gap_fraction, "two": two.gap_fraction, "sizes": sizes}

    def as_good_as_two(source, seed, **_):
        return trained(source, order=3, seed=5 * bool(seed))

    smaller = models(lambda run: construct(1, length=8))
    check("M9", from_table=from_table, broken=[{"load": as_good_as_two}, smaller])


def test_m10():
    def from_table(table):
        wide = table.pivot(index="share_replaced", columns="seed")
        return {key: wide[f"{key}_loss_nats"].to_numpy() for key in ("model", "laplace")}

    def overconfident(tokens):
        """Add-0.6 is within 0.01 nats of Laplace on clean chains, and falls behind under noise."""
        return np.log(successor_counts(tokens.numpy(), 3, 2) + 0.6)

    broken = models(lambda run: [overconfident] * len(run.seeds))
    facts = ledger.find("M10").measure(Source(), **broken)
    assert np.median(facts["model"][0] - facts["laplace"][0]) < 0.01
    check("M10", from_table=from_table, broken=[broken])


def test_m11():
    def from_table(table):
        ends = table[table.step == table.step.max()]
        facts = {"lag": share(ends.lag_1_weight > 0.9)}
        for name, column in (("excess", "excess_nats"), ("distance", "distance")):
            by_length = ends.groupby("length")[column]
            facts[name] = power_law({length: values.to_numpy() for length, values in by_length})
            facts[f"{name}_ends"] = by_length.median()[[16, 256]].tolist()
        return facts

    def one_step(name):
        """What descent gives after one step of each stage."""

        def array(run):
            found = getattr(two_stage(run.parameters["length"], steps=1, held_out=256), name)
            return np.array([found] * len(run[name]))

        return {"source": altered(DESCENT, **{name: array})}

    broken = [one_step(name) for name in ("lag_weights", "excess", "distance")]
    check("M11", from_table=from_table, broken=broken)
