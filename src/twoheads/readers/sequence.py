"""From text to the symbols of a sequence."""

import re
import unicodedata
from dataclasses import dataclass

from twoheads.errors import InputError, check_name, parameter

# A symbol is a quoted field, as spreadsheets write one, or a run of anything but separators.
_WORD = re.compile(r'"((?:[^"\r\n]|"")*)"(?![^\s,;])|([^\s,;]+)')
_RESIDUES = re.compile(r"[A-Za-z\d*.-]+")
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\x1a"))


@dataclass(frozen=True)
class Parsed:
    """The symbols of a text, whether each was a whole word, and what the reader should be told."""

    symbols: list[str]
    words: bool
    notes: list[str]


def characters(text: str) -> list[str]:
    r"""The characters that a reader sees: an accent or an emoji may span several code points.

    >>> [len(each) for each in characters("a\u2600\ufe0f")]
    [1, 2]
    """
    if text.isascii():
        return list(text)
    from wcwidth import iter_graphemes  # slow to load

    return list(iter_graphemes(text))


def _words(line: str) -> list[str]:
    found = (quoted.replace('""', '"').strip() or bare for quoted, bare in _WORD.findall(line))
    return [word for word in found if word]


def _mixes_separators(line: str) -> bool:
    fields = re.split("[,;\t]", re.sub('"[^"]*"', "", line))
    return len(fields) > 1 and any(len(field.split()) > 1 for field in fields)


def parse(text: str, split: str = "auto") -> Parsed:
    r"""Split text into symbols. Line ends are never symbols, and FASTA is read without its header.

    ``"characters"`` keeps every other character. ``"words"`` parts symbols at spaces, commas and
    semicolons. ``"auto"`` takes words if there are several, or else the one word's characters.

    >>> parse("0110\n").symbols, parse("sun, rain").symbols, parse("a, b", "characters").symbols
    (['0', '1', '1', '0'], ['sun', 'rain'], ['a', ',', ' ', 'b'])
    """
    check_name("way to split", split, ("auto", "characters", "words"))
    lines = unicodedata.normalize("NFC", text).translate(_INVISIBLE).splitlines()
    if split != "words" and (record := _fasta(lines)):
        return record
    rows = list(filter(None, map(characters if split == "characters" else _words, lines)))
    if not rows:
        raise InputError("The sequence is empty; give some symbols, as in 00100 or 'a b a'.")
    symbols, notes = [symbol for row in rows for symbol in row], []
    if len(rows) > 1:
        notes.append(f"All {len(rows):,} lines, the first too, are read in order as one sequence.")
    if split == "characters":
        return Parsed(symbols, False, notes)
    if split == "auto" and len(symbols) == 1:
        return Parsed(characters(symbols[0]), False, notes)
    if split == "auto" and any(len(characters(symbol)) > 1 for symbol in symbols):
        if len(rows) > 1:
            _refuse_ambiguous(rows)
        if all(map(str.isdigit, symbols)):
            notes.append("Each number is one symbol; remove what parts them to read their digits.")
    if any(map(_mixes_separators, lines)):
        notes.append('Spaces separate symbols too; put one that has a space in "double quotes".')
    return Parsed(symbols, True, notes)


def _fasta(lines: list[str]) -> Parsed | None:
    """The one record of a FASTA file, if that is what these lines are."""
    lines = [line.strip() for line in lines if not line.lstrip().startswith(";")]
    headers = [i for i, line in enumerate(lines) if line.startswith(">")]
    if not headers:
        return None
    blocks = [b for line in lines[headers[0] :] if not line.startswith(">") for b in line.split()]
    letters = "".join(b for b in blocks if not b.isdigit()) or "".join(blocks)  # less positions
    wordy = len(blocks) > len(lines) - headers[0] - 1 or any(lines[: headers[0]])
    prose = wordy and not letters.isupper() and set(letters.lower()) - set("acgtunrykmswbdhv-")
    if prose or not _RESIDUES.fullmatch(letters):
        return None
    if len(headers) > 1:
        raise InputError(f"The FASTA file has {len(headers):,} sequences; keep one of them.")
    above = " and the text above it" * any(lines[: headers[0]])
    notes = [f"Skipped the FASTA header ({lines[headers[0]][:40]!r}){above}."]
    if not letters.islower() and letters != letters.upper():  # small letters only mark repeats
        letters, notes = letters.upper(), [*notes, "Small letters were read as capitals."]
    return Parsed(list(letters), False, notes)


def _refuse_ambiguous(rows: list[list[str]]) -> None:
    """Several lines may be a wrapped string, a column of words, or have a title above them."""
    words = parameter("split", "words")
    if all(len(row) == 1 for row in rows):
        raise InputError(
            f"Each line could be one symbol or a run of them; say {words} or "
            f"{parameter('split', 'characters')}, and remove any header."
        )
    first, rest = rows[0], [word for row in rows[1:] for word in row]
    strangers = set(first) - set(rest)
    if first[0].startswith(("#", ">", "sep=")) or 2 * len(strangers) > len(set(first)):
        raise InputError(
            f"The first line ({' '.join(first)[:40]!r}) looks like a title or a header; remove "
            f"it, or say {words} if it is part of the sequence."
        )
