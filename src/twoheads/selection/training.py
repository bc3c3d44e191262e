"""Full-batch Adam: on all seeds of our model at once, or on any module, a seed at a time."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from twoheads.devices import dtype_name, resolve
from twoheads.errors import InputError, RunError, check_int, check_name, check_positive
from twoheads.foreign import Factory, logits_of, must_move, started, update
from twoheads.progress import Advance, progress_bar
from twoheads.selection.model import DTYPES, Architecture, Transformer, accuracy, leads
from twoheads.selection.task import Task
from twoheads.stacks import as_seeds
from twoheads.tables import html_table

LOSSES = ("cross-entropy", "bounded")
EVERY = 20  # steps between two looks at the accuracy
MEMORY, AT_REST = 2e9, 0.45e9  # bytes: that a process may take, and that it holds before training
BETAS = (0.9, 0.99)
Plan = list[tuple[float, float]]  # for each step, the learning rate and the loss's q


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """Trained models, one for each seed, in float64 on the CPU.

    Modules of your own come as lists, in evaluation mode, with the type and device they trained on.
    """

    seeds: tuple[int, ...]
    model: Any
    """The weights after the last step. ``model[i]`` is the model of ``seeds[i]``."""
    best_model: Any
    """The weights at each seed's most accurate moment."""
    final: Tensor
    """The accuracy of ``model``, for each seed."""
    best: Tensor
    """The accuracy of ``best_model``, for each seed."""
    history: Tensor
    """The accuracy at every twentieth step and at the end, [moment, seed]."""

    def _name(self) -> str:
        ours = isinstance(self.model, Transformer)
        return str(self.model.architecture) if ours else type(self.model[0]).__name__

    def __repr__(self) -> str:
        return (
            f"Training({len(self.seeds)} seeds; {self._name()}; final accuracy "
            f"{self.final.min():.1%} to {self.final.max():.1%}, best {self.best.max():.1%})"
        )

    def _repr_html_(self) -> str:
        scores = zip(self.seeds, self.final, self.best, strict=True)
        rows = [(seed, f"{final:.1%}", f"{best:.1%}") for seed, final, best in scores]
        return html_table(rows, ("Seed", "Final accuracy", "Best accuracy"), self._name())


def losses(logits: Tensor, answers: Tensor, q: float) -> Tensor:
    """Each model's mean of (1 − p^q)/q, for the answer's probability p. q = 0 is cross-entropy."""
    log_p = logits.mT.log_softmax(1).gather(1, answers.expand(len(logits), 1, -1))[:, 0]
    return -(torch.expm1(q * log_p) / q if q else log_p).mean(1)


def train(
    task: Task,
    architecture: Architecture | Factory,
    *,
    seeds: int | Sequence[int] = range(16),
    steps: int = 1000,
    rate: float = 0.01,
    decay: bool = False,
    loss: str = "cross-entropy",
    q: tuple[float, float] = (0.5, 0.9),
    device: str = "cpu",
    dtype: str | torch.dtype | None = None,
    progress: bool | None = None,
) -> Training:
    """Train one model for each seed. No seed's weights depend on the others in the stack.

    ``seeds`` lists them, or counts them from 0. ``dtype`` is a name or a ``torch.dtype``.
    Without it our models train in float32, and yours with the types that it has.
    With ``decay`` the learning rate falls linearly from ``rate`` to zero.
    The ``"bounded"`` loss is (1 − p^q)/q, with q moving linearly between the two given values.
    Accuracies are scored in float64, so that rounding cannot break a tie in a model's favour.

    In place of an architecture, give a function that makes a fresh module, of the kind that
    :func:`accuracy` takes. It gets the same inputs, loss and optimiser, and is scored as it is.
    ``progress`` shows a bar on standard error, by default only for such a module.
    A stack of our models that would take the process over 2 GB is refused, and a run in which no
    weight moved is an error.

    >>> from twoheads.selection import Architecture, cycle, endpoint_task, train
    >>> shape = Architecture(heads=2, width=8, residual=True, norm=True)
    >>> train(endpoint_task(cycle(3)), shape, seeds=range(4), steps=200).final.max().item()
    1.0
    """
    if not isinstance(task, Task):
        raise InputError("Give a task first: train(endpoint_task(graph), lambda: MyModel()).")
    seeds, kind = as_seeds(seeds), "float32" if dtype is None else dtype_name(dtype, DTYPES)
    check_int("The number of steps", steps, 1)
    check_positive("The learning rate", rate)
    check_name("loss", loss, LOSSES)
    if len(q) != 2 or not all(0 < value <= 1 for value in q):
        raise InputError(f"q must be two numbers above 0 and at most 1, not {q!r}.")
    where, ours = resolve(device, kind), isinstance(architecture, Architecture)
    powers = [q[0] + (q[1] - q[0]) * n / steps if loss == "bounded" else 0 for n in range(steps)]
    plan = [(rate * (1 - n / steps) if decay else rate, power) for n, power in enumerate(powers)]
    shown = not ours if progress is None else progress
    with progress_bar("Training", steps * len(seeds), shown) as advance:
        if isinstance(architecture, Architecture):
            check_fits(task, architecture, len(seeds), kind)
            length = task.tokens.shape[1]
            stack = Transformer(task.vertices, architecture, length=length, seeds=seeds, dtype=kind)
            return _train_stack(task, stack.to(where), seeds, plan, advance)
        runs = []
        for seed in seeds:
            with started(architecture, seed, where, None if dtype is None else kind) as pair:
                runs.append((*pair, _train_module(task, *pair, plan, advance)))
    models, kept, curves = map(list, zip(*runs, strict=True))
    history, best = torch.stack(curves, 1), torch.cat([accuracy(each, task) for each in kept])
    return Training(tuple(seeds), models, kept, history[-1], best, history)


