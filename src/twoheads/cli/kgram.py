"""``twoheads kgram``: the hand-built transformer's prediction beside the count."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from twoheads.cli.output import emit_json, notice, say
from twoheads.errors import InputError
from twoheads.text import decode

MAX_BYTES = 1_000_000


def _read(file: Path) -> str:
    try:
        if str(file) == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with file.open("rb") as stream:
                data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(
            f"Cannot read {file}: {error.strerror}. Give --file a text file."
        ) from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{file} is too long, at over 1 MB; give at most 4,096 symbols.")
    return decode(data)


def command(
    order: Annotated[int, typer.Option("--order", "-k", help="The length k of a context.")],
    sequence: Annotated[
        str | None,
        typer.Argument(help="One character a symbol, or symbols separated by spaces or commas."),
    ] = None,
    file: Annotated[
        Path | None, typer.Option(help="Read the sequence from this file; - is standard input.")
    ] = None,
    split: Annotated[
        str, typer.Option(help="What a symbol is: 'characters', 'words', or 'auto' to guess.")
    ] = "auto",
    alphabet: Annotated[
        str | None, typer.Option(help="All the symbols. By default, those in the sequence.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Predict the next symbol with a hand-built two-layer transformer, and by counting."""
    if (sequence is None) == (file is None):
        raise InputError("Give either a sequence or --file, as in: twoheads kgram 00100 --order 2")
    text = _read(file) if file is not None else str(sequence)

    from twoheads.markov.sequences import compare, parse

    parsed = parse(text, split)
    for note in parsed.notes:
        notice(note)
    known = None if alphabet is None else parse(alphabet, "words" if parsed.words else "auto")
    result = compare(parsed.symbols, order, None if known is None else known.symbols)
    context = (" " if parsed.words else "").join(result.context)
    if not result.matches:
        notice(
            f"The context {context!r} never occurred before, so the k-gram is undefined; "
            "try a lower order or a longer sequence."
        )
    if as_json:
        emit_json(
            {
                "context": context,
                "matches": result.matches,
                "counted": result.counted,
                "transformer": result.transformer,
                "dimension": result.dimension,
                "length": len(parsed.symbols),
            }
        )
        return
    say(f"Context {context!r}, the last {order} of {len(parsed.symbols):,} symbols")
    say(f"Earlier matches: {result.matches:,}")
    if result.counted and result.transformer:
        width = max(6, *map(len, result.counted))
        say(f"{'symbol':<{width}}  counted   transformer (d = {result.dimension})")
        for symbol, share in result.counted.items():
            say(f"{symbol:<{width}}  {share:.6f}  {result.transformer[symbol]:.6f}")
