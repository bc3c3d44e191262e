"""``twoheads claims``."""

from typing import Annotated

import typer

from twoheads.cli.output import emit_json, say


def command(
    as_json: Annotated[bool, typer.Option("--json", help="Print the ledger as JSON.")] = False,
) -> None:
    """Measure every claim, and print its verdict."""
    from twoheads.artifact import ledger
    from twoheads.progress import progress_bar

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
        for key in ("reported", "measured", "criterion", "source", "figure"):
            if entry[key]:
                say(f"    {key + ':':<11}{entry[key]}")
        for name in entry["checked"]:
            say(f"    {'checked:':<11}{name}, by Coq")
        for each in entry["checks"]:
            say(f"    {'check:':<11}{ledger.state(each)}. {each['name']}.")
        for each in entry["estimates"]:
            say(f"    {'interval:':<11}{ledger.state(each)}. {ledger.interval(each)}.")
        say()
    for source, verdicts in ledger.tally(entries).items():
        say(f"Tests of {ledger.SOURCES[source]}: {ledger.counted(verdicts)}.")
