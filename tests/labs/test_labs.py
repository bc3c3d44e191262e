"""The labs' solutions pass, their checks name each typical mistake, and their prose is true."""

import contextlib
import io
import json
import math
import re
from functools import cache
from types import SimpleNamespace
from unittest import mock

import labs
import matplotlib.pyplot as plt
import numpy as np
import pytest
import torch

from twoheads.artifact import paths

# By stub: a passage of its solution, what a student writes in its place, and what the check says.
MISTAKES = {
    "selection": {
        "make_task": [
            ("n, n + 2], [u, v, n + 1,", "1, n + 2], [u, v, 2,", "has the number of a vertex"),
            ("answers += [u, v]", "answers += [0, 1]", "not its position"),
            (", n + 2]", "]", "is [6, 3], and should be [6, 4]"),
            ("torch.tensor(tokens)", "tokens", "as a torch tensor, not as list"),
        ],
        "forward": [
            ("softmax(dim=1)", "softmax(dim=0)", "softmax over the positions"),
            (' + w["position"]', "", "positions have no effect"),
            ("value.T", "value", "W_V is transposed"),
            ("(x @ a)", "(x @ a / len(a) ** 0.5)", "Do not divide"),
            ("y = y + ", "y = ", "Add up all the heads"),
            ("return y", 'return y / len(w["score"])', "do not average"),
            ("[:-3]", "", "is [10, 8], and should be [10, 5]"),
            ("[:-3].T", "[:-3].T.softmax(1)", "differ from the package's"),
        ],
        "one_head": [
            ("rank, c in", "c, rank in", "order[i] is the vertex of rank i"),
            ("math.log(1 + s / 2)", "0", "needs a head start"),
            ("math.log(1 + s / 2)", "1 + s / 2", "must outweigh the head start"),
            ("s * rank", "rank", "ramp too steep"),
            ("[n + 1, c]", "[n, c]", "Only selector 2 has a ramp"),
            ("torch.eye(n)", "0", "Every logit is zero"),
        ],
        "ranking": [
            ("votes[0] - votes[1]", "votes[1] - votes[0]", "sign is reversed"),
            ('(x @ w["score"][0]).exp()[:, None] * ', "", "scores have no effect"),
            ('["position"][2]', '["position"][3]', "stands at position 3"),
            (".exp()", "", "not by the score"),
        ],
        "two_heads": [
            ("= 1, -1", "= -1, 1", "always gives the other endpoint"),
            ("= 1, -1", "= 0, 0", "selector has no effect"),
            ("2 * M", "M / 2", "must outbid"),
            ("2 * math.pi", "360", "not evenly spaced"),
        ],
        "train_step": [
            ("optimiser.zero_grad()", "", "Gradients add up"),
            ("forward(w, tokens)", "forward(w, tokens).softmax(1)", "takes the softmax itself"),
            ("optimiser.step()", "", "did not move"),
        ],
    },
    "markov": {
        "sample": [
            ("tokens[-k:]", "tokens[-k:][::-1]", "context is reversed"),
            ("tokens[-k:]", "tokens[:k]", "row of the last k symbols"),
            ("rng.choice(S, p=row)", "row.argmax()", "most likely symbol"),
            ("< N", "< N + k", "the first k included"),
            ("rng.integers(S, size=k).tolist()", "[0] * k", "at random"),
        ],
        "count": [
            ("m[tokens[i]]", "m[tokens[i - 1]]", "the position after a copy"),
            ("len(tokens))", "len(tokens) - 1)", "last position can be a match"),
            ("return m", "return [c / max(sum(m), 1) for c in m]", "counts, not shares"),
        ],
        "lag_scores": [
            ("-math.inf", "0.0", "a score of 0 still gets some"),
            ("p[1 : k + 1]", "p[:k]", "not at lag 0"),
            ("math.log(3) * ", "3 ** ", "must be logarithms"),
            ("math.log(3)", "-math.log(3)", "oldest symbol should weigh most"),
        ],
        "slide": [
            ("torch.relu(v - 0.5)", "v - 0.5", "ReLU missing"),
            ("norm(", "(", "Use norm"),
            ("3 * v", "v", "three factors"),
            ("v - 0.5", "v", "Subtract one half"),
        ],
        "match": [
            ("i > i[:, None]", "i < 0", "depends on later symbols"),
            ("i > i[:, None]", "i >= i[:, None]", "may attend to itself"),
            (" + 2 * kappa * (flag - 1)", "", "need the flag"),
            ("norm(u) @ norm(v)", "u @ v", "Without the norm"),
            ("dim=2) @ x", "dim=2) @ v", "Average x, not v"),
            ("dim=2", "dim=1", "do not sum to 1"),
            ("i >= k", "i >= 2", "from position k on"),
        ],
        "log_loss": [
            ("q[:, :-1] * x[:, 1:]", "q * x", "with x at n + 1"),
            (" + 0.001", "", "Add ε"),
            ("q[:, :-1]", "q[:, :-1].softmax(2)", "take no softmax"),
            (".mean()", ".mean(0).sum()", "Take the mean"),
        ],
    },
    "mixtures": {
        "make_task": [
            (" if other != k", "", "another component"),
            ("other != k", "other > k", "Half of the inputs"),
            ("e * v[other]", "y * v[other]", "its own sign"),
            ("append(y)", "append(e)", "label times the signal"),
            ("append(y)", "append(max(y, 0.0))", "not 1 and 0"),
        ],
        "features": [
            ("softmax(dim=1)", "softmax(dim=2)", "softmax over the keys"),
            ("x @ matrix @", "x @ matrix.T @", "A is transposed"),
            ("p.sum", "p.mean", "do not take the mean"),
            ("@ x.mT", "@ x.mT / 6**0.5", "not scaled"),
        ],
        "by_hand": [
            ("c[k], v[k]", "v[k], c[k]", "keys are the rows"),
            ("v[k])", "v.sum(0))", "only to its own signal"),
            ("-alpha", "alpha", "opposite scores"),
            ("0), beta", "0), -beta", "the same readout"),
            ("c.sum", "v.sum", "beta on every context"),
        ],
        "separation": [
            ("[conflicting(x)]", "", "conflicting inputs only"),
            (".min()", ".mean()", "not the mean"),
            ("y * (q[0] - q[1])", "q[0] - q[1]", "by y?"),
            ("y * (q[0] - q[1])", "abs(q[0] - q[1])", "no absolute value"),
        ],
        "descend": [
            ("weight -=", "weight = weight -", "did not move"),
            ("-=", "+=", "against the gradient"),
            ("round(T / delta)", "T", "T / delta steps"),
            (
                "torch.autograd.grad(risk(), weights)",
                "risk().backward() or [weight.grad for weight in weights]",
                "clear the old gradients",
            ),
        ],
    },
}


