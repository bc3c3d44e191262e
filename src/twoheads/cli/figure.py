"""``twoheads figure``."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from twoheads.cli.output import need_book_tools, say
from twoheads.errors import InputError, check_int, check_name


class Command(TyperCommand):
    """Typer cannot declare a repeated pair, so each ``-p KEY VALUE`` is joined before it parses."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        words, joined = iter(args), []
        for word in words:
            if word in ("-p", "--parameter"):
                pair = list(islice(words, 2))
                if len(pair) < 2:
                    raise InputError("-p takes a name and a value, as in `-p vertices 8`.")
                word = f"--parameter={pair[0]}={pair[1]}"
            joined.append(word)
        return super().parse_args(ctx, joined)


def command(
    name: Annotated[str | None, typer.Argument(help="Leave it out to list the figures.")] = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option("-p", "--parameter", metavar="KEY VALUE", help="May be repeated."),
    ] = None,
    out: Annotated[Path, typer.Option(help="Folder for the results.")] = Path("_build/figures"),
    jobs: Annotated[int, typer.Option(help="Local processes for runs that are not stored.")] = 1,
    style: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A matplotlib style sheet, or the name of a built-in."),
    ] = None,
    size: Annotated[
        str | None,
        typer.Option(metavar="WIDTH[xHEIGHT]", help="In inches, cm or mm: 10x5.6, or 8.5cm."),
    ] = None,
    dpi: Annotated[float | None, typer.Option(help="Dots per inch [default: 110].")] = None,
) -> None:
    """Rerun one figure, and write its notebook, picture and data."""
    from twoheads.book.figures import figures

    known = figures()
    given = dict(pair.partition("=")[::2] for pair in parameter or ())
    if name is None:
        asked = {"-p": parameter or None, "--style": style, "--size": size, "--dpi": dpi}
        for flag, value in asked.items():
            if value is not None:
                raise InputError(f"{flag} needs a figure's name. `twoheads figure` lists them.")
        for key, figure in known.items():
            say(f"{key}: {figure.title}")
            for each in figure.parameters.values():
                say(f"    {each.name} = {each.default!r}: {each.meaning} ({each.allowed})")
        return
    check_name("figure", name, known)
    values = known[name].convert(given)
    check_int("jobs", jobs, 1, 1024)
    need_book_tools()
    from twoheads.book.redraw import redraw
    from twoheads.book.style_options import read_style

    redraw(known[name].path, values, out, jobs, read_style(style, size, dpi))
    ending = "" if known[name].diagram else f" Its data is in {out / name}.table.csv."
    say(f"Wrote {out / name}.ipynb, with .svg, .png, .pdf and .csv beside it.{ending}")
