"""``twoheads kgram``: the hand-built transformer's prediction beside the count."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from twoheads.cli.output import emit_json, notice, say
from twoheads.errors import InputError
from twoheads.readers.sequence import parse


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
        str, typer.Option(help="A symbol: 'characters', spaces too; 'words'; or 'auto'.")
    ] = "auto",
    alphabet: Annotated[
        str | None, typer.Option(help="All the symbols. By default, those in the sequence.")
    ] = None,
    kind: Annotated[
        str,
        typer.Option(
            help="The construction: the paper's 'one-head', 'two-heads' or 'three-layers'; "
            "'attention-only', for high orders; 'no-relu'; 'add-one', which needs no match; "
            "or 'plain', with positions in the scores alone."
        ),
    ] = "one-head",
    heads: Annotated[int, typer.Option(help="The first heads of 'plain': 2, 3 or 4.")] = 2,
    alpha: Annotated[float, typer.Option(help="What 'add-one', or 4 heads, add to a count.")] = 1.0,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Predict the next symbol with a hand-built two-layer transformer, and by counting."""
    if (sequence is None) == (file is None):
        raise InputError("Give either a sequence or --file, as in: twoheads kgram 00100 --order 2")

    from twoheads.readers.text import contents, decode

    text, guesses = str(sequence), list[str]()
    if file is not None:
        source = sys.stdin.buffer if str(file) == "-" else file
        text, guesses = decode(contents(source, 1, "give at most 4,096 symbols"))
    parsed = parse(text, split)

    from twoheads.markov.constructions.comparison import compare
    from twoheads.markov.constructions.kinds import adds_alpha

    for note in guesses + parsed.notes:
        notice(note)
    names = (
        None if alphabet is None else parse(alphabet, "words" if parsed.words else split).symbols
    )
    result = compare(parsed.symbols, order, names, kind=kind, heads=heads, alpha=alpha)
    context = (" " if parsed.words else "").join(result.context)
    if result.counted is None:
        notice(
            f"The context {context!r} never occurred before, so the k-gram is undefined; "
            "try a lower order, a longer sequence or --kind add-one."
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
    if adds_alpha(kind, heads):
        say(f"Added to each count: {alpha:g}")
    if result.counted and result.transformer:
        width = max(6, *map(len, result.counted))
        say(f"{'symbol':<{width}}  counted   transformer (d = {result.dimension})")
        for symbol, share in result.counted.items():
            shown = symbol if symbol.strip() else repr(symbol)
            say(f"{shown:<{width}}  {share:.6f}  {result.transformer[symbol]:.6f}")
