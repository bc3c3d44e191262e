"""What `make proofs` accepts and refuses, on a library of one statement."""

import json
import runpy
import subprocess
import sys

import pytest

from twoheads.artifact.paths import ROOT

pytestmark = pytest.mark.coq

STATEMENT = "(** Book: a-box. Claims: S1, S2. *)\nDefinition small : Prop := forall n, n + 0 = n.\n"
PROOF = "Theorem small_proof : small.\nProof. intros n. auto. Qed."


def check(folder, proof):
    (folder / "Theorems.v").write_text(STATEMENT)
    (folder / "Proof.v").write_text(f"From Twoheads Require Import Theorems.\n{proof}\n")
    command = [sys.executable, ROOT / "proofs/check.py", folder, folder / "record.json"]
    return subprocess.run(command, capture_output=True, text=True)


def test_a_proof_is_recorded_and_a_later_edit_shows(tmp_path):
    assert "small is proved. It assumes:\n    nothing" in check(tmp_path, PROOF).stdout
    written = json.loads((tmp_path / "record.json").read_bytes())
    assert written["theorems"] == {"small": {"boxes": ["a-box"], "claims": ["S1", "S2"]}}
    record = runpy.run_path(ROOT / "proofs/check.py")["record"]
    assert record(tmp_path) == written
    (tmp_path / "Proof.v").write_text("")
    assert record(tmp_path) != written


@pytest.mark.parametrize(
    ("proof", "message"),
    [
        ("Theorem small_proof : small.\nAdmitted.", "rests on Proof.small_proof"),
        (
            "Axiom classic : False.\nTheorem small_proof : small.\nProof. destruct classic. Qed.",
            "rests on Proof.classic",
        ),
        (
            "Require Classical_Prop.\n"
            "Module Classical_Prop. Axiom classic : False. End Classical_Prop.\n"
            "Theorem small_proof : small.\nProof. destruct Classical_Prop.classic. Qed.",
            "Classical_Prop.classic",
        ),
        (f"Definition small := forall n : nat, n = n.\n{PROOF}", "expected to have type"),
        ("", "No file proves small"),
    ],
    ids=["admitted", "axiom", "namesake", "weaker", "missing"],
)
def test_anything_less_is_refused(tmp_path, proof, message):
    done = check(tmp_path, proof)
    assert done.returncode and message in " ".join(done.stderr.split())
    assert not (tmp_path / "record.json").exists()
