"""``twoheads reproduce``."""

import time
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from twoheads.cli.output import check_updatable, notice, say
from twoheads.errors import check_int

if TYPE_CHECKING:
    from twoheads.artifact.reproduce import Rerun
    from twoheads.artifact.store import Store


def command(
    names: Annotated[
        list[str] | None,
        typer.Argument(help="Experiments or parts [default: the runs that the claims read]."),
    ] = None,
    claim: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Rerun what this claim reads. May be repeated."),
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="Local processes [default: all cores].")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    out: Annotated[
        Path, typer.Option(help="Folder for the runs and the report. A rerun resumes in it.")
    ] = Path("_build/reproduce"),
    seed_offset: Annotated[int, typer.Option(help="Add this to every seed.")] = 0,
    device: Annotated[str, typer.Option(help="Torch device for training.")] = "cpu",
    show: Annotated[bool, typer.Option("--list", help="List the runs and their costs.")] = False,
    update: Annotated[
        bool,
        typer.Option(
            "--update",
            help="Refresh missing and stale published runs, or with --seed-offset the report.",
        ),
    ] = False,
) -> None:
    """Recompute the stored runs from nothing, and compare the verdicts."""
    import joblib

    from twoheads.artifact import registry
    from twoheads.artifact._workers.cluster import connected
    from twoheads.artifact.experiment import PUBLISHED
    from twoheads.artifact.reproduce import Rerun
    from twoheads.artifact.store import Store

    workers = joblib.cpu_count() if jobs is None else jobs
    check_int("jobs", workers, 1, 1024)
    check_int("seed_offset", seed_offset, 0, 10**9)
    if update:
        check_updatable()
    if scheduler is not None:
        with connected(scheduler):  # before the claims are measured, which takes a while
            pass
    elif device != "cpu":  # a cluster's devices are on its workers
        from twoheads.devices import resolve

        resolve(device)
    refresh = update and not seed_offset
    if refresh and not names and not claim:  # the figures' runs too
        names = list(registry.PARTS)
    rerun = Rerun(names or [], claim or [], seed_offset, workers)
    if show:
        return _list(rerun)
    try:
        if refresh:
            passed = _refresh(rerun, replace(PUBLISHED, device=device), scheduler)
        else:
            store = Store(out / "results", device=device)
            passed = _compare(rerun, store, scheduler, out, update)
    except KeyboardInterrupt:
        notice("Interrupted. Finished runs are kept: the same command goes on from here.")
        raise typer.Exit(130) from None
    raise typer.Exit(0 if passed else 1)


def _announce(rerun: "Rerun", device: str = "cpu") -> None:
    if names := ", ".join(rerun.left_out()):
        notice(f"Left out, since they need transformers: {names}. Name them to run them.")
    if device != "cpu" and not any(job.experiment.trains for job in rerun.jobs().values()):
        notice(f"These experiments run on the CPU alone, so {device} is not used.")


def _list(rerun: "Rerun") -> None:
    rerun.measure(rerun.followed)
    _announce(rerun)
    costs, jobs = defaultdict(list), rerun.jobs().values()
    for job in jobs:
        costs[job.experiment.name].append(job.cost)
    say(f"{'experiment':<28}{'runs':>6}{'CPU seconds':>13}")
    for name, each in [*sorted(costs.items()), ("total", [job.cost for job in jobs])]:
        say(f"{name:<28}{len(each):>6}{sum(each):>13.0f}")


def _refresh(rerun: "Rerun", store: "Store", scheduler: str | None) -> bool:
    from twoheads.artifact._runs.reports import FAILED, NOT_RERUN
    from twoheads.artifact.reproduce import tidy

    _announce(rerun, store.device)
    entries, failures = rerun.compute(store, scheduler, rerun.followed)
    for each in rerun.named:
        tidy(each)
    for name, entry in entries.items():
        say(f"{name}: {entry['verdict']}. {entry['measured']}")
    say("Now refresh the notebooks: twoheads book --update")
    return not failures and all(x["verdict"] not in (FAILED, NOT_RERUN) for x in entries.values())


def _compare(
    rerun: "Rerun", store: "Store", scheduler: str | None, out: Path, publish: bool
) -> bool:
    from twoheads.artifact._runs import reports
    from twoheads.artifact.outputs import check_output, write_output

    start = time.monotonic()
    for name in ("report.json", "report.txt"):
        check_output(out / name)
    published = rerun.published()
    if publish:
        reports.check_first_draw([rerun.claims[name] for name in published], rerun.offset)
    _announce(rerun, store.device)
    new, failures = rerun.compute(store, scheduler, list(published))
    rows, seconds = rerun.rows(published, new), round(time.monotonic() - start)
    report = reports.make(rows, failures, rerun.offset, seconds, rerun.seconds(store))
    say(reports.as_text(report))
    write_output(out / "report.json", reports.as_json(report))
    write_output(out / "report.txt", reports.as_text(report) + "\n")
    notice(f"The report is in {out / 'report.txt'}, and as JSON beside it.")
    if publish:
        added = ", ".join(reports.publish(report)) or "none"
        say(f"Rows published in {reports.UNSEEN.name}: {added}.")
    return not (failures or report["contradicted"] or report["unmeasured"])
