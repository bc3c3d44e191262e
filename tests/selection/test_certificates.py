import pytest
import torch

from twoheads import InputError
from twoheads import selection as s
from twoheads.selection.theory import certificates

IN_SCOPE = ["", "residual", "untied", "output_bias", "norm", "residual norm untied"]


def random_models(vertices, heads, parts, length, count=300):
    torch.manual_seed(0)
    shape = s.Architecture(heads, 5, **dict.fromkeys(parts.split(), True))
    model = s.Transformer(vertices, shape, length=length, seeds=range(count))
    for weight in model.parameters():
        torch.nn.init.normal_(weight, std=0.55)
    return model.requires_grad_(False)


@pytest.mark.parametrize("parts", IN_SCOPE)
@pytest.mark.parametrize("two_hop", [False, True])
def test_the_ranking_is_the_change_in_the_cleared_logits(parts, two_hop):
    graph = s.complete(3)
    task = s.endpoint_task(graph, two_hop)
    model = random_models(3, 1, parts, task.tokens.shape[1])
    out = model(task.tokens)
    cleared = out.logits * out.scores[:, 0].exp().sum(-1, keepdim=True)
    if "norm" in parts:
        cleared *= (out.stream.var(-1, correction=0, keepdim=True) + 1e-5).sqrt()
    selectors = out.scores[:, 0, :2, -2].exp().sum(-1)[:, None, None]
    change = (cleared[:, ::2] - cleared[:, 1::2]) / selectors
    torch.testing.assert_close(
        change, s.ranking(model)[:, None].expand_as(change), atol=1e-7, rtol=0
    )
    assert s.correct(model, task).unflatten(1, (-1, 2)).all(-1).any()
    assert not certificates.violations(model, graph).any()


def test_trained_heads_obey_it_and_a_wrong_ranking_is_caught(monkeypatch):
    graph, shape = s.complete(4), s.Architecture(residual=True, norm=True)
    model = s.train(s.endpoint_task(graph), shape, steps=300, loss="bounded").model
    assert not certificates.violations(model, graph).any()
    monkeypatch.setattr(certificates, "ranking", lambda model: -s.ranking(model))
    assert certificates.violations(model, graph).all()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"heads": 2}, "2 heads"),
        ({"mlp": 3}, "MLP"),
        ({"norm": True, "norm_bias": True}, "bias after the layer norm"),
        ({"norm": True, "output_bias": True}, "bias after the layer norm"),
    ],
)
def test_a_model_outside_the_scope_is_refused(options, words):
    with pytest.raises(InputError, match=words):
        s.ranking(s.Transformer(3, s.Architecture(**options)))


@pytest.mark.parametrize("parts", IN_SCOPE)
@pytest.mark.parametrize("k", [1, 2, 4])
def test_the_alternating_sum_vanishes_up_to_k_heads_only(parts, k):
    assert s.alternating_sum(random_models(2, k, parts, k + 3, 30)).abs().max() < 1e-10
    assert s.alternating_sum(random_models(2, k + 1, parts, k + 3, 30)).abs().max() > 1e-4
