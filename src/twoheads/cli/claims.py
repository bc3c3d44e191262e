"""``twoheads claims``."""

from collections import Counter
from typing import Annotated

import typer

from twoheads.cli.output import emit_json, say


def command(
    as_json: Annotated[bool, typer.Option("--json", help="Print the ledger as JSON.")] = False,
) -> None:
    """Measure every claim, and print its verdict."""
    from twoheads.artifact import ledger
    from twoheads.artifact.progress import progress_bar

    claims, entries = ledger.claims(), []
    with progress_bar("Claims", len(claims)) as advance:
        for claim in claims.values():
            entries.append(claim.evaluate())
            advance(1)
    if as_json:
        return emit_json(entries)
    for entry in entries:
        origin = entry["origin"] + (", reconstructed" if entry["reconstructed"] else "")
        say(f"{entry['id']}  {entry['verdict'].upper()}  ({origin}; {entry['evidence']})")
        say(f"    {entry['statement']}")
        for key in ("reported", "measured", "criterion", "figure"):
            say(f"    {key + ':':<11}{entry[key]}")
        say()
    counts = Counter(entry["verdict"] for entry in entries).most_common()
    say(", ".join(f"{count} {verdict}" for verdict, count in counts) + ".")
