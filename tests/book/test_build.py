"""The build and the check of committed outputs, on a book of two pages."""

import re
import shutil
import subprocess
import sys

import committed
import minibook
import pytest

from twoheads.artifact import paths
from twoheads.artifact.outputs import write_atomically
from twoheads.book import build, markup, site_folder
from twoheads.errors import InputError, RunError


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    source = minibook.make(tmp_path_factory.mktemp("book"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        build.build(source / "_build", workers=1, update=True, book=source)
    return source


@pytest.fixture
def source(built, tmp_path):
    return shutil.copytree(built, tmp_path / "book")


@pytest.fixture
def no_sphinx(monkeypatch):
    monkeypatch.setattr(build, "render", lambda sources, *rest: sources.book)


def rebuild(source, **options):
    return build.build(source / "_build", workers=1, book=source, **options) / "chapters"


def files(folder):
    kept = (path for path in folder.rglob("*") if "_build" not in path.parts)
    return {path: path.read_bytes() for path in kept if path.is_file()}


def test_plain_markdown_becomes_boxes_numbers_and_references(built):
    page = (built / "_build/html/chapters/chapter.html").read_text()
    expected = """The answer is 42,|id="fig-demo"|alt="A line that rises."|demo.csv
        |the line (<a|>Fig. 1<
        |id="squares"|>Theorem 1<|<strong>Proof.<|dropdown solution|Euclid [<a"""
    assert [part for part in expected.split("|") if part.strip() not in page] == []
    assert "colab" not in page and "github.com" not in page and "find_spec" not in page


def test_a_side_result_is_folded_and_a_stray_solution_refused():
    text = "Before.\n\n<details>\n<summary>{}</summary>\n\nInside.\n\n</details>\n\nAfter."
    raised = markup._block(text.format("Why"), paths.CHAPTERS, {})
    assert "{admonition} Why\n:class: dropdown\n\nInside.\n`" in raised and "<" not in raised
    with pytest.raises(ValueError, match="does not start a cell"):
        markup._block(text.format("Solution"), paths.CHAPTERS, {})


def test_an_update_writes_the_numbers_into_the_sources(built):
    for name in ("chapter.ipynb", "index.md"):
        assert ">42</span>" in (built / "chapters" / name).read_text()
    assert "base64" not in (built / "chapters/chapter.ipynb").read_text()


def test_a_download_carries_its_pictures_and_no_dead_link(built):
    (download,) = built.glob("_build/html/_downloads/*/chapter.ipynb")
    text = download.read_text()
    assert text == (built / "_build/html/_sources/chapters/chapter.ipynb").read_text()
    assert "![Demo](data:image/png;base64,iVBOR" in text and ">42</span>" in text
    assert "See the line, [the theorem](#squares)" in text and "../" not in text


@pytest.mark.release
def test_an_edit_reruns_one_notebook_and_reaches_every_page(tmp_path, capsys):
    source = minibook.make(tmp_path)
    rebuild(source)
    minibook.edit(source / "chapters/chapter.ipynb", "6 * 7", "'16,384'")
    minibook.edit(source / "chapters/chapter.ipynb", "# Chapter", "# Renamed")
    before = files(source)
    site = rebuild(source)
    assert "Running 1 of 2" in capsys.readouterr().err and files(source) == before
    assert "is 16,384," in (site / "chapter.html").read_text()
    assert "It is 16,384." in (site / "index.html").read_text()
    assert "Renamed" in (site / "figures/demo.html").read_text()

    minibook.edit(source / "chapters/chapter.ipynb", "#euclid", "#misspelt")
    for _ in range(2):  # Sphinx warns only when it reads a page
        with pytest.raises(RunError, match="html pages failed"):
            rebuild(source)
        assert "misspelt" in capsys.readouterr().err
    assert "is 16,384," in (site / "chapter.html").read_text()


@pytest.mark.parametrize("change", ["a lost page", "the commit", "the prose"])
def test_sphinx_is_skipped_only_if_nothing_changed(source, monkeypatch, change):
    monkeypatch.setattr(build, "_sphinx", lambda *arguments: 1 / 0)
    site = rebuild(source)
    if change == "a lost page":
        (site / "chapter.html").unlink()
    elif change == "the commit":
        monkeypatch.setattr(build, "commit", lambda: "another")
    else:
        minibook.edit(source / "chapters/index.md", "Front", "Back")
    with pytest.raises(ZeroDivisionError):
        rebuild(source)


def test_force_runs_every_notebook(source, capsys, no_sphinx):
    for force, count in ((False, 0), (True, 2)):
        rebuild(source, force=force)
        assert f"Running {count} of 2" in capsys.readouterr().err


@pytest.mark.release
def test_a_published_copy_has_source_links_and_colab_and_passes_the_check(source):
    minibook.set_repository(source, f"{minibook.URL}.git", "trunk")
    (source / "_build/html/CNAME").write_text("mine")
    site = rebuild(source, update=True)
    page = (site / "chapter.html").read_text()
    assert "/github/example/example/blob/twoheads-notebooks/chapters/chapter.ipynb" in page
    assert f"{minibook.URL}/blob/trunk/chapters/chapter.ipynb" in page
    download = (site.parent / "_sources/chapters/chapter.ipynb").read_text()
    assert f"({minibook.URL}/blob/trunk/chapters/references.bib#euclid)" in download
    for text in (download, (source / "chapters/chapter.ipynb").read_text()):
        assert f"git+{minibook.URL}" in text
    assert list(committed.differences(source)) == []
    assert (source / "_build/html/CNAME").read_text() == "mine"


def test_the_small_book_is_the_same_in_a_published_copy(source, tmp_path, monkeypatch):
    """Or the tests would stop the deployment of whoever follows the manual."""
    before = (source / "_config.yml").read_text()
    minibook.set_repository(source, minibook.URL, "trunk")
    monkeypatch.setattr(paths, "ROOT", source)
    assert (minibook.make(tmp_path / "small") / "_config.yml").read_text() == before


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("6 * 7", "1 / 0", r"chapter\.ipynb failed in code cell 2: ZeroDivisionError"),
        ('\\"answer', '\\"answr', r"chapter\.ipynb, its prose quotes 'answr'"),
        ("Demo](../data/figures/demo", "Demo](../data/figures/dmeo", "'dmeo' has no notebook"),
        (" ∎", "", r"'\*\*Proof.\*\*' does not start a cell in a form"),
        ('"cells": [', "<<<<<<< ours", r"chapter\.ipynb is not a valid notebook"),
    ],
)
def test_a_fault_in_a_notebook_gets_one_line(source, old, new, words):
    minibook.edit(source / "chapters/chapter.ipynb", old, new)
    with pytest.raises(RunError, match=words) as caught:
        rebuild(source)
    assert "\n" not in str(caught.value)


