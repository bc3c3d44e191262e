"""What a chapter shows besides figures: computed numbers, tables and the boxes of claims."""

import re
from collections.abc import Iterable, Sequence

from IPython.display import Markdown, display

from twoheads.artifact import ledger

_GLUE = "application/papermill.record/"
_EVIDENCE = {
    "proof": "a proof, checked by computation",
    "exhaustive": "every case within the stated sizes",
    "sampled": "a sample, which is evidence and no proof",
}


def escape(text: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_{}\[\]<>|$#&~@])", r"\\\1", " ".join(str(text).split()))


def quote(**values: object) -> None:
    """Let the page's prose insert each value with the ``glue:text`` role.

    The values are also printed, for a reader who runs the notebook in Jupyter.
    """
    for name, value in values.items():
        metadata = {"scrapbook": {"name": name, "mime_prefix": _GLUE}}
        # MyST-NB evaluates this text, and would take a bare 1,000 for a pair of numbers.
        display({_GLUE + "text/plain": repr(str(value))}, raw=True, metadata=metadata)
    print(*(f"{name} = {value}" for name, value in values.items()), sep="\n")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show a table whose cells are plain text."""
    lines = ["| " + " | ".join(map(escape, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|" + " --- |" * len(header))
    display(Markdown("\n".join(lines)))


def box(entry: ledger.Entry, anchor: bool = False) -> str:
    """A claim as MyST. The box on the ledger's page is the one that carries the anchor."""
    name, ours = entry["id"], entry["origin"] == "ours"
    origin = "Our own claim" if ours else "The paper's claim"
    if entry["reconstructed"]:
        origin += ", in a setting that we reconstructed"
    rows = {
        "Background" if ours else "Reported": entry["reported"],
        "Measured": entry["measured"],
        "Criterion": entry["criterion"],
        "Evidence": f"{origin}. We offer {_EVIDENCE[entry['evidence']]}.",
    }
    links = f"{{numref}}`fig-{entry['figure']}`"
    if not anchor:
        links += f" · [{name} in the ledger](#claim-{name.lower()})"
    return "\n".join(
        [
            f"(claim-{name.lower()})=" if anchor else "",
            f":::{{admonition}} {name}: {entry['verdict']}",
            f":class: claim {entry['verdict'].replace(' ', '-')}",
            "",
            f"**{escape(entry['statement'])}**",
            "",
            *(f"- *{label}:* {escape(text)}" for label, text in rows.items()),
            "",
            links,
            ":::",
            "",
        ]
    )


def claim(*ids: str) -> None:
    """Measure these claims now, and show their boxes."""
    display(Markdown("\n".join(box(ledger.find(name).evaluate()) for name in ids)))
