"""M18 and M20, on models whose mechanism is known."""

from dataclasses import replace

from evidence import check

from twoheads.markov import construct
from twoheads.markov.experiments import trained
from twoheads.markov.mechanism import carried_by_seed


def test_m18():
    def from_table(table):
        rows = {f"order {k}": table.query(f"model == 'trained' and order == {k}") for k in (3, 4)}
        rows["no value table"] = table.query("model == 'no value table'")
        parts = ("attention", "sham", "positions")
        return {name: {x: own[f"{x}_share"] for x in parts} for name, own in rows.items()}

    def on_few(run):
        """The first model of each group, on four sequences."""
        return carried_by_seed(replace(run, model=[run.model[0]], seeds=run.seeds[:1]), 4)

    def without(name):
        """With no key matrix, attention ignores the symbols. With no values, it carries all."""

        def load(source, **settings):
            run = trained(source, **settings)
            getattr(run.model.blocks[0].heads[0], name).data *= 0
            return run

        return {"load": load, "test": on_few}

    def changed(part, factor):
        """One control's share is a multiple of the attention's."""

        def test(run):
            found = on_few(run)
            return found | {part: factor * abs(found["attention"])}

        return {"test": test}

    broken = [without("key"), without("value"), changed("sham", 1.1), changed("positions", 0)]
    check("M18", from_table=from_table, broken=broken)


def test_m20():
    def from_table(table):
        focus = table.dropna(subset="focus").groupby("model").focus
        return {"bare": focus.get_group("attention only"), "usual": focus.get_group("the recipe")}

    def by_hand(kind):
        """A true induction head must be recognised, whether it hedges or not."""

        def load(source, **settings):
            run = trained(source, **settings)
            return replace(run, model=[construct(3, kind=kind)] * len(run.seeds))

        return {"load": load}

    check("M20", from_table=from_table, broken=[by_hand("attention-only"), by_hand("add-one")])
