"""What defines one run, checked before any work starts."""

import math
from dataclasses import dataclass
from numbers import Real

from twoheads.errors import InputError, check_int, parameter
from twoheads.mixtures.task import MAX_COMPONENTS

MAX_WIDTH = 10**15
SCALES = (1e-6, 10.0)  # below 1e-6 the margin is under float64's round-off
BIASES = (1e-3, 10.0)


def check_range(name: str, value: float, low: float, high: float) -> None:
    """Refuse anything but a number from ``low`` to ``high``."""
    if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:
        span = f"from {low:g} to {high:g}"
        raise InputError(f"{parameter(name)} must be a number {span}, not {value!r}.")


def check_width(width: float) -> None:
    """Refuse anything but a whole positive number, or infinity."""
    number = isinstance(width, Real) and not isinstance(width, bool)
    if not (number and (width == math.inf or (1 <= width <= MAX_WIDTH and width == int(width)))):
        span = f"from 1 to {MAX_WIDTH:g}, or inf"
        raise InputError(f"{parameter('width')} must be a whole number {span}, not {width!r}.")


@dataclass(frozen=True)
class Settings:
    """The arguments of :func:`run_flow`, with the default durations filled in."""

    components: int
    width: float
    bias: float
    scale: float
    seed: int
    t1: float
    t2: float
    t3: float | None = None
    tolerance: float = 1e-8
    rounding: float = 1e-4
    max_evaluations: int = 40_000

    def __post_init__(self) -> None:
        check_int("components", self.components, 2, MAX_COMPONENTS)
        check_width(self.width)
        check_range("bias", self.bias, *BIASES)
        check_range("scale", self.scale, *SCALES)
        check_int("seed", self.seed, 0)
        check_range("t1", self.t1, 0, 1e12)
        check_range("t2", self.t2, 0, 1e12)
        if self.t3 is not None:
            check_range("t3", self.t3, 0, 1e40)
        check_range("tolerance", self.tolerance, 1e-12, 1e-3)
        check_range("rounding", self.rounding, 1e-8, 1e-2)
        check_int("max_evaluations", self.max_evaluations, 1)

    def describe(self) -> str:
        """The setting in the book's symbols."""
        width = "∞" if math.isinf(self.width) else f"{int(self.width):,}"
        seed = "" if math.isinf(self.width) else f", seed {self.seed}"
        return f"K = {self.components}, m = {width}, b = {self.bias:g}, ω = {self.scale:g}{seed}"
