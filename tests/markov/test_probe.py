"""The probe, on tiny random language models in a folder."""

import hashlib
import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pytest
import torch
from own import language_model
from transformers import AutoTokenizer

from twoheads import markov
from twoheads.markov.experiments.pretrained import PRETRAINED, reliance
from twoheads.markov.language_models import loading as pretrained
from twoheads.markov.language_models import probing
from twoheads.markov.language_models.estimating import Yardstick
from twoheads.markov.scoring import held_out

SMALL = ("--length", 12, "--alphabets", 2, "--sequences", 4)


@pytest.fixture
def folder(tmp_path):
    language_model(path := tmp_path / "a $model$")
    return path


GROUPED = {"num_key_value_heads": 2}
JAMBA = {"num_hidden_layers": 5, "attn_layer_period": 2, "attn_layer_offset": 1, "num_experts": 1}


@pytest.mark.parametrize(
    ("kind", "settings", "layers"),
    [
        *((kind, GROUPED, [0, 1, 2]) for kind in ("gpt2", "llama", "gemma2", "phi")),
        ("jamba", GROUPED | JAMBA, [1, 3]),
        ("lfm2", GROUPED | {"layer_types": ["conv", "conv", "full_attention"]}, [2]),
        ("mamba", {}, []),
        ("rwkv", {}, []),
    ],
)
def test_it_scores_what_the_whole_model_computes(kind, settings, layers, tmp_path, monkeypatch):
    model = language_model(tmp_path, kind, **settings)
    monkeypatch.setattr(probing, "AT_ONCE", 50 * 12**2)
    found = markov.probe(tmp_path, 2, 3, 12, alphabets=2, sequences=96)
    alphabet = torch.tensor(found.alphabets[1])
    tokens = held_out(markov.RandomChains(2, 3), 12, 0, 2 * 96)[96:]
    ids = torch.nn.functional.pad(alphabet[tokens], (1, 0))
    with torch.no_grad():
        whole = model(ids, output_attentions=True, use_cache=False)
    score = Yardstick(2, 3, 12, 0).score(whole.logits[:, 1:, alphabet].double().numpy(), tokens)
    assert [found.gap_fractions[1], *found.intervals[1]] == pytest.approx(score, rel=1e-4)
    assert sorted({head["layer"] for head in found.heads}) == layers
    for place, layer in enumerate(layers):
        heads = markov.induction_scores(whole.attentions[place][..., 1:, 1:], tokens, 2)
        assert found.mass[1, layer] == pytest.approx(heads.mass, rel=1e-4)
        assert found.selectivity[1, layer] == pytest.approx(heads.selectivity, rel=1e-4)


def test_a_model_that_knows_nothing_scores_as_the_uniform_guess(tmp_path):
    language_model(tmp_path, initializer_range=1e-9)
    found = markov.probe(tmp_path, length=12, alphabets=2)
    score = markov.evaluate(lambda tokens: np.zeros((*tokens.shape, 2)), length=12)
    assert found.interval[0] < found.gap_fraction == pytest.approx(found.uniform)
    assert score.interval[0] < found.uniform < found.interval[1] < score.interval[1]


def test_a_model_with_no_attention_is_printed_drawn_and_swept(cli, tmp_path):
    language_model(tmp_path, "rwkv")
    done = cli("probe", tmp_path, *SMALL, "--plot", tmp_path / "score.svg")
    assert "no attention heads" in done.out and "Mass" not in (tmp_path / "score.svg").read_text()
    run = PRETRAINED.get(model=str(tmp_path), order=2, length=12, alphabets=2, sequences=4)
    assert f"gap fraction {PRETRAINED.columns['gap_fraction'].read(run):.2f}" in done.out
    assert np.isnan(PRETRAINED.columns["mass"].read(run))


def test_the_pools_hold_no_special_token(folder):
    pools = pretrained.LanguageModel(folder, 8).pools
    assert pools["characters"].tolist() == [*range(1, 27)]
    assert pools["any"].tolist() == [*range(1, 32)]


def test_the_pools_hold_no_fallback_byte(folder):
    file = folder / "tokenizer.json"
    tokenizer = json.loads(file.read_text().replace('"dog"', '"<0x41>"'))
    file.write_text(json.dumps(tokenizer | {"decoder": {"type": "ByteFallback"}}))
    assert AutoTokenizer.from_pretrained(folder).decode([28]) == "A"
    pools = pretrained.LanguageModel(folder, 8).pools
    assert 28 not in pools["characters"] and len(pools["any"]) == 30


def test_reliance_finds_the_weight_of_the_highest_order():
    tokens = held_out(markov.RandomChains(2), 32, 0, 8)
    first, second = (np.log(markov.laplace(tokens, k)) for k in (1, 2))
    lower = 5 * first + np.eye(2)[tokens] + [0, 2]
    assert reliance(lower, tokens, 2) == pytest.approx(0, abs=1e-9)
    assert reliance(lower + 3 * second, tokens, 2) == pytest.approx(3)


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
    assert (found["interval"], found["uniform"]) == ([*again.interval], again.uniform)
    assert [found[key] for key in ("chains", "sequences", "seed", "pool")] == [
        8,
        4,
        0,
        "characters",
    ]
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


