"""Run a notebook with papermill, and leave nothing in it that changes from run to run."""

import json
import logging
import os
import re
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import nbformat
import papermill
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from twoheads.artifact import progress
from twoheads.artifact.paths import write_atomically
from twoheads.errors import InputError, RunError

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
_THREADS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


def _kernel_manager(environment: Mapping[str, str], folder: str) -> type[AsyncKernelManager]:
    """A kernel of this very Python, whatever "python3" means to the user's Jupyter."""

    class Manager(AsyncKernelManager):
        @property
        def kernel_spec(self) -> KernelSpec:
            argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
            return KernelSpec(argv=[*argv, "--log-level=CRITICAL"], language="python")

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**{**options, "env": dict(environment), "cwd": folder})

    return Manager


@contextmanager
def _relayed(path: Path) -> Iterator[None]:
    """Copy what the kernel appends to the file onto standard error."""
    path.touch()
    stop = threading.Event()

    def follow() -> None:
        with path.open(encoding="utf-8") as file:
            while not stop.wait(0.2):
                sys.stderr.write(file.read())
            sys.stderr.write(file.read())

    thread = threading.Thread(target=follow, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def normalise(notebook: nbformat.NotebookNode) -> None:
    """Drop times, paths and random ids, and join the pieces that a print arrived in."""
    own = {"twoheads": notebook.metadata["twoheads"]} if "twoheads" in notebook.metadata else {}
    language = {"name": "python", "pygments_lexer": "ipython3"}
    notebook.metadata = {"kernelspec": KERNEL, "language_info": language, **own}
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        cell.metadata = {"tags": cell.metadata["tags"]} if cell.metadata.get("tags") else {}
        if cell.cell_type != "code":
            continue
        outputs: list[Any] = []
        for output in cell.outputs:
            if outputs and "name" in output and outputs[-1].get("name") == output.name:
                outputs[-1].text += output.text
            else:
                outputs.append(output)
        cell.outputs = outputs


def execute(
    source: Path,
    target: Path,
    parameters: Mapping[str, Any] | None = None,
    environment: Mapping[str, str] | None = None,
) -> None:
    """Run ``source`` in an empty folder, and write it with its outputs to ``target``."""
    logging.getLogger("papermill").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        relay = Path(folder) / "progress"
        variables = {**dict.fromkeys(_THREADS, "1"), **os.environ, progress.RELAY: str(relay)}
        variables = {k: v for k, v in {**variables, **(environment or {})}.items() if v}
        try:
            with _relayed(relay):
                notebook = papermill.execute_notebook(
                    source,
                    None,
                    dict(parameters or {}),
                    kernel_name=KERNEL["name"],
                    progress_bar=False,
                    start_timeout=120,
                    shutdown_kernel="immediate",
                    kernel_manager_class=_kernel_manager(variables, folder),
                )
        except papermill.PapermillExecutionError as error:
            cause = " ".join(re.sub(r"\x1b\[[\d;]*m", "", error.evalue).split())
            if error.ename == InputError.__name__ and parameters:
                raise InputError(cause) from error
            where = f"{source.name} failed in code cell {error.exec_count}"
            raise RunError(f"{where}: {error.ename}: {cause}") from error
        except DeadKernelError as error:
            raise RunError(f"The kernel of {source.name} died; memory may have run out.") from error
    normalise(notebook)
    write_atomically(target, nbformat.writes(notebook) + "\n")


def check_executed(path: Path) -> None:
    """Fail for a notebook that never ran, which nbval would pass."""
    cells = [cell for cell in json.loads(path.read_bytes())["cells"] if cell["cell_type"] == "code"]
    if [cell["execution_count"] for cell in cells] != list(range(1, len(cells) + 1)):
        raise RunError(f"{path.name} was not run from top to bottom. Run `twoheads book --update`.")
