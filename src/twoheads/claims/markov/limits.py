"""M4 to M6 and M13: what an induction head costs, and what it needs. All are measured live."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Check, Claim, Facts
from twoheads.markov import bottleneck
from twoheads.markov.constructions.checks import (
    Build,
    all_sequences,
    bits_needed,
    errors,
    near_misses,
    planted_case,
    wrong_shares,
)
from twoheads.markov.constructions.kinds import construct, paper_parameters, sharpness
from twoheads.markov.constructions.windows import Stream
from twoheads.markov.inspection.patching import hooked
from twoheads.markov.model import Transformer

FORMATS = ("fixed point", "floating point")
PAPERS_WIDTH = Stream.of(2).width
SLOTS, WIDTH = 10, 3  # of the random layers


def parameter_counts(source: Source, build: Build = construct) -> Facts:
    """Each construction's count beside the paper's formula, over orders, alphabets and lengths."""
    rows, kinds = [], ("one-head", "three-layers")
    for kind, k, *size in product(kinds, (1, 2, 5, 10), (2, 4, 8), (16, 64, 512)):
        count = build(k, *size, kind=kind).count_parameters()
        rows.append((kind, k, *size, count, paper_parameters(kind, *size)))
    columns = ["kind", "order", "symbols", "length", "parameters", "paper_parameters"]
    return {"cases": pd.DataFrame(rows, columns=columns)}


def _shares(f: Facts) -> pd.DataFrame:
    cases = f["cases"]
    return (cases.parameters / cases.paper_parameters).groupby(cases.kind).agg(["min", "max"])


def _count_conditions(f: Facts) -> Iterator[Check]:
    counts = f["cases"].groupby(["kind", "symbols", "length"]).parameters
    yield Check("No count depends on the order", bool(counts.nunique().max() == 1))
    for kind, most in _shares(f)["max"].items():
        yield Check(f"No {kind} model has more than its formula", most <= 1)


def bits_suffice(source: Source, build: Build = construct) -> Facts:
    """For each size and number format: the fewest bits that do, and the bits that we allow."""
    rows = []
    for k, length in [*product(range(2, 9), [64]), *product([2], (32, 128, 512))]:
        case = planted_case(k, 3, length, source.offset, max(2, 1024 // length))
        for name, fixed in zip(FORMATS, (True, False), strict=True):
            allowed = math.log2(length) + (5 * (k + 1) if fixed else 2 * k)
            rows.append((k, length, name, bits_needed(case, build, fixed), allowed))
    columns = ["order", "length", "number_format", "bits_needed", "bits_allowed"]
    return {"cases": pd.DataFrame(rows, columns=columns)}


def _needed(f: Facts) -> pd.Series:
    return f["cases"].set_index(["number_format", "order", "length"]).bits_needed.astype(int)


def _bits_conditions(f: Facts) -> Iterator[Check]:
    for name, cases in f["cases"].groupby("number_format"):
        growth = _needed(f)[name, 2, 512] - _needed(f)[name, 2, 32]
        enough = (cases.bits_needed <= cases.bits_allowed).all()
        yield Check(f"In {name}, an error within 1/T never takes more than we allow", enough)
        yield Check(f"In {name}, 16 times the length takes at most 4 more bits", growth <= 4)


def parts_needed(source: Source, build: Build = construct) -> Facts:
    """The paper's weights with a part taken out, and other weights that never had it."""
    rows = [
        (name, order, 10, PAPERS_WIDTH, 100 * wrong)
        for name, part in (("no ReLU", "relu"), ("no norm", "norm"))
        for order, wrong in enumerate(wrong_shares(part, build=build), 1)
    ]
    for kind, order in product(("one-head", "no-relu", "attention-only"), (2, 4, 6, 8, 10)):
        case = near_misses(order, 2, source.offset + order)
        length = case.tokens.shape[1]
        model = build(order, 2, length, kind=kind)
        wrong = (errors(model, case.tokens, order) > 0.01).mean()
        rows.append((kind, order, length, model.architecture.width, 100 * wrong))
    columns = ["construction", "order", "length", "width", "wrong_percent"]
    return {"cases": pd.DataFrame(rows, columns=columns)}


def _parts_conditions(f: Facts) -> list[Check]:
    cases = f["cases"].query("order > 1").groupby("construction")
    breaks = cases.wrong_percent.min() > 5
    serves = (cases.wrong_percent.max() == 0) & (cases.width.max() <= PAPERS_WIDTH)
    return [
        Check("The paper's weights count at each order, within this width", serves["one-head"]),
        Check("They break without the ReLU", breaks["no ReLU"]),
        Check("They break without the norm", breaks["no norm"]),
        Check("Our attention-only weights do not replace them", not serves["attention-only"]),
        Check("Nor do other weights with a norm and no ReLU", not serves["no-relu"], detail=True),
    ]


