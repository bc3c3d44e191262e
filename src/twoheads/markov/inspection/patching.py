"""Change one thing inside a forward pass, and see what the model then predicts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from twoheads.errors import InputError, check_int, check_name
from twoheads.foreign import check_ours
from twoheads.markov.model import Head, Transformer
from twoheads.markov.task.counting import as_tokens

SITES = ("pattern", "from_tokens", "from_positions", "output")
Edit = Callable[[nn.Module, Tensor], Tensor]


@contextmanager
def hooked(modules: Iterable[nn.Module], hook: Callable[..., Any]) -> Iterator[None]:
    with ExitStack() as handles:
        for module in modules:
            handles.enter_context(module.register_forward_hook(hook))
        yield


def _modules(head: Head, site: str) -> list[nn.Module]:
    names = ("from_tokens", "from_positions") if site == "output" else (site,)
    return [getattr(head, name) for name in names if hasattr(head, name)]


def _mean(groups: np.ndarray) -> Edit:
    """At each position, the mean over the sequences that are in the same group there."""
    member = functional.one_hot(torch.from_numpy(groups))

    def edit(_: nn.Module, own: Tensor) -> Tensor:
        inside = member.to(own)
        means = torch.einsum("bng,...bnd->...gnd", inside / inside.sum(0).clamp(min=1), own)
        return torch.einsum("bng,...gnd->...bnd", inside, means)

    return edit


def _donated(model: Transformer, donors: np.ndarray, sites: list[nn.Module]) -> Edit:
    recorded: dict[nn.Module, Tensor] = {}
    with hooked(sites, lambda site, _, output: recorded.setdefault(site, output)):
        model.predict(donors)
    return lambda site, _: recorded[site]


def _turned(change: Tensor, rng: np.random.Generator) -> Tensor:
    """At each position, a vector as long as ``change`` that points in a random direction."""
    noise = torch.from_numpy(rng.standard_normal(change.shape[-3:])).to(change)
    return functional.normalize(noise, dim=-1) * change.norm(dim=-1, keepdim=True)


def patch(
    model: Transformer,
    tokens: ArrayLike,
    site: str = "pattern",
    by: str | ArrayLike = "mean",
    *,
    layer: int = 1,
    at: int | None = None,
    sham: int | None = None,
) -> np.ndarray:
    """What ``model.predict(tokens)`` gives when one part of a layer's heads is replaced.

    Args:
        model: One model, or a stack. It is left as it was.
        tokens: A sequence, or a batch ``[batch, position]``.
        site: ``"pattern"``, the attention weights; ``"from_tokens"``, what they read from the
            symbols' values; ``"from_positions"``, what they read from the value positions; or
            ``"output"``, the sum of these two routes.
        by: ``"mean"``, the site's mean over the batch at the same position; ``"symbol"``, its
            mean over the sequences that have the same symbol there; or other sequences, one for
            each of ``tokens``, whose site is copied.
        layer: The layer, counted from 1. Each of its heads is patched.
        at: Patch this position alone, and not all. The last is -1.
        sham: A seed, which makes the patch a control: each head's output moves exactly as far as
            the patch would move it, but in a random direction.

    The paper's layer 1 ignores the symbols, and the attention-only one lives on them:

    >>> from twoheads.markov import construct, patch
    >>> tokens, other = [0, 1, 1, 0, 1, 1], [0, 1, 1, 0, 0, 1]
    >>> for kind in ("one-head", "attention-only"):
    ...     print(patch(construct(2, kind=kind), tokens, by=other)[-1].round(2) + 0)
    [1. 0.]
    [0. 1.]
    """
    check_ours(model, Transformer)
    check_name("site", site, SITES)
    check_int("layer", layer, 1, len(model.blocks))
    array = as_tokens(tokens, model.architecture.symbols)
    length, start = array.shape[-1], int(model.architecture.start)
    heads = list(model.blocks[layer - 1].heads)
    sites = [module for head in heads for module in _modules(head, site)]
    if not sites:
        raise InputError(f"Layer {layer} has no value positions; patch another site.")
    rows = torch.full((length, 1), at is None)
    if at is not None:
        check_int("at", at, -length, length - 1)
        rows[at] = True
    rows = functional.pad(rows, (0, 0, start, 0))  # a start token is never patched
    if sham is not None:
        check_int("sham, which is a seed,", sham, 0)

    if isinstance(by, str):
        check_name("replacement", by, ("mean", "symbol"))
        batch = array.reshape(-1, length)
        if len(batch) == 1:
            raise InputError("The mean of one sequence is itself; give a batch of sequences.")
        groups = batch if by == "symbol" else np.zeros_like(batch)
        edit = _mean(np.pad(groups, [(0, 0), (start, 0)]))
    else:
        donors = as_tokens(by, model.architecture.symbols)
        if donors.shape != array.shape:
            raise InputError(
                f"by has the shape {donors.shape}; give it that of tokens, {array.shape}."
            )
        edit = _donated(model, donors, sites)

    def replace(module: nn.Module, _: Any, own: Tensor) -> Tensor:
        return torch.where(rows.to(own.device), edit(module, own), own)

    if sham is None:
        with hooked(sites, replace):
            return model.predict(array)

    rng = np.random.default_rng(sham)

    def pretend(head: Head, inputs: Any, outputs: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        own, weights = outputs
        with hooked(_modules(head, site), replace):
            patched, _ = head.forward(*inputs)  # not head(...), which would call this hook again
        return own + _turned(patched - own, rng), weights

    with hooked(heads, pretend):
        return model.predict(array)
