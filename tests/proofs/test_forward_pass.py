"""Coq certifies that Model.v's outputs lie within 1e-9 of torch's.

Each model is also changed, in one weight or in its mask, on both sides. Coq then proves that each
of its versions is that close to torch's same version, and is not that close to any other.
"""

import re
import subprocess
from unittest import mock

import pytest
import torch

from twoheads import markov, selection
from twoheads.artifact.paths import ROOT
from twoheads.markov.constructions import kinds

pytestmark = pytest.mark.coq

NUDGE = 2**-10
GRID = 64  # random weights are multiples of 1/64, so that Coq gets them exactly
PRELUDE = f"""
From Twoheads Require Import Certify.
From Twoheads Require SelectionWeights MarkovWeights.
Definition nudge r c (W : matrix) : matrix :=
  fun i j => W i j + indicator ((i =? r) && (j =? c)) / {1 / NUDGE:.0f}.
Definition vec (l : list Z) : vector := fun c => IZR (nth c l 0%Z) / {GRID}.
Definition mat (l : list (list Z)) : matrix := fun r => vec (nth r l []).
Definition mats (l : list (list (list Z))) : nat -> matrix := fun h => mat (nth h l []).
"""


def listed(items):
    return f"[{'; '.join(listed(x) if isinstance(x, list) else str(x) for x in items)}]"


def literal(weight):
    whole = (weight * GRID).long().tolist()
    return f"({('vec', 'mat', 'mats')[weight.ndim - 1]} {listed(whole)}%Z)"


def randomise(model):
    generator = torch.Generator().manual_seed(0)
    for weight in model.requires_grad_(False).parameters():
        weight.copy_(torch.randint(-48, 49, weight.shape, generator=generator) / GRID)
    return model


