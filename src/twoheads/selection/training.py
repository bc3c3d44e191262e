"""Full-batch Adam on all seeds at once."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from twoheads.devices import resolve
from twoheads.errors import InputError, RunError, check_int, check_name, check_positive
from twoheads.selection.model import Architecture, Transformer, accuracy, leads
from twoheads.selection.task import Task

LOSSES = ("cross-entropy", "bounded")
EVERY = 20  # steps between two looks at the accuracy
MAX_ACTIVATIONS = 40_000_000  # numbers in one forward pass, which keeps a step within 2 GB


@dataclass(frozen=True, eq=False, repr=False)
class Training:
    """Trained models, one for each seed, in float64 on the CPU."""

    seeds: tuple[int, ...]
    model: Transformer
    """The weights after the last step."""
    best_model: Transformer
    """The weights at each seed's most accurate moment."""
    final: Tensor
    """The accuracy of ``model``, for each seed."""
    best: Tensor
    """The accuracy of ``best_model``, for each seed."""
    history: Tensor
    """The accuracy at every twentieth step and at the end, [moment, seed]."""

    def __repr__(self) -> str:
        return (
            f"Training({len(self.seeds)} seeds; {self.model.architecture}; final accuracy "
            f"{self.final.min():.1%} to {self.final.max():.1%}, best {self.best.max():.1%})"
        )

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><td>{seed}</td><td>{final:.1%}</td><td>{best:.1%}</td></tr>"
            for seed, final, best in zip(self.seeds, self.final, self.best, strict=True)
        )
        return (
            f"<table><caption>{self.model.architecture}</caption><tr><th>seed</th>"
            f"<th>final accuracy</th><th>best accuracy</th></tr>{rows}</table>"
        )


def losses(logits: Tensor, answers: Tensor, q: float) -> Tensor:
    """Each model's mean of (1 − p^q)/q, for the answer's probability p. q = 0 is cross-entropy."""
    log_p = logits.mT.log_softmax(1).gather(1, answers.expand(len(logits), 1, -1))[:, 0]
    return -(torch.expm1(q * log_p) / q if q else log_p).mean(1)


def train(
    task: Task,
    architecture: Architecture,
    *,
    seeds: Sequence[int] = range(16),
    steps: int = 1000,
    rate: float = 0.01,
    loss: str = "cross-entropy",
    q: tuple[float, float] = (0.5, 0.9),
    device: str = "cpu",
    dtype: torch.dtype = torch.float32,
) -> Training:
    """Train one model for each seed. No seed's weights depend on the others in the stack.

    The ``"bounded"`` loss is (1 − p^q)/q, with q moving linearly between the two given values.
    Accuracies are scored in float64, so that rounding cannot break a tie in a model's favour.

    >>> from twoheads.selection import cycle, endpoint_task
    >>> shape = Architecture(heads=2, width=8, residual=True, norm=True)
    >>> train(endpoint_task(cycle(3)), shape, seeds=range(4), steps=200).final.max().item()
    1.0
    """
    check_int("The number of steps", steps, 1)
    check_positive("The learning rate", rate)
    check_name("loss", loss, LOSSES)
    if len(q) != 2 or not all(0 < value <= 1 for value in q):
        raise InputError(f"q must be two numbers above 0 and at most 1, not {q!r}.")
    per_input = architecture.heads * task.vertices + architecture.width + architecture.mlp
    if len(seeds) * len(task) * per_input > MAX_ACTIVATIONS:
        raise InputError(
            f"{len(task):,} inputs on {task.vertices:,} vertices with {len(seeds)} seeds would "
            "not fit in 2 GB. Use fewer seeds or a smaller graph."
        )
    where = resolve(device)
    length = task.tokens.shape[1]
    model = Transformer(task.vertices, architecture, length=length, seeds=seeds, dtype=dtype)
    model.to(where)
    tokens, answers = task.tokens.to(where), task.answers.to(where)
    fused = where.type in ("cpu", "cuda")
    optimiser = torch.optim.Adam(model.parameters(), rate, betas=(0.9, 0.99), fused=fused)
    kept, history = copy.deepcopy(model).requires_grad_(False), []
    record = torch.full((len(seeds),), -1, device=where)

    for step in range(steps + 1):
        logits = model(tokens).logits
        if step % EVERY == 0 or step == steps:
            right = (leads(logits.detach(), answers) > 0).sum(1)
            better, record = right >= record, torch.maximum(right, record)
            for old, new in zip(kept.parameters(), model.parameters(), strict=True):
                old[better] = new.detach()[better]
            history.append(right.cpu().double() / len(task))
        if step < steps:
            now = q[0] + (q[1] - q[0]) * step / steps if loss == "bounded" else 0
            optimiser.zero_grad()
            losses(logits, answers, now).sum().backward()
            optimiser.step()

    finite = logits.isfinite().flatten(1).all(1).tolist()
    if diverged := [seed for seed, fine in zip(seeds, finite, strict=True) if not fine]:
        raise RunError(f"Training diverged to NaN for seeds {diverged}. Lower the learning rate.")
    model.zero_grad()
    model, kept = model.cpu().double().requires_grad_(False), kept.cpu().double()
    final, best = accuracy(model, task), accuracy(kept, task)
    return Training(tuple(seeds), model, kept, final, best, torch.stack(history))