def without(*names):
    return lambda folder: [(folder / name).unlink() for name in names]


def pickled(folder):
    (folder / "model.safetensors").unlink()
    torch.save({}, folder / "pytorch_model.bin")


@pytest.mark.parametrize(
    ("spoil", "options", "words"),
    [
        (None, ("--length", 40), "room for 39 symbols"),
        (None, ("--symbols", 27), "26 tokens, too few"),
        (None, ("--symbols", 50000), "too few for 50000"),
        (None, ("--symbols", 50000, "--sequences", 96), "may be at most"),
        (None, ("--pool", "anny"), "Did you mean 'any'"),
        (None, ("--plot", "heads.txt"), "in .png"),
        (None, ("--order", 9), "longer sequences"),
        (remote_code, (), "never run"),
        (pickled, (), "model.safetensors"),
        (lambda f: (f / "model.safetensors").write_bytes(b"cut"), (), "Cannot load"),
        (without("config.json"), (), "config.json"),
        (without("tokenizer.json", "tokenizer_config.json"), (), "no tokenizer"),
        (without("tokenizer.json"), (), "tokenizer"),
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


def test_a_picture_that_is_not_ours_is_refused_before_the_work(cli, tmp_path):
    (picture := tmp_path / "heads.png").write_text("mine")
    done = cli("probe", tmp_path, "--plot", picture)  # a folder with no model in it
    assert done.code == 2 and "heads.png" in done.err and picture.read_text() == "mine"


COMMIT = "c" * 40
# Written out, since building a GPT-Neo here would make the requests that are tested for.
NEO = {"model_type": "gpt_neo", "num_layers": 1, "attention_types": [[["global"], 1]]}
NEO |= {"hidden_size": 16, "num_heads": 4}


@contextmanager
def hub(folder):
    """A local hub that has the folder as some/model. It yields its port and the paths asked for."""
    files, asked = {path.name: path.read_bytes() for path in folder.iterdir()}, []
    oids = {name: hashlib.sha1(content).hexdigest() for name, content in files.items()}
    tree = [{"type": "file", "path": n, "size": len(files[n]), "oid": oids[n]} for n in files]
    pages = {f"/some/model/resolve/{COMMIT}/{name}": content for name, content in files.items()}
    pages["/api/models/some/model/revision/main"] = b'{"id": "a/b", "sha": "%b"}' % COMMIT.encode()
    pages[f"/api/models/some/model/tree/{COMMIT}"] = json.dumps(tree).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(path := self.path.partition("?")[0])
            content = pages.get(path, b"")
            self.send_response(200 if path in pages else 404)
            headers = {"ETag": oids.get(path.rpartition("/")[2]), "X-Repo-Commit": COMMIT}
            headers |= {} if path in pages else {"X-Error-Code": "RepoNotFound"}
            for header in (headers | {"Content-Length": len(content)}).items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(content if self.command == "GET" else b"")

        do_HEAD = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, asked
        server.shutdown()


def probe_at(port, name, home):
    local = {"HF_ENDPOINT": f"http://127.0.0.1:{port}", "HF_HOME": str(home), "no_proxy": "*"}
    command = [sys.executable, "-m", "twoheads", "probe", name, *map(str, SMALL), "--json"]
    return subprocess.run(command, env=os.environ | local, capture_output=True, text=True)


@pytest.mark.release
def test_only_the_named_model_is_fetched(folder, tmp_path):
    """GPT-Neo is one of the architectures that ask for kernels as they are imported."""
    edit(folder, **NEO)
    (folder / "mine.py").write_text("raise SystemExit")
    with hub(folder) as (port, asked):
        done = probe_at(port, "some/model", tmp_path / "home")
    assert "lacks weights" in done.stderr  # so the architecture was imported and built
    assert f"/some/model/resolve/{COMMIT}/model.safetensors" in asked
    assert all("/some/model/" in path and "mine.py" not in path for path in asked), asked


@pytest.mark.release
def test_a_missing_model_gets_one_line_and_a_missing_network_only_if_needed(folder, tmp_path):
    with hub(folder) as (port, _), socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        down, home = deaf.getsockname()[1], tmp_path / "home"
        for where, code, words in ((port, 2, "neither"), (down, 1, "network")):
            done = probe_at(where, "other/model", home)
            assert (done.returncode, done.stderr.count("\n")) == (code, 1), done.stderr
            assert words in done.stderr
        first, again = (probe_at(where, "some/model", home).stdout for where in (port, down))
    assert first == again and json.loads(first)["revision"] == COMMIT
