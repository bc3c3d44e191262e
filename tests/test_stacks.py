"""What the two transformers and their trainers have in common."""

import numpy as np
import pytest
import torch

from twoheads import InputError, markov, selection
from twoheads.errors import RunError

TASK = selection.endpoint_task(selection.cycle(3))
SHAPE = selection.Architecture(2, 4, True, True, True, mlp=3, untied=True, output_bias=True)
LAYERS = (markov.Layer(2, "both", 2), markov.Layer(1, "keys", 0))
TOKENS = [0, 2, 1, 1, 0]
TRAINERS = {
    "selection": lambda **options: selection.train(TASK, SHAPE, steps=2, **options),
    "markov": lambda **options: markov.train(markov.Recipe(1, 3, 5, steps=1), **options),
}
trainers = pytest.mark.parametrize("train", TRAINERS.values(), ids=TRAINERS)


def chain_model(standard=True, copies=None):
    model = markov.Transformer(markov.Architecture(3, 5, 4, LAYERS, standard), copies)
    generator = torch.Generator().manual_seed(0)
    for p in model.parameters():
        p.data.normal_(0.1, 0.4, generator=generator)
    return model


def logits(model):
    if isinstance(model, markov.Transformer):
        return model.trace(TOKENS).prediction
    return model.trace(TASK).logits.numpy()


@trainers
def test_seeds_are_counted_or_listed_and_a_dtype_is_named_or_given(train):
    counted = train(seeds=3, dtype="float64")
    listed = train(seeds=np.array([2, 0]), dtype=torch.float64)
    assert (counted.seeds, listed.seeds) == ((0, 1, 2), (2, 0))
    for place, seed in enumerate(listed.seeds):
        np.testing.assert_allclose(logits(listed.model[place]), logits(counted.model[seed]), 1e-10)
    single = logits(train(seeds=1, dtype=torch.float32).model[0])
    assert 0 < abs(single - logits(counted.model[0])).max() < 0.05


@trainers
@pytest.mark.parametrize(
    "bad",
    [
        *({"seeds": seeds} for seeds in (0, True, 2.0, "12", None, [], [1, -1], [0.5], [[0]])),
        *({"dtype": dtype} for dtype in ("flaot32", torch.int64, 0)),
    ],
    ids=str,
)
def test_bad_seeds_and_dtypes_get_one_line(train, bad):
    with pytest.raises(InputError, match=rf"\A.*{next(iter(bad))}.*\Z"):
        train(**bad)


def test_a_stack_in_which_no_weight_moved_is_an_error():
    with pytest.raises(RunError, match="No weight moved"):
        selection.train(TASK, selection.Architecture(), steps=2, rate=1e-30)
    with pytest.raises(RunError, match="No weight moved"):
        markov.train(markov.Recipe(1, 3, 5, steps=1, rate=1e-60))


def test_a_first_seed_goes_with_a_count_only():
    assert TRAINERS["markov"](seed=5, seeds=2).seeds == (5, 6)
    with pytest.raises(InputError, match="leave it out"):
        TRAINERS["markov"](seed=5, seeds=[1, 2])


@pytest.mark.parametrize(
    "stack", [chain_model(copies=3), selection.Transformer(3, SHAPE, seeds=3)], ids=TRAINERS.keys()
)
def test_a_stack_indexes_as_a_list_of_copies(stack):
    whole = logits(stack)
    np.testing.assert_allclose([logits(model).squeeze() for model in stack], whole, atol=1e-12)
    for index in (-1, np.int64(2), torch.tensor(2)):
        np.testing.assert_allclose(logits(stack[index]).squeeze(), whole[2], atol=1e-12)
    single = stack[1]
    assert (len(stack), len(single), bool(single)) == (3, 1, True)
    np.testing.assert_array_equal(logits(single[0]), logits(single))
    for p in single.parameters():
        p.data.zero_()
    np.testing.assert_array_equal(logits(stack), whole)
    for model, index in ((stack, 3), (stack, -4), (single, 1)):
        with pytest.raises(IndexError, match=f"no model {index}"):
            model[index]


def doubled(output):
    if isinstance(output, dict):
        return {name: doubled(each) for name, each in output.items()}
    return tuple(map(doubled, output)) if isinstance(output, tuple) else 2 * output


@pytest.mark.parametrize(
    "model",
    [chain_model(), chain_model(standard=False), selection.Transformer(3, SHAPE)],
    ids=["standard", "theorem", "selection"],
)
def test_a_hook_on_any_submodule_sees_its_output_and_can_replace_it(model):
    plain, seen = logits(model), []
    for name, module in model.named_modules():
        with module.register_forward_hook(lambda _, x, y: seen.append((y, doubled(y)))):
            np.testing.assert_array_equal(logits(model), plain)
        output, then = seen.pop()
        assert not seen
        if name:  # nothing changed the output in place afterwards
            torch.testing.assert_close(doubled(output), then, rtol=0, atol=0)
        with module.register_forward_hook(lambda _, x, y: doubled(y)):
            assert abs(logits(model) - plain).max() > 1e-9, name


@pytest.mark.parametrize(
    ("route", "weight"), [("from_tokens", "value"), ("from_positions", "value_positions")]
)
def test_silencing_a_value_route_is_zeroing_its_weights(route, weight):
    hooked, edited = chain_model(), chain_model()
    getattr(hooked.blocks[0].heads[1], route).register_forward_hook(lambda _, x, y: 0 * y)
    getattr(edited.blocks[0].heads[1], weight).data.zero_()
    np.testing.assert_array_equal(hooked.predict(TOKENS), edited.predict(TOKENS))


def test_a_trace_shows_what_hooks_put_in():
    model = chain_model()
    plain, head = model.trace(TOKENS), model.blocks[1].heads[0]
    model.blocks[0].register_forward_hook(lambda _, x, y: 2 * y)
    head.pattern.register_forward_hook(lambda _, x, y: torch.eye(5).to(y).expand_as(y))
    trace = model.trace(TOKENS)
    np.testing.assert_array_equal(trace.stream["mlp 1.1"], 2 * plain.stream["mlp 1.1"])
    np.testing.assert_array_equal(trace.attention[1], [np.eye(5)])


def test_a_selection_trace_takes_a_task_or_its_tokens():
    model = selection.two_heads(3)
    whole, one = model.trace(TASK), model.trace(TASK.tokens[4].tolist())
    assert whole.logits[0].argmax(-1).equal(TASK.answers)
    torch.testing.assert_close(one.attention[:, :, 0], whole.attention[:, :, 4])
    with pytest.raises(InputError, match="from 0 to 5"):
        model.trace([0, 6, 3, 5])


def test_a_device_without_float64_is_named(monkeypatch):
    move = torch.Tensor.to

    def as_on_apple_gpus(tensor, *where, **options):
        if any(each is torch.float64 for each in where):
            raise TypeError("Cannot convert a MPS Tensor to float64 dtype")
        return move(tensor, *where, **options)

    monkeypatch.setattr(torch.Tensor, "to", as_on_apple_gpus)
    with pytest.raises(InputError, match=r"has no float64\. Use dtype='float32'"):
        markov.two_stage(4)
    assert len(markov.two_stage(4, steps=1, held_out=2, dtype=torch.float32).scale) == 3