def test_an_update_never_overwrites_an_edit_made_meanwhile(source):
    sources = build.Sources(source)
    minibook.edit(source / "chapters/index.md", "Front", "Mine")
    with pytest.raises(RunError, match="edited during the build"):
        sources.update(sources.filled())
    assert "Mine" in (source / "chapters/index.md").read_text()


@pytest.mark.release
def test_a_missing_page_and_a_page_outside_the_contents_fail_the_build(source, capsys):
    with (source / "_toc.yml").open("a") as toc:
        toc.write("  - file: chapters/lost\n")
    minibook.write(source / "chapters/stray.ipynb", minibook.new_markdown_cell("# Stray"))
    with pytest.raises(RunError, match="html pages failed"):
        rebuild(source)
    assert {*re.findall("chapters/(lost|stray)", capsys.readouterr().err)} == {"lost", "stray"}


def test_a_failure_that_prints_success_is_a_failure(tmp_path):
    with pytest.raises(RunError):
        build._call("PDF", [sys.executable, "-c", "print('succeeded'); exit(1)"], tmp_path)


@pytest.mark.parametrize("own", ["index.html", "thesis/page.html"])
def test_someone_elses_site_is_refused_before_any_work(tmp_path, own):
    for name in (own, ".buildinfo"):
        write_atomically(tmp_path / "html" / name, "mine")
    with pytest.raises(InputError, match="did not build"):
        build.build(tmp_path, workers=1, force=True, book=tmp_path / "never read")


