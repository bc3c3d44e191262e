"""Compare what a book's notebooks give today with what is committed."""

import csv
import io
import json
import math
import re

from filelock import FileLock

from twoheads.book import build, cache, notebooks

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


def table_difference(old, new, rtol=1e-4, atol=1e-9):
    """The first way in which two tables differ by more than the tolerance, if there is one."""
    before, after = (list(csv.reader(io.StringIO(text))) for text in (old, new))
    if before[0] != after[0]:
        return f"its columns are {', '.join(after[0])}"
    if len(before) != len(after):
        return f"it has {len(after) - 1} rows, not {len(before) - 1}"
    for line, (was, now) in enumerate(zip(before, after, strict=True), 1):
        for column, a, b in zip(before[0], was, now, strict=True):
            if a == b:
                continue
            numbers = NUMBER.fullmatch(a) and NUMBER.fullmatch(b)
            if not (numbers and math.isclose(float(a), float(b), rel_tol=rtol, abs_tol=atol)):
                return f"{column} on line {line} is {b!r}, not {a!r}"
    return None


def shown(text):
    """Each code cell's number and outputs. Pixels vary by machine, so the marks stand in."""
    cells = [cell for cell in json.loads(text)["cells"] if cell["cell_type"] == "code"]
    for output in (output for cell in cells for output in cell["outputs"]):
        if "image/png" in output.get("data", ()):
            output["data"]["image/png"] = "a picture"
    return [(cell["execution_count"], cell["outputs"]) for cell in cells]


def differences(book, workers=1):
    """Run the notebooks into the cache of `twoheads book`, and yield what is no longer true."""
    sources, out = build.Sources(book), book / "_build"
    with FileLock(out / f"{build.WORK}.lock"):
        drawn = cache.execute(sources.notebooks, book, out / build.WORK / "notebooks", workers)
        tables = {file.name: file.read_text("utf-8") for file in drawn if file.suffix == ".csv"}
    for name, notebook in sources.notebooks.items():
        before, after = shown(sources.files[name]), shown(notebooks.text(notebook))
        if [count for count, _ in before] != [count for count, _ in after]:
            yield f"{name} was not run from top to bottom"
            continue
        for (count, old), (_, new) in zip(before, after, strict=True):
            if old != new:
                yield f"{name}: code cell {count} shows {new}, not {old}"
    published = {file.name: file.read_text("utf-8") for file in book.glob("data/figures/*.csv")}
    for name in sorted(tables.keys() ^ published.keys()):
        yield f"{name} is {'not published' if name in tables else 'no longer written'}"
    for name in sorted(tables.keys() & published.keys()):
        figure = sources.notebooks[f"chapters/figures/{name.partition('.')[0]}.ipynb"]
        settings = figure.metadata.get("twoheads", {})
        tolerance = {key: settings[key] for key in ("rtol", "atol") if key in settings}
        if problem := table_difference(published[name], tables[name], **tolerance):
            yield f"{name}: {problem}"
