"""Under nbval, each figure must also plot its published data, from published runs alone."""

import os

from twoheads.artifact import experiment, plots

# Several kernels and test workers run side by side.
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(name, "1")


def pytest_configure(config):
    if config.getoption("--nbval"):
        os.environ[plots.CHECK] = str(config.rootpath)
        os.environ[experiment.PUBLISHED_ONLY] = "1"
