"""M7 to M12: what training finds. They read stored runs, and score the stored weights again."""

import math
from collections.abc import Callable

import numpy as np

from twoheads.artifact.ledger import Claim, Facts, Verdict, verdict
from twoheads.markov import experiments
from twoheads.markov.experiments import BEYOND, DESCENT, INSPECTED, LENGTHS, ORDERS, STACKS, Arrays
from twoheads.markov.inspection import circuit, noise_losses, pattern, rescore
from twoheads.markov.training import Trained

Source = Callable[..., Trained]
LEARNT = 0.1  # the gap fraction under which an order counts as learnt


def _median(run: Trained) -> float:
    return float(np.median(run.gap_fraction))


def _listed(values: list[float]) -> str:
    return ", ".join(f"{value:.3f}" for value in values)


def measure_learning(trained: Source = experiments.trained) -> Facts:
    """Gap fractions of two layers, from the weights and not from the stored curves."""
    gaps = [rescore(trained(order=order)) for order in ORDERS]
    return {
        "medians": [float(np.median(gap)) for gap in gaps],
        "worst": float(np.max(gaps)),
        "beyond": [_median(trained(**job)) for job in BEYOND],
    }


def measure_circuit(trained: Source = experiments.trained) -> Facts:
    """How many models show each part of the pattern, at orders 2, 3 and 4."""
    runs = [trained(seed=n * job["seeds"], **job) for job in INSPECTED for n in range(STACKS)]
    found = [pattern(circuit(run), run.recipe.order) for run in runs]
    counts = {part: sum(int(each[part].sum()) for each in found) for part in found[0]}
    return {**counts, "runs": sum(len(run.seeds) for run in runs)}


def _judge_circuit(f: Facts) -> Verdict:
    return verdict(
        min(f["rises"], f["drops"], f["matches"]) >= 0.9 * f["runs"],
        min(f["drops"], f["matches"]) > f["runs"] / 2,
    )


def measure_one_layer(
    one_layer: Source = experiments.one_layer, trained: Source = experiments.trained
) -> Facts:
    """One layer at its best rate, beside two."""
    ones, twos = ([source(order=k) for k in ORDERS] for source in (one_layer, trained))
    return {
        "one": [_median(run) for run in ones],
        "two": [_median(run) for run in twos],
        "one_size": min(run.model.count_parameters() for run in ones),
        "two_size": max(run.model.count_parameters() for run in twos),
    }


def _judge_one_layer(f: Facts) -> Verdict:
    fails = [one > max(LEARNT, 2 * two) for one, two in zip(f["one"], f["two"], strict=True)]
    fair = f["one_size"] >= f["two_size"]
    return verdict(fair and all(fails), fair and any(fails))


def measure_noise(trained: Source = experiments.trained) -> Facts:
    """The loss of the order-3 models on corrupted input, beside Laplace's on the same input."""
    run = trained(order=3)
    losses = noise_losses(run, [0.0, 0.05, 0.1, 0.2])
    return {
        "clean": float(np.median(losses["model"][0])),
        "noisy": float(np.median(losses["model"][-1])),
        "worst": float(losses["model"].max()),
        "behind": float((losses["model"] - losses["laplace"][:, None]).max()),
        "guess": math.log(run.recipe.symbols),
    }


def measure_descent(get: Callable[..., Arrays] = DESCENT.get) -> Facts:
    """Where two-stage descent ends, at each length."""
    runs = [get(length=length) for length in LENGTHS]
    excess = np.array([np.median(run["excess"]) for run in runs])
    return {
        "lag": min(float(run["lag_weights"][:, -1, 1].min()) for run in runs),
        "first": float(excess[0]),
        "last": float(excess[-1]),
        "falls": bool((np.diff(excess) < 0).all()),
        "slope": float(np.polyfit(np.log(LENGTHS), np.log(excess), 1)[0]),
        "distance": float(runs[-1]["distance"].max()),
    }


def measure_positions(trained: Source = experiments.trained) -> Facts:
    """The gap fraction at order 3 with each choice of position tables."""
    kinds = ("both", "keys", "values")
    return {kind: _median(trained(order=3, positions=kind)) for kind in kinds}


