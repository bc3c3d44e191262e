"""``twoheads book``."""

from pathlib import Path
from typing import Annotated

import typer

from twoheads.cli.output import check_updatable, need_book_tools, say
from twoheads.errors import check_int


def command(
    out: Annotated[Path, typer.Option(help="The site goes to OUT/html.")] = Path("_build"),
    pdf: Annotated[bool, typer.Option("--pdf", help="Also typeset the book and the note.")] = False,
    update: Annotated[
        bool, typer.Option("--update", help="Refresh the committed notebooks and figures.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(help="Notebooks at a time [default: the cores, up to 8].")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Run every notebook, also those that have not changed.")
    ] = False,
) -> None:
    """Run the notebooks that changed, and build the website."""
    need_book_tools()
    import joblib

    from twoheads.book.build import build

    workers = min(joblib.cpu_count(), 8) if jobs is None else jobs
    check_int("jobs", workers, 1, 60)
    if update:
        check_updatable()
    site = build(out, workers=workers, pdf=pdf, update=update, force=force)
    printed = ", or twoheads.pdf and twoheads-note.pdf beside it" if pdf else ""
    say(f"Open {site / 'index.html'}{printed}")
