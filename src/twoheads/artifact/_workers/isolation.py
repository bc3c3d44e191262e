"""What makes a run's numbers the same in every process: threads, settings and generators."""

import random
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding them takes longer than a tiny run, and only an import brings a new one."""
    return ThreadpoolController()


def torch_settings() -> tuple[Any, ...] | None:
    """The global settings that change torch's numbers, or None until torch is imported."""
    if not (torch := sys.modules.get("torch")):
        return None
    return torch.get_default_dtype(), torch.is_grad_enabled(), str(torch.get_default_device())


def set_torch(settings: tuple[Any, ...] | None) -> None:
    """Take over these settings, or with None those of a new process."""
    if settings != torch_settings():
        import torch

        dtype, gradients, device = settings or (torch.float32, True, "cpu")
        torch.set_default_dtype(dtype)
        torch.set_grad_enabled(gradients)
        torch.set_default_device(None if device == "cpu" else device)


@contextmanager
def isolated() -> Iterator[None]:
    """Use one thread, and afterwards undo whatever was set in torch meanwhile."""
    before = torch_settings()
    try:
        with _thread_pools(len(sys.modules)).limit(limits=1):
            yield
    finally:
        set_torch(before)


def draw_globally() -> list[int]:
    """A number from each global generator: Python's, NumPy's and, once it is imported, torch's."""
    drawn = [random.getrandbits(32), int(np.random.randint(2**31))]
    if torch := sys.modules.get("torch"):
        drawn.append(int(torch.randint(2**31, ())))
    return drawn


def seed_globally(drawn: list[int], label: str) -> None:
    """Seed each of those generators from its own number and the label."""
    python, numpy, *torch = (zlib.crc32(f"{i} {n} {label}".encode()) for i, n in enumerate(drawn))
    random.seed(python)
    np.random.seed(numpy)
    if torch:
        sys.modules["torch"].default_generator.manual_seed(torch[0])
