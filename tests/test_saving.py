"""Saved models come back whole, and a damaged file is named."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
import safetensors.torch
import torch
from own import Recurrent

import twoheads
from twoheads import InputError, markov, selection
from twoheads.errors import RunError

TASK, TOKENS = selection.endpoint_task(selection.cycle(3)), [0, 1, 1, 0, 1, 1]
RECIPE = markov.Recipe(1, length=6, steps=3, width=np.int64(3), heads=2, hidden=2, blind=True)
SHAPE = selection.Architecture(2, 3, residual=True, norm=True, norm_bias=True, mlp=2)
MAKERS = {
    "construction": lambda: markov.construct(2, length=6),
    "attention-only": lambda: markov.construct(2, length=6, kind="attention-only", dtype="float32"),
    "trained": lambda: markov.train(RECIPE, seeds=[4, 1]),
    "one-seed": lambda: markov.train(RECIPE, seeds=2).model[1],
    "two-heads": lambda: selection.two_heads(3),
    "bfloat16": lambda: selection.Transformer(3, SHAPE, dtype="bfloat16"),
    "training": lambda: selection.train(TASK, SHAPE, seeds=[4, 1], steps=3),
}


def contents(value):
    """All that can be seen of a model or a training result, as plain data."""
    if isinstance(value, markov.Transformer):
        return [repr(value), str(value.embedding.dtype), value.predict(TOKENS).tolist()]
    if isinstance(value, selection.Transformer):
        return [repr(value), str(value.readout.dtype), value.trace(TASK).logits.tolist()]
    if isinstance(value, markov.Trained | selection.Training):
        return {name: contents(each) for name, each in vars(value).items()}
    return value.tolist() if hasattr(value, "tolist") else value


@pytest.mark.parametrize("name", MAKERS)
def test_it_comes_back_whole_and_outlives_its_file(name, tmp_path):
    value, path = MAKERS[name](), tmp_path / "new folder" / "é.safetensors"
    twoheads.save(value, str(path))
    loaded = twoheads.load(path)
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    assert type(loaded) is type(value) and contents(loaded) == contents(value)


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("saved/*/*.safetensors")), ids=str
)
def test_a_file_of_every_format_still_opens(path):
    loaded, expected = twoheads.load(path), json.loads(path.with_suffix(".json").read_bytes())
    summary, _, outputs = contents(getattr(loaded, "model", loaded))
    assert [type(loaded).__name__, summary] == expected[:2]
    np.testing.assert_allclose(outputs, expected[2], atol=1e-6)


@pytest.fixture
def saved(tmp_path):
    twoheads.save(selection.two_heads(3), path := tmp_path / "model.safetensors")
    return path


def test_any_cut_or_changed_byte_is_named(saved):
    whole = saved.read_bytes()
    for place in [*range(0, 1200, 7), *range(1200, len(whole), 97)]:
        changed = whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :]
        for content in (whole[:place], changed):
            saved.write_bytes(content)
            with pytest.raises(InputError, match=r"model\.safetensors"):
                twoheads.load(saved)


def test_other_files_are_named(saved):
    weights = safetensors.torch.load(saved.read_bytes())
    for write, words in [
        (lambda: safetensors.torch.save_file(weights, saved), "did not write it"),
        (lambda: safetensors.torch.save_file(weights, saved, {"twoheads": "2"}), "Upgrade"),
        (lambda: torch.save(weights, saved), "not a safetensors file"),
        (saved.unlink, "no file"),
    ]:
        write()
        with pytest.raises(InputError, match=words):
            twoheads.load(saved)


def test_a_refused_save_leaves_the_old_file(saved):
    before = saved.read_bytes()
    for value in (Recurrent(), markov.train(RECIPE, model=Recurrent)):
        with pytest.raises(InputError, match=r"not a Recurrent.*safetensors"):
            twoheads.save(value, saved)
    with pytest.raises(InputError, match="model first"):
        twoheads.save(saved, selection.two_heads(3))
    with pytest.raises(RunError, match="Cannot write"):
        twoheads.save(selection.two_heads(3), saved / "inside")
    assert saved.read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="needs links and modes")
def test_saving_goes_through_a_link_and_keeps_the_mode(saved):
    saved.chmod(0o600)
    (link := saved.with_name("latest")).symlink_to(saved.name)
    twoheads.save(selection.two_heads(5), link)
    assert link.is_symlink() and twoheads.load(saved).vertices == 5
    assert saved.stat().st_mode & 0o777 == 0o600


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_killed_save_leaves_the_old_file_and_nothing_hidden_or_for_good(saved):
    other = selection.two_heads(5)
    if (child := os.fork()) == 0:
        try:
            os.fsync = lambda _: os._exit(9)  # no cleanup runs, as after a kill
            twoheads.save(other, saved)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    assert twoheads.load(saved).vertices == 3 and not list(saved.parent.glob(".*"))
    twoheads.save(other, saved)
    assert list(saved.parent.iterdir()) == [saved] and twoheads.load(saved).vertices == 5
