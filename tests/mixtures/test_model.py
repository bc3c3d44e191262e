"""The task and the explicit model, against their definitions written out longhand."""

import math
from itertools import product

import numpy as np
import pytest
import torch

from twoheads.errors import InputError
from twoheads.mixtures import TwoHeadModel, population


@pytest.mark.parametrize("count", [2, 3, 7])
def test_the_population_holds_each_input_once(count):
    eye, inputs = np.eye(2 * count), population(count)
    expected = {
        (*eye[k], *y * eye[count + k], *e * eye[count + other], y, e != y)
        for k, other, y, e in product(range(count), range(count), (1, -1), (1, -1))
        if k != other
    }
    rows = np.column_stack(
        [inputs.tokens.reshape(len(inputs), -1), inputs.labels, inputs.conflicting]
    )
    assert len(inputs) == 4 * count * (count - 1)
    assert set(map(tuple, rows)) == expected


def test_the_shared_population_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        population(2).labels[0] = 5


def test_the_forward_pass_is_the_formula():
    model, inputs = TwoHeadModel(3, 5, scale=2.0, bias=0.3), population(3)
    model.readouts.data = torch.tensor(np.random.default_rng(0).normal(size=(2, 6)))
    keys, queries, readouts = (p.detach().numpy() for p in model.parameters())
    outputs = []
    for tokens in inputs.tokens:
        heads = []
        for head in range(2):
            z = 0
            for query in tokens:
                weights = [math.exp((keys[head] @ x) @ (queries[head] @ query)) for x in tokens]
                z = z + sum(w * x for w, x in zip(weights, tokens, strict=True)) / sum(weights)
            heads.append(max(readouts[head] @ z + 0.3, 0))
        outputs.append(heads[0] - heads[1])
    assert model(torch.tensor(inputs.tokens)).tolist() == pytest.approx(outputs, abs=1e-12)
    risk = np.log(1 + np.exp(-inputs.labels * outputs)).mean()
    assert model.risk(inputs).item() == pytest.approx(risk, rel=1e-12)


def test_uniform_attention_never_gets_all_four_of_a_square_right():
    model, inputs = TwoHeadModel(2, 1), population(2)
    model.keys.data.zero_()
    right = []
    for readouts in np.random.default_rng(0).normal(size=(500, 2, 4)):
        model.readouts.data = torch.tensor(readouts)
        agreement = model(torch.tensor(inputs.tokens)).detach().numpy() * inputs.labels
        right.append((agreement[inputs.conflicting] > 0).sum())
    assert max(right) == 3


@pytest.mark.parametrize(
    "bad", [{"width": 0}, {"width": math.inf}, {"bias": 0}, {"scale": math.nan}]
)
def test_a_bad_model_is_refused_by_name(bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        TwoHeadModel(**{"components": 2, "width": 4} | bad)
