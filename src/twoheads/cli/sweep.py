"""``twoheads sweep``."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from twoheads.cli.output import notice, say
from twoheads.errors import InputError, check_name

if TYPE_CHECKING:
    from twoheads.artifact.experiment import Experiment

_FLAG = re.compile(r"-p|--[a-z].*")


class Command(TyperCommand):
    """Typer has no option of any length, so each ``-p KEY VALUES…`` is joined before it parses."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        others: list[str] = []
        groups: list[list[str]] = []
        target = others
        for word in args:
            if word in ("-p", "--parameter"):
                groups.append(target := [])
                continue
            target = others if _FLAG.fullmatch(word) else target
            target.append(word)
        if any(len(group) < 2 for group in groups):
            raise InputError("-p takes a name and its values, as in `-p width 8 16`.")
        return super().parse_args(ctx, [*(f"-p{json.dumps(group)}" for group in groups), *others])


def _list(known: "dict[str, Experiment]") -> None:
    from twoheads.artifact.parameters import REQUIRED

    first: dict[Any, Experiment] = {}
    for name, each in known.items():
        declared, model = each.parameters, first.setdefault(each.run, each)
        if model is not each:
            theirs = model.parameters
            own = [f"{k} = {p.default!r}" for k, p in declared.items() if p != theirs[k]]
            own = [text.replace(f"= {REQUIRED!r}", "required") for text in own]
            say(f"{name}: as {model.name}{', but with ' * bool(own)}{', '.join(own)}")
            continue
        say(f"{name}:")
        for p in declared.values():
            default = ", required" if p.default is REQUIRED else f" = {p.default!r}"
            allowed = "" if p.name in ("seed", "seeds") else f" ({p.allowed})"
            say(f"    {p.name}{default}: {p.meaning}{allowed}")
        for key, column in each.columns.items():
            say(f"    -> {key}: {column.meaning}")


def _axes(experiment: "Experiment", groups: list[str]) -> dict[str, Any]:
    declared, axes = dict(experiment.parameters), dict[str, Any]()
    if "seed" in declared:
        declared.setdefault("seeds", declared["seed"])
    for group in groups:
        if not group.startswith('["'):
            raise InputError("-p takes a name and its values, as in `-p width 8 16`.")
        key, *words = json.loads(group)
        check_name(f"parameter of {experiment.name} called", key, declared)
        axes.setdefault(key, []).extend(v for word in words for v in declared[key].parse(word))
    return {k: v[0] if k in ("seed", "seeds") and len(v) == 1 else v for k, v in axes.items()}


def command(
    name: Annotated[
        str | None, typer.Argument(help="Leave it out to list the experiments.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option("-p", "--parameter", metavar="KEY VALUES...", help="May be repeated."),
    ] = None,
    jobs: Annotated[int | None, typer.Option(help="Local processes [default: all cores].")] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE.csv", help="[default: standard output]")
    ] = None,
) -> None:
    """Run an experiment over a grid, and write a row for each setting and seed."""
    import joblib

    from twoheads.artifact import csv_text
    from twoheads.artifact.experiment import experiments, find
    from twoheads.artifact.outputs import check_output, write_output
    from twoheads.artifact.sweep import sweep

    if name is None:
        if parameter or out:
            raise InputError("Give an experiment's name first. `twoheads sweep` lists them.")
        return _list(experiments())
    workers = joblib.cpu_count() if jobs is None else jobs
    experiment = find(name)
    axes = _axes(experiment, parameter or [])
    if out:
        if out.suffix.lower() != ".csv":
            raise InputError(f"--out must name a file that ends in .csv, not {str(out)!r}.")
        check_output(out)
    try:
        table = sweep(experiment, jobs=workers, scheduler=scheduler, **axes)
    except KeyboardInterrupt:
        notice("Interrupted. Finished runs are kept: the same command goes on from here.")
        raise typer.Exit(130) from None
    if not axes:
        notice("These are the published runs. To compute your own, give values with -p.")
    text = csv_text.to_csv(table, digits=17)
    if out:
        write_output(out, text)
        notice(f"Wrote {len(table):,} rows to {out}.")
    else:
        say(text.removesuffix("\n"))
    raise typer.Exit(1 if table["failed"].any() else 0)
