import numpy as np
from evidence import altered, check

from twoheads import selection as s
from twoheads.artifact.statistics import share
from twoheads.selection.experiments import STAIRCASE


def test_s13():
    def from_table(table):
        built, others = table.query("model == 'built'"), table.query("model != 'built'")
        too_few, enough = (
            others.query("heads <= k"),
            others.query("model == 'random' and heads > k"),
        )
        return {
            "wrong": built.wrong_inputs.sum(),
            "inputs": built.inputs.sum(),
            "extra": (built.heads - built.k).max(),
            "models": len(too_few),
            "sum": too_few.alternating_sum.abs().max(),
            "control": min(abs(sums).max() for _, sums in enough.groupby("k").alternating_sum),
        }

    def blind(k, symbols):
        model = s.parity_heads(k, symbols)
        model.weights["key"].zero_()
        return model

    nonzero = altered(STAIRCASE, alternating_sum=lambda run: np.full(run.seeds, 1e-3))
    flat = {"sharpness": 0.1}  # the sum is then zero with k + 1 heads too
    check("S13", from_table=from_table, broken=[{"build": blind}, flat, {"source": nonzero}])


def test_s14():
    def from_table(table):
        trained = table.query("model == 'trained'")
        enough = trained.query("heads == k + 1").groupby("k").best_accuracy
        too_few = len(trained.query("heads <= k and best_accuracy == 1"))
        return {"too_few": too_few, "solved": {k: share(best == 1) for k, best in enough}}

    def solved_if(condition):
        def best(run):
            return np.full(run.seeds, 1.0 if condition(run) else 0.5)

        return {"source": altered(STAIRCASE, best=best)}

    broken = [solved_if(lambda run: True), solved_if(lambda run: False)]
    check("S14", from_table=from_table, broken=broken, right=solved_if(lambda r: r.heads > r.k))
