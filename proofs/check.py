"""Build the proofs, check each statement of Theorems.v, and write the record that the book reads.

Usage: python proofs/check.py FOLDER RECORD
"""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

# The standard library builds the real numbers from the first three. The last is excluded middle.
ALLOWED = {
    "ClassicalDedekindReals.sig_forall_dec": "Coq.Reals",
    "ClassicalDedekindReals.sig_not_dec": "Coq.Reals",
    "FunctionalExtensionality.functional_extensionality_dep": "Coq.Logic",
    "Classical_Prop.classic": "Coq.Logic",
}
# Coq prints the shortest name of an axiom, so no module of ours may have taken one of these.
GENUINE = "".join(
    f"Require {home}.{name.partition('.')[0]}. Check (eq_refl : @{name} = @{home}.{name}).\n"
    for name, home in ALLOWED.items()
)
LIBRARY = ("-Q", ".", "Twoheads")
STATEMENT = re.compile(r"^\(\*\*((?:(?!\*\)).)*)\*\)\nDefinition (\w+) : Prop\b", re.M | re.S)


def record(folder: Path) -> dict[str, Any]:
    """What the sources state, and their digests. This needs no Coq, and so vouches for nothing."""
    sources = {path.name: path.read_text("utf-8") for path in sorted(folder.glob("*.v"))}
    text = sources["Theorems.v"]
    comments = {name: comment for comment, name in STATEMENT.findall(text)}
    theorems = {}
    for name in re.findall(r"^\s*Definition\s+(\w+)\s*:\s*Prop\b", text, re.M):
        comment = comments.get(name, "")
        theorems[name] = {
            "boxes": re.findall(r"[\w-]+", "".join(re.findall(r"Book:([^.]*)", comment))),
            "claims": re.findall(r"\w+", "".join(re.findall(r"Claims:([^.]*)", comment))),
        }
    digests = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in sources.items()}
    return {"theorems": theorems, "sources": digests}


def _run(folder: Path, *command: str) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        sys.exit(f"{command[0]} failed.\n{done.stderr}")
    return done.stdout


def _proof(folder: Path, name: str) -> str:
    """The module that proves this statement."""
    for path in folder.glob("*.v"):
        if re.search(rf"^Theorem {name}_proof\b", path.read_text("utf-8"), re.M):
            return path.stem
    sys.exit(f"No file proves {name}. Add a Theorem {name}_proof.")


def _assumed(folder: Path, name: str, module: str) -> list[str]:
    """The axioms of this module's proof. Nothing is imported, so Coq names each with its module."""
    (folder / "build" / f"{name}.v").write_text(
        f"From Twoheads Require Theorems {module}.\n{GENUINE}"
        f"Definition checked : Twoheads.Theorems.{name} := Twoheads.{module}.{name}_proof.\n"
        "Print Assumptions checked.\n"
    )
    printed = _run(folder, "coqc", *LIBRARY, f"build/{name}.v")
    _, answer = re.split(r"^(?:Axioms:|Closed under the global context)$", printed, flags=re.M)
    return sorted(re.findall(r"^\S+", answer, re.M))


def check(folder: Path) -> dict[str, Any]:
    """The record, once Coq has accepted a proof of each statement from the allowed axioms alone."""
    found = record(folder)
    names = list(found["theorems"])
    modules = [_proof(folder, name) for name in names]
    _run(folder, "coq_makefile", *LIBRARY, *found["sources"], "-o", "Makefile")
    _run(folder, "make", f"-j{os.cpu_count()}")

    (folder / "build").mkdir(exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        answers = list(pool.map(partial(_assumed, folder), names, modules))
    for name, assumed in zip(names, answers, strict=True):
        print(f"{name} is proved. It assumes:", *assumed or ["nothing"], sep="\n    ")
        if extra := set(assumed) - set(ALLOWED):
            sys.exit(f"{name} rests on {', '.join(sorted(extra))}, which is not an allowed axiom.")
    return found


if __name__ == "__main__":
    if not shutil.which("coqc"):
        sys.exit("The proofs need Coq. On Debian or Ubuntu: apt install coq libcoq-interval")
    sources, output = map(Path, sys.argv[1:])
    output.write_text(json.dumps(check(sources), indent=1) + "\n")
