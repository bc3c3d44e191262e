"""How a result shows in a notebook. It says what is in its table, and this module draws it."""

from collections.abc import Iterable, Sequence
from html import escape

CELL = "text-align:left;vertical-align:top;padding:0.2em 1em 0.2em 0"
SHORT = 18  # characters in a cell that never wraps


def html_table(
    rows: Iterable[Sequence[object]], header: Sequence[str] = (), caption: str = "", note: str = ""
) -> str:
    """Rows of plain text, with a caption above them and a note below."""
    caption = caption and f"<caption>{_text(caption)}</caption>"
    head = f"<thead>{_row(header, len(header))}</thead>" if header else ""
    body = "".join(_row(cells, 0 if header else 1) for cells in rows)
    note = note and f"<p>{_text(note)}</p>"
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table>{caption}{head}<tbody>{body}</tbody></table>{note}</div>"
    )


def _text(text: str) -> str:
    # A viewer may drop the classes that keep MathJax out, but MathJax also skips <code>.
    return f"<code>{escape(text)}</code>" if "$" in text or "\\" in text else escape(text)


def _row(cells: Sequence[object], headings: int) -> str:
    inner = ""
    for column, text in enumerate(map(str, cells)):
        tag = "th" if column < headings else "td"
        fit = "white-space:nowrap" if len(text) <= SHORT else "min-width:9em"
        inner += f'<{tag} style="{CELL};{fit}">{_text(text)}</{tag}>'
    return f"<tr>{inner}</tr>"
