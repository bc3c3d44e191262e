"""Every notebook gives its committed outputs and plots its published data, from published runs."""

import committed
import joblib
import pytest

from twoheads.artifact import paths


def test_the_notebooks_give_what_is_committed():
    if found := list(committed.differences(paths.ROOT, workers=min(joblib.cpu_count(), 8))):
        cure = "If that is meant, run `twoheads book --update`."
        pytest.fail("\n".join([*found, cure]), pytrace=False)
