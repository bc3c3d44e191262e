"""Call, check and train a researcher's own model as it was written. Both parts do so from here.

A module is never copied, since a copy's closures and compiled code still call the original.
"""

import math
import random
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from twoheads.errors import InputError, RunError, check_int

Model = Callable[[Tensor], Any]
Factory = Callable[[], nn.Module]
ROUND_OFF = 1e-4  # a greater change in an output is no accident of arithmetic


def check_ours(model: object, kind: type) -> None:
    """Refuse any other model, for work that looks inside one of the book's."""
    if not isinstance(model, kind):
        raise InputError(
            f"This looks inside a {kind.__name__} of twoheads.{kind.__module__.split('.')[1]}, and "
            f"cannot look inside a {type(model).__name__}."
        )


@contextmanager
def borrowed(model: Model) -> Iterator[None]:
    """Evaluation mode and no gradients, and afterwards each submodule's own mode again."""
    if not callable(model) or isinstance(model, type):
        kind = f"the class {model.__name__}" if isinstance(model, type) else type(model).__name__
        several = isinstance(model, list) or hasattr(model, "seeds")
        hint = " Score one seed's model, such as trained.model[0]." * several
        raise InputError(f"The model must be a module or a function, not {kind}.{hint}")
    modes = []
    if isinstance(model, nn.Module):
        every = model.named_modules(remove_duplicate=False)
        modes = [(module, getattr(module, "training", False)) for _, module in every]
        _set_mode(model, False)
    try:
        with torch.no_grad():
            yield
    finally:
        for module, mode in modes:
            module.train(mode)  # a call, since a module may do more in it than set a flag


def _set_mode(module: nn.Module, training: bool) -> None:
    try:
        module.train(training)
    except NotImplementedError as error:
        raise InputError("An exported module cannot change its mode; give the original.") from error


def logits_of(model: Model, tokens: Tensor, **axes: int) -> Tensor:
    """The model's output on a copy of the tokens, which must have these axes and sizes."""
    held = chain(model.parameters(), model.buffers()) if isinstance(model, nn.Module) else iter(())
    try:
        output: Any = model(tokens.to(next(held, tokens).device, copy=True))
    except IndexError as error:
        raise InputError(
            f"The model raised an IndexError on {tokens.shape[1]} tokens from 0 to {tokens.max()}. "
            "Are its embeddings large enough?"
        ) from error
    output, shape = getattr(output, "logits", output), list(axes.values())
    wanted = f"logits [{', '.join(axes)}] of shape {shape}"
    if not hasattr(output, "shape"):
        raise InputError(f"The model returned a {type(output).__name__}; it must return {wanted}.")
    if list(output.shape) not in (shape, [1, *shape]):  # the second is a stack of one
        raise InputError(f"The model returned shape {list(output.shape)}; it must return {wanted}.")
    logits = as_tensor("logits", output)
    if logits.is_complex():
        raise InputError("The model returned complex numbers; logits must be real.")
    return logits.reshape(shape)


def as_tensor(name: str, array: Any) -> Tensor:
    """A tensor as it is, or a copy of an array of numbers."""
    try:
        return array if isinstance(array, Tensor) else torch.from_numpy(np.array(array))
    except (TypeError, ValueError, RuntimeError) as error:
        kind = type(array).__name__
        raise InputError(f"The {name} must be one array of numbers, not a {kind}.") from error


def checked(logits: Tensor) -> Tensor:
    """A copy of the logits in float64 on the CPU. One may be −∞, which rules its answer out."""
    logits = logits.detach().to("cpu", copy=True).double()  # a model may reuse its own memory
    if not logits.amax(-1).isfinite().all():
        cause = "NaN" if logits.isnan().any() else "+∞, or a row of nothing but −∞"
        raise InputError(f"The model's logits hold {cause}, so they cannot be scored.")
    return logits


def check_outputs(model: Model, tokens: Tensor, **axes: int) -> None:
    """Refuse a model that returns probabilities, or other logits when it is called again."""
    with borrowed(model):
        first, again = (checked(logits_of(model, tokens, **axes)) for _ in range(2))
    typical = first[first.isfinite()].abs().median().item()
    if not torch.allclose(first, again, rtol=ROUND_OFF, atol=ROUND_OFF * typical):
        raise InputError(
            "The model gives different logits for the same tokens. Turn off its dropout, as "
            "model.eval() does, and let it keep no state between calls."
        )
    # Probabilities that have been through bfloat16 sum to 1 only within about 1%.
    if first.min() >= 0 and first.std() > 0 and ((first.sum(-1) - 1).abs() < 0.02).all():
        raise InputError("The model returned probabilities; return logits, or their logarithm.")


@contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed the global generators of torch, NumPy and Python, and afterwards restore them."""
    check_int("The seed of a module", seed, 0, 2**32 - 1)
    with torch.random.fork_rng(), ExitStack() as restore:
        restore.callback(np.random.set_state, np.random.get_state())
        restore.callback(random.setstate, random.getstate())
        for set_seed in (torch.manual_seed, np.random.seed, random.seed):
            set_seed(seed)
        yield


def _make(factory: Factory) -> nn.Module:
    if isinstance(factory, nn.Module) or not callable(factory):
        raise InputError(
            "Each seed needs a fresh module. Give a function that makes one, such as "
            "lambda: MyModel()."
        )
    module = factory()
    if not isinstance(module, nn.Module):
        raise InputError(f"Training needs a torch module, not a {type(module).__name__}.")
    if not any(p.requires_grad for p in module.parameters()):
        raise InputError("The module has no parameters to train.")
    return module


def _cast(module: nn.Module, dtype: torch.dtype) -> None:
    """Change the one type that a module has. Of several, nothing says which may change."""
    held = chain(module.parameters(), module.buffers())
    kinds = {x.dtype for x in held if x.is_floating_point() or x.is_complex()}
    if {kind.to_real() for kind in kinds} == {dtype}:
        return
    if len(kinds) > 1 or any(kind.is_complex for kind in kinds):
        raise InputError(
            f"The module holds {' and '.join(sorted(map(str, kinds)))}, and {dtype} would make it "
            "another model. Leave dtype out, and it trains as it is."
        )
    module.to(dtype)


@contextmanager
def started(
    factory: Factory, seed: int, device: torch.device, dtype: str | None
) -> Iterator[tuple[nn.Module, nn.Module]]:
    """A module to train, and a twin with weights of its own. The seed fixes start and dropout."""
    with _seeded(seed):
        twin = _make(factory)
    with _seeded(seed):
        module = _make(factory)
        own, other = ({p.data.data_ptr() for p in each.parameters()} for each in (module, twin))
        if own & other - {0}:  # a lazy layer's weights have no address yet
            raise InputError(
                "Each seed needs a fresh module, and this function returns the same weights each "
                "time. Make them inside it, or use lambda: copy.deepcopy(module)."
            )
        for each in (module, twin):
            if dtype is not None:
                _cast(each, getattr(torch, dtype))
            _set_mode(each.to(device), True)
        try:
            yield module, twin
        except RunError as error:
            raise RunError(f"Seed {seed}: {error}") from error


def update(
    module: nn.Module, rules: Sequence[torch.optim.Optimizer], loss: Tensor, clip: float = math.inf
) -> None:
    """One step down the loss, with the gradient's norm cut to ``clip``."""
    module.zero_grad()
    if loss.requires_grad:
        loss.backward()
    if not (reached := [p for p in module.parameters() if p.grad is not None]):
        raise InputError(
            "No gradient reaches the module's parameters, so no weight would move. Its forward "
            "pass is detached, or calls the layers of another module, as a deep copy's closures do."
        )
    for p in reached:
        p.grad = p.grad.to_dense()  # type: ignore[union-attr]
    if not nn.utils.clip_grad_norm_(reached, clip).isfinite():
        raise RunError("Training diverged to NaN. Lower the learning rate.")
    for rule in rules:
        rule.step()


@contextmanager
def must_move(module: nn.Module) -> Iterator[None]:
    """Fail if the work inside leaves every weight exactly as it was."""

    def checksums() -> list[int]:
        weights = (p.data.cpu().flatten().contiguous() for p in module.parameters())
        return [zlib.crc32(weight.view(torch.uint8).numpy().data) for weight in weights]

    before = checksums()
    yield
    if checksums() == before:
        raise RunError(
            "No weight moved in training. The gradient is zero, or the learning rate is too small "
            "for the weights' precision."
        )
