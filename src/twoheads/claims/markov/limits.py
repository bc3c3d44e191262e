"""M13 to M16: what an induction head needs, and what it can do without. All are measured live."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from twoheads.artifact.experiment import Source
from twoheads.artifact.ledger import Claim, Facts, bound, verdict
from twoheads.markov import bottleneck
from twoheads.markov.constructions.checks import (
    Build,
    Case,
    Smoothed,
    all_sequences,
    exhaustive_cases,
    near_misses,
)
from twoheads.markov.constructions.kinds import construct
from twoheads.markov.model import Transformer
from twoheads.markov.task.counting import kgram

SHORT = ((2, 8), (3, 6), (4, 5))
ALL_SHORT = "all sequences with (S, length) = (2, 8), (3, 6) and (4, 5) for k ≤ 4"
ORDERS, CELLS, SLOTS, WIDTH, MODELS = (1, 2, 3), (2, 3, 4, 5), 10, 3, 4


def _adds_up(model: Transformer, order: int, seed: int) -> float:
    """How far the running sums are from Alice's part plus Bob's, relative to their size."""
    bits = np.random.default_rng(seed).integers(2, size=(4, SLOTS))
    bits[0] = 0
    quizzes = np.stack([bottleneck.quiz(bits, asked, order) for asked in range(SLOTS)])
    sums = bottleneck.running_sums(model, quizzes)
    alices = bits @ bottleneck.bit_effects(model, SLOTS, order)
    return float(np.abs(sums - sums[:, :1] - alices).max() / np.abs(sums).max())


def _apart(model: Transformer, order: int, pair: np.ndarray) -> float:
    """The greatest difference in a running sum of two strings, as a share of that sum's range."""
    if (pair[0] == pair[1]).all():
        return np.inf
    quizzes = np.stack([bottleneck.quiz(pair, asked, order) for asked in range(SLOTS)])
    ranges = np.abs(bottleneck.bit_effects(model, SLOTS, order)).sum(0)
    return float((np.ptp(bottleneck.running_sums(model, quizzes), axis=1) / ranges).max())


def one_layer(
    source: Source,
    random_model: Build = bottleneck.random_model,
    lookup: Build = bottleneck.lookup,
    twins: Callable[..., bottleneck.Twins] = bottleneck.twins,
) -> Facts:
    """Each step of the communication argument, on random models and on the look-up model."""
    seeds = range(source.offset, source.offset + MODELS)
    models = [(random_model(SLOTS, WIDTH, seed, k), k, seed) for k in ORDERS for seed in seeds]
    enough, confused, needed, two_layers = [], [], [], []
    for order, cells in ((order, cells) for order in ORDERS for cells in CELLS):
        bits = all_sequences(2, cells)
        enough.append(np.abs(bottleneck.answers(lookup(cells, cells, order), bits, order) - bits))
        narrow = lookup(cells + 1, cells, order)
        pair = twins(narrow, cells + 1, order).bits
        tokens = bottleneck.quiz(pair, int(np.argmax(pair[0] != pair[1])), order)
        counted = kgram(tokens, order, 3)[:, -1]
        confused.append(np.ptp(narrow.predict(tokens)[:, -1], axis=0).max())
        needed.append(np.ptp(counted[:, 1]))
        two_layers.append(np.abs(construct(order, 3).predict(tokens)[:, -1] - counted).max())
    return {
        "models": len(models),
        "split": max(_adds_up(*each) for each in models),
        "farthest": max(_apart(model, k, twins(model, SLOTS, k).bits) for model, k, _ in models),
        "pigeonhole": bottleneck.pigeonhole(SLOTS, WIDTH),
        "pairs": len(confused),
        "enough": float(max(errors.max() for errors in enough)),
        "confused": float(np.max(confused)),
        "needed": float(np.min(needed)),
        "two_layers": float(np.max(two_layers)),
    }


def _planted(source: Source, sizes: Iterable[tuple[int, int]]) -> list[Case]:
    return [near_misses(order, symbols, source.offset + order, 3) for order, symbols in sizes]


