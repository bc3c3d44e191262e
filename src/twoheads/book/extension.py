"""The book's Sphinx extension: the release, the site's scripts, and the PDF's outline."""

import json
import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.config import Config

from twoheads import __version__
from twoheads.artifact import paths
from twoheads.artifact.outputs import write_atomically
from twoheads.book import api, boxes, mathjax, search
from twoheads.book.figures import FigureNotebook

# LaTeX sets the references by itself, at the end.
WEB_ONLY = tuple(f"chapters/{n}" for n in ("figures/", "labs/", "manual/", "references", "note"))
COLAB_BRANCH = "twoheads-notebooks"  # where the workflow pushes the downloadable notebooks


def commit() -> str | None:
    """The commit of this checkout, or the one that pip installed from."""
    with suppress(OSError, KeyError, subprocess.CalledProcessError):
        if paths.INSTALLED:
            origin = metadata.distribution("twoheads").read_text("direct_url.json") or "{}"
            return json.loads(origin)["vcs_info"]["commit_id"][:10]
        if (paths.ROOT / ".git").exists():
            describe = ["git", "describe", "--always", "--dirty", "--abbrev=10", "--exclude=*"]
            return subprocess.check_output(describe, cwd=paths.ROOT, text=True).strip()
    return None


def release() -> str:
    return f"{__version__} (commit {revision})" if (revision := commit()) else __version__


def _configure(app: Sphinx, config: Config) -> None:
    options = config.html_theme_options
    config.version = __version__
    options["extra_footer"] = f"<p>twoheads {release()}. An independent reproduction.</p>"
    # Only the PDF prints the release, and a new one makes Sphinx read every page again.
    config.release = release() if Path(app.outdir).name == "latex" else __version__
    source = Path(app.srcdir)
    config.bibtex_bibfiles = [str(file) for file in sorted(source.glob("chapters/**/*.bib"))]
    address = (options.get("repository_url") or "").rstrip("/").removesuffix(".git")
    options["repository_url"], known = address, bool(address)
    options |= {"use_repository_button": known, "use_source_button": known}
    options["launch_buttons"] = {"colab_url": "https://colab.research.google.com"} if known else {}


def _annotate(app: Sphinx, doctree: nodes.document) -> None:
    path = Path(app.env.doc2path(app.env.docname))
    if path.parent.name == "figures" and path.suffix == ".ipynb":
        for image in doctree.findall(nodes.image):
            image["alt"] = FigureNotebook.read(path).description


def _outline_for_print(app: Sphinx, doctree: nodes.document, name: str) -> None:
    """Leave out plotting code and the manual, and open each part with a page of its own."""
    if app.builder.format != "latex":
        return
    for page in list(doctree.findall(addnodes.start_of_file)):
        if page["docname"].startswith(WEB_ONLY):
            page.parent.remove(page)
    for image in doctree.findall(nodes.image):
        image["width"] = "80%"
    pages = {page["docname"]: page for page in doctree.findall(addnodes.start_of_file)}
    for tree in app.env.get_doctree(app.config.root_doc).findall(addnodes.toctree):
        first = pages.get(tree["includefiles"][0])
        if first is not None and tree["caption"].startswith(("Part", "Taking")):
            title = tree["caption"]
            heading = rf"\part*{{{title}}}\addcontentsline{{toc}}{{part}}{{{title}}}"
            first.insert(0, nodes.raw("", heading, format="latex"))


def _offer_pdfs(app: Sphinx, name: str, template: str, context: Any, doctree: Any) -> None:
    """The note's LaTeX source is there only in a build that typesets it."""
    if name == "chapters/note" and (Path(app.srcdir) / "twoheads-note.tex").exists():
        offer = (
            '<p class="notebook-links">To print: <a href="../twoheads-note.pdf">this note</a>, '
            'or <a href="../twoheads.pdf">the whole book</a>.</p>'
        )
        context["body"] = context["body"].replace("</h1>", f"</h1>{offer}", 1)


def _point_colab(app: Sphinx, name: str, template: str, context: Any, doctree: Any) -> None:
    """Colab opens one file alone, so it gets the copy that carries its pictures."""
    branch = app.config.html_theme_options.get("repository_branch")
    for group in context.get("header_buttons", ()):
        for button in group.get("buttons", [group]):
            if button.get("text") == "Colab":
                button["url"] = button["url"].replace(f"/blob/{branch}/", f"/blob/{COLAB_BRANCH}/")


def _add_scripts(app: Sphinx, name: str, template: str, context: Any, doctree: Any) -> None:
    """A playground's data is a script too, since ``fetch`` fails from file://."""
    # Jupyter Book loads Thebe twice, which is a script error, and we do not use it.
    loaded = context["script_files"]
    loaded[:] = [js for js in loaded if "thebe" not in f"{js.filename}{js.attributes}"]
    for box in doctree.findall(nodes.container) if doctree else ():
        if "playground" in box["classes"]:
            from twoheads.book.playgrounds import EXPORTS  # which imports torch

            part = Path(name).parent.name
            data = f"TwoHeads.data.{part} = {json.dumps(EXPORTS[part]())};\n"
            write_atomically(Path(app.outdir, f"_static/play/{part}-data.js"), data)
            for script in ("common", f"{part}-data", part):
                app.add_js_file(f"play/{script}.js")


def setup(app: Sphinx) -> dict[str, Any]:
    for module in (api, boxes, mathjax, search):
        module.setup(app)
    app.connect("config-inited", _configure, priority=100)
    app.connect("doctree-read", _annotate)
    app.connect("doctree-resolved", _outline_for_print)
    app.connect("html-page-context", _add_scripts)
    app.connect("html-page-context", _offer_pdfs)
    app.connect("html-page-context", _point_colab, priority=900)
    return {"version": __version__, "parallel_read_safe": True}
