"""An induction head as a stock Qwen2 checkpoint: one plain head a layer, and an RMSNorm to bend.

Layer 1 writes the window before each position as a number v. Layer 2's norm turns (1, v) into a
point of an arc, so that a query (1, u) scores highest where v is nearest to u. That head averages
the symbols after the matches, and the last MLP takes the logarithm of their frequencies.
"""

import itertools
import json
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from twoheads.errors import InputError, check_int
from twoheads.markov.constructions.plain import spacing

LENGTH, START = 256, "<s>"
LEAK = 0.005  # the most attention that may miss the matches
# Rotary pair j turns by 100^-j a position. Pair 2 measures the lag, and the last two stand still.
HEAD, THETA, SLOW, STILL = 16, 1e16, 2, [6, 7]
LARGE = 1e4  # a constant that swamps the last two norms, so that they are linear
KNOTS = np.geomspace(1e-3, 1.1, 17)  # between which the logarithm is a straight line
#: The highest order at which float32 keeps the matches level, for each size of alphabet.
HIGHEST = {2: 4, 3: 2, 4: 2, 5: 2} | dict.fromkeys(range(6, 11), 1)


def _weights(order: int, size: int) -> dict[str, np.ndarray]:
    width, hidden, b = 3 * size + 4, size * len(KNOTS), size + 1
    read = np.eye(width)
    token, (start, v, flag, large), output, logits = np.split(read, [size, size + 4, 2 * size + 4])
    one, rms = token.sum(0), math.sqrt(width)  # a norm gives this length, not length 1
    shapes: dict[str, tuple[int, ...]] = {"self_attn.o_proj.weight": (width, HEAD)}
    shapes["mlp.down_proj.weight"] = (width, hidden)
    shapes |= {f"mlp.{name}_proj.weight": (hidden, width) for name in ("gate", "up")}
    for name in "qkv":
        shapes |= {
            f"self_attn.{name}_proj.weight": (HEAD, width),
            f"self_attn.{name}_proj.bias": (HEAD,),
        }
    first, second = ({name: np.zeros(shape) for name, shape in shapes.items()} for _ in range(2))

    # Symbols lie in [-1/2, 1/2]. The window holds lag 0 too, whose term the embedding cancels.
    x = np.linspace(-0.5, 0.5, size)
    w = float(spacing(order, size)) * b ** np.arange(order, -1.0, -1)  # lags 1 to k sum to 1
    embedding = np.vstack([token - w[0] * np.outer(x, v), start])
    lengths = np.linalg.norm(embedding[:size], axis=1)
    first["self_attn.q_proj.bias"][SLOW + HEAD // 2] = math.log(b) * 100**SLOW * HEAD**0.5
    first["self_attn.k_proj.bias"][SLOW] = 1
    first["self_attn.v_proj.weight"][:2] = (x * lengths) @ token / rms, start / rms
    # A flag of 10 or more makes a short window's stream long, and so its normed key short.
    first["self_attn.o_proj.weight"][:, :2] = w.sum() * np.c_[v, 10 / w[-1] * flag]

    # The least scale that will do, from every window that a query can have, against every key.
    recent = np.array(list(itertools.product(x, repeat=order + 1)))  # newest first
    u, own = recent @ w / b, recent[:, 1:] @ w[1:]
    keys = recent[::size, :-1] @ w[1:]
    scores = np.sort((1 + np.outer(u, keys)) / np.outer(np.hypot(1, own), np.hypot(1, keys)))
    kappa = math.log(LENGTH / LEAK) / (scores[:, -1] - scores[:, -2]).min()
    query = np.array([one, (w[0] * x @ token + v) / b])
    second["self_attn.q_proj.weight"][STILL] = kappa * HEAD**0.5 * query / rms
    second["self_attn.k_proj.weight"][STILL] = np.array([one, v]) / rms
    second["self_attn.v_proj.weight"][:size], second["self_attn.v_proj.bias"][size] = token / rms, 1
    second["self_attn.o_proj.weight"][:, : size + 1] = np.c_[output.T, LARGE * large]

    # A steep SiLU is a hinge. Together they give ln(frequency + the first knot), up to a constant.
    slopes = np.diff(np.log(KNOTS)) / np.diff(KNOTS)
    bends, steep = np.diff(slopes, prepend=0, append=0), 1e5
    hinges = LARGE * output[:, None] - np.outer(KNOTS - KNOTS[0], large)
    second["mlp.gate_proj.weight"][:] = steep * hinges.reshape(hidden, width) / rms
    second["mlp.up_proj.weight"][:] = large / rms
    second["mlp.down_proj.weight"][:] = np.kron(logits.T, bends / steep)

    found = {"model.embed_tokens.weight": embedding, "model.norm.weight": np.ones(width)}
    found["lm_head.weight"] = np.vstack([LARGE * logits, -30 * large]) / rms  # never a start token
    for number, layer in enumerate((first, second)):
        layer |= {
            f"{name}_layernorm.weight": np.ones(width) for name in ("input", "post_attention")
        }
        found |= {f"model.layers.{number}.{name}": array for name, array in layer.items()}
    return {name: np.ascontiguousarray(array, dtype=np.float32) for name, array in found.items()}


def _config(order: int, size: int, weights: dict[str, np.ndarray]) -> dict[str, Any]:
    hidden, width = weights["model.layers.0.mlp.up_proj.weight"].shape
    return {
        "architectures": ["Qwen2ForCausalLM"],
        "model_type": "qwen2",
        "dtype": "float32",
        "vocab_size": size + 1,
        "bos_token_id": size,
        "hidden_size": width,
        "intermediate_size": hidden,
        "head_dim": HEAD,
        "num_hidden_layers": 2,
        "num_attention_heads": 1,
        "num_key_value_heads": 1,
        "max_position_embeddings": LENGTH + 1,
        "rope_theta": THETA,
        "rms_norm_eps": 1e-12,
        "use_sliding_window": True,
        "sliding_window": order + 1,
        "layer_types": ["sliding_attention", "full_attention"],
        "tie_word_embeddings": False,
    }


def _tokenizer(size: int) -> dict[str, Any]:
    """One token a digit, after the start token."""
    text = [{"SpecialToken": {"id": START, "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
    vocabulary = {str(digit): digit for digit in range(size)} | {START: size}
    return {
        "added_tokens": [],
        "model": {"type": "BPE", "vocab": vocabulary, "merges": []},
        "decoder": {"type": "Fuse"},
        "post_processor": {
            "type": "TemplateProcessing",
            "single": text,
            "pair": [*text, {"Sequence": {"id": "B", "type_id": 0}}],
            "special_tokens": {START: {"id": START, "ids": [size], "tokens": [START]}},
        },
    }


def export(folder: str | os.PathLike[str], order: int = 2, symbols: int = 2) -> None:
    """Write a Hugging Face checkpoint whose second layer is an induction head of this order.

    ``AutoModelForCausalLM`` and ``AutoTokenizer`` load it with no code of ours. Its symbols are the
    first digits. In float32, on up to 256 symbols and wherever the context has a match, over 0.99
    of that head's attention is on the matches, and the next symbol's law is within 0.05 of the
    k-gram. The order is at most 4 on two symbols, 2 on up to five, and 1 on up to ten.
    The folder must be new or empty.
    """
    check_int("symbols", symbols, 2, max(HIGHEST))
    check_int(f"order, in float32 and on {symbols} symbols,", order, 1, HIGHEST[symbols])
    path = Path(folder).expanduser()
    if path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{folder} is not an empty folder. Empty it, or choose another.")
    weights = _weights(order, symbols)
    tokens = dict.fromkeys(("bos_token", "eos_token", "pad_token", "unk_token"), START)
    files = {
        "tokenizer.json": _tokenizer(symbols),
        "tokenizer_config.json": tokens | {"model_max_length": LENGTH + 1},
        "config.json": _config(order, symbols, weights),  # last, so that half a model cannot load
    }
    path.mkdir(parents=True, exist_ok=True)
    (path / "model.safetensors").write_bytes(safetensors.numpy.save(weights, {"format": "pt"}))
    for name, content in files.items():
        (path / name).write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
