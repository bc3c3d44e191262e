"""A researcher's own model on Part I's task."""

import math

import pytest
import torch
from own import Recurrent

from twoheads import InputError, selection

TASK = selection.endpoint_task(selection.complete(4))


def reader():
    return Recurrent(7, 4, last=True)


def test_a_callable_scores_as_the_model_that_it_wraps():
    model = selection.one_head(range(4))
    found = selection.correct(lambda tokens: model(tokens)[0].detach().numpy(), TASK)
    assert torch.equal(found, selection.correct(model, TASK)) and found.double().mean() == 0.75
    assert selection.accuracy(lambda tokens: torch.zeros(len(tokens), 4), TASK) == 0  # all ties


def test_a_module_is_scored_without_dropout_and_keeps_its_mode():
    model = reader()
    found = selection.correct(model, TASK)
    assert model.training and model.drop.training
    assert torch.equal(found[0], model.eval()(TASK.tokens).argmax(1) == TASK.answers)


def test_a_module_trains_as_in_a_plain_loop(capsys):
    run = selection.train(TASK, reader, seeds=[9, 2], steps=50, rate=0.03, dtype="float64")
    assert "100%" in capsys.readouterr().err and "Recurrent" in repr(run)
    torch.manual_seed(2)
    model = reader().double()
    adam = torch.optim.Adam(model.parameters(), 0.03, betas=(0.9, 0.99))
    for _ in range(50):
        adam.zero_grad()
        torch.nn.functional.cross_entropy(model(TASK.tokens), TASK.answers).backward()
        adam.step()
    torch.testing.assert_close(run.model[1].state_dict(), model.state_dict())
    assert run.history.shape == (4, 2) and run.final[1] == selection.accuracy(model, TASK)
    assert run.best[1] == selection.accuracy(run.best_model[1], TASK) > run.history[0, 1]


def test_a_call_gives_logits_that_carry_their_activations():
    model = selection.Transformer(4, selection.Architecture(2, 5, mlp=3), seeds=2)
    out, trace = model(TASK.tokens), model.trace(TASK)
    assert type(out) is torch.Tensor and out.requires_grad and torch.equal(out, trace.logits)
    for name, expected in vars(trace).items():
        assert torch.equal(getattr(out, name), expected) and getattr(out, name).requires_grad
    assert selection.accuracy(lambda tokens: selection.two_heads(4)(tokens), TASK) == 1


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (Recurrent(7, 4), r"returned shape \[24, 4, 4\].*\[input, vertex\]"),
        (lambda tokens: torch.full((len(tokens), 4), math.nan), "NaN"),
        (None, "not NoneType"),
    ],
)
def test_a_bad_model_gets_one_line(model, words):
    with pytest.raises(InputError, match=words):
        selection.accuracy(model, TASK)
