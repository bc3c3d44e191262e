"""Build the book: refresh the notebooks, raise a copy of them to MyST, and hand that to Sphinx."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import yaml
from filelock import FileLock
from nbformat import NotebookNode

from twoheads.artifact import paths
from twoheads.artifact.outputs import check_folder, is_own, mark_own, write_atomically
from twoheads.book import cache, excerpts, links, markup, notebooks, paper, prose, site_folder
from twoheads.book.extension import commit, release
from twoheads.book.figures import figures
from twoheads.errors import InputError, RunError
from twoheads.progress import warn

TEX_PACKAGES = "texlive-xetex texlive-fonts-recommended fonts-freefont-otf latexmk tex-gyre"
WORK = ".twoheads"  # beside the site: what the next build can reuse
COMMITTED = (".svg", ".csv")  # of the files that a figure writes


def check_tex() -> None:
    if not (shutil.which("xelatex") and shutil.which("latexmk")):
        raise InputError(
            "The PDF needs xelatex and latexmk. On Debian or Ubuntu, run: "
            f"apt-get install --no-install-recommends {TEX_PACKAGES}"
        )


@contextmanager
def _naming(page: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise RunError(f"In {page}, {error}.") from error


def _write_changed(folder: Path, files: Mapping[str, bytes | str]) -> None:
    """Leave the other files' times alone: Sphinx reads again what is newer than its last look."""
    for name, content in files.items():
        file, content = folder / name, content.encode() if isinstance(content, str) else content
        if not file.exists() or file.read_bytes() != content:
            write_atomically(file, content)


class Sources:
    """The book's files, by their paths in it."""

    def __init__(self, book: Path) -> None:
        self.book = book
        found = [book / "_config.yml", book / "_toc.yml", *sorted(book.glob("chapters/**/*.*"))]
        names = [file.relative_to(book).as_posix() for file in found if file.is_file()]
        self.files = {name: (book / name).read_bytes() for name in names if "/." not in name}
        repository = yaml.safe_load(self.files["_config.yml"])["repository"]
        url = (repository["url"] or "").rstrip("/").removesuffix(".git")
        self.online = url and f"{url}/blob/{repository['branch']}"
        self.notebooks: dict[str, NotebookNode] = {}
        for name in self.files:
            if name.endswith(".ipynb"):
                self.notebooks[name] = notebooks.read(book / name)
                prose.add_setup(self.notebooks[name], url)
        with _naming(prose.NOTE):
            excerpts.copy_into_note(self.notebooks)

    def filled(self) -> dict[str, str]:
        """Insert the numbers, and return every page. ``claims:total`` is another page's number."""
        own = {name: prose.quoted(notebook) for name, notebook in self.notebooks.items()}
        shared = {
            f"{name.removeprefix('chapters/').removesuffix('.ipynb')}:{key}": value
            for name, values in own.items()
            for key, value in values.items()
        }
        pages = {}
        for name, content in self.files.items():
            with _naming(name):
                if name in own:
                    fill = partial(prose.fill, values=shared | own[name])
                    self.notebooks[name] = prose.rewrite(self.notebooks[name], fill)
                    pages[name] = notebooks.text(self.notebooks[name])
                elif name.endswith(".md"):
                    pages[name] = prose.fill(content.decode(), shared)
        return pages

    def raised(self, pages: Mapping[str, str]) -> dict[str, bytes | str]:
        """All files as Sphinx reads them."""
        known, texts = figures(self.book), {}
        for name, text in pages.items():
            with _naming(name):
                if name in self.notebooks:
                    notebook = markup.to_myst(self.notebooks[name], self.book, name, known)
                    texts[name] = notebooks.text(notebook)
                else:
                    texts[name] = markup.inline(text, self.book / name)
        if links.INDEX in texts:
            shown = re.findall(r":name: fig-([\w-]+)", "".join(texts.values()))
            texts[links.INDEX] += "".join(links.index(shown, part) for part in paths.PARTS)
        if links.CHECKED in texts:
            texts[links.CHECKED] += links.formal_statements()
        return self.files | texts

    def check_updatable(self) -> None:
        """Pages keep their edits, but a picture or a table is replaced whole."""
        for file in (*map(self.book.joinpath, self.files), *self.book.glob("data/figures/*")):
            if not (os.access(file, os.W_OK) and os.access(file.parent, os.W_OK)):
                raise InputError(f"Cannot update {file}: it is read-only.")
        if (self.book / ".git").exists():
            changed = ["git", "ls-files", "-z", "--modified", "--others", "data/figures"]
            for name in subprocess.check_output(changed, cwd=self.book, text=True).split("\0"):
                file = self.book / name
                if name.endswith(COMMITTED) and file.exists() and not is_own(file):
                    raise InputError(f"The edits to {name} would be lost. Commit or undo them.")

    def update(self, files: Mapping[str, bytes | str]) -> None:
        """Replace the committed outputs by fresh ones, unless a page was edited meanwhile."""
        for name in files.keys() & self.files.keys():
            if (self.book / name).read_bytes() != self.files[name]:
                raise RunError(f"{name} was edited during the build. Nothing was updated.")
        for name, content in files.items():
            if isinstance(content, bytes):
                mark_own(self.book / name, content)
        _write_changed(self.book, files)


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
    # At its usual rate, the garbage collector takes a fifth of Sphinx's time.
    program = "import gc; gc.set_threshold(200_000); from jupyter_book.cli.main import main; main()"
    flags = ["-W", "--keep-going", "-n", "-q", "--builder", builder]
    _call(f"{builder} pages", [sys.executable, "-c", program, "build", ".", *flags], copy)
    return copy / "_build" / builder


