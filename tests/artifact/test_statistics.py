import math

import numpy as np
import pytest
from scipy import stats

from twoheads.artifact import statistics
from twoheads.artifact.statistics import line, power_law, quantile, share


@pytest.mark.parametrize(("count", "total"), [(0, 7), (3, 16), (10, 10)])
def test_wilsons_ends_are_the_roots_of_the_score_test(count, total):
    found, z2 = share(np.arange(total) < count), 1.959964**2 / total
    roots = np.roots([1 + z2, -2 * count / total - z2, (count / total) ** 2])
    assert [found.low, found.high] == pytest.approx(sorted(roots), abs=1e-7)


@pytest.mark.parametrize("level", [0.1, 0.5, 0.75])
@pytest.mark.parametrize("total", [1, 5, 6, 16, 101])
def test_a_quantiles_interval_is_scipys(total, level):
    values = np.random.default_rng(total).standard_cauchy(total)
    found = quantile(values, level)
    low, high = stats.quantile_test(values, p=level).confidence_interval()
    assert found.low == (-math.inf if math.isnan(low) else low)
    assert found.high == (math.inf if math.isnan(high) else high)
    assert found.value == pytest.approx(np.percentile(values, 100 * level))


def test_five_runs_give_a_median_no_interval():
    assert str(quantile([5, 1, 4, 2, 3])) == "3 (5 runs; no finite 95% interval)"


def test_a_line_worked_on_paper():
    assert vars(line([0, 1, 2], [0, 3, 3])) == pytest.approx(
        {"slope": 1.5, "intercept": 0.5, "residual": 1}
    )


def test_an_exponents_interval_covers_it_19_times_in_20():
    rng = np.random.default_rng(0)
    fits = [
        power_law({m: m**-0.5 * rng.lognormal(size=4) for m in (10, 100, 1000)}) for _ in range(400)
    ]
    assert np.mean([fit.low < -0.5 < fit.high for fit in fits]) == pytest.approx(0.95, abs=0.03)
    assert math.isnan(power_law({10: [1.0, 2.0, 3.0], 100: [0.0]}).exponent)


def test_the_intervals_of_a_mean_and_of_a_ratio_cover_the_truth():
    rng = np.random.default_rng(0)
    means = [statistics.mean(rng.normal(3, 2, 6)) for _ in range(400)]
    assert 0.92 < np.mean([each.low < 3 < each.high for each in means]) < 0.98
    counts = rng.binomial(80, [0.3, 0.1], (400, 2))
    ratios = [statistics.ratio(*(statistics.Share(n, 80, 0, 1) for n in pair)) for pair in counts]
    assert 0.92 < np.mean([each.low < 3 < each.high for each in ratios]) < 0.99
    assert (
        statistics.ratio(statistics.Share(0, 80, 0, 1), statistics.Share(30, 80, 0, 1)).high < 0.5
    )
