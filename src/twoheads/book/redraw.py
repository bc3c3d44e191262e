"""Run one figure's notebook with a reader's parameters and style."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from twoheads.artifact import experiment, paths, plots
from twoheads.artifact._figures.style import Style
from twoheads.artifact.outputs import check_output, write_output
from twoheads.book import notebooks


def redraw(notebook: Path, values: Mapping[str, Any], out: Path, jobs: int, style: Style) -> None:
    """Write the executed notebook, the picture and the data into ``out``."""
    for suffix in ("ipynb", "svg", "png", "pdf", "csv", "table.csv"):
        check_output(out / f"{notebook.stem}.{suffix}")
    with tempfile.TemporaryDirectory() as folder:
        environment = {plots.FOLDER: folder, "TWOHEADS_CACHE": str(paths.cache_folder().resolve())}
        environment |= {experiment.PUBLISHED_ONLY: "", experiment.JOBS: str(jobs)}
        environment |= style.environment()
        done = notebooks.execute(notebooks.read(notebook), notebook.name, values, environment)
        files = {file.name: file.read_bytes() for file in Path(folder).iterdir()}
    for cell in done.cells:
        if cell.cell_type == "code":  # its progress has been shown, and differs from run to run
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    for name, content in {notebook.name: notebooks.text(done).encode(), **files}.items():
        write_output(out / name, content)
