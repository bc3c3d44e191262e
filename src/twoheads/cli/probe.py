"""``twoheads probe``: a pretrained model on Markov chains."""

from pathlib import Path
from typing import Annotated, Any

import typer

from twoheads.artifact._figures.export import check_picture, write_picture
from twoheads.cli.output import emit_json, notice, say


def command(
    model: Annotated[str, typer.Argument(help="A Hugging Face name, or a model's folder.")],
    order: Annotated[int, typer.Option("--order", "-k", help="The order k of the chains.")] = 2,
    symbols: Annotated[int, typer.Option(help="The number of symbols.")] = 2,
    length: Annotated[int, typer.Option(help="The length of each sequence.")] = 64,
    alphabets: Annotated[int, typer.Option(help="How often the symbols' tokens are drawn.")] = 8,
    pool: Annotated[
        str, typer.Option(help="What they are drawn from: single 'characters', or 'any' token.")
    ] = "characters",
    sequences: Annotated[int, typer.Option(help="The number of chains in each alphabet.")] = 96,
    seed: Annotated[int, typer.Option(help="Picks the sequences and the alphabets.")] = 0,
    revision: Annotated[str, typer.Option(help="The model's branch, tag or commit.")] = "main",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the heads, as PNG, SVG or PDF.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a pretrained language model, and look for its induction heads."""
    if plot:
        check_picture(plot)

    from twoheads.markov import probe

    task: dict[str, Any] = {"order": order, "symbols": symbols, "length": length}
    task |= {"pool": pool, "sequences": sequences, "seed": seed}
    found = probe(model, alphabets=alphabets, revision=revision, **task)
    if as_json:
        keys = "tokens", "gap_fraction", "interval", "tempered", "temperature"
        names = "alphabets", "gap_fractions", "intervals", "tempered", "temperatures"
        rows = zip(*(getattr(found, name).tolist() for name in names), strict=True)
        emit_json(
            {"model": model, "revision": found.revision, **task, "chains": alphabets * sequences}
            | {name: getattr(found, name) for name in ("gap_fraction", "interval", "uniform")}
            | {"alphabets": [dict(zip(keys, row, strict=True)) for row in rows]}
            | {"heads": found.heads}
        )
    else:
        say(model + (f", revision {found.revision}" if found.revision else ""))
        say(f"Order {order}, {symbols} symbols, length {length}: {found.summary}.")
        say(f"That is the median of {alphabets} alphabets, with {sequences} chains in each.")
        say(f"0 is optimal, and 1 is counting with order {order - 1}.\n")
        say("head    mass  selectivity" if found.heads else "The model has no attention heads.")
        for head in found.heads[:10]:
            name = f"{head['layer']}.{head['head']}"
            say(f"{name:<6}  {head['mass']:.2f}  {head['selectivity']:.2f}")
    if plot:
        from twoheads.markov.language_models.plots import draw_probe

        write_picture(draw_probe(found), plot)
        notice(f"The picture is in {plot}.")
