"""Progress and warnings on standard error."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

Advance = Callable[[float], None]  # takes the amount of work just done


def warn(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


@contextmanager
def progress_bar(title: str, total: float, shown: bool = True) -> Iterator[Advance]:
    """Yield a function that takes the amount of work just done.

    A terminal gets a live bar. A log or a notebook gets a line at most every five seconds.
    """
    if not shown:
        yield lambda amount: None
        return
    start = printed = time.monotonic()
    done = 0.0
    live = sys.stderr.isatty()
    columns = [TextColumn(title), BarColumn(), TaskProgressColumn()]
    columns.append(TextColumn("{task.fields[left]}"))
    bar = Progress(*columns, console=Console(stderr=True), transient=True)
    task = bar.add_task(title, total=total, left="")

    def advance(amount: float) -> None:
        nonlocal done, printed
        done += amount
        now = time.monotonic()
        share = min(done / total, 1)
        minutes, seconds = divmod(round((now - start) * (1 - share) / share), 60)
        left = f"about {minutes}:{seconds:02d} left"
        bar.update(task, completed=done, left=left)
        if not live and (now - printed > 5 or share > 1 - 1e-9):
            printed = now
            warn(f"{title}: [{'#' * round(20 * share):-<20}] {share:.0%}, {left}")

    with bar if live else nullcontext():
        yield advance
