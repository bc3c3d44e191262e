"""M1 to M6: what the constructions represent, and at what price. All are measured live."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Estimate, Facts, Verdict, bound, verdict
from twoheads.artifact.statistics import share
from twoheads.markov.constructions.checks import (
    Build,
    Case,
    bits_needed,
    errors,
    exhaustive_cases,
    planted_case,
    rounded,
    wrong_shares,
)
from twoheads.markov.constructions.kinds import construct, paper_parameters

HEADS = {"one-head": (1, 1), "two-heads": (2, 1), "three-layers": (1, 1, 1)}


def exact_errors(
    kind: str,
    source: Source,
    build: Build = construct,
    sizes: Sequence[tuple[int, int]] = ((2, 10), (3, 7), (4, 5)),
    length: int = 512,
) -> Facts:
    """The error of one construction on all short sequences and on long planted ones."""
    long = [
        planted_case(order, symbols, length, source.offset + order, count=2)
        for order in range(1, 7)
        for symbols in (2, 8)
    ]
    short_errors = [case.errors(build, kind=kind) for case in exhaustive_cases(sizes)]
    long_errors = [case.errors(build, kind=kind) for case in long]
    shapes = [build(case.order, case.symbols, length, kind=kind).architecture for case in long]
    return {
        "short": sum(map(len, short_errors)),
        "long": sum(map(len, long_errors)),
        "fewest": min(map(len, long_errors)),
        "error": float(np.concatenate(short_errors + long_errors).max()),
        "shape": all(
            shape.width == 6 * shape.symbols + 3
            and tuple(layer.heads for layer in shape.layers) == HEADS[kind]
            for shape in shapes
        ),
    }


def _exactness(id: str, kind: str, statement: str, reported: str) -> Claim:
    return Claim(
        id=id,
        statement=statement,
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="proof",
        reported=reported,
        criterion=(
            "The weights have these heads and dimension 6S + 3, and are within 1e-8 of counting "
            "wherever the context has a match. We try every sequence with (S, length) = (2, 10), "
            "(3, 7) and (4, 5) for k ≤ 4, and planted ones of length 512 for S = 2 and 8 and "
            "k ≤ 6, which must have at least 50 matched positions at each size."
        ),
        figure="markov-construction" if kind == "one-head" else "markov-windows",
        measure=partial(exact_errors, kind),
        measured=lambda f: (
            f"We compared the model with counting at {f['short']:,} matched positions of short "
            f"sequences and {f['long']:,} of long ones. Its largest error in a probability is "
            f"{bound(f['error'], floor=1e-8)}."
        ),
        judge=lambda f: verdict(f["error"] < 1e-8 and f["fewest"] >= 50 and f["shape"]),
    )


def parameter_counts(source: Source, build: Build = construct) -> Facts:
    """Each construction's count beside the paper's formula, over orders, alphabets and lengths."""
    sizes = [(symbols, length) for symbols in (2, 4, 8) for length in (16, 64, 512)]
    shown, facts = sizes.index((2, 64)), {}
    for name, kind in (("one", "one-head"), ("three", "three-layers")):
        models = [[build(order, *size, kind=kind) for size in sizes] for order in (1, 2, 5, 10)]
        counts = np.array([[model.count_parameters() for model in row] for row in models])
        paper = np.array([paper_parameters(kind, *size) for size in sizes])
        low, high = float((counts / paper).min()), float((counts / paper).max())
        facts[name] = {
            "agrees": bool((counts == counts[0]).all()) and 0.95 <= low <= high <= 1,
            "low": low,
            "high": high,
            "ours": int(counts[0, shown]),
            "paper": int(paper[shown]),
        }
    return facts


def allowance(order: int, length: int, fixed: bool) -> int:
    """The bits that we grant the paper's log T + k: the chapter's slopes in k, rounded up."""
    return round(math.log2(length)) + (5 * (order + 1) if fixed else 2 * order)


def bits_suffice(
    source: Source,
    build: Build = construct,
    orders: Sequence[int] = range(2, 9),
    lengths: Sequence[int] = (32, 128, 512),
) -> Facts:
    """In each number format: which sequences the allowance serves, and the fewest bits that do."""
    sizes = [(order, 64) for order in orders] + [(3, length) for length in lengths]
    cases = [
        planted_case(order, 3, length, source.offset + n, max(2, 512 // length))
        for n, (order, length) in enumerate(sizes)
    ]
    ends = {"low": 0, "high": len(orders) - 1, "short": len(orders), "long": -1}

    def served(case: Case, fixed: bool) -> list[bool]:
        length = case.tokens.shape[1]
        model = rounded(case, allowance(case.order, length, fixed), fixed, build)
        rows = (errors(model, row[None], case.order) for row in case.tokens)
        return [row.max(initial=0) <= 1 / length for row in rows]

    return {
        name: {end: bits_needed(cases[n], build, fixed) for end, n in ends.items()}
        | {
            "served": share([fine for case in cases for fine in served(case, fixed)]),
            "doublings": math.log2(lengths[-1] / lengths[0]),
        }
        for name, fixed in (("floating", False), ("fixed", True))
    }


def _judge_bits(f: Facts) -> Verdict:
    enough = [
        each["served"].value == 1 and each["long"] - each["short"] <= each["doublings"]
        for each in f.values()
    ]
    return verdict(all(enough), any(enough))


def _bits_in_words(f: Facts) -> str:
    fixed, floating = f["fixed"], f["floating"]
    return (
        f"In fixed point a weight needs {fixed['low']} bits at order 2 and {fixed['high']} at "
        f"order 8. In floating point its mantissa needs {floating['low']} and {floating['high']}. "
        f"At order 3, fixed point needs {fixed['short']} bits at length 32 and {fixed['long']} at "
        "length 512."
    )


def parts_needed(source: Source, build: Build = construct) -> Facts:
    """Whether models without the ReLU, or without any MLP, count; and the paper's weights too."""
    cases = exhaustive_cases([(2, 9), (3, 6)]) + [
        planted_case(order, 2, 256, source.offset + order, count=2) for order in (5, 6)
    ]
    facts: Facts = {}
    for kind in ("no-relu", "attention-only"):
        models = [build(c.order, c.symbols, c.tokens.shape[1], kind=kind) for c in cases]
        found = np.concatenate(
            [errors(m, c.tokens, c.order) for m, c in zip(models, cases, strict=True)]
        )
        fair = all(
            not shape.standard
            and [layer.heads for layer in shape.layers] == [1, 1]
            and not (any(x.mlp for x in shape.layers) and (shape.relu or kind == "attention-only"))
            for shape in (model.architecture for model in models)
        )
        error = float(found.max())
        facts[kind] = {"error": error, "counts": fair and error < 1e-6}
        facts["positions"] = len(found)
    broken = [min(wrong_shares(part, length=9, build=build)[1:]) for part in ("relu", "norm")]
    return facts | {"broken": min(broken)}


