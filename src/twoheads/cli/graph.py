"""``twoheads graph``: what one head and two can do on a graph from a file."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from twoheads.artifact._figures.export import check_picture, write_picture
from twoheads.cli.output import emit_json, notice, say
from twoheads.errors import InputError, check_int, check_positive


def command(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="An edge list, GraphML, GML, SIF or node-link JSON; - is standard input.",
            show_default=False,
        ),
    ] = "-",
    seconds: Annotated[float, typer.Option(help="The solver's time limit.")] = 30,
    train: Annotated[bool, typer.Option("--train", help="Also train one head and two.")] = False,
    steps: Annotated[int, typer.Option(help="Training steps.")] = 1000,
    seed: Annotated[int, typer.Option(help="For training, and a large graph's sample.")] = 0,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the result, as PNG, SVG or PDF.")
    ] = None,
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the first row names the columns."),
    ] = None,
    delimiter: Annotated[
        str | None, typer.Option(metavar="NAME", help="comma, semicolon, tab or space.")
    ] = None,
    columns: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="FROM TO", help="The arcs' columns, by name or by number from 1."),
    ] = None,
    labels: Annotated[
        str | None, typer.Option(metavar="NAME", help="The attribute that names GraphML's nodes.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """What one head and two can do on your directed graph.

    The limit is 5,000 vertices and 200,000 arcs. A file that fits two readings is refused, with the
    option that settles it.
    """
    check_positive("seconds", seconds)
    check_int("steps", steps, 1)
    check_int("seed", seed, 0, 2**31)
    if plot is not None:
        check_picture(plot)
    if file == "-" and (sys.stdin is None or sys.stdin.isatty()):
        raise InputError("There is no graph to read. Name a file, or pipe one in.")

    from twoheads.readers.graph import load

    source = sys.stdin.buffer if file == "-" else file
    names, arcs, notices = load(
        source, header=header, delimiter=delimiter, columns=columns, labels=labels
    )

    from twoheads.selection.graphs import Graph
    from twoheads.selection.report import analyse, training_seeds

    graph = Graph(names, arcs)
    if train:
        count = len(training_seeds(graph, seed))
        notices.append(f"Training {count} seed{'s' * (count > 1)} of each model, {steps:,} steps.")
        if count == 1:
            notices.append("On a graph this large that takes minutes; fewer --steps are quicker.")
    for text in notices:
        notice(f"note: {text}")
    with _stdout_to_stderr():
        report = analyse(graph, seconds, train=train, steps=steps, seed=seed, progress=True)
    if not report.feedback_arcs.exact:
        notice(f"note: No proof of the optimum in {seconds:g} s; more --seconds may narrow it.")
    if report.sampled:
        notice(f"note: The accuracies come from a sample of {report.inputs_scored:,} inputs.")
    if as_json:
        emit_json(report.to_dict())
    else:
        say(repr(report))
    if plot is not None:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            write_picture(report.plot(), plot)
        if any("missing from" in str(warning.message) for warning in caught):
            notice("note: The plot's font lacks some of the labels' characters, and shows boxes.")
        notice(f"Wrote {plot}.")


@contextmanager
def _stdout_to_stderr() -> Iterator[None]:
    """HiGHS has a stray printf, which would land in the JSON."""
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)
