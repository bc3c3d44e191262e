"""What the API pages do to signatures and examples."""

import numpy as np
from numpy.typing import ArrayLike
from sphinx.util.typing import stringify_annotation

from twoheads import markov
from twoheads.book import api
from twoheads.markov import scoring


def test_an_example_imports_what_it_takes_from_its_module_by_the_public_path():
    example = (
        ">>> from twoheads.markov import construct\n>>> np = 1\n>>> evaluate(construct(np))\nScore"
    )
    assert api.with_imports(example, "twoheads.markov.evaluate", scoring).splitlines() == [
        ">>> from twoheads.markov import construct, evaluate",
        *example.splitlines()[1:],
    ]
    whole = api.with_imports(">>> np.log(len([]))", "twoheads.markov.evaluate", scoring)
    assert whole == ">>> import numpy as np\n>>> np.log(len([]))"
    assert api.with_imports(">>> 1", "twoheads.markov", markov) == ">>> 1"


def test_an_array_keeps_its_name_inside_other_types():
    def shown(annotation):
        return api.shorten(stringify_annotation(annotation, "smart"))

    assert shown(dict[int, ArrayLike]).count("|") == 0
    assert shown(str | ArrayLike | None).split(" | ")[::2] == ["str", "None"]
    assert shown(np.ndarray | None) == "~numpy.ndarray | None"
