import json

import numpy as np
import pytest
import torch

from twoheads.book.playgrounds.markov import KAPPA, LENGTH, SIZES, export
from twoheads.markov import construct, planted_case


def test_the_export_is_small_and_holds_the_package_s_weights():
    data = export()
    assert len(json.dumps(data, allow_nan=False)) < 300_000
    for found in data["models"]:
        size = (found["order"], found["symbols"], LENGTH)
        wanted = construct(*size, kind=found["kind"], kappa=KAPPA).blocks[1].heads[0].query
        query = np.zeros((found["width"],) * 2)
        for row, column, value in found["layers"][1]["query"]:
            query[row, column] = value
        np.testing.assert_array_equal(query, wanted.detach())


@pytest.mark.parametrize(("kind", "symbols"), [(kind, s) for kind in SIZES for s in SIZES[kind]])
def test_scaling_the_last_query_is_choosing_a_lower_kappa(kind, symbols):
    scaled, made = (construct(3, symbols, LENGTH, kind=kind, kappa=k) for k in (KAPPA, 20.0))
    with torch.no_grad():
        scaled.blocks[1].heads[0].query *= 20 / KAPPA
    tokens = planted_case(3, symbols, LENGTH, seed=0).tokens
    np.testing.assert_allclose(scaled.predict(tokens), made.predict(tokens), atol=1e-8)
