"""Errors whose message is one line for the user, and the checks that raise them."""

import difflib
import math
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from numbers import Integral, Real

__all__ = ["InputError", "check_int"]


class InputError(ValueError):
    """Bad input. The message names the cause and the cure; the command line exits with 2."""


class RunError(RuntimeError):
    """Work on good input failed. The message says what failed; the command line exits with 1."""


def _keyword(name: str, value: object) -> str:
    return name if value is None else f"{name}={value!r}"


SPELLING: ContextVar[Callable[[str, object], str | None]] = ContextVar("spelling", default=_keyword)


def parameter(name: str, value: object = None) -> str:
    """A parameter for a message, as its user writes it. A command sets ``SPELLING`` to its flags.

    >>> parameter("jobs"), parameter("columns", (2, 3))
    ('jobs', 'columns=(2, 3)')
    """
    return SPELLING.get()(name, value) or _keyword(name, value)


def check_int(name: str, value: object, low: int, high: int | None = None) -> None:
    """Refuse anything but a whole number from ``low`` to ``high``."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and low <= int(str(value)) <= (math.inf if high is None else high)):
        span = f"of at least {low:,}" if high is None else f"from {low:,} to {high:,}"
        raise InputError(f"{parameter(name)} must be a whole number {span}, not {value!r}.")


def check_positive(name: str, value: object) -> None:
    """Refuse anything but a finite number above zero."""
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{parameter(name)} must be a finite number above 0, not {value!r}.")


def check_name(kind: str, name: str, known: Iterable[str]) -> None:
    """Refuse an unknown name, and suggest the nearest known one."""
    known = list(known)
    if name not in known:
        nearest = difflib.get_close_matches(str(name), known, n=1, cutoff=0)
        hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
        raise InputError(f"There is no {kind} {name!r}.{hint}")