def read(lab):
    return json.loads((paths.CHAPTERS / "labs" / f"{lab}.ipynb").read_bytes())


def run(cells, namespace):
    """What the cells print, and the pictures that they show."""
    printed, pictures = io.StringIO(), []

    def show():
        pictures.append(plt.gcf())
        plt.close()

    plt.switch_backend("agg")
    with (
        contextlib.redirect_stdout(printed),
        mock.patch.object(plt, "show", show),
        torch.random.fork_rng(devices=[]),
    ):
        for cell in cells:
            exec(cell, namespace)
    return SimpleNamespace(text=printed.getvalue(), pictures=pictures, names=namespace)


@cache
def solved(lab):
    return run(labs.code(labs.solved(read(lab))), {})


def verdicts(text):
    return re.findall(r"(?m)^Exercise .*", text)


@pytest.mark.parametrize("lab", labs.NAMES)
def test_with_empty_stubs_a_lab_runs_to_its_end_and_says_what_is_left(lab):
    done = run(labs.code(read(lab)), {})
    left = enumerate(MISTAKES[lab], 1)
    assert verdicts(done.text) == [f"Exercise {n} is still to do: write {f}." for n, f in left]
    assert "Run this cell again after" in done.text and not done.pictures


@pytest.mark.parametrize("lab", labs.NAMES)
def test_the_folded_solutions_pass_and_every_experiment_runs(lab):
    done = solved(lab)
    assert verdicts(done.text) == [f"Exercise {n + 1} passes." for n in range(len(MISTAKES[lab]))]
    assert "Run this cell again" not in done.text
    assert len(done.pictures) == "".join(labs.code(read(lab))).count("plt.show()")


