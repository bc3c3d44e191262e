"""Run a notebook with papermill, and leave nothing in it that changes from run to run."""

import logging
import re
import sys
import tempfile
from collections.abc import Mapping
from copy import deepcopy
from pathlib import Path
from typing import Any

import nbformat
import papermill
from nbclient.exceptions import DeadKernelError

from twoheads.book import kernels
from twoheads.errors import InputError, RunError

KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}


def read(path: Path) -> nbformat.NotebookNode:
    try:
        return nbformat.read(path, as_version=4)
    except (ValueError, AttributeError, nbformat.ValidationError) as error:
        raise RunError(f"{path.name} is not a valid notebook: {_one_line(error)[:200]}") from error


def text(notebook: nbformat.NotebookNode) -> str:
    """The notebook as it is saved: with no times or paths, and the site's hidden code folded."""
    notebook = deepcopy(notebook)
    own = {"twoheads": notebook.metadata["twoheads"]} if "twoheads" in notebook.metadata else {}
    language = {"name": "python", "pygments_lexer": "ipython3"}
    notebook.metadata = {"kernelspec": KERNEL, "language_info": language, **own}
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        cell.metadata = {"tags": tags} if tags else {}
        if {"remove-cell", "remove-input", "hide-input"} & {*tags}:
            cell.metadata["jupyter"] = {"source_hidden": True}
        if "injected-parameters" in tags:
            cell.id = "injected"
        if cell.cell_type == "code":
            outputs: list[Any] = []
            for output in cell.outputs:  # a print can arrive in pieces
                if outputs and "name" in output and outputs[-1].get("name") == output.name:
                    outputs[-1].text += output.text
                else:
                    outputs.append(output)
            cell.outputs = outputs
    return nbformat.writes(notebook) + "\n"


def _one_line(message: object) -> str:
    return " ".join(re.sub(r"\x1b\[[\d;]*m", "", str(message)).split())


def execute(
    notebook: nbformat.NotebookNode,
    name: str,
    parameters: Mapping[str, Any] | None = None,
    environment: Mapping[str, str] | None = None,
    start: Any = kernels.FRESH,
) -> nbformat.NotebookNode:
    """Run a notebook in an empty folder, without the reader's IPython and matplotlib settings."""
    for logger in ("papermill", "traitlets"):
        logging.getLogger(logger).setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory(dir=kernels.SOCKET_FILES) as temporary:
        folder = Path(temporary)
        try:
            return papermill.execute_notebook(
                notebook,
                None,
                dict(parameters or {}),
                kernel_name=KERNEL["name"],
                progress_bar=False,
                stderr_file=sys.stderr,
                start_timeout=120,
                shutdown_kernel="immediate",
                kernel_manager_class=kernels.manager(environment or {}, folder, start),
            )
        except papermill.PapermillExecutionError as error:
            cause = _one_line(error.evalue)
            if error.ename == InputError.__name__ and parameters:
                raise InputError(cause) from error
            where = f"{name} failed in code cell {error.exec_count}"
            raise RunError(f"{where}: {error.ename}: {cause}") from error
        except DeadKernelError as error:
            raise RunError(f"The kernel of {name} died; memory may have run out.") from error
        except Exception as error:
            said = (folder / "log").read_text(errors="replace").strip().splitlines()
            cause = _one_line(said[-1] if said else error)
            raise RunError(f"The kernel of {name} could not run: {cause}") from error
