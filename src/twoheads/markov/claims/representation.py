"""M1 to M6: what the constructions represent, and at what price. All are measured live."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from twoheads.artifact.experiment import seed_offset
from twoheads.artifact.ledger import Claim, Facts, bound, verdict
from twoheads.markov.checks import Build, bits_needed, exhaustive_cases, planted_case, wrong_shares
from twoheads.markov.constructions import construct, paper_parameters

HEADS = {"one-head": (1, 1), "two-heads": (2, 1), "three-layers": (1, 1, 1)}


def measure_exactness(
    kind: str,
    build: Build = construct,
    sizes: Sequence[tuple[int, int]] = ((2, 10), (3, 7), (4, 5)),
    length: int = 512,
) -> Facts:
    """The error of one construction on all short sequences and on long planted ones."""
    long = [
        planted_case(order, symbols, length, seed_offset() + order, count=2)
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
        reconstructed=True,
        evidence="proof",
        reported=reported,
        criterion=(
            "With these heads and dimension 6S + 3, the error is under 1e-8 wherever the context "
            "has a match: on all sequences with (S, length) = (2, 10), (3, 7) and (4, 5) for "
            "k ≤ 4, and on planted ones of length 512 for S = 2 and 8 and k ≤ 6, with at least "
            "50 matched positions at each of those sizes."
        ),
        figure="markov-construction" if kind == "one-head" else "markov-windows",
        measure=partial(measure_exactness, kind),
        measured=lambda f: (
            f"Error {bound(f['error'], floor=1e-8)} at {f['short']:,} matched positions of short "
            f"sequences and {f['long']:,} of long ones (at least {f['fewest']} at each size)."
        ),
        judge=lambda f: verdict(f["error"] < 1e-8 and f["fewest"] >= 50 and f["shape"]),
    )


def measure_parameters(build: Build = construct) -> Facts:
    """Real parameter counts beside the paper's formulas, over orders, alphabets and lengths."""
    sizes = [(symbols, length) for symbols in (2, 4, 8) for length in (16, 64, 512)]

    def count(kind: str, order: int) -> np.ndarray:
        return np.array([build(order, *size, kind=kind).count_parameters() for size in sizes])

    one, three = count("one-head", 1), count("three-layers", 1)
    paper, paper_three = (
        np.array([paper_parameters(kind, *size) for size in sizes])
        for kind in ("one-head", "three-layers")
    )
    shown = sizes.index((2, 64))
    return {
        "constant": all((count("one-head", order) == one).all() for order in (2, 5, 10)),
        "low": float((one / paper).min()),
        "high": float((one / paper).max()),
        "smaller": bool((one < three).all()),
        "one": int(one[shown]),
        "paper": int(paper[shown]),
        "three": int(three[shown]),
        "paper_three": int(paper_three[shown]),
    }


def measure_bits(
    build: Build = construct,
    orders: Sequence[int] = range(2, 9),
    lengths: Sequence[int] = (32, 64, 128, 256, 512),
) -> Facts:
    """The bits that keep the error within 1 / T, against k at T = 64 and against T at k = 3."""
    sizes = [(order, 64) for order in orders] + [(3, length) for length in lengths]
    bits = [
        bits_needed(planted_case(order, 3, length, seed_offset(), max(2, 1024 // length)), build)
        for order, length in sizes
    ]
    by_order, by_length = bits[: len(orders)], bits[len(orders) :]
    return {
        "per_order": round(float(np.polyfit(orders, by_order, 1)[0]), 6) + 0.0,
        "per_doubling": round(float(np.polyfit(np.log2(lengths), by_length, 1)[0]), 6) + 0.0,
        "constant": max(b / (math.log2(t) + k) for b, (k, t) in zip(bits, sizes, strict=True)),
        "fewest": min(bits),
        "most": max(bits),
    }


def measure_ablation(build: Build = construct) -> Facts:
    """The share of wrong positions at orders 2 to 4: whole, with no ReLU and with no norm."""
    whole, relu, norm = (wrong_shares(part, build=build)[1:] for part in (None, "relu", "norm"))
    return {"whole": max(whole), "relu": min(relu), "norm": min(norm)}


CLAIMS = [
    _exactness(
        "M1",
        "one-head",
        "Two layers with one head each represent the conditional k-gram for any k, in dimension "
        "6S + 3.",
        "Theorem 3, exact as the attention scale tends to infinity.",
    ),
    _exactness(
        "M2",
        "two-heads",
        "Two heads in the first layer and one in the second represent the conditional k-gram.",
        "Theorem 2, in dimension 6S + 3.",
    ),
    _exactness(
        "M3",
        "three-layers",
        "Three layers with one head each represent the conditional k-gram.",
        "Theorem 1, recalled from Rajaraman et al. (2024), in a dimension of order S.",
    ),
    Claim(
        id="M4",
        statement=(
            "The one-head construction takes 9d² + d(2T + 2S + 9) parameters whatever k is, "
            "against 15d² + d(3T + 2S + 10) for three layers."
        ),
        origin="paper",
        reconstructed=True,
        evidence="exhaustive",
        reported="Table 1 and Remark 2, with d = 6S + 3.",
        criterion=(
            "For S = 2, 4 and 8 and lengths 16, 64 and 512, the count is the same at k = 1, 2, 5 "
            "and 10, lies between 95% and 100% of the formula, and is under that of our three "
            "layers."
        ),
        figure="markov-parameters",
        measure=measure_parameters,
        measured=(
            "{low:.1%} to {high:.1%} of the formula. At S = 2 and length 64: {one:,} against the "
            "paper's {paper:,}, and for three layers {three:,} against {paper_three:,}."
        ),
        judge=lambda f: verdict(
            f["constant"] and f["smaller"] and 0.95 <= f["low"] <= f["high"] <= 1
        ),
    ),
    Claim(
        id="M5",
        statement="About log T + k bits a parameter give an error of order 1/T.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Remark 2: Ω(log T + k) bits suffice for an additive error of O(1/T).",
        criterion=(
            "With weights rounded to a b-bit mantissa and float64 arithmetic, the b that keeps "
            "the error within 1/T is at most 2(log₂ T + k), and grows by at most 3.2 bits an "
            "order (k = 2 to 8) and 1.5 bits a doubling of T (32 to 512)."
        ),
        figure="markov-precision",
        measure=measure_bits,
        measured=(
            "{fewest} to {most} bits, at most {constant:.2f}(log₂ T + k); {per_order:.1f} bits an "
            "order and {per_doubling:.1f} a doubling."
        ),
        judge=lambda f: verdict(
            f["constant"] <= 2 and f["per_order"] <= 3.2 and f["per_doubling"] <= 1.5
        ),
    ),
    Claim(
        id="M6",
        statement="The ReLU and the norm are essential: remove either and this construction fails.",
        origin="paper",
        reconstructed=True,
        evidence="exhaustive",
        reported="The non-linearities play a critical role in the construction (Section 4).",
        criterion=(
            "On all binary sequences of length 10, at each of k = 2, 3 and 4, the whole model is "
            "never off by 0.01, and without either part it is off at over 5% of matched positions."
        ),
        figure="markov-ablation",
        measure=measure_ablation,
        measured=(
            "Wrong at {whole:.0%} of matched positions when whole, at least {relu:.0%} without "
            "the ReLU, and at least {norm:.0%} without the norm."
        ),
        judge=lambda f: verdict(
            f["whole"] == 0 and min(f["relu"], f["norm"]) > 0.05,
            f["whole"] == 0 and max(f["relu"], f["norm"]) > 0.05,
        ),
    ),
]