def _shaped(build: Build, cases: list[Case], steps: int, width: Callable[[Case], int]) -> bool:
    """Whether every model has two layers of one head, this many MLP steps and this width."""
    shapes = [build(case.order, case.symbols, case.tokens.shape[1]).architecture for case in cases]
    return all(
        [(layer.heads, layer.mlp) for layer in shape.layers] == [(1, steps), (1, 0)]
        and shape.width == width(case)
        and not shape.standard
        for shape, case in zip(shapes, cases, strict=True)
    )


def _exact(build: Build, cases: list[Case], control: str) -> Facts:
    """The error against the k-gram, and the share of wrong positions with one part removed."""
    errors = np.concatenate([case.errors(build) for case in cases])
    broken = Case(4, 2, all_sequences(2, 8)).errors(partial(build, without=control))
    return {
        "positions": len(errors),
        "error": float(errors.max()),
        "control": float((broken > 0.01).mean()),
    }


def attention_alone(source: Source, build: Build = construct) -> Facts:
    """The attention-only construction, in float64 and float32, and with t constant."""
    build = partial(build, kind="attention-only")
    high = _planted(source, [(16, 2), (128, 2), (16, 4), (128, 4), (4, 26)])
    cases = exhaustive_cases(SHORT) + high
    single = [case.errors(build, dtype="float32") for case in _planted(source, [(24, 2), (64, 2)])]
    return _exact(build, cases, "content") | {
        "single": float(np.concatenate(single).max()),
        "shape": _shaped(build, cases, 0, lambda case: case.order + 2 * case.symbols + 3),
    }


def no_relu(source: Source, build: Build = construct) -> Facts:
    """The construction with a norm and no ReLU, and the same without its norm."""
    build = partial(build, kind="no-relu")
    cases = exhaustive_cases(SHORT) + _planted(source, [(5, 2), (5, 8), (3, 26)])
    shaped = _shaped(build, cases, 1, lambda case: 4 * case.symbols + 2)
    return _exact(build, cases, "norm") | {"shape": shaped and not build(1).architecture.relu}


def add_alpha(source: Source, build: Build = construct) -> Facts:
    """The add-α construction at every position, and the paper's against the same rule."""
    build, errors = partial(build, kind="add-one"), []
    cases = exhaustive_cases(SHORT) + _planted(source, [(5, 2), (5, 8), (3, 26)])
    for case, alpha in ((case, alpha) for case in cases for alpha in (0.1, 1, 5)):
        errors.append(Smoothed(**vars(case), alpha=alpha).errors(build, alpha=alpha))
    paper = Smoothed(4, 2, all_sequences(2, 8)).errors(construct)
    return {
        "positions": sum(map(len, errors)),
        "error": float(np.concatenate(errors).max()),
        "control": float((paper > 0.01).mean()),
        "shape": _shaped(build, cases, 4, lambda case: 7 * case.symbols + 2),
    }


def _is_exact(f: Facts) -> bool:
    return f["shape"] and f["error"] < 1e-8 and f["control"] > 0.05


