"""Executed notebooks, kept until anything that could change their outputs changes."""

import hashlib
import json
import shutil
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from importlib import metadata
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from twoheads.artifact import experiment, ledger, paths, plots
from twoheads.artifact.outputs import write_atomically
from twoheads.book import kernels, notebooks
from twoheads.errors import RunError
from twoheads.progress import progress_bar, warn

PACKAGE = Path(__file__).resolve().parents[1]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def contents(folder: Path, files: Iterable[Path]) -> dict[str, str]:
    """Each file's checksum. Times and sizes can stay the same through an edit."""
    return {
        file.relative_to(folder).as_posix(): hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
        if file.is_file()
    }


def surroundings(book: Path) -> str:
    """A digest of the package's source, the data, Python and every installed library."""
    data = book / "data"
    read = (file for file in data.rglob("*") if file.parent != data / "figures")
    libraries = sorted({f"{each.name} {each.version}" for each in metadata.distributions()})
    source = contents(PACKAGE, PACKAGE.rglob("*.py"))
    parts = [(part, paths.title(part)) for part in paths.PARTS]
    return digest(source, contents(data, read), libraries, sys.version, parts)


def measured(around: str, folder: Path) -> Path:
    """Where the notebooks share the ledger's entries, so that each claim is measured once."""
    return folder / digest(around, "ledger")


def _code(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def _run(name: str, notebook: NotebookNode, entry: Path, claims: Path, start: object) -> None:
    """An entry is whole once it holds its notebook, which is written last."""
    shutil.rmtree(entry, ignore_errors=True)
    environment = {plots.FOLDER: str(entry / "figures"), experiment.PUBLISHED_ONLY: "1"}
    environment[ledger.MEASURED] = str(claims)
    done = notebooks.execute(notebook, name, environment=environment, start=start)
    write_atomically(entry / "notebook.ipynb", nbformat.writes(done))


def execute(
    sources: Mapping[str, NotebookNode], book: Path, folder: Path, workers: int
) -> list[Path]:
    """Give the notebooks fresh outputs, in place, and return the files that their figures wrote."""
    around = surroundings(book)
    entries = {
        name: folder / digest(around, name, [cell.source for cell in _code(notebook)])
        for name, notebook in sources.items()
    }
    claims = measured(around, folder)
    for unused in {*folder.glob("*")} - {*entries.values(), claims}:
        shutil.rmtree(unused)
    stale = [name for name, entry in entries.items() if not (entry / "notebook.ipynb").exists()]
    warn(f"Running {len(stale)} of {len(sources)} notebooks.")
    if stale:
        start = kernels.warm() if len(stale) > 2 else kernels.FRESH
        pool = ThreadPoolExecutor(workers)  # each thread only waits for its kernel
        try:
            with progress_bar("Notebooks", len(stale)) as advance:
                # The ledger's page is the slowest, and it is nearest the top.
                stale.sort(key=lambda name: name.count("/"))
                runs = [pool.submit(_run, n, sources[n], entries[n], claims, start) for n in stale]
                for run in as_completed(runs):
                    run.result()
                    advance(1)
        finally:
            pool.shutdown(cancel_futures=True)
            if changed := surroundings(book) != around:
                shutil.rmtree(folder, ignore_errors=True)
        if changed:
            raise RunError("The source, the data or a library changed meanwhile. Build again.")
    for name, notebook in sources.items():
        done = notebooks.read(entries[name] / "notebook.ipynb")
        for cell, ran in zip(_code(notebook), _code(done), strict=True):
            cell.outputs, cell.execution_count = ran.outputs, ran.execution_count
    return [file for entry in entries.values() for file in entry.glob("figures/*")]
