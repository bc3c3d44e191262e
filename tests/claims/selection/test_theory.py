import numpy as np
from evidence import altered, check

from twoheads import selection as s
from twoheads.selection import experiments as e


def reversed_head(order, two_hop=False):
    return s.one_head(list(order)[::-1], two_hop)


def blind_heads(n, one_hot=False):
    model = s.two_heads(n, one_hot)
    model.weights["key"].zero_()
    return model


def ones(run):
    return np.ones(run.seeds)


def formula(built):
    off = built[built.wrong_inputs != built.feedback_arcs]
    return {"graphs": int(built.graphs.sum()), "off": int(off.graphs.sum())}


def certificate(table, trained):
    random = table.query("model == 'random'")
    return {
        "random": len(random),
        "trained": len(trained),
        "arcs": random.arcs_right.sum(),
        "violations": int(table.violations.sum()),
        "solved": (random.wrong_inputs == 0).sum() + (trained.best_accuracy == 1).sum(),
    }


def test_s1():
    def from_table(table):
        built = table.query("model == 'built' and feedback_arcs == 0 and family != 'random'")
        return formula(built) | {"extra": (built.width - built.vertices).max()}

    check("S1", from_table=from_table, broken=[{"build": reversed_head}])


def test_s2():
    def from_table(table):
        return certificate(table, table.query("model == 'trained' and feedback_arcs > 0"))

    broken = [{"source": altered(e.SCATTER, **{name: ones})} for name in ("violations", "best")]
    check("S2", from_table=from_table, broken=broken)


def test_s3():
    def from_table(table):
        trained, full = table.query("model == 'trained'"), table.query("family == 'complete'")
        wrong = (2 * trained.arcs * (1 - trained.best_accuracy)).round()
        return formula(table.dropna(subset="graphs")) | {
            "complete": (full.wrong_inputs / (2 * full.arcs)).item(),
            "trained": len(trained),
            "below": (wrong < trained.feedback_arcs).sum(),
        }

    broken = [{"build": reversed_head}, {"source": altered(e.SCATTER, best=ones)}]
    check("S3", from_table=from_table, broken=broken)


def test_s4():
    def from_table(table):
        tests = dict(list(table.groupby("test")))
        wide, fewest = tests["one-hot"], tests["fewest bits"].set_index("vertices").mantissa_bits
        return {
            "wrong": int(table.wrong_inputs.sum()),
            "width": tests["proved bits"].width.max(),
            "extra": (wide.width - wide.vertices).max(),
            "spare": (np.ceil(2 * np.log2(fewest.index)) + 2 - fewest).min(),
            "largest": fewest.index.max(),
            "needed": int(fewest[fewest.index.max()]),
        }

    greedy = altered(e.BITS, bits=lambda run: run.vertices**0.5)
    check("S4", from_table=from_table, broken=[{"build": blind_heads}, {"source": greedy}])


def test_s5():
    def from_table(table):
        pair = table.query("model == 'built' and heads == 2 and vertices == 16").squeeze()
        return {
            **certificate(table, table.query("model == 'trained' and heads == 1")),
            **formula(table.dropna(subset="graphs")),
            "pair": 1 - pair.wrong_inputs / (2 * pair.arcs),
        }

    broken = [{"build": reversed_head}, {"source": altered(e.TWO_HOP, violations=ones)}]
    check("S5", from_table=from_table, broken=broken)
