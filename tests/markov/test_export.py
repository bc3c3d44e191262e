"""The exported checkpoint, in a stock model, and as the probe's control."""

import json

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from twoheads import markov
from twoheads.markov.constructions.checkpoint import HIGHEST

SIZES = [(symbols, k) for symbols, highest in HIGHEST.items() for k in range(1, highest + 1)]


@pytest.mark.parametrize(("symbols", "order"), SIZES)
def test_a_stock_model_attends_to_the_matches_and_gives_the_kgram(symbols, order, tmp_path):
    markov.export(tmp_path, order, symbols)
    model, found = AutoModelForCausalLM.from_pretrained(
        tmp_path, attn_implementation="eager", output_loading_info=True
    )
    assert not any(found.values()) and model.dtype == torch.float32
    planted = markov.planted_case(order, symbols, 256, seed=0, count=3).tokens
    tokens = np.r_[planted, markov.sample_chains(3, 256, order=order, symbols=symbols).tokens]
    texts = ["".join(map(str, row)) for row in tokens]
    ids = AutoTokenizer.from_pretrained(tmp_path)(texts, return_tensors="pt").input_ids
    np.testing.assert_array_equal(ids, np.c_[[symbols] * len(tokens), tokens])
    with torch.no_grad():
        output = model(ids, output_attentions=True)
    matches = markov.match_map(tokens, order)
    mass = (output.attentions[1][:, 0, 1:, 1:].numpy() * matches).sum(-1)
    error = output.logits.softmax(-1)[:, 1:, :symbols].numpy() - markov.kgram(
        tokens, order, symbols
    )
    assert mass[matches.any(-1)].min() > 0.99
    assert abs(error[matches.any(-1)]).max() < 0.05


def test_with_the_library_s_defaults_it_continues_a_pattern(tmp_path):
    markov.export(tmp_path, order=3)
    tokenizer = AutoTokenizer.from_pretrained(tmp_path)
    prompt = tokenizer("00010111000", return_tensors="pt")
    ids = AutoModelForCausalLM.from_pretrained(tmp_path).generate(**prompt, max_new_tokens=13)
    assert tokenizer.decode(ids[0], skip_special_tokens=True) == "00010111" * 3


@pytest.mark.parametrize(("symbols", "order"), [(2, 1), (2, 4), (4, 2)])
def test_the_probe_finds_the_head_and_finds_it_blind_to_the_next_lag(cli, symbols, order, tmp_path):
    cli("export", tmp_path, "--order", order, "--symbols", symbols)
    # A draw may give the digits in any order, which must not matter.
    small = ("--symbols", symbols, "--alphabets", 2, "--sequences", 4, "--json")
    own, higher = (
        json.loads(cli("probe", tmp_path, "--order", k, *small).out)["heads"]
        for k in (order, order + 1)
    )
    assert own[0]["layer"] == 1 and own[0]["mass"] > 0.99 and own[0]["selectivity"] > 0.99
    (same,) = (head for head in higher if head["layer"] == 1)
    assert same["selectivity"] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("options", "words"),
    [(("--order", 5), "float32"), (("--symbols", 11), "symbols"), ((), "not an empty folder")],
)
def test_bad_input_gets_one_line_and_nothing_is_lost(cli, tmp_path, options, words):
    (mine := tmp_path / "config.json").write_text("mine")
    result = cli("export", tmp_path, *options)
    assert words in result.err and result.err.count("\n") == 1
    assert [*tmp_path.iterdir()] == [mine] and mine.read_text() == "mine"