@pytest.mark.parametrize(
    ("lab", "stub"), [(lab, stub) for lab, stubs in MISTAKES.items() for stub in stubs]
)
def test_a_check_names_each_typical_mistake(lab, stub):
    (exercise,) = (each for each in labs.exercises(read(lab)).values() if each.name == stub)
    names, number = solved(lab).names, [*MISTAKES[lab]].index(stub) + 1
    for right, wrong, message in MISTAKES[lab][stub]:
        assert right in exercise.solution
        with mock.patch.dict(names, passed={*names["passed"]}):
            said = run([exercise.solution.replace(right, wrong), exercise.check], names).text
            assert number not in names["passed"], wrong
        assert said.startswith(f"Exercise {number} does not pass yet.") and message in said, wrong


def test_a_check_does_not_blame_one_exercise_for_another():
    names = solved("selection").names
    _, _, one_head, *_ = labs.exercises(read("selection")).values()
    with mock.patch.dict(names, passed={1}):
        assert "needs exercise 2" in run([one_head.check], names).text


def numbers(lab, pattern):
    return [float(number) for number in re.findall(pattern, solved(lab).text)]


def lines(lab, picture, panel=0):
    return [line.get_xydata().T for line in solved(lab).pictures[picture].axes[panel].lines]


def test_the_experiments_of_lab_one_show_what_its_prose_says():
    (factors, first), (_, second) = lines("selection", 0)
    solving = factors[(first == 1) & (second == 1)]
    assert (solving.min(), solving.max()) == pytest.approx((0.1, 1.9), abs=0.11)
    assert max(numbers("selection", r"(\d) of 6 right")) == 5
    assert numbers("selection", r"inputs right: (\d+)") == numbers("selection", r"along (\d+)")
    small, _, large = (ax.get_title() for ax in solved("selection").pictures[1].axes)
    assert "60 of 60" in large and "60 of 60" not in small
    one, two = ([y.max() for _, y in lines("selection", 2, panel)[:5]] for panel in (0, 1))
    assert max(one) == 5 and min(two) == 6


def test_the_experiments_of_lab_two_show_what_its_prose_says():
    counted, predicted = re.findall(r"gives? (\[.*\])", solved("markov").text)
    assert counted == predicted
    assert [e > 0.5 for e in numbers("markov", r"error (\S+)")] == [False] * 2 + [True] * 3
    needed = np.array([scales[errors < 0.05].min() for scales, errors in lines("markov", 0)])
    assert needed[1:] / needed[:-1] == pytest.approx(14, abs=9)
    (_, lag_one), ((_, kappa),) = lines("markov", 1)[1], lines("markov", 1, panel=1)
    assert lag_one[-1] > 0.5 and 1 < kappa[-1] < 5
    guess, built, trained, best = numbers("markov", r"loss (\S+)")
    assert best < trained < built < guess


def test_the_experiments_of_lab_three_show_what_its_prose_says():
    assert numbers("mixtures", r"(\d+) of 24") == [24, 24, 24, 24, 0]
    one, two, three = (stage[-1] for stage in solved("mixtures").names["stages"])
    assert one["consistent"] < 0.25 and one["conflicting"] == pytest.approx(math.log(2), abs=0.01)
    assert one["separation"] < 0 < two["separation"] and two["conflicting"] > 0.6
    assert three["conflicting"] < 0.05
    for name in ("a", "β"):
        run_value, theorem = numbers("mixtures", rf"{name} = ([\d.]+)")
        assert run_value == pytest.approx(theorem, abs=0.015)
    assert [delta > 0 for delta in numbers("mixtures", r"Δ = (\S+),")] == [True, False, False]
    assert numbers("mixtures", r"inputs (\S+)")[1:] == pytest.approx([math.log(2)] * 2, abs=0.03)