def _random_layer(model: Transformer, order: int, twins: Callable[..., bottleneck.Twins]) -> Facts:
    """Whether the running sums are Alice's plus Bob's, and how far apart those of twins are."""
    pair, effects = twins(model, SLOTS, order).bits, bottleneck.bit_effects(model, SLOTS, order)
    bits = np.vstack([np.zeros(SLOTS, int), pair])
    quizzes = np.stack([bottleneck.quiz(bits, asked, order) for asked in range(SLOTS)])
    sums = bottleneck.running_sums(model, quizzes)
    split = np.abs(sums - sums[:, :1] - bits @ effects).max() < 1e-8 * np.abs(sums).max()
    distance = (np.ptp(sums[:, 1:], axis=1) / np.abs(effects).sum(0)).max()
    limit = bottleneck.pigeonhole(SLOTS, WIDTH)
    passed = split and (pair[0] != pair[1]).any() and distance <= limit
    return {"slots": SLOTS, "distance": distance, "pigeonhole_bound": limit, "passed": passed}


def _lookup_layer(lookup: Build, cells: int, order: int) -> Facts:
    """Whether it passes every quiz with a cell for each slot, and confuses twins with one fewer."""
    bits, narrow = all_sequences(2, cells), lookup(cells + 1, cells, order)
    error = np.abs(bottleneck.answers(lookup(cells, cells, order), bits, order) - bits).max()
    pair = bottleneck.twins(narrow, cells + 1, order).bits
    told_apart = np.ptp(bottleneck.answers(narrow, pair, order), axis=0)[pair[0] != pair[1]].min()
    passed = max(error, told_apart) < 1e-8
    return {"width": narrow.architecture.width, "slots": cells + 1, "passed": passed}


@torch.no_grad()
def _two_layers(build: Build, slots: int, order: int, seed: int) -> Facts:
    """Whether the one-head construction passes quizzes with its running sums in fixed point."""
    rng, length = np.random.default_rng(seed), bottleneck.quiz_length(slots, order)
    bits, asked = rng.integers(2, size=slots), int(rng.integers(slots))
    model = build(order, 3, length, kappa=sharpness(order, length, 0.25))
    s, (window, match) = Stream.of(3), (block.heads[0] for block in model.blocks)
    match.key[s.one, s.one] -= 0.5  # takes κ off every score, so that a match weighs 1
    before, after = length.bit_length(), 5 * (order + 1)  # bits before and after the point

    def fixed(x: Tensor) -> Tensor:
        return (x * 2**after).round() / 2**after

    def softmax(_: object, scores: tuple[Tensor], __: Tensor) -> Tensor:
        terms = fixed(scores[0].exp())
        return terms / terms.sum(-1, keepdim=True).clamp(2**-after, 2**before)

    # Every other value is 0 or 1, so this rounds each term of the numerators as well.
    window.value_positions.copy_(fixed(window.value_positions))
    twins = np.stack([np.where(np.arange(slots) == asked, bit, bits) for bit in (0, 1)])
    with hooked([window.pattern, match.pattern], softmax):
        answers = model.predict(bottleneck.quiz(twins, asked, order))[:, -1, 1]
        repeats = errors(model, planted_case(order, 3, min(length, 256), seed).tokens, order)
    passed = max(*np.abs(answers - [0, 1]), *repeats) < 0.5
    return {"width": s.width, "slots": slots, "bits": before + after, "passed": passed}


def one_layer(
    source: Source,
    random_model: Build = bottleneck.random_model,
    lookup: Build = bottleneck.lookup,
    twins: Callable[..., bottleneck.Twins] = bottleneck.twins,
    build: Build = construct,
) -> Facts:
    """Each step of the argument, on random layers and look-up layers, and two layers beside it."""
    rows = []
    for k in (1, 2, 3):
        for seed in range(source.offset, source.offset + 4):
            found = _random_layer(random_model(SLOTS, WIDTH, seed, k), k, twins)
            rows.append(
                {"model": "random layer", "order": k, "width": WIDTH, "seed": seed, **found}
            )
        for cells in (2, 3, 4, 5):
            rows.append({"model": "look-up layer", "order": k, **_lookup_layer(lookup, cells, k)})
        for slots in (10, 100, 1000) if k == 1 else (10, 100):
            found = _two_layers(build, slots, k, source.offset)
            rows.append({"model": "two layers", "order": k, "seed": source.offset, **found})
    return {"cases": pd.DataFrame(rows)}


