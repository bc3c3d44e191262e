"""Run every benchmark, each in a fresh process with one thread.

With --update the rows replace data/benchmarks.json, which the book's performance page shows.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from twoheads.artifact import paths
from twoheads.artifact.outputs import write_atomically
from twoheads.artifact.store import machine

HERE = Path(__file__).parent


def measure(name):
    program = f"import json, {name}; print(json.dumps({name}.measure()))"
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    command = [sys.executable, "-c", program]
    printed = subprocess.check_output(command, cwd=HERE, env={**os.environ, **threads})
    return json.loads(printed.splitlines()[-1])


def main():
    known = sorted(path.stem for path in HERE.glob("*_*.py"))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", action="append", choices=known, help="may be repeated")
    parser.add_argument("--update", action="store_true")
    options = parser.parse_args()
    target = (paths.DATA if options.update else paths.ROOT / "_build") / "benchmarks.json"
    earlier = json.loads(target.read_bytes())["benchmarks"] if target.exists() else {}
    results = {name: rows for name, rows in earlier.items() if name in known}
    for name in options.only or known:
        print(name, flush=True)
        results[name] = [{**row, "cpu": machine()["cpu"]} for row in measure(name)]
        for row in results[name]:
            against = f" [{row['baseline']}]" if row["baseline"] else ""
            print(f"  {row['what']}{against}: {row['value']:.4g} {row['unit']}", flush=True)
        record = {**machine(), "cores": os.cpu_count(), "benchmarks": dict(sorted(results.items()))}
        write_atomically(target, json.dumps(record, indent=1) + "\n")


if __name__ == "__main__":
    main()
