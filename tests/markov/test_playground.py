import json

import numpy as np

from twoheads.markov import construct
from twoheads.markov.playground import LENGTH, SYMBOLS, export


def test_the_export_is_small_and_kappa_scales_only_the_last_query():
    data = export()
    assert len(json.dumps(data, allow_nan=False)) < 300_000
    unit, sharp = (construct(3, SYMBOLS, LENGTH, kappa=k).state_dict() for k in (1.0, 50.0))
    assert [name for name in unit if not unit[name].equal(sharp[name])] == [
        "blocks.1.heads.0.query"
    ]
    query = np.zeros((6 * SYMBOLS + 3,) * 2)
    for row, column, value in data["orders"]["3"]["layers"][1]["query"]:
        query[row, column] = 50 * value
    np.testing.assert_array_equal(query, sharp["blocks.1.heads.0.query"])
