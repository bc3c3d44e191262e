"""Peak memory to read a graph file at the limits, beside what a whole tree of the file takes.

Each reading has a process of its own. networkx gets a twentieth of the file, and its added
memory is scaled up, since the whole would not fit on a small machine.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = 200 * 10**6 - 1000
ARCS = [(u, (u + step) % 5000) for step in range(1, 41) for u in range(5000)]
XML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph edgedefault="directed">'
# A start, an arc with room for padding, and an end. One emoji makes Python keep four bytes for
# every character of the text, which is the worst case.
FORMATS = {
    "an edge list": ("", "{0},{1}" + ",😀{2}" * 6 + "\n", ""),
    "GraphML": (XML + "😀", '<edge source="{}" target="{}" id="{}"/>', "</graph></graphml>"),
    "GML": (
        'graph [ directed 1 note "😀" ' + "".join(f"node [ id {u} ] " for u in range(5000)),
        'edge [ source {} target {} note "{}" ]\n',
        "]",
    ),
    "JSON": (
        '{"note": "😀", "edges": [{"source": 0, "target": 0}',
        ',{{"source": {}, "target": {}, "note": "{}"}}',
        "]}",
    ),
}
TINY = '<edge source="0" target="1">' + "<a/>" * 1000 + "</edge>"  # the smallest items there are
TREE = "networkx.read_graphml(open(path))"
OURS = "load(path).arcs"
CHILD = """
import resource, sys, networkx
from twoheads.readers.graph import load
unit = 2**20 if sys.platform == "darwin" else 2**10
path, before = sys.argv[1], resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
size = len({})
print(before / unit, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit, size)
"""


def _peak(call: str, path: Path, scale: int = 1, arcs: int | None = None) -> float:
    printed = subprocess.check_output([sys.executable, "-c", CHILD.format(call), path])
    before, after, size = map(float, printed.split())
    if arcs not in (None, size):
        raise AssertionError(f"Read {size} arcs of {arcs}")
    return before + scale * (after - before)


def _row(what: str, value: float, target: str) -> dict:
    return {"what": what, "baseline": "", "value": value, "unit": "MB", "target": target}


def measure() -> list[dict]:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph"
        for name, (start, arc, end) in FORMATS.items():
            bare, padded = (len(arc.format(4999, 4999, fill).encode()) for fill in ("", "x"))
            padding = "x" * (((SIZE - len(start)) // len(ARCS) - bare) // (padded - bare))
            with path.open("w", encoding="utf-8") as file:
                file.write(start)
                file.writelines(arc.format(u, v, padding) for u, v in ARCS)
                file.write(end)
            what = f"Peak memory to read {name} of 200 MB, 5,000 vertices and 200,000 arcs"
            rows.append(_row(what, _peak(OURS, path, arcs=len(ARCS)), "below 2,000"))
        path.write_text(XML + TINY * (SIZE // 20 // len(TINY)) + "</graph></graphml>")
        what = "Peak memory for GraphML of 200 MB in tiny items, scaled from 10 MB"
        rows.append(_row(what, _peak(OURS, path, 20, 1), "below 2,000"))
        rows.append(_row("The same with networkx.read_graphml", _peak(TREE, path, 20), ""))
        path.write_text(
            f'{{"edges": [{{"source": 0, "target": 1, "a": [{"[]," * 2_499_000}[]]}}]}}'
        )
        what = "Peak memory for JSON in tiny items, at the limit on their number"
        rows.append(_row(what, _peak(OURS, path, arcs=1), "below 2,000"))
    return rows
