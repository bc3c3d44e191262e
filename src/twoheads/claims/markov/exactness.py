"""M1 to M3, M14 to M16 and M28: each construction against counting, measured live."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Check, Claim, Facts, bound
from twoheads.markov.constructions.checks import (
    Build,
    Case,
    Smoothed,
    exhaustive_cases,
    near_misses,
    planted_case,
)
from twoheads.markov.constructions.kinds import KINDS, adds_alpha, construct, round_off

TOLERANCE = {"float64": 1e-8, "float32": 1e-3}
#: For each kind: the heads and the MLP steps of each layer, and a formula for the width.
SHAPES = {
    "one-head": ("1 then 1", "3 then 0", "6 * symbols + 3"),
    "two-heads": ("2 then 1", "2 then 0", "6 * symbols + 3"),
    "three-layers": ("1 then 1 then 1", "1 then 1 then 0", "6 * symbols + 3"),
    "attention-only": ("1 then 1", "0 then 0", "order + 2 * symbols + 3"),
    "no-relu": ("1 then 1", "1 then 0", "4 * symbols + 2"),
    "add-one": ("1 then 1", "4 then 0", "7 * symbols + 2"),
    **{f"plain-{h}": (f"{h} then 1", "0 then 0", f"2 * symbols + {h + 3}") for h in (2, 3, 4)},
}


def _cases(kind: str, seed: int) -> Iterator[tuple[str, Case, str]]:
    """What sort of sequences each case holds, the case, and the number format."""
    if kind in KINDS:
        yield from (("all", case, "float64") for case in exhaustive_cases())
        for k, symbols in ((k, symbols) for k in range(1, 7) for symbols in (2, 8)):
            yield "planted", planted_case(k, symbols, 512, seed + k, count=2), "float64"
        return
    yield from (("all", case, "float64") for case in exhaustive_cases([(2, 8), (3, 6), (4, 5)]))
    sizes = {"float64": [(5, 2), (5, 8), (3, 26)]}
    if kind.startswith("plain"):
        sizes["float64"] = [(6, 2), (3, 4)] if kind == "plain-2" else [(10, 2), (6, 4), (2, 26)]
    if kind == "attention-only":
        sizes["float64"] = [(16, 2), (128, 2), (16, 4), (128, 4), (4, 26)]
        sizes["float32"] = [(24, 2), (64, 2)]
    for dtype, pairs in sizes.items():
        yield from (("planted", near_misses(k, s, seed + k, count=3), dtype) for k, s in pairs)


def _rows(kind: str, seed: int, build: Build) -> Iterator[dict[str, Any]]:
    name, heads = ("plain", int(kind[-1])) if kind.startswith("plain") else (kind, 2)
    build = partial(build, kind=name, heads=heads)
    for sequences, case, dtype in _cases(kind, seed):
        size = {"order": case.order, "symbols": case.symbols, "length": case.tokens.shape[1]}
        shape = build(*size.values()).architecture
        model = {
            "heads": " then ".join(str(layer.heads) for layer in shape.layers),
            "mlp_steps": " then ".join(str(layer.mlp) for layer in shape.layers),
            "relu": shape.relu,
            "layer_norms": shape.standard,
            "value_table": any(layer.positions in ("both", "values") for layer in shape.layers),
            "width": shape.width,
            "tolerance": TOLERANCE[dtype],
        }
        if name == "plain":  # some of these cases are near the limit that round-off sets
            error = round_off(case.order, size["length"], dtype, name, case.symbols, heads=heads)
            model["tolerance"] = max(TOLERANCE[dtype], float(f"{10 * error:.0e}"))
        for alpha in (0.1, 1, 5) if adds_alpha(name, heads) else (0,):
            if alpha:
                errors = Smoothed(**vars(case), alpha=alpha).errors(build, alpha=alpha)
            else:
                errors = case.errors(build, dtype=dtype)
            found = {"alpha": alpha, "positions": len(errors), "error": errors.max()}
            yield dict(kind=kind, sequences=sequences, dtype=dtype, **size, **model, **found)


def compared(family: str, source: Source, build: Build = construct) -> Facts:
    """Each kind of this name on all short sequences and on long planted ones, with a row a case."""
    kinds = (kind for kind in SHAPES if kind.startswith(family))
    return summary(pd.DataFrame([row for k in kinds for row in _rows(k, source.offset, build)]))


def _shaped(kind: str, cases: pd.DataFrame) -> bool:
    heads, steps, width = SHAPES[kind]
    shaped = (cases.heads == heads) & (cases.mlp_steps == steps) & cases.eval(f"width == {width}")
    extra = cases.layer_norms | (cases.relu & (kind == "no-relu"))
    extra |= cases.value_table & kind.startswith("plain")
    return bool((shaped & ~extra).all())


def summary(cases: pd.DataFrame) -> Facts:
    """The facts of one claim, from its rows."""
    double = cases[cases.dtype == "float64"]
    return {
        "cases": cases,
        "shape": all(_shaped(kind, cases[cases.kind == kind]) for kind in cases.kind.unique()),
        "fewest": int(cases.query("sequences == 'planted'").positions.min()),
        "exact": bool((cases.error < cases.tolerance).all()),
        "positions": int(double.positions.sum()),
        "error": float(double.error.max()),
        "single": float(cases[cases.dtype == "float32"].error.max()),
    }


def _in_words(f: Facts) -> str:
    cases = f["cases"]
    rule = "that rule" if cases.alpha.all() else "each rule" if cases.alpha.any() else "counting"
    error = bound(f["error"], cases.query("dtype == 'float64'").tolerance.max())
    return (
        f"We compared the model with {rule} at {f['positions']:,} positions, up to order "
        f"{cases.order.max()}. Its largest error in a probability is {error}."
    )


def _claim(id: str, kind: str, statement: str, reported: str) -> Claim:
    least = 50 if kind in KINDS else 3  # each of three near-miss sequences ends in a match
    where = "for α = 0.1, 1 and 5" if kind == "add-one" else "whose context has a match"
    within = "1e-8, or under 1e-3 where we use float32"
    if kind == "plain":
        where += ", and with four heads everywhere, for α = 0.1, 1 and 5"
        within = "1e-8, or under ten times our estimate of round-off where that is more"
    return Claim(
        id=id,
        statement=statement,
        source="text" if kind in KINDS else "ours",
        reconstructed=kind in KINDS,
        evidence="proof",
        reported=reported,
        criterion=(
            f"The weights are right at every position {where}. We try "
            "every short sequence on 2, 3 and 4 symbols for k ≤ 4, and long ones with planted "
            "repeats and near misses. The figure's table lists every case."
        ),
        figure="markov-exactness",
        measure=partial(compared, kind),
        measured=_in_words,
        conditions=lambda f: [
            Check("The model has the layers, heads and width of its theorem", f["shape"]),
            Check(f"Every error is under {within}", f["exact"]),
            Check(f"Each planted case has at least {least} scored positions", f["fewest"] >= least),
        ],
    )


CLAIMS = [
    _claim(
        "M1",
        "one-head",
        "Two layers with one head each represent the conditional k-gram for any k, in dimension "
        "6S + 3.",
        "This is Theorem 3. It is exact in the limit of an infinite attention scale.",
    ),
    _claim(
        "M2",
        "two-heads",
        "Two heads in the first layer and one in the second represent the conditional k-gram.",
        "This is Theorem 2, which gives the dimension as 6S + 3.",
    ),
    _claim(
        "M3",
        "three-layers",
        "Three layers with one head each represent the conditional k-gram.",
        "Theorem 1 recalls this from Rajaraman et al. (2024), with a dimension of order S.",
    ),
    _claim(
        "M14",
        "attention-only",
        "With relative positions in their keys and values, two layers with one head each, no MLP "
        "and no norm represent the conditional k-gram for any k, in dimension k + 2S + 3.",
        "Theorem 6 of Rajaraman et al. (2024) rules out such an induction head for k ≥ 4, if layer "
        "1 attends by position alone.",
    ),
    _claim(
        "M15",
        "no-relu",
        "Two layers with one head each and a single norm, with no ReLU in the MLP, represent the "
        "conditional k-gram for any k, in dimension 4S + 2.",
        "The paper's construction has three MLP steps with a ReLU, in dimension 6S + 3.",
    ),
    _claim(
        "M16",
        "add-one",
        "Two layers with one head each come as close as we like to the add-α rule, and so to the "
        "Bayes-optimal predictor, at every position, for any k and α, in dimension 7S + 2.",
        "The paper's construction gives the k-gram, and only where there is a match. By their "
        "abstract, D'Angelo et al. (2026) get added counts from a start token.",
    ),
    _claim(
        "M28",
        "plain",
        "Take two layers with a start token, and no MLP, norm or positions in the values. For any "
        "k, two or three first heads come arbitrarily close to the k-gram, and four to the add-α "
        "rule, in dimension 2S + 7 or less.",
        "Theorem 6 of Rajaraman et al. (2024) rules out such an induction head for k ≥ 5, if two "
        "first heads attend by position alone. By a third party's notes, D'Angelo et al. (2026) "
        "get the add-α rule with k first heads.",
    ),
]
