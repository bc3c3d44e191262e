"""Build the book: run every notebook in a copy of the sources, then hand that copy to Sphinx."""

import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from sphinx_external_toc.parsing import parse_toc_yaml

from twoheads.artifact import experiment, notebooks, paths, plots
from twoheads.artifact.progress import progress_bar, warn
from twoheads.errors import InputError, RunError

TEX_PACKAGES = "texlive-xetex texlive-fonts-recommended fonts-freefont-otf latexmk tex-gyre"


def check_tex() -> None:
    if not (shutil.which("xelatex") and shutil.which("latexmk")):
        raise InputError(
            "The PDF needs xelatex and latexmk. On Debian or Ubuntu, run: "
            f"apt-get install --no-install-recommends {TEX_PACKAGES}"
        )


def stage(book: Path, copy: Path) -> None:
    """Copy what Sphinx reads, without permissions: an installed package may be read-only."""
    files = [book / name for name in ("_config.yml", "_toc.yml")]
    files += [*book.glob("chapters/**/*.*"), *book.glob("data/figures/*")]
    for file in files:
        if file.is_file() and ".ipynb_checkpoints" not in file.parts:
            (copy / file.relative_to(book)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy / file.relative_to(book))


def run_notebooks(copy: Path, workers: int) -> None:
    """Run them in place. Each figure writes its picture and its data into the copy."""
    shutil.rmtree(copy / "data" / "figures", ignore_errors=True)
    environment = {plots.FOLDER: str(copy / "data" / "figures"), plots.CHECK: ""}
    environment[experiment.PUBLISHED_ONLY] = "1"
    # The ledger's page is the slowest, and it sorts before the figures.
    files = sorted(copy.glob("chapters/**/*.ipynb"), key=lambda path: len(path.parts))
    pool = ProcessPoolExecutor(workers, mp_context=get_context("spawn"))
    try:
        with progress_bar(f"{len(files)} notebooks", len(files)) as advance:
            runs = [pool.submit(notebooks.execute, f, f, None, environment) for f in files]
            for run in as_completed(runs):
                run.result()
                advance(1)
    finally:
        pool.shutdown(cancel_futures=True)


def update_sources(copy: Path, book: Path) -> None:
    """Replace the committed outputs by the fresh ones."""
    patterns = ("chapters/**/*.ipynb", "data/figures/*.svg", "data/figures/*.csv")
    for file in (file for pattern in patterns for file in copy.glob(pattern)):
        paths.write_atomically(book / file.relative_to(copy), file.read_bytes())


def _call(what: str, command: list[str], folder: Path) -> None:
    """Trust the exit status alone: a failed build can print that it succeeded."""
    done = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, "NO_COLOR": "1"},
    )
    if done.returncode:
        lines = (done.stdout + done.stderr).splitlines()
        named = [line for line in lines if any(w in line for w in ("WARNING", "ERROR", ".tex:"))]
        warn("\n".join(named[:60] or lines[-30:]))
        raise RunError(f"Building the {what} failed; the messages above say why.")


def _sphinx(copy: Path, builder: str) -> Path:
    program = "from jupyter_book.cli.main import main; main()"
    flags = ["-W", "--keep-going", "-n", "-q", "--builder", builder]
    _call(f"{builder} pages", [sys.executable, "-c", program, "build", ".", *flags], copy)
    return copy / "_build" / builder


def check_pages(copy: Path, site: Path) -> None:
    """Every page of the contents, and every notebook, must have come out."""
    names = {*parse_toc_yaml(copy / "_toc.yml")}
    names |= {file.relative_to(copy).as_posix() for file in copy.glob("chapters/**/*.ipynb")}
    pages = {Path(name).with_suffix(".html") for name in names}
    if missing := sorted(str(page) for page in pages if not (site / page).exists()):
        raise RunError(f"These pages were not built: {', '.join(missing)}.")


def render(copy: Path, out: Path, pdf: bool = False) -> Path:
    """Turn executed sources into ``out/html``. An earlier site stays until this one is whole."""
    site = _sphinx(copy, "html")
    check_pages(copy, site)
    if pdf:
        warn("Typesetting the PDF.")
        folder = _sphinx(copy, "latex")
        flags = ["-pdfxe", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error"]
        _call("PDF", ["latexmk", "-norc", *flags, "twoheads.tex"], folder)
        shutil.copyfile(folder / "twoheads.pdf", site / "twoheads.pdf")
    shutil.rmtree(out / "html", ignore_errors=True)
    return Path(shutil.move(site, out / "html"))


def build(
    out: Path, *, workers: int, pdf: bool = False, update: bool = False, book: Path = paths.ROOT
) -> Path:
    """Run the notebooks, build the site, and return its folder."""
    if pdf:
        check_tex()
    site = out / "html"
    if site.exists() and not (site / ".buildinfo").exists() and any(site.iterdir()):
        raise InputError(
            f"{site} holds files that are not a built book. Give --out another folder."
        )
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder).resolve()
        stage(book, copy)
        run_notebooks(copy, workers)
        if update:
            update_sources(copy, book)
        warn("Building the site.")
        return render(copy, out, pdf)
