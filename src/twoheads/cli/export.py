"""``twoheads export``: a language model whose induction head is known."""

from pathlib import Path
from typing import Annotated

import typer

from twoheads.cli.output import notice


def command(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    order: Annotated[int, typer.Option("--order", "-k", help="The length k of a context.")] = 2,
    symbols: Annotated[int, typer.Option(help="The number of symbols, which are digits.")] = 2,
) -> None:
    """Write a Hugging Face checkpoint whose second layer is an induction head of order k."""
    from twoheads.markov import export

    export(folder, order, symbols)
    notice(f"The checkpoint is in {folder}.")