def coqc(folder, lines):
    (folder / "Case.v").write_text("\n".join(lines), "utf-8")
    command = ["coqc", "-Q", ROOT / "proofs", "Twoheads", folder / "Case.v"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert not done.returncode, done.stderr[:300] + "\n…\n" + done.stderr[-300:]


def certify(folder, definitions, versions):
    """``versions`` maps each list of outputs, as a term of Coq, to what torch gave for it."""
    lines = [PRELUDE, definitions]
    names = [f"torch{i}" for i in range(len(versions))]
    for name, outputs in zip(names, versions.values(), strict=True):
        exact = (x.as_integer_ratio() for x in outputs.flatten().tolist())
        terms = [f"Mult (Whole ({p})) (Inv (Whole {q}))" for p, q in exact]
        lines.append(f"Definition {name} := {listed(terms)}.")
    for name, term in zip(names, versions, strict=True):
        others = listed(other for other in names if other != name)
        lines.append(f"Goal certified ({term}) [{name}] {others}. Proof. certify. Qed.")
    coqc(folder, lines)


def random_selection(heads, norm):
    shape = selection.Architecture(heads, width=3, norm=norm, norm_bias=norm)
    model = randomise(selection.Transformer(3, shape))
    w = {name: weight[0] for name, weight in model.weights.items()}
    tables = " ".join(literal(w[name]) for name in ("token", "position", "query", "key", "value"))
    last = "None"
    if norm:
        last = f"(Some ({literal(w['gain'][:, 0])}, {literal(w['norm_bias'][:, 0])}))"
    return model, f"Build_model 3 3 {heads} {tables} {last}"


SELECTION = {
    "one head": lambda: (
        selection.one_head([1, 2, 0]),
        "SelectionWeights.one_head 3 (fun c => nth c [2; 0; 1] 0)%nat",
    ),
    "two heads": lambda: (selection.two_heads(3), "SelectionWeights.two_heads 3"),
    "biased": lambda: (selection.biased_head(3), "SelectionWeights.biased_head 3"),
    "random": lambda: random_selection(heads=1, norm=False),
    "random with a norm": lambda: random_selection(heads=2, norm=True),
}


@pytest.mark.parametrize("case", SELECTION)
def test_part_one(tmp_path, case):
    model, term = SELECTION[case]()
    tokens = selection.endpoint_task(selection.cycle(3)).tokens[[0, 1, 4, 5]]
    definitions = f"""
        Import Selection PartI.
        Definition M := {term}.
        Definition nudged := Build_model (vertices M) (width M) (heads M) (token M) (position M)
          (query M) (key M) (fun h => if h =? 0 then nudge 0 0 (value M h) else value M h) (norm M).
        Definition inputs := {listed(tokens.tolist())}%nat.
    """
    versions = {"logits M inputs": model.trace(tokens).logits}
    model.weights["value"][0, 0, 0, 0] += NUDGE
    versions["logits nudged inputs"] = model.trace(tokens).logits
    certify(tmp_path, definitions, versions)


def random_markov(**options):
    layers = (markov.Layer(heads=2, mlp=2), markov.Layer(positions="keys"))
    shape = markov.Architecture(2, len(TOKENS), 3, layers, standard=False, **options)
    model = randomise(markov.Transformer(shape))
    model.readout_bias += 1  # or the last ReLU might hide everything

    def head(h):
        weights = (h.query, h.key, h.value, h.key_positions, h.value_positions)
        tables = " ".join("(mat [])" if w is None else literal(w) for w in weights)
        return f"Build_head {tables} (fun _ => true)"

    def step(s):
        flags = f"{s.relu} {s.norm}".lower()
        return f"Build_step {literal(s.weight)} {literal(s.bias)} {flags}"

    blocks = listed(
        f"Build_layer {listed(map(head, block.heads))} {listed(map(step, block.mlp))}"
        for block in model.blocks
    )
    ends = f"{literal(model.readout)} {literal(model.readout_bias)}"
    start = str(options.get("start", False)).lower()
    return model, f"Build_model 2 3 {start} {literal(model.embedding.T)} {blocks} {ends}"


def built(term, kind, symbols=2, **options):
    """A saturated softmax would hide a wrong weight, and a tiny δ a wrong ω."""
    with mock.patch.dict(kinds.TOLERANCE, float64=0.5):
        model = markov.construct(3, symbols, len(TOKENS), kind=kind, kappa=1.5, **options)
    return model, term.format(f"{symbols} 3", kappa="(3 / 2)", alpha="(5 / 4)")


def plain(heads, **options):
    term = f"MarkovWeights.plain_heads {{}} {heads} {{kappa}} {{alpha}}"
    return built(term, "plain", 3, heads=heads, **options)


TOKENS = [2, 0, 2, 0, 2, 1, 2, 0, 2]  # with two symbols, each 2 is a 1
ALONE = "MarkovWeights.attention_only {} {kappa} (1 / 2)"
MARKOV = {
    "random": lambda: random_markov(),
    "random and linear": lambda: random_markov(relu=False, norm=False, start=True),
    "three layers": lambda: built("MarkovWeights.three_layers {} {kappa}", "three-layers"),
    "two heads": lambda: built("MarkovWeights.two_heads {} {kappa}", "two-heads"),
    "one head": lambda: built("MarkovWeights.one_head {} {kappa}", "one-head"),
    "add one": lambda: built("MarkovWeights.add_one {} {kappa} {alpha}", "add-one", alpha=1.25),
    "no relu": lambda: built("MarkovWeights.no_relu {} {kappa}", "no-relu"),
    "two symbols": lambda: built(ALONE, "attention-only"),
    "any alphabet": lambda: built(ALONE, "attention-only", 3),
    "two plain heads": lambda: plain(2),
    "three plain heads": lambda: plain(3),
    "four plain heads": lambda: plain(4, alpha=1.25),
}
CHANGES = """
    Definition with_head (change : head -> head) (L : layer) :=
      Build_layer (match heads L with H :: rest => change H :: rest | [] => [] end) (steps L).
    Definition with_layers first second (M : model) :=
      Build_model (symbols M) (width M) (start M) (embedding M)
        (match layers M with A :: B :: rest => first A :: second B :: rest | other => other end)
        (readout M) (readout_bias M).
    Definition with_value f H := Build_head
      (query H) (key H) (f (value H)) (key_positions H) (value_positions H) (sees H).
    Definition hide lag H := Build_head (query H) (key H) (value H)
      (key_positions H) (value_positions H) (fun j => sees H j && negb (j =? lag)).
"""


@pytest.mark.parametrize("case", MARKOV)
def test_part_two(tmp_path, case):
    model, term = MARKOV[case]()
    tokens = [min(token, model.architecture.symbols - 1) for token in TOKENS]
    assert markov.kgram(tokens, 3, 3)[-1, :2].tolist() == [0.5, 0.5]  # two matches, which disagree
    first, second = (block.heads[0] for block in model.blocks[:2])
    r, c = divmod(int(second.value.abs().argmax()), model.architecture.width)
    definitions = f"""
        Import Markov PartII.
        {CHANGES}
        Definition M := {term}.
        Definition nudged := with_layers (fun L => L) (with_head (with_value (nudge {r} {c}))) M.
        Definition masked := with_layers (with_head (hide 2)) (fun L => L) M.
        Definition x := {listed(tokens)}%nat.
    """

    def hide_lag_2(_, inputs):
        (scores,) = inputs
        return scores + torch.full((scores.shape[-1] - 2,), -1e4).diag(-2)

    versions = {"predictions M x": model.predict(tokens)}
    with first.pattern.register_forward_pre_hook(hide_lag_2):
        versions["predictions masked x"] = model.predict(tokens)
    second.value.data[r, c] += NUDGE
    versions["predictions nudged x"] = model.predict(tokens)
    certify(tmp_path, definitions, versions)


def test_a_wrong_number_gets_no_certificate(tmp_path):
    model, term = SELECTION["two heads"]()
    logits = model.trace([0, 1, 3, 5]).logits + torch.tensor([0, 2e-9, 0])
    with pytest.raises(AssertionError, match="true = true"):
        certify(tmp_path, "Import PartI.", {f"logits ({term}) [[0; 1; 3; 5]]%nat": logits})


SCALES = {
    "three_layers_or_two_heads": {"kind": "two-heads"},
    "one_head_in_each_layer": {"kind": "one-head"},
    "one_head_adds_alpha": {"kind": "add-one", "alpha": 1 / 8},
    "one_norm_and_no_relu": {"kind": "no-relu"},
    "attention_alone_on_two_symbols": {"kind": "attention-only", "symbols": 2},
    "attention_alone_on_any_alphabet": {"kind": "attention-only"},
    "two_plain_heads_can": {"kind": "plain", "heads": 2},
    "three_plain_heads_can": {"kind": "plain", "heads": 3},
    "four_plain_heads_add_alpha": {"kind": "plain", "heads": 4, "alpha": 1 / 8},
}


def test_each_statement_has_the_scale_that_the_package_chooses(tmp_path):
    text = (ROOT / "proofs/Theorems.v").read_text("utf-8")
    stated = dict(re.findall(r"(\w+) : Prop :=\n.*\n  let kappa := ([^%]+)%R", text))
    assert set(stated) == set(SCALES) and len(stated) == text.count("let kappa")
    lines = [
        "From Interval Require Import Tactic. From Twoheads Require Import Sums Theorems.",
        "Notation size := 4%nat. Notation k := 3%nat. Notation N := 9%nat.",
        "Notation delta := (1 / 64). Notation alpha := (1 / 8).",
    ]
    for name, formula in stated.items():
        p, q = markov.sharpness(3, 9, 1 / 64, **{"symbols": 4} | SCALES[name]).as_integer_ratio()
        lines += [
            f"Goal Rabs ({formula} - {p} / {q}) < 1e-9. cbv [cosine_gap spacing sum INR].",
            "rewrite ?Rmin_right by lra. interval with (i_prec 70). Qed.",
        ]
    coqc(tmp_path, lines)