CLAIMS = [
    Claim(
        id="M13",
        statement=(
            "On three symbols, and with its sums in fixed point, one layer with one head cannot "
            "compute the conditional k-gram unless it is exponentially larger than two layers "
            "need to be: its width times its bits must grow in proportion to the length."
        ),
        origin="paper",
        source="text",
        reconstructed=True,
        evidence="proof",
        reported=(
            "The paper cites Sanford et al. (2024) for k = 1. For k = 3 and three symbols, Theorem "
            "5 of Rajaraman et al. (2024) has 2pH + dp + 2 ≥ T/3, with H heads of width d, p bits "
            "and length T. We prove and run a simpler argument, which is weaker for H > 1."
        ),
        criterion=(
            "Each step of the proof runs, at k = 1, 2 and 3. In random one-layer models of width "
            "3, the head's sums over 10 slots are Alice's plus Bob's to within 1e-8, and two of "
            "her strings, the twins, lie within the pigeonhole distance under every question. "
            "A look-up layer with 2 to 5 cells is right on "
            "every quiz with as many slots. With one more slot it has twins whose predictions "
            "agree to 1e-8 and whose k-grams differ by 1, and two layers get both right."
        ),
        figure="markov-twins",
        measure=one_layer,
        measured=lambda f: (
            f"In {f['models']} random layers the sums are Alice's plus Bob's, with an error "
            f"{bound(f['split'], 1e-8)}. The twins' sums differ by at most {f['farthest']:.0%} of "
            f"their range, where the proof allows {f['pigeonhole']:.0%}. "
            f"In {f['pairs']} look-up layers that "
            f"are a cell short, the twins' predictions differ by {bound(f['confused'], 1e-8)} and "
            f"their right answers by {f['needed']:.0f}. Two layers have an error "
            f"{bound(f['two_layers'], 1e-8)} on those twins."
        ),
        judge=lambda f: verdict(
            all(f[key] < 1e-8 for key in ("split", "enough", "confused", "two_layers"))
            and f["farthest"] <= f["pigeonhole"]
            and f["needed"] == 1
        ),
    ),
    Claim(
        id="M14",
        statement=(
            "Two layers with one head each, with no MLP and no norm, represent the conditional "
            "k-gram for any k, in dimension k + 2S + 3."
        ),
        origin="ours",
        reconstructed=False,
        evidence="proof",
        reported=(
            "Theorem 6 of Rajaraman et al. (2024) rules out such an induction head for k ≥ 4, if "
            "layer 1 attends by position alone."
        ),
        criterion=(
            f"With this shape, the error is under 1e-8 wherever there is a match: on {ALL_SHORT}, "
            "and among near misses at k = 16 and 128 for S = 2 and 4, and at k = 4 for S = 26. In "
            "float32 it is under 1e-3 at k = 24 and 64 for S = 2. With layer 1 blind to the "
            "symbols, over 5% of matched binary positions at k = 4 are off by 0.01."
        ),
        figure="markov-constructions",
        measure=attention_alone,
        measured=lambda f: (
            f"The error is {bound(f['error'], 1e-8)} at {f['positions']:,} matched positions, up "
            f"to order 128, and {bound(f['single'], 1e-3)} in float32, up to order 64. Blind to "
            f"the symbols, the model is wrong at {f['control']:.0%} of matched positions."
        ),
        judge=lambda f: verdict(_is_exact(f) and f["single"] < 1e-3),
    ),
    Claim(
        id="M15",
        statement=(
            "Two layers with one head each and a single norm, with no ReLU in the MLP, represent "
            "the conditional k-gram for any k, in dimension 4S + 2."
        ),
        origin="ours",
        reconstructed=False,
        evidence="proof",
        reported="The paper's construction has three MLP steps with a ReLU, in dimension 6S + 3.",
        criterion=(
            f"With this shape, the error is under 1e-8 wherever there is a match: on {ALL_SHORT}, "
            "and among near misses at k = 5 for S = 2 and 8, and at k = 3 for S = 26. Without its "
            "norm, over 5% of matched binary positions at k = 4 are off by 0.01."
        ),
        figure="markov-constructions",
        measure=no_relu,
        measured=lambda f: (
            f"The error is {bound(f['error'], 1e-8)} at {f['positions']:,} matched positions. "
            f"Without its norm, the model is wrong at {f['control']:.0%} of matched positions."
        ),
        judge=lambda f: verdict(_is_exact(f)),
    ),
    Claim(
        id="M16",
        statement=(
            "Two layers with one head each represent the add-α rule, and so the Bayes-optimal "
            "predictor, at every position, for any k and α, in dimension 7S + 2."
        ),
        origin="ours",
        reconstructed=False,
        evidence="proof",
        reported=(
            "The paper's construction gives the k-gram, and only where there is a match. By their "
            "abstract, D'Angelo et al. (2026) get added counts from a start token."
        ),
        criterion=(
            "With this shape and α = 0.1, 1 and 5, the error is under 1e-8 at every position, "
            f"matched or not: on {ALL_SHORT}, and among near misses at k = 5 for S = 2 and 8, and "
            "at k = 3 for S = 26. The paper's construction is off from add-one by 0.01 at over 5% "
            "of binary positions at k = 4."
        ),
        figure="markov-prior",
        measure=add_alpha,
        measured=lambda f: (
            f"The error is {bound(f['error'], 1e-8)} at {f['positions']:,} positions, matched or "
            "not. The paper's construction is off from add-one at "
            f"{10 * int(10 * f['control'])}% of positions or more."
        ),
        judge=lambda f: verdict(_is_exact(f)),
    ),
]
