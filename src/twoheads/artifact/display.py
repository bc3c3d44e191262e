"""What a chapter shows besides figures: computed numbers, tables and the boxes of claims.

All of it is plain Markdown, which any notebook viewer shows.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from IPython.display import Markdown, display

from twoheads.artifact import ledger

__all__ = ["box", "claim", "escape", "overview", "quote", "table"]

OVERVIEW = ("Claim", "Statement", "Part", "Verdict", "Source")
_SOURCES = {
    "text": "The paper's claim, from its text",
    "summary": "The paper's claim as a third party's summary gives it",
    "abstract": "The paper's claim, from its abstract, tested on a model that we reconstructed",
    "ours": "Our own claim",
}
_EVIDENCE = {
    "proof": "a proof, checked by computation",
    "exhaustive": "every case within the stated sizes",
    "sampled": "a sample, which is evidence and no proof",
}


def escape(text: object) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([\\`*_{}\[\]<>|$#&~@])", r"\\\1", " ".join(str(text).split()))


def quote(**values: object) -> None:
    """Show values, which the build writes into each ``<span data-quote="NAME">`` of the prose."""
    quoted = {name: str(value) for name, value in values.items()}
    text = "\n".join(f"{name} = {value}" for name, value in quoted.items())
    display({"text/plain": text}, raw=True, metadata={"quoted": quoted})


def _show_table(header: Iterable[str], rows: Iterable[Iterable[str]]) -> None:
    first, *rest = ([*row] for row in (header, *rows))
    lines = ["| " + " | ".join(row) + " |" for row in (first, ["---"] * len(first), *rest)]
    display(Markdown("\n".join(lines)))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Show a table whose cells are plain text."""
    _show_table(map(escape, header), (map(escape, row) for row in rows))


def overview(parts: Mapping[str, Iterable[ledger.Entry]]) -> None:
    """Show a table of each part's claims, linked to their boxes on the same page."""
    rows = (
        [
            f"[{entry['id']}](#claim-{entry['id'].lower()})",
            *map(escape, (entry["statement"], part, entry["verdict"], entry["source"])),
        ]
        for part, entries in parts.items()
        for entry in entries
    )
    _show_table(OVERVIEW, rows)


def _drawn(estimate: dict[str, Any]) -> str:
    """An interval as the site's style sheet draws it, with the threshold in the middle."""
    centre = estimate["threshold"]
    offsets = {k: estimate[k] - centre for k in ("low", "value", "high") if estimate[k] is not None}
    reach = max(map(abs, offsets.values()), default=0) or 1
    places = {"low": 0, "value": 50, "high": 100}  # an unbounded end runs to the edge
    places |= {key: round(50 + 44 * offset / reach) for key, offset in offsets.items()}
    style = ";".join(f"--{key}:{place}%" for key, place in places.items())
    kinds = f"interval {estimate['side']} {estimate['state']}"
    return f'<span class="{kinds}" style="{style}" data-threshold="{centre:,g}"></span>'


def _conditions(entry: ledger.Entry) -> Iterable[str]:
    for each in entry["checks"]:
        yield f"{ledger.state(each)}. {escape(each['name'])}."
    for each in entry["estimates"]:
        picture = f" {_drawn(each)}" if each["state"] else ""
        yield f"{ledger.state(each)}. {escape(ledger.interval(each))}.{picture}"


def formal(statement: str) -> str:
    """The anchor of a statement of Theorems.v."""
    return "checked-" + statement.lower().replace("_", "-")


def _evidence(entry: ledger.Entry) -> list[str]:
    """What the ledger's page says of a claim, beyond its box in a chapter."""
    origin = _SOURCES[entry["source"]]
    if entry["reconstructed"] and entry["source"] != "abstract":
        origin += ", in a setting that we reconstructed"
    if entry["verdict"] != "not testable":
        origin += f". We offer {_EVIDENCE[entry['evidence']]}"
    heading = "Background" if entry["origin"] == "ours" else "Reported"
    lines = [
        f"- *{heading}:* {escape(entry['reported'])}",
        f"- *Criterion:* {escape(entry['criterion'])}",
        *(f"  - {line}" for line in _conditions(entry)),
        f"- *Evidence:* {origin}.",
    ]
    if entry["checked"]:
        links = (f"[{n.replace('_', ' ')}](checked.md#{formal(n)})" for n in entry["checked"])
        lines.append(f"- *Machine-checked theorems that bear on it:* {'; '.join(links)}.")
    if entry["evidence"] == "sampled" and (again := ledger.held_out(entry)):
        words = ", then ".join(again).capitalize()
        lines.append(f"- *[On unseen seeds](reproducibility.ipynb):* {words}.")
    if entry["figure"]:
        lines += ["", f"[Figure](../data/figures/{entry['figure']}.svg)"]
    return lines


def box(entry: ledger.Entry, anchor: bool = False) -> str:
    """A claim as a block quote: short for a chapter or, with ``anchor``, whole for the ledger."""
    title, target = f"**{entry['id']}: {entry['verdict']}**", f"claim-{entry['id'].lower()}"
    gist = f"**{escape(entry['statement'])}** {escape(entry['measured'])}"
    if not anchor:
        lines = [title, "", f"{gist} [In the ledger](../claims.ipynb#{target})"]
    else:
        lines = [f'{title} <a id="{target}"></a>', "", gist]
        lines += [] if entry["verdict"] == "withdrawn" else ["", *_evidence(entry)]
    return "".join(f"> {line}".rstrip() + "\n" for line in lines)


def claim(*ids: str) -> None:
    """Measure these claims now, and show their boxes."""
    for name in ids:
        display(Markdown(box(ledger.find(name).evaluate())))
