import pytest
import torch

from twoheads import InputError
from twoheads import selection as s
from twoheads.errors import RunError
from twoheads.selection.training import losses

TASK = s.endpoint_task(s.complete(4))
SHAPE = s.Architecture(width=6, residual=True, norm=True)


def test_a_seed_in_a_stack_equals_a_plain_loop_on_that_seed():
    stacked = s.train(TASK, SHAPE, seeds=[5, 3, 9], steps=25, dtype=torch.float64).model[1]
    alone = s.Transformer(4, SHAPE, seeds=[3])
    optimiser = torch.optim.Adam(alone.parameters(), 0.01, betas=(0.9, 0.99))
    for _ in range(25):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(alone(TASK.tokens).logits[0], TASK.answers).backward()
        optimiser.step()
    torch.testing.assert_close(stacked.state_dict(), alone.state_dict())


def test_the_bounded_loss():
    logits, answers = torch.tensor([[[0.25, 0.75]]]).log(), torch.tensor([0])
    assert losses(logits, answers, 0.5).item() == pytest.approx((1 - 0.25**0.5) / 0.5)
    assert losses(logits, answers, 1e-7).item() == pytest.approx(losses(logits, answers, 0).item())


def test_the_bounded_loss_reaches_the_ceiling_and_the_best_weights_are_kept():
    done = s.train(TASK, s.Architecture(residual=True, norm=True), loss="bounded", steps=600)
    assert done.best.max() == 0.75
    assert torch.equal(done.best, s.accuracy(done.best_model, TASK))
    assert torch.equal(done.best, done.history.amax(0))
    assert "75.0%" in repr(done) and done._repr_html_().count("<tr>") == 17


def test_divergence_names_the_seeds():
    with pytest.raises(RunError, match=r"NaN for seeds \[7\]"):
        s.train(TASK, SHAPE, seeds=[7], steps=5, rate=1e30)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"steps": 0}, "steps must be"),
        ({"rate": float("nan")}, "rate must be"),
        ({"loss": "bonded"}, "Did you mean 'bounded'"),
        ({"q": (0, 1)}, "q must be"),
        ({"device": "cuda:99"}, "not available"),
        ({"seeds": range(10**6)}, "2 GB"),
    ],
)
def test_bad_input(options, words):
    with pytest.raises(InputError, match=words):
        s.train(TASK, SHAPE, **options)


def test_a_decaying_rate_follows_torchs_linear_schedule():
    task, shape = s.endpoint_task(s.cycle(3)), s.Architecture(width=4)
    model = s.Transformer(3, shape, seeds=[0])
    optimiser = torch.optim.Adam(model.parameters(), 0.1, betas=(0.9, 0.99))
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1.0, 0.0, total_iters=5)
    for _ in range(5):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(model(task.tokens).logits[0], task.answers).backward()
        optimiser.step()
        schedule.step()
    done = s.train(task, shape, seeds=[0], steps=5, rate=0.1, decay=True, dtype="float64")
    assert torch.allclose(done.model(task.tokens).logits, model(task.tokens).logits)
