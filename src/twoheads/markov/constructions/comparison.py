"""A reader's own sequence: the construction's answer beside the count."""

from collections.abc import Iterable
from dataclasses import dataclass

from torch import Tensor

from twoheads.errors import InputError, check_int
from twoheads.markov.constructions.kinds import MAX_SYMBOLS, adds_alpha, construct
from twoheads.markov.model import MAX_LENGTH
from twoheads.markov.task.counting import successor_counts
from twoheads.readers.sequence import characters
from twoheads.tables import html_table


@dataclass(frozen=True, repr=False)
class Comparison:
    """The next symbol of one sequence, by counting and by a construction.

    Attributes:
        context: The last k symbols.
        matches: How often they occurred before.
        counted: The conditional k-gram, by symbol; None with no match. For a construction
            that adds α it is the add-α rule, which needs no match.
        transformer: The construction's prediction, by symbol; None where ``counted`` is.
        dimension: The width of the construction.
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
        caption = f"After {' '.join(self.context)} (earlier matches: {self.matches})"
        if self.counted is None or self.transformer is None:
            return html_table([], note=f"{caption}, there is nothing to count.")
        rows = [(s, f"{p:.4f}", f"{self.transformer[s]:.4f}") for s, p in self.counted.items()]
        return html_table(rows, ("Symbol", "Counted", "Transformer"), caption)


def _names(symbols: Iterable[object]) -> list[str]:
    if isinstance(symbols, str):
        return characters(symbols)
    return [str(each.tolist() if isinstance(each, Tensor) else each) for each in symbols]


def encode(
    sequence: Iterable[object], alphabet: Iterable[object] | None = None
) -> tuple[list[int], list[str]]:
    """Number the symbols of a sequence. Returns the numbers and the alphabet, as text."""
    symbols = _names(sequence)
    names = sorted(set(symbols)) if alphabet is None else list(dict.fromkeys(_names(alphabet)))
    numbers = {name: number for number, name in enumerate(names)}
    for place, symbol in enumerate(symbols, 1):
        if symbol not in numbers:
            raise InputError(
                f"Symbol {place}, {symbol[:40]!r}, is outside the alphabet; add it or correct it."
            )
    return [numbers[symbol] for symbol in symbols], names


def compare(
    sequence: Iterable[object],
    order: int,
    alphabet: Iterable[object] | None = None,
    *,
    kind: str = "one-head",
    heads: int = 2,
    alpha: float = 1.0,
) -> Comparison:
    """Run a construction on a string or a list of symbols, and count beside it.

    ``kind``, ``heads`` and ``alpha`` are those of :func:`construct`.

    >>> from twoheads.markov import compare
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
    if adds_alpha(kind, heads) and len(names) < 2:
        raise InputError("Adding α needs two symbols or more; name the others in the alphabet.")
    symbols = max(2, len(names))
    model = construct(order, symbols, len(tokens), kind=kind, heads=heads, alpha=alpha)
    counts = successor_counts(tokens, order, symbols)[-1]
    context, width = tuple(names[token] for token in tokens[-order:]), model.architecture.width
    votes = counts + alpha if adds_alpha(kind, heads) else counts
    if not votes.any():
        return Comparison(context, 0, None, None, width)
    counted, predicted = (
        dict(zip(names, law[: len(names)].tolist(), strict=True))
        for law in (votes / votes.sum(), model.predict(tokens)[-1])
    )
    return Comparison(context, int(counts.sum()), counted, predicted, width)
