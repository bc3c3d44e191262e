"""In both parts, a researcher's module is trained and scored as it was written, or refused."""

import copy
import random
from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from twoheads import InputError, markov, selection
from twoheads.errors import RunError
from twoheads.markov import bottleneck, mechanism
from twoheads.markov.training.loop import batches

TASK = selection.endpoint_task(selection.cycle(3))
RECIPE = markov.Recipe(1, symbols=3, length=5, steps=4, rate=100, optimiser="adam")
TOKENS = torch.tensor([[0, 1, 2, 0], [2, 2, 1, 0]])

pytestmark = pytest.mark.filterwarnings("ignore:.*torch.jit")


class Sums(nn.Module):
    """Causal, with three outputs at each position or at the last."""

    def __init__(self, last: bool):
        super().__init__()
        self.embed, self.read, self.last = nn.Embedding(6, 4), nn.Linear(4, 3), last
        self.inner = nn.Identity()

    def forward(self, tokens):
        logits = self.read(self.inner(self.embed(tokens).cumsum(1)))
        return logits[:, -1] if self.last else logits


class Markov:
    last = False

    def train(self, make, **options):
        return markov.train(RECIPE, model=partial(make, False), progress=False, **options)

    def score(self, model):
        return markov.evaluate(model, 1, 3, 5).excess

    def longhand(self, model):
        adam = torch.optim.Adam(model.parameters(), betas=(0.9, 0.99))
        for step, (x, y) in zip(range(4), batches(RECIPE, 0), strict=False):
            adam.param_groups[0]["lr"] = 0.3 * (step + 1) / 50 * min(1, (4 - step) / 1.6)
            adam.zero_grad()
            nn.functional.cross_entropy(model(x).mT, y.argmax(-1)).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1)
            adam.step()


class Selection:
    last = True

    def train(self, make, seeds=1, **options):
        make = partial(make, True)
        return selection.train(TASK, make, seeds=seeds, steps=4, progress=False, **options)

    def score(self, model):
        return selection.margins(model, TASK).tolist()

    def longhand(self, model):
        adam = torch.optim.Adam(model.parameters(), 0.01, betas=(0.9, 0.99))
        for _ in range(4):
            adam.zero_grad()
            nn.functional.cross_entropy(model(TASK.tokens), TASK.answers).backward()
            adam.step()


@pytest.fixture(params=[Markov, Selection], ids=["markov", "selection"])
def part(request):
    return request.param()


def holding(inner):
    def make(last):
        model = Sums(last)
        model.inner = inner()
        return model

    return make


def wrapped(wrap):
    def make(last):
        model = Sums(last)
        model.forward = wrap(model.forward)
        return model

    return make


def then(change):
    return wrapped(lambda forward: lambda tokens: change(forward(tokens)))


class Rotary(nn.Module):
    def __init__(self):
        super().__init__()
        self.turn = nn.Parameter(torch.randn(4, dtype=torch.complex64))
        self.register_buffer("table", torch.polar(torch.ones(4), torch.arange(1.0, 5)))

    def forward(self, h):
        return (h * self.turn * self.table).imag


class Precise(nn.Linear):
    def __init__(self):
        super().__init__(4, 4, dtype=torch.float64)

    def forward(self, h):
        return super().forward(h.double()).float()


class Folded(nn.Module):
    """Like an adapter, it holds its trained part fixed while it is in evaluation mode."""

    def __init__(self):
        super().__init__()
        self.gain, self.folded = nn.Parameter(torch.ones(4)), False

    def train(self, mode=True):
        self.folded = not mode
        return super().train(mode)

    def forward(self, h):
        return h * (self.gain.detach() if self.folded else self.gain)


AS_WRITTEN = {
    "closure": then(lambda logits: 2 * logits),
    "compiled forward": wrapped(lambda forward: torch.compile(forward, backend="eager")),
    "compiled module": lambda last: torch.compile(Sums(last), backend="eager"),
    "scripted": lambda last: torch.jit.script(Sums(last)),
    "traced": lambda last: torch.jit.trace(Sums(last), TOKENS),
    "complex": holding(Rotary),
    "mixed": holding(Precise),
    "float64": lambda last: Sums(last).double(),
    "lazy": holding(lambda: nn.LazyLinear(4)),
    "own modes": holding(Folded),
    "weight norm": holding(lambda: nn.utils.weight_norm(nn.Linear(4, 4))),
}


@pytest.mark.filterwarnings("ignore:.*weight_norm")
@pytest.mark.parametrize("kind", AS_WRITTEN)
def test_a_module_trains_as_in_a_plain_loop(part, kind):
    run = part.train(AS_WRITTEN[kind])
    torch.manual_seed(0)
    model = AS_WRITTEN[kind](part.last)
    part.longhand(model)
    torch.testing.assert_close(run.model[0].state_dict(), model.state_dict(), rtol=0, atol=1e-5)
    np.testing.assert_allclose(part.score(run.model[0]), part.score(model), atol=1e-4)


