"""The torch device that training runs on."""

import torch

from twoheads.errors import InputError


def resolve(name: str | torch.device) -> torch.device:
    """Return the device, after checking that a tensor can go there and come back."""
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"The torch device {str(name)!r} is not available here. Use 'cpu', or install a "
            "build of torch that supports it."
        ) from error
    return device