def _judge_parts(f: Facts) -> Verdict:
    needed = f["broken"] > 0.05 and not f["attention-only"]["counts"]
    return verdict(needed and not f["no-relu"]["counts"], needed)


CLAIMS = [
    _exactness(
        "M1",
        "one-head",
        "Two layers with one head each represent the conditional k-gram for any k, in dimension "
        "6S + 3.",
        "This is Theorem 3. It is exact in the limit of an infinite attention scale.",
    ),
    _exactness(
        "M2",
        "two-heads",
        "Two heads in the first layer and one in the second represent the conditional k-gram.",
        "This is Theorem 2, which gives the dimension as 6S + 3.",
    ),
    _exactness(
        "M3",
        "three-layers",
        "Three layers with one head each represent the conditional k-gram.",
        "Theorem 1 recalls this from Rajaraman et al. (2024), with a dimension of order S.",
    ),
    Claim(
        id="M4",
        statement=(
            "Whatever the order, the one-head construction takes 9d² + d(2T + 2S + 9) parameters, "
            "and the three-layer one 15d² + d(3T + 2S + 10)."
        ),
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="exhaustive",
        reported="Table 1 gives both counts, with d = 6S + 3.",
        criterion=(
            "For S = 2, 4 and 8 and lengths 16, 64 and 512, each of our two counts is the same at "
            "k = 1, 2, 5 and 10, and lies between 95% and 100% of its formula. Partly, if this "
            "holds for the one-head construction, which is the paper's own."
        ),
        figure="markov-parameters",
        measure=parameter_counts,
        measured=(
            "Our one-head model has {one[low]:.1%} to {one[high]:.1%} of its formula's parameters, "
            "and our three-layer model {three[low]:.1%} to {three[high]:.1%}. With two symbols and "
            "length 64 they have {one[ours]:,} and {three[ours]:,}, where the formulas give "
            "{one[paper]:,} and {three[paper]:,}. A leaner reconstruction does not show that the "
            "paper's count is wrong, only that we did not confirm it."
        ),
        judge=lambda f: verdict(f["one"]["agrees"] and f["three"]["agrees"], f["one"]["agrees"]),
    ),
    Claim(
        id="M5",
        statement="Of the order of log T + k bits a parameter suffice for an error of order 1/T.",
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="sampled",
        reported="Remark 2 says so, and names neither the constants nor a number format.",
        criterion=(
            "We allow log₂ T + 5(k + 1) bits in fixed point, or a mantissa of log₂ T + 2k in "
            "floating point, and compute in float64. The claim is about the worst case, so no "
            "planted sequence may be off by over 1/T, for k = 2 to 8 at T = 64 and for T = 32 to "
            "512 at k = 3. From T = 32 to 512, the bits that are needed may grow by one for each "
            "doubling. Partly, if all this holds in one format."
        ),
        figure="markov-precision",
        measure=bits_suffice,
        measured=_bits_in_words,
        judge=_judge_bits,
        estimates=lambda f: [
            Estimate.of(
                f"Share of sequences, over all sizes, within 1/T in {name} point", each["served"]
            )
            for name, each in f.items()
        ],
    ),
    Claim(
        id="M6",
        statement=(
            "The ReLU and the layer norm are critical for this architecture, two layers with one "
            "head each, to express induction heads of higher order."
        ),
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="proof",
        reported=(
            "Section 4 concludes from its construction that they are “not merely auxiliary, but "
            "play a critical role in enabling the transformer architecture” to do so. It adds "
            "that other constructions may exist."
        ),
        criterion=(
            "Removing either part must break our reconstruction of the paper's weights, and no "
            "other weights that we know, of any width, may manage without it. To manage is to be "
            "within 1e-6 of counting on every "
            "sequence with (S, length) = (2, 9) and (3, 6) for k ≤ 4, and on planted ones for "
            "k = 5 and 6. Partly, if only the ReLU can be spared."
        ),
        figure="markov-constructions",
        measure=parts_needed,
        measured=lambda f: (
            "Our reconstruction of the paper's weights does need both parts: without either, it is "
            "wrong at "
            f"{f['broken']:.0%} or more of the matched positions. But over {f['positions']:,} "
            f"such positions, other weights with no ReLU in their MLP have an error "
            f"{bound(f['no-relu']['error'], 1e-6)}. A model with no MLP and no norm at all, whose "
            f"width grows with k, has an error {bound(f['attention-only']['error'], 1e-6)}."
        ),
        judge=_judge_parts,
    ),
]