def test_the_best_module_does_not_call_the_last_one():
    make = partial(AS_WRITTEN["closure"], True)
    run = selection.train(TASK, make, seeds=1, steps=40, rate=0.1, progress=False)
    before = run.best_model[0](TASK.tokens)
    nn.init.zeros_(run.model[0].read.weight)
    assert torch.equal(run.best_model[0](TASK.tokens), before)
    assert run.best == run.history.max() > run.history[0]


def test_a_sparse_gradient_trains_as_a_dense_one(part):
    def sparse(last):
        model = Sums(last)
        model.embed.sparse = True
        return model

    torch.testing.assert_close(*(part.train(x).model[0].state_dict() for x in (sparse, Sums)))


def test_a_seed_fixes_a_start_that_is_drawn_with_numpy_or_random(part):
    def make(last):
        model = Sums(last)
        model.drawn = np.random.rand(), random.random()
        return model

    np.random.seed(7)
    first, second, again = (each.drawn for each in part.train(make, seeds=[1, 2, 1]).model)
    assert first == again and not set(first) & set(second)
    assert np.random.rand() == np.random.RandomState(7).rand()


def test_a_dtype_changes_only_a_module_of_one_real_type(part):
    assert part.train(Sums, dtype="float64").model[0].read.weight.dtype == torch.float64
    assert part.train(holding(Rotary), dtype="float32").model[0].inner.turn.is_complex()
    for inner in (Rotary, Precise):
        with pytest.raises(InputError, match="Leave dtype out"):
            part.train(holding(inner), dtype="float64")


def test_a_module_that_the_caller_holds_is_refused_and_left_alone(part):
    mine = Sums(part.last)
    before = copy.deepcopy(mine.state_dict())
    for make in (lambda _: mine, lambda _: nn.Sequential(mine, nn.Linear(3, 3))):
        with pytest.raises(InputError, match="same weights each time"):
            part.train(make)
    part.train(lambda _: copy.deepcopy(mine))
    torch.testing.assert_close(mine.state_dict(), before, rtol=0, atol=0)


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda last: copy.deepcopy(AS_WRITTEN["closure"](last)), InputError, "No gradient"),
        (then(torch.Tensor.detach), InputError, "No gradient"),
        (then(lambda logits: logits.round()), RunError, "Seed 0: No weight moved"),
        (then(lambda logits: logits.softmax(-1)), InputError, "probabilities"),
        (lambda _: nn.Identity(), InputError, "no parameters"),
        (lambda _: torch.sin, InputError, "needs a torch module"),
    ],
)
def test_training_that_would_mean_nothing_gets_one_line(part, make, error, words):
    with pytest.raises(error, match=rf"\A.*{words}.*\Z"):
        part.train(make)


def test_a_module_in_place_of_its_maker_is_refused():
    with pytest.raises(InputError, match="fresh module"):
        selection.train(TASK, Sums(True))


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda logits: logits.softmax(-1), "probabilities"),
        (lambda logits: logits.bfloat16().softmax(-1), "probabilities"),
        (lambda logits: logits.bfloat16().softmax(-1).float(), "probabilities"),
        (nn.Dropout(0.5), "different logits"),
        (lambda logits: 1e-9 * nn.functional.dropout(logits), "different logits"),
        (lambda logits: logits * 1j, "complex"),
        (lambda logits: logits * torch.nan, "NaN"),
    ],
)
def test_both_parts_refuse_the_same_outputs(part, change, words):
    torch.manual_seed(0)
    model = Sums(part.last)
    with pytest.raises(InputError, match=rf"\A.*{words}.*\Z"):
        part.score(lambda tokens: change(model(tokens)))


def test_a_frozen_script_is_scored_and_an_exported_module_is_named(part):
    model = Sums(part.last).eval()
    frozen = torch.jit.freeze(torch.jit.script(model))
    np.testing.assert_allclose(part.score(frozen), part.score(model), atol=1e-5)
    with pytest.raises(InputError, match="exported"):
        part.score(torch.export.export(model, (TOKENS,)).module())


@pytest.mark.parametrize(
    "look",
    [
        lambda model: markov.circuit(Markov().train(Sums)),
        markov.circuit,
        lambda model: markov.noise_losses(model, [0.1]),
        lambda model: markov.patch(model, TOKENS),
        mechanism.preference,
        lambda model: mechanism.patched_gaps(model, TOKENS, 1),
        lambda model: mechanism.carried(model, TOKENS, 2),
        lambda model: bottleneck.twins(model, 2),
        lambda model: bottleneck.answers(model, [0, 1]),
        selection.ranking,
        selection.alternating_sum,
        lambda model: selection.violations(model, selection.cycle(3)),
        lambda model: selection.lengths(model, selection.cycle(3)),
        lambda model: selection.round_weights(model, 4),
    ],
)
def test_what_looks_inside_our_models_names_another(look):
    with pytest.raises(InputError, match=r"\A.* a Sums\.\Z"):
        look(Sums(False))
