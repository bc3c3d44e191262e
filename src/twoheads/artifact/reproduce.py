"""Recompute the stored runs from nothing, and set the new ledger beside the published one."""

import inspect
import json
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import joblib

from twoheads.artifact import ledger, paths
from twoheads.artifact.experiment import AS_PUBLISHED, PUBLISHED, Experiment, Source, experiments
from twoheads.artifact.outputs import write_atomically
from twoheads.artifact.store import FORMAT, MissingResult, Parameters, Run, Store, machine
from twoheads.artifact.sweep import Job, local_pool
from twoheads.errors import RunError, check_name

__all__ = ["plan", "select"]

NOT_RERUN, FAILED = "not rerun", "failed"


def parts_of(names: Sequence[str]) -> list[str]:
    """An experiment's name starts with its part."""
    return [part for part in paths.PARTS if any(name.startswith(part) for name in names)]


def select(names: Sequence[str]) -> list[Experiment]:
    """The experiments with these names, or in these parts. No name means all parts.

    A part leaves out those that download something.
    """
    chosen: dict[str, Experiment] = {}
    for name in names or paths.PARTS:
        known = experiments(parts_of([name]) or paths.PARTS)
        check_name("experiment or part", name, [*known, *paths.PARTS])
        offline = {key: each for key, each in known.items() if not each.downloads}
        chosen |= offline if name in paths.PARTS else {name: known[name]}
    return list(chosen.values())


def left_out(names: Sequence[str]) -> list[str]:
    """The experiments of the named parts that :func:`select` passes over."""
    parts = [part for part in paths.PARTS if part in names or not names]
    return [key for key, each in experiments(parts).items() if each.downloads and key not in names]


def plan(chosen: Sequence[Experiment], offset: int = 0) -> list[Job]:
    """Every published run, with the CPU seconds that it took as the estimate of its cost."""
    jobs = {}
    for each in chosen:
        for job in each.jobs:
            path, cost = each.path(PUBLISHED, each.complete(job)), 1.0
            with suppress(OSError, ValueError, KeyError, TypeError):
                cost = max(json.loads(path.read_bytes())["seconds"], 0.01)
            jobs[path] = Job(each, each.complete(job, offset), cost)
    return list(jobs.values())


def cpu_seconds(jobs: Sequence[Job], store: Store) -> int:
    """What the finished runs cost in all, however often the command was resumed."""
    records = {job.experiment.path(store, job.parameters) for job in jobs}
    return round(sum(json.loads(path.read_bytes())["seconds"] for path in records if path.exists()))


def on_device(chosen: Sequence[Experiment]) -> list[Experiment]:
    """Those that train on a torch device. The others always run on the CPU."""
    return [each for each in chosen if "device" in inspect.signature(each.run).parameters]


def trained_elsewhere(jobs: Sequence[Job], store: Store, device: str) -> Counter[str]:
    """How many of these runs the store holds from each other kind of device."""
    found = Counter[str]()
    for job in jobs:
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            record = json.loads(job.experiment.path(store, job.parameters).read_bytes())
            found[record["device"].partition(":")[0]] += 1
    del found[device.partition(":")[0]]
    return found


def prune(jobs: Sequence[Job], store: Store) -> None:
    """Delete these experiments' runs that no job names."""
    keep = {job.experiment.path(store, job.parameters) for job in jobs}
    for folder in {path.parent for path in keep}:
        for path in folder.glob("*.*"):
            if path.with_suffix(".json") not in keep:
                path.unlink()


@dataclass(frozen=True)
class _Watched(Source):
    """A source that notes which experiments it is asked for."""

    read: set[str] = field(default_factory=set)

    def runs(self, experiment: Experiment, jobs: Iterable[Parameters] | None = None) -> list[Run]:
        self.read.add(experiment.name)
        return super().runs(experiment, jobs)


def _evaluate(part: str, side: str, source: Source) -> dict[tuple[str, str], ledger.Entry]:
    """A claim that lacks one of its runs gets no verdict: no run is left out of a statistic."""
    entries = {}
    for name, claim in ledger.claims([part]).items():
        watched = _Watched(source.store, source.offset)
        try:
            entry = claim.evaluate(watched)
        except RunError as error:
            state = NOT_RERUN if isinstance(error, MissingResult) else FAILED
            entry = {"measured": str(error), "estimates": [], "verdict": state}
        entries[name, side] = {key: entry[key] for key in ("measured", "estimates", "verdict")}
        entries[name, f"{side} read"] = {"experiments": sorted(watched.read)}
    return entries


def compare(parts: Sequence[str], source: Source, workers: int) -> list[dict[str, Any]]:
    """For each claim, the published value and verdict beside those from ``source``."""
    sides = {"published": AS_PUBLISHED, "new": source}
    calls = (joblib.delayed(_evaluate)(part, *side) for part in parts for side in sides.items())
    found = {key: entry for done in local_pool(workers)(calls) for key, entry in done.items()}
    return [
        {"id": name, "statement": claim.statement, "criterion": claim.criterion}
        | found[name, "published read"]
        | {side: found[name, side] for side in sides}
        for name, claim in ledger.claims(parts).items()
    ]


def make_report(rows: list[dict[str, Any]], failures: list[str], offset: int) -> dict[str, Any]:
    rerun = [row for row in rows if row["new"]["verdict"] != NOT_RERUN]
    differing = [
        row["id"]
        for row in rerun
        if row["new"]["verdict"] != row["published"]["verdict"] or row["new"]["verdict"] == FAILED
    ]
    return {
        "format": FORMAT,
        "seed_offset": offset,
        **machine(),
        "compared": len(rerun),
        "differing": differing,
        "failed_runs": failures,
        "claims": rows,
    }


def concerned(report: dict[str, Any], names: Sequence[str]) -> set[str]:
    """The claims of the named parts, those that read a named experiment, and any that differ."""
    parts = [part for part in paths.PARTS if part in names or not names]
    reading = (row["id"] for row in report["claims"] if set(row["experiments"]) & set(names))
    return {*(ledger.claims(parts) if parts else ()), *reading, *report["differing"]}


def report_text(report: dict[str, Any], only: Collection[str] | None = None) -> str:
    """Each claim with a new verdict, or ``only`` these of them, and then a count of all."""
    lines = []
    for row in report["claims"]:
        if row["new"]["verdict"] == NOT_RERUN or (only is not None and row["id"] not in only):
            continue
        flag = "  <-- DIFFERS" if row["id"] in report["differing"] else ""
        lines.append(f"{row['id']}  {row['statement']}{flag}")
        lines += [
            f"    {side + ':':<11}{row[side]['verdict']}. {row[side]['measured']}"
            for side in ("published", "new")
        ]
    differing, compared = report["differing"], report["compared"]
    summary = f"{compared - len(differing)} of {compared} verdicts agree"
    summary += f", with seeds shifted by {report['seed_offset']}." if report["seed_offset"] else "."
    if differing:
        summary += f" These differ: {', '.join(differing)}."
    if skipped := len(report["claims"]) - compared:
        summary += f" {skipped} more lack a run, and have no new verdict."
    return "\n".join([*lines, "", *report["failed_runs"], summary])


def save_report(report: dict[str, Any], out: Path) -> None:
    write_atomically(out / "report.json", json.dumps(report, indent=1) + "\n")
    write_atomically(out / "report.txt", report_text(report) + "\n")
