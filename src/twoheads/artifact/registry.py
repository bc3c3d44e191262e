"""The book's parts, and the one place from which ``artifact`` reaches up to what they define.

Modules are imported only as they are asked for, since two of the parts load torch.
"""

import pkgutil
from collections.abc import Iterator
from importlib import import_module
from types import ModuleType

PARTS = ("selection", "markov", "mixtures")


def claim_modules(part: str) -> Iterator[ModuleType]:
    """Every module of ``claims/PART``."""
    package = import_module(f"twoheads.claims.{part}")
    for each in pkgutil.iter_modules(package.__path__, f"{package.__name__}."):
        yield import_module(each.name)


def experiment_modules(part: str) -> Iterator[ModuleType]:
    """The part's ``experiments``, and then its claims, since a claim may bring its own."""
    yield import_module(f"twoheads.{part}.experiments")
    yield from claim_modules(part)


def parts_of(name: str) -> tuple[str, ...]:
    """Where to look for an experiment. Its name starts with its part."""
    return tuple(part for part in PARTS if name.startswith(part)) or PARTS
