"""The report of ``twoheads reproduce``, and the published one on unseen seeds."""

import json
from collections.abc import Iterable
from typing import Any

from twoheads.artifact import ledger, paths
from twoheads.artifact.outputs import write_atomically
from twoheads.artifact.store import FORMAT, machine
from twoheads.errors import InputError

NOT_RERUN, FAILED = "not rerun", "failed"
UNSEEN = paths.DATA / "reports" / "unseen-seeds.json"
LEAST_OFFSET = 10_000  # past every published seed, and those of the pilots
Row = dict[str, Any]
Report = dict[str, Any]
#: The ways in which two verdicts differ: each is a key of the report, with its mark and its words.
CHANGES = {
    "contradicted": ("CONTRADICTS", "These contradict the published ones"),
    "undecided": (
        "UNDECIDED ON ONE SIDE",
        "These are undecided on one side, which is no contradiction",
    ),
    "unmeasured": ("FAILED", "These could not be measured"),
}


def _change(row: Row) -> str | None:
    verdicts = {row["published"]["verdict"], row["new"]["verdict"]}
    if FAILED in verdicts:
        return "unmeasured"
    if len(verdicts) == 1 or NOT_RERUN in verdicts:
        return None
    return "contradicted" if ledger.contradicts(row["published"], row["new"]) else "undecided"


def make(
    rows: list[Row], failures: list[str], offset: int, seconds: int, runs: dict[str, float]
) -> Report:
    """``seconds`` is the command's time, and ``runs`` has the CPU time of each run."""
    changed = {row["id"]: change for row in rows if (change := _change(row))}
    return {
        "format": FORMAT,
        "seed_offset": offset,
        **machine(),
        "compared": sum(row["new"]["verdict"] != NOT_RERUN for row in rows),
        "differing": list(changed),
        **{kind: [name for name in changed if changed[name] == kind] for kind in CHANGES},
        "failed_runs": failures,
        "seconds": seconds,
        "cpu_seconds": round(sum(runs.values())),
        "claims": rows,
        "run_seconds": runs,
    }


def as_json(report: Report) -> str:
    return json.dumps(report, indent=1) + "\n"


def as_text(report: Report) -> str:
    """Each claim with a new verdict, and then a count."""
    lines = []
    for row in report["claims"]:
        if (change := _change(row)) or row["new"]["verdict"] != NOT_RERUN:
            mark = f"  <-- {CHANGES[change][0]}" if change else ""
            lines.append(f"{row['id']}  {row['statement']}{mark}")
            lines += [
                f"    {side + ':':<11}{row[side]['verdict']}. {row[side]['measured']}"
                for side in ("published", "new")
            ]
    rerun = [row for row in report["claims"] if row["new"]["verdict"] != NOT_RERUN]
    summary = f"{sum(not _change(row) for row in rerun)} of {len(rerun)} verdicts agree"
    summary += f", with seeds shifted by {report['seed_offset']}." if report["seed_offset"] else "."
    for kind, (_, words) in CHANGES.items():
        summary += f" {words}: {', '.join(report[kind])}." if report[kind] else ""
    if skipped := len(report["claims"]) - len(rerun):
        summary += f" {skipped} more lack a run, and have no new verdict."
    return "\n".join([*lines, "", *report["failed_runs"], summary])


def _unseen() -> Report | None:
    return json.loads(UNSEEN.read_bytes()) if UNSEEN.exists() else None


def check_first_draw(claims: Iterable[ledger.Claim], offset: int) -> None:
    """A criterion gets one run on unseen seeds. Drawing until it passes would prove nothing."""
    if offset < LEAST_OFFSET:
        raise InputError(f"Seeds count as unseen only with an offset of {LEAST_OFFSET:,} or more.")
    criteria = {(claim.id, claim.criterion) for claim in claims}
    for row in (_unseen() or {}).get("claims", ()):
        if (row["id"], row["criterion"]) in criteria and row["seed_offset"] != offset:
            raise InputError(
                f"{row['id']} already has its run on unseen seeds, with the offset "
                f"{row['seed_offset']}. Only a revised criterion gets another."
            )


def publish(report: Report) -> list[str]:
    """Merge its claims into the published report, and return those that have both verdicts."""
    whole = (row for row in report["claims"] if row["new"]["verdict"] != NOT_RERUN)
    added = {row["id"]: row for row in whole if row["id"] not in report["unmeasured"]}
    if added:
        old = _unseen() or report | {"claims": [], "seconds": 0}
        rows = {row["id"]: row for row in old["claims"]} | added
        standing = (name for name, claim in ledger.claims().items() if claim.evidence != "none")
        merged = make(
            [rows[name] for name in standing if name in rows],
            list(dict.fromkeys(old["failed_runs"] + report["failed_runs"])),
            old["seed_offset"],
            old["seconds"] + report["seconds"],
            old["run_seconds"] | report["run_seconds"],
        )
        write_atomically(UNSEEN, as_json(merged))
    return list(added)
