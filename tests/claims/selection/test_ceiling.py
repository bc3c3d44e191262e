import numpy as np
from evidence import altered, check

from twoheads import selection as s
from twoheads.artifact.statistics import quantile, share
from twoheads.selection import experiments as e


def at(level):
    return lambda run: np.full(run.seeds, level)


def test_s11():
    def from_table(table):
        drawn = table.query("family == 'random'").groupby(["loss", "vertices", "graph_seed"])
        least = drawn.extra_wrong_inputs.min()
        exact, control = (share(least[loss] == 0) for loss in ("bounded", "cross-entropy"))
        return {"exact": exact, "control": control, "least": least.min()}

    no_need = altered(e.CONTROL, best=lambda run: at(run.ceiling)(run))
    broken = [{"source": altered(e.RANDOM, best=at(0.5))}, {"source": no_need}]
    check("S11", from_table=from_table, broken=broken)


def test_s12():
    def from_table(table):
        scores = table.query("model == 'trained'").set_index("ingredient").best_accuracy
        return {
            "wrong": int(table.wrong_inputs.sum(min_count=1)),
            "passed": share(scores["norm with bias"] > 0.75),
            "without": scores["norm, no bias"].max(),
        }

    def unbiased(n):
        model = s.biased_head(n)
        model.weights["norm_bias"].zero_()
        return model

    broken = [{"build": unbiased}, {"source": altered(e.SCOPE, best=at(0.8))}]
    check("S12", from_table=from_table, broken=broken)


def test_s15():
    def from_table(table):
        solved = table.final_accuracy == 1
        sizes = {n: share(each) for n, each in solved.groupby(table.vertices)}
        return {"solved": share(solved), "sizes": sizes}

    broken, right = ({"source": altered(e.ESCAPE, final=at(level))} for level in (0.75, 1))
    check("S15", from_table=from_table, broken=[broken], right=right)


def test_s16():
    def from_table(table):
        heads = table.query("model == 'trained' and final_accuracy > 0.75")
        whole, sign = heads.explained_by_product, heads.explained_by_sign
        gain = quantile(1 - (1 - whole) / (1 - sign))
        both = heads.explained_by_both.median()
        return {"product": quantile(whole), "sign": sign.median(), "both": both, "gain": gain}

    def other_biases(run):
        model = s.biased_head(run.vertices)
        biases = model.weights["norm_bias"][0, : run.vertices]
        biases.copy_(biases.roll(1, 0))
        return model

    right = {"heads": lambda run: s.biased_head(run.vertices)}
    check("S16", from_table=from_table, broken=[{"heads": other_biases}], right=right)
