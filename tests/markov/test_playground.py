import functools
import json

import numpy as np
import pytest
import torch

from twoheads.book.playgrounds.markov import KAPPA, LENGTH, SIZES, export, options
from twoheads.markov import construct, planted_case

exported = functools.cache(export)


def test_the_export_is_small_and_holds_the_package_s_weights():
    data = exported()
    assert len(json.dumps(data, allow_nan=False)) < 300_000
    for found in data["models"]:
        size = (found["order"], found["symbols"], LENGTH)
        wanted = construct(*size, kappa=KAPPA, **options(found["kind"])).blocks[1].heads[0].query
        query = np.zeros((found["width"],) * 2)
        for row, column, value in found["layers"][1]["heads"][0]["query"]:
            query[row, column] = value
        np.testing.assert_array_equal(query, wanted.detach())


@pytest.mark.parametrize(("kind", "symbols"), [(kind, s) for kind in SIZES for s in SIZES[kind]])
def test_scaling_the_last_query_is_choosing_a_lower_kappa(kind, symbols):
    scaled, made = (construct(3, symbols, LENGTH, kappa=k, **options(kind)) for k in (KAPPA, 20.0))
    prior = next(found["prior"] for found in exported()["models"] if found["kind"] == kind)
    with torch.no_grad():
        for number, row in enumerate(scaled.blocks[1].heads[0].query):
            row *= 1 if number == prior else 20 / KAPPA
    tokens = planted_case(3, symbols, LENGTH, seed=0).tokens
    np.testing.assert_allclose(scaled.predict(tokens), made.predict(tokens), atol=1e-8)