CLAIMS = [
    Claim(
        id="M7",
        statement="Two one-head layers learn order k in context from a standard start.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Trained on chains of order 3, with other orders in an appendix (Figure 2).",
        criterion=(
            "Trained on sampled next symbols (S = 2, length 32), the median gap fraction of five "
            "seeds is under 0.1 at each of k = 1, 2 and 3."
        ),
        figure="markov-learning",
        measure=measure_learning,
        measured=lambda f: (
            f"Medians {_listed(f['medians'])}; worst seed {f['worst']:.3f}. Outside the "
            f"criterion, at length 64 with three seeds: {f['beyond'][0]:.3f} at k = 4, and "
            f"{f['beyond'][1]:.3f} at S = 3 and k = 2."
        ),
        judge=lambda f: verdict(max(f["medians"]) < LEARNT, min(f["medians"]) < LEARNT),
    ),
    Claim(
        id="M8",
        statement=(
            "Trained layer 1 rises over lags 1 to k and then drops; trained layer 2 attends to "
            "the matches."
        ),
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Attention maps of a model trained at order 3 (Figure 2).",
        criterion=(
            "In at least 90% of the binary models of order 2, 3 and 4: the mean weight rises "
            "strictly from lag 1 to lag k; each later lag, up to 8, has under half the weight of "
            "lag k; and layer 2's mass on the matches is over halfway from that of uniform "
            "attention to 1. Partly, if the last two hold in most models."
        ),
        figure="markov-attention",
        measure=measure_circuit,
        measured="Of {runs} models, {rises} rise, {drops} drop and {matches} attend to matches.",
        judge=_judge_circuit,
    ),
    Claim(
        id="M9",
        statement="One layer with as many parameters fails.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="One layer fails with the same order of parameters (caption of Figure 2).",
        criterion=(
            "With no fewer parameters, the same steps and the best of four learning rates, one "
            "layer's median gap fraction (three seeds) is over 0.1 and over twice that of two "
            "layers, at each of k = 1, 2 and 3."
        ),
        figure="markov-learning",
        measure=measure_one_layer,
        measured=lambda f: (
            f"One layer ({f['one_size']:,} parameters): {_listed(f['one'])}. "
            f"Two layers ({f['two_size']:,}): {_listed(f['two'])}."
        ),
        judge=_judge_one_layer,
    ),
    Claim(
        id="M10",
        statement="The trained model tolerates noise in its input.",
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="A test of robustness to noise, in an appendix that we did not have.",
        criterion=(
            "With up to 20% of the input symbols replaced at random, every order-3 model stays "
            "within 0.01 nats of the Laplace predictor on the same input, and beats a fair coin."
        ),
        figure="markov-noise",
        measure=measure_noise,
        measured=(
            "The median loss goes from {clean:.3f} to {noisy:.3f} nats (a coin has {guess:.3f}), "
            "and no model is more than {behind:.3f} behind Laplace."
        ),
        judge=lambda f: verdict(f["behind"] < 0.01 and f["worst"] < f["guess"]),
    ),
    Claim(
        id="M11",
        statement=(
            "Two-stage descent learns the first-order induction head, with excess loss vanishing "
            "in T."
        ),
        origin="paper",
        reconstructed=True,
        evidence="sampled",
        reported="Theorem 4: an excess loss of at most about log T over a power of T.",
        criterion=(
            "For T = 16 to 256 and five seeds, lag 1 always ends with over 0.9 of the weight; the "
            "median KL from the true row falls at each doubling, with a log-log slope under −0.5; "
            "and at T = 256 every model is within 0.02 of the 1-gram on average."
        ),
        figure="markov-descent",
        measure=measure_descent,
        measured=(
            "Lag 1 takes at least {lag:.3f}. The KL falls from {first:.4f} to {last:.4f} nats, "
            "with slope {slope:.2f}; the distance from the 1-gram ends at {distance:.3f} or less."
        ),
        judge=lambda f: verdict(
            f["lag"] > 0.9 and f["falls"] and f["slope"] < -0.5 and f["distance"] < 0.02
        ),
    ),
    Claim(
        id="M12",
        statement="Positions in the values decide whether order 3 is learnt on a small budget.",
        origin="ours",
        reconstructed=False,
        evidence="sampled",
        reported="With positions in the keys alone, the same recipe does not learn order 3.",
        criterion=(
            "After 1,200 steps, the median gap fraction of five seeds is under 0.1 with positions "
            "in keys and values, and over 0.3 with positions in the keys only."
        ),
        figure="markov-ingredients",
        measure=measure_positions,
        measured="Both: {both:.3f}. Keys only: {keys:.3f}. Values only: {values:.3f}.",
        judge=lambda f: verdict(f["both"] < LEARNT and f["keys"] > 0.3),
    ),
]