def _typeset(folder: Path, name: str, site: Path) -> None:
    flags = ["-pdfxe", "-interaction=nonstopmode", "-halt-on-error", "-file-line-error"]
    _call("PDF", ["latexmk", "-norc", *flags, f"{name}.tex"], folder)
    shutil.copyfile(folder / f"{name}.pdf", site / f"{name}.pdf")


def render(
    sources: Sources, files: Mapping[str, bytes | str], out: Path, pdf: bool = False
) -> Path:
    """Turn raised sources into ``out/html``. An earlier site stays until this one is whole."""
    # Sphinx may keep the pages that it has read while only pages change. It writes all of them
    # again, since numbers and titles cross pages. It would not repeat a failed build's warnings.
    copy, stamp = out / WORK / "sources", out / WORK / "stamp"
    settings = {n: repr(c) for n, c in files.items() if n.endswith((".yml", ".bib"))}
    state = cache.digest(cache.surroundings(sources.book), sorted(files), settings)
    inputs, seal = cache.digest(state, repr(files), commit(), pdf), out / WORK / "seal"

    def sealed() -> str:
        return cache.digest(inputs, cache.contents(out, out.glob("html/**/*")))

    if seal.exists() and seal.read_text() == sealed():
        return out / "html"
    if not stamp.exists() or stamp.read_text() != state:
        shutil.rmtree(copy, ignore_errors=True)
    stamp.unlink(missing_ok=True)
    _write_changed(copy, files)
    if note := pdf and sources.notebooks.get(prose.NOTE):
        with _naming(prose.NOTE):
            _write_changed(copy, {"twoheads-note.tex": paper.source(note, copy, release())})
    site = _sphinx(copy, "html")
    downloads = {file.read_bytes(): file for file in site.glob("_downloads/*/*.ipynb")}
    for name, notebook in sources.notebooks.items():
        whole = prose.portable(notebook, name, copy / "data/figures", sources.online)
        for file in (downloads[(copy / name).read_bytes()], site / "_sources" / name):
            file.write_text(notebooks.text(whole), encoding="utf-8")
    if pdf:
        warn("Typesetting the PDF.")
        _typeset(_sphinx(copy, "latex"), "twoheads", site)
    if note:
        _typeset(copy, "twoheads-note", site)
    site_folder.replace(out / "html", site)
    shutil.rmtree(site)
    if not pdf:  # whose builder leaves other settings in what Sphinx keeps
        stamp.write_text(state)
    seal.write_text(sealed())
    return out / "html"


def build(
    out: Path,
    *,
    workers: int,
    pdf: bool = False,
    update: bool = False,
    force: bool = False,
    book: Path = paths.ROOT,
) -> Path:
    """Run the notebooks that need it, build the site, and return its folder."""
    if pdf:
        check_tex()
    out = out.resolve()
    work = out / WORK
    check_folder(out)
    out.mkdir(parents=True, exist_ok=True)
    with FileLock(out / f"{WORK}.lock"):
        site_folder.check(out / "html", ["twoheads.pdf", "twoheads-note.pdf"] if pdf else [])
        sources = Sources(book)
        if update:
            sources.check_updatable()
        if force:
            shutil.rmtree(work, ignore_errors=True)
        drawn = cache.execute(sources.notebooks, book, work / "notebooks", workers)
        pictures = {f"data/figures/{file.name}": file.read_bytes() for file in drawn}
        pages = sources.filled()
        if update:
            kept = {name: data for name, data in pictures.items() if name.endswith(COMMITTED)}
            sources.update({**pages, **kept})
        warn("Building the site.")
        return render(sources, {**sources.raised(pages), **pictures}, out, pdf)
