"""``twoheads probe``: a pretrained model on Markov chains."""

import io
from pathlib import Path
from typing import Annotated

import typer

from twoheads.cli.output import emit_json, notice, say
from twoheads.errors import InputError

PICTURES = (".png", ".svg", ".pdf")


def command(
    model: Annotated[str, typer.Argument(help="A Hugging Face name, or a model's folder.")],
    order: Annotated[int, typer.Option("--order", "-k", help="The order k of the chains.")] = 2,
    symbols: Annotated[int, typer.Option(help="The number of symbols.")] = 2,
    length: Annotated[int, typer.Option(help="The length of each sequence.")] = 64,
    alphabets: Annotated[int, typer.Option(help="How often the symbols' tokens are drawn.")] = 8,
    pool: Annotated[
        str, typer.Option(help="What they are drawn from: single 'characters', or 'any' token.")
    ] = "characters",
    sequences: Annotated[int, typer.Option(help="The sequences, the same in each alphabet.")] = 16,
    seed: Annotated[int, typer.Option(help="Picks the sequences and the alphabets.")] = 0,
    revision: Annotated[str, typer.Option(help="The model's branch, tag or commit.")] = "main",
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the heads, as PNG, SVG or PDF.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score a pretrained language model, and look for its induction heads."""
    if plot and plot.suffix.lower() not in PICTURES:
        raise InputError(f"--plot takes a file that ends in {', '.join(PICTURES)}, not {plot}.")

    from twoheads.markov import probe

    options = {"alphabets": alphabets, "sequences": sequences, "seed": seed}
    found = probe(
        model, order, symbols, length, pool=pool, revision=revision, progress=True, **options
    )
    rows = zip(
        found.alphabets, found.gap_fractions, found.tempered, found.temperatures, strict=True
    )
    if as_json:
        keys = ("tokens", "gap_fraction", "tempered", "temperature")
        emit_json(
            {"model": model, "revision": found.revision, "gap_fraction": found.gap_fraction}
            | {"order": order, "symbols": symbols, "length": length}
            | {
                "alphabets": [
                    dict(zip(keys, (x.tolist() for x in row), strict=True)) for row in rows
                ]
            }
            | {"heads": found.heads}
        )
    else:
        say(model + (f", revision {found.revision}" if found.revision else ""))
        say(f"Order {order}, {symbols} symbols, length {length}: {found.summary}.")
        say(f"0 is optimal, and 1 is counting with order {order - 1}.\n\nhead    mass  selectivity")
        for head in found.heads[:10]:
            say("{name:<6}  {mass:.2f}  {selectivity:.2f}".format(**head, name=_name(head)))
    if plot:
        from twoheads.artifact.outputs import write_atomically
        from twoheads.markov.language_models.plots import draw_probe

        picture = io.BytesIO()
        draw_probe(found).savefig(picture, format=plot.suffix[1:].lower(), dpi=200)
        write_atomically(plot, picture.getvalue())
        notice(f"The picture is in {plot}.")


def _name(head: dict[str, float]) -> str:
    return f"{head['layer']}.{head['head']}"
