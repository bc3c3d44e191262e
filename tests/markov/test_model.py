import numpy as np
import pytest
import torch
from scipy.special import softmax

from twoheads.errors import InputError
from twoheads.markov import Architecture, Layer, Transformer, construct
from twoheads.markov.constructions.kinds import ALL_KINDS

LAYERS = (Layer(2, "both", 2), Layer(1, "keys", 0), Layer(3, "values", 1), Layer(1, "none", 3))


def random_model(standard, copies=None):
    model = Transformer(Architecture(3, 9, 5, LAYERS, standard), copies)
    generator = torch.Generator().manual_seed(0)
    for p in model.parameters():
        p.data.normal_(0, 0.4, generator=generator)
    return model


def longhand(model, tokens):
    """The paper's Definition 3, one position and one pair at a time."""
    w = {name: p.detach().numpy() for name, p in model.named_parameters()}
    standard, zeros = model.architecture.standard, np.zeros((9, 5))

    def norm(z):
        return (z - z.mean()) / np.sqrt(z.var() + 1e-5) if standard else z

    h = [w["embedding"][:, token] for token in tokens]
    for depth, layer in enumerate(LAYERS):
        x = [norm(z) for z in h]
        for head in (f"blocks.{depth}.heads.{j}." for j in range(layer.heads)):
            pk, pv = (w.get(f"{head}{kind}_positions", zeros) for kind in ("key", "value"))
            for n in range(len(h)):
                query = w[head + "query"] @ x[n] / (5**0.5 if standard else 1)
                scores = [(w[head + "key"] @ x[i] + pk[n - i]) @ query for i in range(n + 1)]
                values = [w[head + "value"] @ x[i] + pv[n - i] for i in range(n + 1)]
                h[n] = h[n] + softmax(scores) @ values
        for step in (f"blocks.{depth}.mlp.{j}." for j in range(len(model.blocks[depth].mlp))):
            for n, z in enumerate(h):
                inner = w[step + ("up" if standard else "weight")] @ norm(z) + w[step + "bias"]
                y = np.maximum(inner, 0)
                h[n] = z + (
                    w[step + "down"] @ y if standard else y / max(np.hypot.reduce(y), 1e-12)
                )
    logits = np.array([w["readout"] @ norm(z) + w["readout_bias"] for z in h])
    return softmax(logits, axis=1) if standard else np.maximum(logits, 0)


@pytest.mark.parametrize("standard", [True, False])
def test_the_forward_pass_equals_the_definition(standard):
    model, tokens = random_model(standard), [0, 2, 1, 1, 0, 2, 2]
    np.testing.assert_allclose(model.predict(tokens), longhand(model, tokens), atol=1e-12)


@pytest.mark.parametrize("kind", ["random", "one-head", "two-heads", "three-layers"])
def test_the_future_changes_nothing(kind):
    model = random_model(True) if kind == "random" else construct(2, 3, 9, kind=kind)
    tokens = np.random.default_rng(0).integers(3, size=(20, 9))
    for n in range(1, 9):
        other = np.concatenate([tokens[:, :n], (tokens[:, n:] + 1) % 3], axis=1)
        np.testing.assert_array_equal(model.predict(other)[:, :n], model.predict(tokens)[:, :n])


@pytest.mark.parametrize("kind", ALL_KINDS)
def test_calling_a_construction_gives_logits(kind):
    model, tokens = construct(1, 3, 9, kind=kind), torch.tensor([[0, 1, 0, 1, 0, 0]])
    law = model(tokens).softmax(-1)[0, -1]
    expected = [2 / 6, 3 / 6, 1 / 6] if kind == "add-one" else [1 / 3, 2 / 3, 0]
    assert law.tolist() == pytest.approx(expected, abs=1e-8)
    law[0].backward()
    assert model.readout.grad.isfinite().all()


def test_a_construction_with_no_answer_rules_nothing_out():
    blank = Transformer(Architecture(3, 9, 5, LAYERS, standard=False))
    assert blank(torch.tensor([[0, 1]])).tolist() == [[[0, 0, 0]] * 2]


def test_each_copy_of_a_stack_is_a_model_of_its_own():
    stack, alone, tokens = random_model(True, 3), random_model(True), [[0, 2, 1], [1, 1, 0]]
    for copy in range(3):
        alone.load_state_dict({name: p[copy] for name, p in stack.state_dict().items()})
        np.testing.assert_allclose(stack.predict(tokens)[copy], alone.predict(tokens), atol=1e-12)
    assert stack.count_parameters() == alone.count_parameters()


def test_a_trace_has_every_map_and_sublayer():
    trace = random_model(False).trace([0, 1, 2, 0])
    assert [maps.shape for maps in trace.attention] == [(layer.heads, 4, 4) for layer in LAYERS]
    assert list(trace.stream)[:4] == ["embedding", "attention 1", "mlp 1.1", "mlp 1.2"]
    for maps in trace.attention:
        np.testing.assert_allclose(np.tril(maps).sum(-1), 1)


def test_the_forward_pass_stays_on_the_model_s_device():
    model = random_model(True, 2).to("meta")
    assert model(torch.zeros((4, 6), dtype=torch.long, device="meta")).shape == (2, 4, 6, 3)


@pytest.mark.parametrize(("standard", "longest"), [(False, 9), (True, 4096)])
def test_too_long_a_sequence_is_refused(standard, longest):
    with pytest.raises(InputError, match=f"at most {longest:,}"):
        random_model(standard).predict([0] * (longest + 1))
