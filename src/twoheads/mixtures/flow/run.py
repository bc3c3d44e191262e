"""The three-stage gradient flow, and training of all weights together."""

import math
from collections.abc import Iterator

import numpy as np

from twoheads.errors import check_int
from twoheads.mixtures.flow.attention import draw_factor, score_matrix
from twoheads.mixtures.flow.margin import max_margin
from twoheads.mixtures.flow.report import Flow
from twoheads.mixtures.flow.stages import train_attention, train_both, train_readouts
from twoheads.mixtures.flow.trajectory import Trajectory
from twoheads.mixtures.settings import Settings, check_range
from twoheads.mixtures.task import MAX_COMPONENTS, Array
from twoheads.progress import progress_bar

SAMPLES = 40  # intervals in each of the first two stages
PER_DECADE = 4
EARLY_ROUNDING = 1e-4  # of ``rounding``: stages 1 and 2 are short enough for a sharper corner


def run_flow(
    components: int,
    width: float = 1024,
    *,
    bias: float = 0.1,
    scale: float = 0.1,
    seed: int = 0,
    t1: float | None = None,
    t2: float | None = None,
    t3: float | None = None,
    tolerance: float = 1e-8,
    rounding: float = 1e-4,
    max_evaluations: int = 40_000,
    progress: bool = False,
) -> Flow:
    """Train the readouts, then the attention, then the readouts again, by gradient flow.

    Args:
        components: K, from 2 to 32.
        width: m, a whole number or ``math.inf``. It does not affect the cost.
        bias: b, the fixed bias of both ReLUs, from 0.001 to 10.
        scale: ω, from 1e-6 to 10. The initial attention weights have variance ω²/m.
        seed: Picks the initial attention weights.
        t1: The duration of stage 1; by default 4K.
        t2: The duration of stage 2; by default 20K. With 0, attention is never trained.
        t3: The duration of stage 3; by default the first power of ten past 1e8/γ², and at
            least 1e14.
        tolerance: The solvers' relative tolerance.
        rounding: The width δ of the softplus that rounds the ReLU's corner in stage 3. The
            first two stages use δ/10,000.
        max_evaluations: A stage has stalled after this many gradients (stage 2, whose gradients
            cost more, after a fifth of them), and the outcome is then ``"inconclusive"``.
        progress: Whether to show a bar on standard error, which moves after each stage.

    >>> import math
    >>> from twoheads.mixtures import run_flow
    >>> flow = run_flow(3, width=math.inf)
    >>> flow
    Flow(K = 3, m = ∞, b = 0.1, ω = 0.1: learned)
    >>> print(f"{flow.risk[0]:.4f} {flow.separation:.5f} {flow.margin:.5f}")
    0.4424 0.00518 0.00211
    >>> run_flow(3, width=math.inf, t2=0).outcome
    'not learned'
    """
    check_int("components", components, 2, MAX_COMPONENTS)
    t1, t2 = 4.0 * components if t1 is None else t1, 20.0 * components if t2 is None else t2
    settings = Settings(
        components, width, bias, scale, seed, t1, t2, t3, tolerance, rounding, max_evaluations
    )
    stages = []
    with progress_bar("Flow", 3, progress) as advance:
        for stage in _stages(settings, draw_factor(components, width, seed), even_grid(t2)):
            stages.append(stage)
            advance(1)
    return Flow(settings, tuple(stages))


def staged(settings: Settings, factor: Array, attention_times: Array | None = None) -> Flow:
    """Run the stages from this Gram factor, sampling stage 2 evenly or at the times given."""
    times = even_grid(settings.t2) if attention_times is None else attention_times
    return Flow(settings, tuple(_stages(settings, factor, times)))


def _stages(settings: Settings, factor: Array, attention_times: Array) -> Iterator[Trajectory]:
    """Each stage in turn, until one stalls."""
    sharp = settings.rounding * EARLY_ROUNDING
    zeros = np.zeros((2, 2 * settings.components))
    yield (first := train_readouts(settings, zeros, factor, even_grid(settings.t1), sharp))
    if not first.finished:
        return
    readouts = first.readouts[-1]
    second, factor = train_attention(settings, readouts, factor, attention_times, sharp)
    yield second
    if not second.finished:
        return
    duration = settings.t3
    if duration is None:
        margin = max_margin(second.inputs, score_matrix(factor, settings.scale)).value
        duration = 10.0 ** max(14, math.ceil(8 - 2 * math.log10(margin or 1.0)))
    yield train_readouts(settings, readouts, factor, log_grid(duration), settings.rounding)


def train_together(
    components: int,
    width: float = 1024,
    *,
    bias: float = 0.1,
    scale: float = 0.1,
    seed: int = 0,
    duration: float = 1e4,
    tolerance: float = 1e-8,
    rounding: float = 1e-3,
    max_evaluations: int = 40_000,
) -> Trajectory:
    """Train the readouts and the attention at once, from the start that :func:`run_flow` uses.

    The arguments are those of :func:`run_flow`, with one ``duration`` for the three. The solver is
    explicit, and gates slide here, so the default ``rounding`` is wider.

    >>> import math
    >>> from twoheads.mixtures import train_together
    >>> run = train_together(2, width=math.inf)
    >>> run.finished, bool(run.risk[-1] < 1e-3)
    (True, True)
    """
    settings = Settings(
        components, width, bias, scale, seed, 0, 0, None, tolerance, rounding, max_evaluations
    )
    check_range("duration", duration, 0, 1e12)
    times = log_grid(duration, per_decade=16, first=-2)
    return train_both(settings, draw_factor(components, width, seed), times)


def even_grid(duration: float) -> Array:
    """Evenly spaced times from 0; a stage of no duration has the one sample."""
    return np.linspace(0.0, duration, SAMPLES + 1 if duration else 1)


def log_grid(duration: float, per_decade: int = PER_DECADE, first: int = 0) -> Array:
    """0, then times evenly spaced in their logarithm from 10 ** ``first``, then the duration."""
    powers = 10.0 ** (np.arange(first * per_decade, 40 * per_decade) / per_decade)
    return np.unique([0.0, *powers[powers < duration * (1 - 1e-9)], duration])
