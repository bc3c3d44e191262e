import numpy as np
from evidence import altered, check

from twoheads import selection as s
from twoheads.artifact.statistics import quantile, share
from twoheads.selection import experiments as e


def at(level):
    return lambda run: np.full(run.seeds, level)


def reaching(table, family, heads, level):
    rows = table[(table.family == family) & (table.heads == heads)]
    return quantile((rows.final_accuracy >= level).groupby(rows.seed).mean())


def test_s6():
    def from_table(table):
        return {k: reaching(table, "tournament", h, 0.99) for k, h in (("one", 1), ("two", 2))}

    check("S6", from_table=from_table, broken=[{"source": altered(e.TABLE, final=at(0.98))}])


def test_s7():
    def from_table(table):
        best, final = (table[table.moment == name].accuracy for name in ("best", "final"))
        inside = share(best.between(*e.PAPER_RANGE))
        return {"inside": inside, "ceiling": share(best >= 0.75), "final": final.median()}

    hedging, optimal, like_the_paper = (altered(e.DECAYED, best=at(x)) for x in (0.5, 0.75, 0.7))
    broken = [{"source": hedging}, {"source": optimal}]
    check("S7", from_table=from_table, broken=broken, right={"source": like_the_paper})


def test_s8():
    check(
        "S8",
        from_table=lambda table: {"reached": reaching(table, "complete", 2, 1)},
        broken=[{"source": altered(e.TABLE, final=at(0.999))}],
    )


def test_s9():
    def from_table(table):
        rows = table.query("heads == 1 and feedback_arcs == 1")
        seeds = rows.groupby(["family", "vertices", "seed"]).extra_wrong_inputs.median()
        graphs = {"planted": ("planted", 12), "short": ("cycle", 3), "long": ("cycle", 12)}
        return {name: quantile(seeds[graph]) for name, graph in graphs.items()}

    def built(run):
        head = s.one_head(s.minimum_feedback_arcs(run.graph).order)
        return at(s.accuracy(head, run.task).item())(run)

    ignores_the_cycle, right = ({"source": altered(e.DECAYED, best=x)} for x in (at(0.5), built))
    broken = [ignores_the_cycle, {"source": altered(e.PLANTED, best=at(0.97))}]
    check("S9", from_table=from_table, broken=broken, right=right)


def test_s10():
    def from_table(table):
        rows = table.query("width >= 12 or width in (3, 6) and steps == 4000")
        mlp, pair = (each.groupby("width") for _, each in rows.groupby("heads"))
        one, two = ({d: share(x == 1) for d, x in each.final_accuracy} for each in (mlp, pair))
        ratio = (mlp.parameters.first() / pair.parameters.first()).max()
        return {"mlp": one, "pair": two, "ratio": ratio}

    useless = altered(e.MLP, final=lambda run: at(0.75 if run.mlp else 1.0)(run))
    large = altered(e.MLP, weights=lambda run: run.weights * (2 if run.mlp else 1))
    check("S10", from_table=from_table, broken=[{"source": useless}, {"source": large}])