def test_so_is_an_edited_page(source):
    (page := source / "_build/html/chapters/chapter.html").write_text("mine")
    with pytest.raises(InputError, match=r"chapter\.html would be lost"):
        rebuild(source, force=True)
    assert page.read_text() == "mine" and (source / "_build" / build.WORK).exists()


def test_so_is_a_users_file_with_the_name_of_the_pdf(source, monkeypatch):
    monkeypatch.setattr(build, "check_tex", lambda: None)
    (source / "_build/html/twoheads.pdf").write_text("mine")
    with pytest.raises(InputError, match=r"twoheads\.pdf would be lost"):
        rebuild(source, pdf=True)


def publish(folder, pages):
    for name, text in pages.items():
        write_atomically(folder / "built" / name, text)
    site_folder.replace(folder / "site", folder / "built")
    found = (file for file in folder.glob("site/**/*") if file.name != site_folder.LIST)
    return {file.name: file.is_file() and file.read_text() for file in found}


def test_a_new_site_replaces_the_old_one_and_leaves_a_users_files(tmp_path):
    write_atomically(tmp_path / "site/CNAME", "mine")
    publish(tmp_path, {"a.html": "1", "gone/b.html": "1"})
    assert publish(tmp_path, {"a.html": "2"}) == {"a.html": "2", "CNAME": "mine"}
    with pytest.raises(InputError, match="CNAME would be lost"):
        publish(tmp_path, {"a.html": "3", "CNAME": "ours"})
    assert (tmp_path / "site/a.html").read_text() == "2"


def test_a_half_replaced_site_is_still_ours(tmp_path, monkeypatch):
    publish(tmp_path, {"a.html": "1", "b.html": "1"})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(shutil, "move", lambda old, new: old.replace(new) and 1 / 0)
        publish(tmp_path, {"a.html": "2", "b.html": "2"})
    assert publish(tmp_path, {"a.html": "3", "b.html": "3"}) == {"a.html": "3", "b.html": "3"}


def test_an_update_replaces_its_own_picture_but_not_an_edited_one(source, no_sphinx):
    subprocess.run("git init --quiet && git add data", shell=True, cwd=source, check=True)
    picture = source / "data/figures/demo.svg"
    drawn = picture.read_text()
    picture.write_text("mine")
    with pytest.raises(InputError, match=r"edits to data/figures/demo\.svg"):
        rebuild(source, update=True)
    subprocess.run(["git", "add", "data"], cwd=source, check=True)
    for _ in range(2):
        rebuild(source, update=True)
    assert picture.read_text() == drawn


def test_without_tex_the_command_names_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = cli("book", "--pdf", "--out", tmp_path)
    assert done.code == 2 and "texlive-xetex" in done.err


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("chapters/figures/demo.ipynb", "= 1.0", "= 1.000001", None),
        ("chapters/chapter.ipynb", "6 * 7", "6 * 9", "code cell 2 shows"),
        ("chapters/chapter.ipynb", 'count": 2', 'count": null', "not run from top to bottom"),
        ("chapters/chapter.ipynb", '"answer": "42"', '"answer": "41"', "code cell 2 shows"),
        ("chapters/chapter.ipynb", "6 * 7", "__import__('warnings').warn('x') or 42", "stderr"),
        ("data/figures/demo.csv", "line,2,2,", "line,2,2.1,", "demo.csv: y on line 4"),
    ],
    ids=["rounding", "changed number", "never ran", "changed quote", "warning", "changed plot"],
)
def test_the_check_of_committed_outputs(source, file, old, new, words):
    minibook.edit(source / file, old, new)
    found = list(committed.differences(source))
    assert [words in line for line in found] == [True] if words else found == []


def test_a_build_after_the_check_runs_nothing_again(source, capsys, no_sphinx):
    minibook.edit(source / "chapters/chapter.ipynb", "6 * 7", "7 * 6")
    assert list(committed.differences(source)) == []
    rebuild(source)
    assert re.findall(r"Running (\d)", capsys.readouterr().err) == ["1", "0"]
