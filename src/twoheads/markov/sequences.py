"""A reader's own sequence: from text to symbols, and the construction's answer beside the count."""

import html
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from twoheads.errors import InputError, check_int, check_name
from twoheads.markov.constructions import MAX_SYMBOLS, construct
from twoheads.markov.counting import successor_counts
from twoheads.markov.model import MAX_LENGTH

# A symbol is a quoted field, as spreadsheets write one, or a run of anything but separators.
_WORD = re.compile(r'"((?:[^"\r\n]|"")*)"(?![^\s,;])|([^\s,;]+)')
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a"))


@dataclass(frozen=True)
class Parsed:
    """The symbols of a text, whether each was a whole word, and what the reader should be told."""

    symbols: list[str]
    words: bool
    notes: list[str]


def _words(line: str) -> list[str]:
    found = (quoted.replace('""', '"').strip() or bare for quoted, bare in _WORD.findall(line))
    return [word for word in found if word]


def _mixes_separators(line: str) -> bool:
    fields = re.split("[,;\t]", re.sub('"[^"]*"', "", line))
    return len(fields) > 1 and any(len(field.split()) > 1 for field in fields)


def parse(text: str, split: str = "auto") -> Parsed:
    r"""Split text into symbols. Spaces, commas, semicolons and line ends are never symbols.

    ``"auto"`` takes one character a symbol, unless some line holds several separated words.

    >>> parse("0110\n").symbols, parse("sun, rain, sun").symbols
    (['0', '1', '1', '0'], ['sun', 'rain', 'sun'])
    """
    check_name("way to split", split, ("auto", "characters", "words"))
    lines = unicodedata.normalize("NFC", text).translate(_INVISIBLE).strip().splitlines()
    rows = [row for row in map(_words, lines) if row]
    if not rows:
        raise InputError("The sequence is empty; give some symbols, as in 00100 or 'a b a'.")
    words = [word for row in rows for word in row]
    long = any(len(word) > 1 for word in words)
    if split == "auto" and len(rows) > 1 and long:
        _refuse_ambiguous(rows)
    by_word = split == "words" or (split == "auto" and len(words) > 1)
    notes = []
    if split == "auto" and by_word and long and all(word.isdigit() for word in words):
        notes.append("Each number is one symbol; use --split characters to read its digits.")
    if len(rows) > 1:
        notes.append(f"All {len(rows):,} lines, the first too, are read in order as one sequence.")
    if by_word and any(_mixes_separators(line) for line in lines):
        notes.append('Spaces separate symbols too; put one that has a space in "double quotes".')
    return Parsed(words if by_word else list("".join(words)), by_word, notes)


def _refuse_ambiguous(rows: list[list[str]]) -> None:
    """Several lines may be a wrapped string, a column of words, or have a title above them."""
    if all(len(row) == 1 for row in rows):
        raise InputError(
            "Each line could be one symbol or a run of them; say --split words or --split "
            "characters, and remove any header."
        )
    first, rest = rows[0], [word for row in rows[1:] for word in row]
    strangers = set(first) - set(rest)
    if first[0].startswith(("#", ">", "sep=")) or 2 * len(strangers) > len(set(first)):
        raise InputError(
            f"The first line ({' '.join(first)[:40]!r}) looks like a title or a header; remove "
            "it, or say --split words if it is part of the sequence."
        )


@dataclass(frozen=True, repr=False)
class Comparison:
    """The next symbol of one sequence, by counting and by the one-head construction.

    Attributes:
        context: The last k symbols.
        matches: How often they occurred before.
        counted: The conditional k-gram, by symbol; None with no match.
        transformer: The construction's prediction, by symbol; None with no match.
        dimension: The width 6S + 3 of the construction.
    """

    context: tuple[str, ...]
    matches: int
    counted: dict[str, float] | None
    transformer: dict[str, float] | None
    dimension: int

    def __repr__(self) -> str:
        if self.transformer is None:
            return f"Comparison(the context {self.context} never occurred before)"
        law = {symbol: round(share, 4) for symbol, share in self.transformer.items()}
        return f"Comparison(context={self.context}, matches={self.matches}, transformer={law})"

    def _repr_html_(self) -> str:
        if self.counted is None or self.transformer is None:
            return f"<p>{html.escape(repr(self))}</p>"
        rows = "".join(
            f"<tr><td>{html.escape(symbol)}</td><td>{share:.4f}</td>"
            f"<td>{self.transformer[symbol]:.4f}</td></tr>"
            for symbol, share in self.counted.items()
        )
        return (
            f'<table class="tex2jax_ignore mathjax_ignore"><caption>After '
            f"{html.escape(' '.join(self.context))} (earlier matches: {self.matches})</caption>"
            "<thead><tr><th>Symbol</th><th>Counted</th><th>Transformer</th></tr></thead>"
            f"<tbody>{rows}</tbody></table>"
        )


def encode(
    sequence: Iterable[object], alphabet: Iterable[object] | None = None
) -> tuple[list[int], list[str]]:
    """Number the symbols of a sequence. Returns the numbers and the alphabet, as text."""
    symbols = [str(symbol) for symbol in sequence]
    names = sorted(set(symbols)) if alphabet is None else list(dict.fromkeys(map(str, alphabet)))
    numbers = {name: number for number, name in enumerate(names)}
    for place, symbol in enumerate(symbols, 1):
        if symbol not in numbers:
            raise InputError(
                f"Symbol {place}, {symbol[:40]!r}, is outside the alphabet; add it or correct it."
            )
    return [numbers[symbol] for symbol in symbols], names


def compare(
    sequence: Iterable[object], order: int, alphabet: Iterable[object] | None = None
) -> Comparison:
    """Run the one-head construction on a string or a list of symbols, and count beside it.

    >>> compare("abracadabra", order=1).counted
    {'a': 0.0, 'b': 0.5, 'c': 0.25, 'd': 0.25, 'r': 0.0}
    >>> compare("00100", order=2)
    Comparison(context=('0', '0'), matches=1, transformer={'0': 0.0, '1': 1.0})
    """
    check_int("order", order, 1)
    tokens, names = encode(sequence, alphabet)
    if len(tokens) <= order:
        raise InputError(
            f"The sequence is too short: order {order} needs at least {order + 1} symbols, and it "
            f"has {len(tokens)}. Lengthen it or lower the order."
        )
    if len(tokens) > MAX_LENGTH:
        raise InputError(
            f"The sequence is too long, at {len(tokens):,} symbols; give at most {MAX_LENGTH:,}."
        )
    if len(names) > MAX_SYMBOLS:
        raise InputError(
            f"The alphabet has {len(names):,} different symbols; use at most {MAX_SYMBOLS}."
        )
    symbols = max(2, len(names))
    model = construct(order, symbols, len(tokens))
    counts = successor_counts(tokens, order, symbols)[-1]
    context, width = tuple(names[token] for token in tokens[-order:]), model.architecture.width
    if not counts.any():
        return Comparison(context, 0, None, None, width)
    counted, predicted = (
        dict(zip(names, law[: len(names)].tolist(), strict=True))
        for law in (counts / counts.sum(), model.predict(tokens)[-1])
    )
    return Comparison(context, int(counts.sum()), counted, predicted, width)