_STEPS = {
    "random layer": "In random layers the sums are Alice's plus Bob's, and there are near twins",
    "look-up layer": "A look-up layer passes the quiz, and fails on twins when it is a cell short",
    "two layers": "In the same fixed point, two layers pass quizzes and planted sequences",
}
_paper = partial(Claim, source="text", reconstructed=True)
CLAIMS = [
    _paper(
        id="M4",
        statement=(
            "Whatever the order, the one-head construction needs at most 9d² + d(2T + 2S + 9) "
            "parameters, and the three-layer one at most 15d² + d(3T + 2S + 10)."
        ),
        evidence="exhaustive",
        reported=(
            "Table 1 gives both as the counts of constructions, with d = 6S + 3. We rebuilt these "
            "from sketches, and so can test that the counts suffice, and not that they are exact."
        ),
        criterion=(
            "We count every entry of our reconstructions, zeros included, for S = 2, 4 and 8, "
            "lengths 16, 64 and 512, and k = 1, 2, 5 and 10."
        ),
        figure="markov-parameters",
        measure=parameter_counts,
        measured=lambda f: (
            "Our one-head model has {:.1%} to {:.1%} of its formula's parameters, and our "
            "three-layer model {:.1%} to {:.1%}."
        ).format(*_shares(f).to_numpy().flat),
        conditions=_count_conditions,
    ),
    _paper(
        id="M5",
        statement="Of the order of log T + k bits a parameter suffice for an error of order 1/T.",
        evidence="proof",
        reported="Remark 2 says so, and names neither the constants nor a number format.",
        criterion=(
            "We prove the order of growth, and try constants of our own: log₂ T + 5(k + 1) bits in "
            "fixed point, or a mantissa of log₂ T + 2k, with the arithmetic in float64. The "
            "sequences are planted, for k = 2 to 8 at T = 64 and for T = 32 to 512 at k = 2."
        ),
        figure="markov-precision",
        measure=bits_suffice,
        measured=lambda f: (
            "In fixed point a weight needs {} bits at order 2 and {} at order 8. In floating point "
            "its mantissa needs {} and {}."
        ).format(*(_needed(f)[name, k, 64] for name in FORMATS for k in (2, 8))),
        conditions=_bits_conditions,
    ),
    _paper(
        id="M6",
        statement=(
            "At a width that does not grow with the order, non-linear parts such as the ReLU and "
            "the layer norm are critical for two one-head layers to express induction heads of "
            "higher order."
        ),
        evidence="proof",
        reported=(
            "Section 4 concludes from its construction, of width 6S + 3, that “non-linear "
            "components such as ReLU activations and layer normalization are not merely auxiliary, "
            "but play a critical role”. It adds that other constructions may exist. If the width "
            "may grow with k, and the values hold positions, neither part is needed (M14)."
        ),
        criterion=(
            "Weights break if over 5% of their answers are off by 0.01, at each of orders 2 to 4. "
            "Others replace them if they count at every order within the width 6S + 3; we run them "
            "to order 10, on two symbols. Our bound on the width rules attention alone out from "
            "order 17, for a first head of bounded reach. Partly, if the ReLU can be spared. "
            "Whether a ReLU with no norm would do is not settled either way."
        ),
        figure="markov-ablation",
        measure=parts_needed,
        measured=lambda f: (
            "The paper's weights break without either part, and our attention-only model outgrows "
            "their width of {}. But other weights, of width {:.0f}, keep one norm and need no ReLU."
        ).format(PAPERS_WIDTH, f["cases"].query("construction == 'no-relu'").width.max()),
        conditions=_parts_conditions,
    ),
    _paper(
        id="M13",
        statement=(
            "One layer with one head cannot compute the conditional 1-gram unless its hidden "
            "dimension is exponentially larger than that of two layers."
        ),
        evidence="proof",
        reported=(
            "The paper cites Sanford et al. (2024) for this. Theorem 5 of Rajaraman et al. (2024) "
            "has such a bound at k = 3. We prove a simple one for every k, on three symbols."
        ),
        criterion=(
            "Both models keep their heads' running sums in fixed point. At a fixed k we prove that "
            "sums of O(log T) bits serve two layers of width 21, and that one layer then needs a "
            "width of order T / log T. Each step of the proofs must run, at k = 1, 2 and 3."
        ),
        figure="markov-twins",
        measure=one_layer,
        measured=lambda f: (
            "On three symbols and in fixed point, one layer's width times its bits must grow like "
            "the length. Two layers of width 21 pass sampled quizzes on 10, 100 and 1,000 bits, "
            "with sums of {:.0f}, {:.0f} and {:.0f} bits."
        ).format(*f["cases"].query("model == 'two layers' and order == 1").bits),
        conditions=lambda f: [
            Check(name, f["cases"].groupby("model").passed.all()[model])
            for model, name in _STEPS.items()
        ],
    ),
]