def _train_module(
    task: Task, module: nn.Module, kept: nn.Module, plan: Plan, advance: Advance
) -> Tensor:
    """The module's accuracy at each look. ``kept`` gets the weights of the best one."""
    history = [accuracy(module, task)]
    kept.load_state_dict(module.state_dict())
    optimiser = torch.optim.Adam(module.parameters(), betas=BETAS)
    with must_move(module):
        for step, (rate, q) in enumerate(plan, 1):
            logits = logits_of(module, task.tokens, input=len(task), vertex=task.vertices)
            optimiser.param_groups[0]["lr"] = rate
            update(module, [optimiser], losses(logits[None], task.answers.to(logits.device), q)[0])
            advance(1)
            if step % EVERY == 0 or step == len(plan):
                history.append(accuracy(module, task))
                if history[-1] == max(history):
                    kept.load_state_dict(module.state_dict())
    module.eval().zero_grad()
    kept.eval()
    return torch.cat(history)


def _memory(task: Task, shape: Architecture, seeds: int, dtype: str) -> float:
    """The bytes that training a stack adds to the process at its peak, a little overestimated."""
    length, number = task.tokens.shape[1], getattr(torch, dtype).itemsize
    with torch.device("meta"):
        weights = Transformer(task.vertices, shape, length=length, seeds=None).size
    rows = shape.heads * (task.vertices + 3 + length)
    # Each of these is held a few times over, for the backward pass and as a gradient.
    per_input = 2.5 * rows + 8 * shape.heads * length + 4 * task.vertices
    per_input += 4.5 * shape.width + 3.5 * shape.mlp
    tables = 4 * rows * shape.width
    # A weight has a gradient, Adam's two moments, its best value so far, and passing copies.
    step = number * (6.5 * weights + tables + len(task) * per_input)
    return seeds * max(step, 20 * weights)  # the end holds two models in float64


def check_fits(task: Task, shape: Architecture, seeds: int, dtype: str = "float32") -> None:
    """Refuse a stack of this many seeds if training it would take the process over 2 GB."""
    if (needed := AT_REST + _memory(task, shape, seeds, dtype)) > MEMORY:
        raise InputError(
            f"Training {seeds:,} × ({shape}) on {len(task):,} inputs would not fit in 2 GB: it "
            f"takes about {math.ceil(needed / 1e8) / 10:,} GB. Use fewer seeds at a time, a "
            "smaller model or a smaller graph."
        )


def _train_stack(
    task: Task, model: Transformer, seeds: Sequence[int], plan: Plan, advance: Advance
) -> Training:
    where, steps = model.readout.device, len(plan)
    tokens, answers = task.tokens.to(where), task.answers.to(where)
    fused = where.type in ("cpu", "cuda")
    optimiser = torch.optim.Adam(model.parameters(), betas=BETAS, fused=fused)
    kept, history = copy.deepcopy(model).requires_grad_(False), []
    record = torch.full((len(seeds),), -1, device=where)

    with must_move(model):
        for step in range(steps + 1):
            logits = model(tokens).logits  # without the activations, which take memory
            if step % EVERY == 0 or step == steps:
                right = (leads(logits.detach(), answers) > 0).sum(1)
                better, record = right >= record, torch.maximum(right, record)
                for old, new in zip(kept.parameters(), model.parameters(), strict=True):
                    old[better] = new.detach()[better]
                history.append(right.cpu().double() / len(task))
            if step < steps:
                optimiser.param_groups[0]["lr"], q = plan[step]
                optimiser.zero_grad()
                losses(logits, answers, q).sum().backward()
                optimiser.step()
                advance(len(seeds))

    finite = logits.isfinite().flatten(1).all(1).tolist()
    if diverged := [seed for seed, fine in zip(seeds, finite, strict=True) if not fine]:
        raise RunError(f"Training diverged to NaN for seeds {diverged}. Lower the learning rate.")
    model.zero_grad()
    del optimiser, logits  # to make room for the copies in float64
    model, kept = model.cpu().double().requires_grad_(False), kept.cpu().double()
    final, best = accuracy(model, task), accuracy(kept, task)
    return Training(tuple(seeds), model, kept, final, best, torch.stack(history))
