import pytest
import torch
from torch import nn

from twoheads import InputError
from twoheads import selection as s

EVERYTHING = dict.fromkeys(["residual", "norm", "norm_bias", "untied", "output_bias"], True)


def longhand(model, tokens):
    """The first model of the stack, from torch's own modules, with every position as a query."""
    w, shape = {k: v[0] for k, v in model.weights.items()}, model.architecture
    x, d = w["token"][tokens] + w["position"], shape.width
    mask = nn.Transformer.generate_square_subsequent_mask(tokens.shape[1], dtype=torch.float64)
    y, maps = x[:, -1] * shape.residual, []
    for h in range(shape.heads):
        head = nn.MultiheadAttention(d, 1, bias=False, batch_first=True, dtype=torch.float64)
        weights = {"in_proj_weight": torch.cat([w["query"][h], w["key"][h], w["value"][h]])}
        weights["out_proj.weight"] = torch.eye(d, dtype=torch.float64)
        out, attention = torch.func.functional_call(head, weights, (x, x, x), {"attn_mask": mask})
        y = y + out[:, -1]
        maps.append(attention[:, -1])
    linear = nn.functional.linear
    if shape.mlp:
        y = y + linear(linear(y, w["up"], w["up_bias"][:, 0]).relu(), w["down"])
    if shape.norm:
        bias = w["norm_bias"][:, 0] if shape.norm_bias else None
        y = nn.functional.layer_norm(y, (d,), w["gain"][:, 0], bias)
    readout = w["output"] if shape.untied else w["token"][: model.vertices]
    return linear(y, readout, w["output_bias"][:, 0] if shape.output_bias else None), maps


@pytest.mark.parametrize("heads", [1, 3])
@pytest.mark.parametrize(
    "options", [{}, {"residual": True, "norm": True}, {**EVERYTHING, "mlp": 4}]
)
@pytest.mark.parametrize(("two_hop", "inputs"), [(False, 40), (False, 3), (True, 40)])
def test_outputs_and_gradients_equal_torchs_attention(heads, options, two_hop, inputs):
    torch.manual_seed(0)
    tokens = s.endpoint_task(s.complete(5), two_hop).tokens[:inputs]
    model = s.Transformer(5, s.Architecture(heads, 6, **options), length=tokens.shape[1])
    for weight in model.parameters():
        nn.init.normal_(weight, std=0.7)
    out, (logits, maps) = model(tokens), longhand(model, tokens)
    torch.testing.assert_close(out.logits[0], logits)
    torch.testing.assert_close(out.attention[0], torch.stack(maps))
    ours, theirs = (
        torch.autograd.grad(z.sin().sum(), list(model.parameters())) for z in (out.logits, logits)
    )
    torch.testing.assert_close(ours, theirs)


def test_the_softmax_is_stable_for_each_input():
    model = s.Transformer(6, s.Architecture(), seeds=range(8)).requires_grad_(False)
    model.weights["query"].mul_(1e6)
    attention = model(s.endpoint_task(s.complete(6)).tokens).attention
    torch.testing.assert_close(attention.sum(-1), torch.ones(8, 1, 60, dtype=torch.float64))


def test_a_tie_is_wrong():
    zeros = s.Transformer(3, s.Architecture(), seeds=None)
    assert s.accuracy(zeros, s.endpoint_task(s.cycle(3))) == 0


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: s.Architecture(heads=0), "heads must be"),
        (lambda: s.Architecture(width=-1), "width must be"),
        (lambda: s.Architecture(norm_bias=True), "needs norm=True"),
        (lambda: s.Transformer(3, s.Architecture(width=10**5)), "the limit is"),
        (lambda: s.Transformer(3, s.Architecture(), seeds=[]), "seeds must be"),
        (lambda: s.accuracy(s.two_heads(4), s.endpoint_task(s.cycle(3))), "on 4 vertices"),
    ],
)
def test_bad_input(make, words):
    with pytest.raises(InputError, match=words):
        make()
