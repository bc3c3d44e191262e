"""What makes a run's numbers the same in every process: threads, settings and generators."""

import hashlib
import random
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes longer than a tiny run, and only an import brings a new one."""
    return ThreadpoolController()


def one_thread() -> Any:
    """A context in which the numerical libraries use one thread."""
    return _thread_pools(len(sys.modules)).limit(limits=1)


@dataclass(frozen=True)
class TorchSettings:
    """The global settings that change torch's numbers, by default as in a new process."""

    dtype: str = "float32"
    gradients: bool = True
    device: str = "cpu"

    @classmethod
    def current(cls) -> "TorchSettings | None":
        """None until torch is imported."""
        if not (torch := sys.modules.get("torch")):
            return None
        dtype = str(torch.get_default_dtype()).removeprefix("torch.")
        return cls(dtype, torch.is_grad_enabled(), str(torch.get_default_device()))

    def apply(self) -> None:
        torch = import_module("torch")
        if self != self.current():
            torch.set_default_dtype(getattr(torch, self.dtype))
            torch.set_grad_enabled(self.gradients)
            torch.set_default_device(None if self.device == "cpu" else self.device)


@contextmanager
def torch_as(settings: TorchSettings | None) -> Iterator[None]:
    """Use these settings, if any, and afterwards undo whatever was set meanwhile."""
    before = TorchSettings.current() or TorchSettings()
    try:
        if settings:
            settings.apply()
        yield
    finally:
        if sys.modules.get("torch"):
            before.apply()


def draw_globally() -> list[int]:
    """A number from each global generator: Python's, NumPy's and, once it is imported, torch's."""
    drawn = [random.getrandbits(32), int(np.random.randint(2**31))]
    if torch := sys.modules.get("torch"):
        drawn.append(int(torch.randint(2**31, ())))
    return drawn


def seed_globally(drawn: list[int], label: str) -> None:
    """Seed each of those generators from its own number and the label."""
    digests = (hashlib.sha256(ascii((*each, label)).encode()) for each in enumerate(drawn))
    python, numpy, *torch = (int.from_bytes(each.digest()[:7]) for each in digests)
    random.seed(python)
    np.random.seed(numpy % 2**32)
    if torch:
        sys.modules["torch"].default_generator.manual_seed(torch[0])
