"""The probe, on tiny random language models in a folder."""

import json
import os
import socket
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
import torch
from own import language_model

from twoheads import markov
from twoheads.markov.language_models import loading as pretrained
from twoheads.markov.language_models import probing
from twoheads.markov.scoring import held_out_set

SMALL = ("--length", 12, "--alphabets", 2, "--sequences", 4)


@pytest.fixture
def folder(tmp_path):
    language_model(path := tmp_path / "a $model$")
    return path


@pytest.mark.parametrize("kind", ["gpt2", "llama", "gemma2", "phi"])
def test_it_scores_what_the_whole_model_computes(kind, tmp_path, monkeypatch):
    model = language_model(tmp_path, kind, num_key_value_heads=2)
    monkeypatch.setattr(probing, "AT_ONCE", 100 * 12**2)
    found = markov.probe(tmp_path, 2, 3, 12, alphabets=2, sequences=512)
    alphabet = torch.tensor(found.alphabets[1])

    def whole(tokens, **options):
        return model(torch.nn.functional.pad(alphabet[tokens], (1, 0)), **options)

    score = markov.evaluate(lambda tokens: whole(tokens).logits[:, 1:, alphabet], 2, 3, 12)
    assert found.gap_fractions[1] == pytest.approx(score.gap_fraction, rel=1e-4)
    tokens = held_out_set(2, 3, 12, 0)
    for layer, maps in enumerate(whole(tokens, output_attentions=True).attentions):
        heads = markov.induction_scores(maps[..., 1:, 1:], tokens, 2)
        assert found.mass[1, layer] == pytest.approx(heads.mass, rel=1e-4)
        assert found.selectivity[1, layer] == pytest.approx(heads.selectivity, rel=1e-4)


def test_the_pools_hold_no_special_token(folder):
    pools = pretrained.LanguageModel(folder, 8).pools
    assert pools["characters"].tolist() == [*range(1, 27)]
    assert pools["any"].tolist() == [*range(1, 32)]


def test_tempering_undoes_overconfidence_and_never_fits_what_it_scores():
    tokens = held_out_set(1, 2, 16, 0, 8)
    best = np.log(markov.laplace(tokens, 1))
    laws, temperature = probing.temper(3 * best, tokens, 1)
    assert temperature == pytest.approx(3) and laws == pytest.approx(best, abs=1e-5)
    laws, _ = probing.temper(best * np.tile([2, 4], 4)[:, None, None], tokens, 1)
    assert np.diff(laws[::2]) == pytest.approx(np.diff(best[::2]) / 2, abs=1e-5)


def test_reliance_finds_the_weight_of_the_highest_order():
    tokens = held_out_set(2, 2, 32, 0, 8)
    first, second = (np.log(markov.laplace(tokens, k)) for k in (1, 2))
    lower = 5 * first + np.eye(2)[tokens] + [0, 2]
    assert probing.reliance(lower, tokens, 2) == pytest.approx(0, abs=1e-9)
    assert probing.reliance(lower + 3 * second, tokens, 2) == pytest.approx(3)


@pytest.mark.parametrize("kind", ["gpt2", "llama"])
def test_without_every_head_a_model_forgets_the_past_and_then_recovers(kind, tmp_path):
    language_model(tmp_path, kind, num_key_value_heads=2)
    read = pretrained.LanguageModel(tmp_path, 8)
    given = np.array([[0, 0, 1], [1, 0, 1]]), np.array([3, 4])
    before = read(*given)[0]
    for spared, forgets in (((), True), (((2, 3),), False)):
        with read.without({*np.ndindex(3, 4)} - {*spared}):
            assert torch.allclose(*read(*given)[0][:, -1], atol=1e-5) == forgets
    assert torch.equal(read(*given)[0], before)


def test_the_command_prints_json_text_and_a_picture(cli, folder, tmp_path):
    done = cli("probe", folder, "--order", 1, *SMALL, "--json", "--plot", tmp_path / "heads.svg")
    found, again = json.loads(done.out), markov.probe(folder, 1, 2, 12, alphabets=2, sequences=4)
    assert found["gap_fraction"] == np.mean([row["gap_fraction"] for row in found["alphabets"]])
    assert found["heads"] == again.heads and len(again.heads) == 12 and found["revision"] is None
    first = found["heads"][0]
    assert first["mass"] == again.mass.mean(0).max()
    assert f"<!-- {folder} -->" in (tmp_path / "heads.svg").read_text()
    text = cli("probe", folder, "--order", 1, *SMALL).out
    assert f"{first['layer']}.{first['head']}     {first['mass']:.2f}" in text


def edit(folder, **changes):
    config = folder / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))


def remote_code(folder):
    (folder / "mine.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    edit(folder, model_type="mine", auto_map={"AutoConfig": "mine.Config"})


def pickled(folder):
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (None, ("--length", 40), "room for 39 symbols"),
        (None, ("--symbols", 27), "26 tokens, too few"),
        (None, ("--pool", "anny"), "Did you mean 'any'"),
        (None, ("--plot", "heads.txt"), "ends in .png"),
        (None, ("--order", 9), "longer sequences"),
        (remote_code, (), "never run"),
        (pickled, (), "model.safetensors"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), (), "Cannot load"),
        (lambda f: (f / "config.json").unlink(), (), "config.json"),
        (lambda f: edit(f, n_layer=4), (), "lacks weights"),
        (lambda f: edit(f, quantization_config={"quant_method": "fp8"}), (), "quantised"),
        (lambda f: language_model(f, "bert"), (), "reads the future"),
    ],
)
def test_bad_input_gets_one_line(cli, folder, spoil, options, words):
    if spoil:
        spoil(folder)
    done = cli("probe", folder, *SMALL, *options)
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1) and words in done.err
    assert not (folder / "ran").exists()


def test_a_missing_extra_gets_one_line(cli, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    done = cli("probe", "some/model")
    assert done.code == 2 and "[pretrained]" in done.err


class NoSuchModel(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(404)
        self.send_header("X-Error-Code", "RepoNotFound")
        self.end_headers()

    do_GET = do_HEAD


@pytest.mark.release
@pytest.mark.parametrize(("up", "code", "words"), [(True, 2, "neither"), (False, 1, "network")])
def test_a_missing_model_or_network_gets_one_line(up, code, words, tmp_path):
    with HTTPServer(("127.0.0.1", 0), NoSuchModel) as server, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        Thread(target=server.serve_forever, daemon=True).start()
        port = server.server_port if up else deaf.getsockname()[1]
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(tmp_path), "no_proxy": "*"}
        command = [sys.executable, "-m", "twoheads", "probe", "some/model"]
        done = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
        server.shutdown()
    assert (done.returncode, done.stderr.count("\n")) == (code, 1), done.stderr
    assert words in done.stderr
