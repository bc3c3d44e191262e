"""The traps of the book build and of nbval, on a book of two pages."""

import shutil
import subprocess
import sys

import minibook
import pytest
import yaml

from twoheads.artifact import book, display, notebooks, paths
from twoheads.errors import InputError, RunError


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    source = minibook.make(tmp_path_factory.mktemp("book"))
    book.build(source / "_build", workers=1, update=True, book=source)
    return source


@pytest.fixture
def source(built, tmp_path):
    return shutil.copytree(built, tmp_path / "book", ignore=shutil.ignore_patterns("_build"))


def files(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_page_has_its_numbers_figure_and_links(built):
    page = (built / "_build/html/chapters/chapter.html").read_text()
    for part in (">42<", 'id="fig-demo"', 'alt="A line that rises."', "demo.csv", "chapter.ipynb"):
        assert part in page
    assert "colab" not in page and "github.com" not in page


def test_a_build_runs_the_code_again_and_leaves_the_sources_alone(source, tmp_path):
    minibook.edit(source / "chapters/chapter.ipynb", "6 * 7", "6 * 9")
    minibook.edit(source / "_config.yml", 'url: ""', "url: https://github.com/example/example")
    before = files(source)
    site = book.build(tmp_path / "out", workers=1, book=source)
    page = (site / "chapters/chapter.html").read_text()
    assert ">54<" in page and files(source) == before
    assert "google.com/github/example/example/blob/main/chapters/chapter.ipynb" in page
    assert "github.com/example/example/blob/main/chapters/chapter.ipynb" in page


def test_a_quoted_number_is_shown_as_it_was_written(source, tmp_path):
    minibook.chapter(source, answer="'16,384'")
    site = book.build(tmp_path / "out", workers=1, book=source)
    assert ">16,384<" in (site / "chapters/chapter.html").read_text()


def test_a_crashed_cell_fails_the_build(source, tmp_path):
    minibook.chapter(source, answer="1 / 0")
    with pytest.raises(RunError, match=r"chapter\.ipynb failed in code cell 1: ZeroDivisionError"):
        book.build(tmp_path / "out", workers=1, book=source)


def test_a_warning_fails_the_build(source, tmp_path, capsys):
    minibook.edit(source / "chapters/chapter.ipynb", "`answer`", "`misspelt`")
    with pytest.raises(RunError, match="html pages failed"):
        book.render(source, tmp_path / "out")
    assert "misspelt" in capsys.readouterr().err


def test_a_missing_page_fails_the_build(built, source):
    book.check_pages(source, built / "_build/html")
    with (source / "_toc.yml").open("a") as toc:
        toc.write("- file: chapters/lost\n")
    with pytest.raises(RunError, match=r"chapters/lost\.html"):
        book.check_pages(source, built / "_build/html")


def test_a_failure_that_prints_success_is_a_failure(tmp_path):
    with pytest.raises(RunError):
        book._call("PDF", [sys.executable, "-c", "print('succeeded'); exit(1)"], tmp_path)


def test_someone_elses_html_folder_is_not_replaced(tmp_path):
    (tmp_path / "html").mkdir()
    (tmp_path / "html/thesis.html").touch()
    with pytest.raises(InputError, match="not a built book"):
        book.build(tmp_path, workers=1)


def test_without_tex_the_command_names_what_to_install(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    done = cli("book", "--pdf", "--out", tmp_path)
    assert done.code == 2 and "texlive-xetex" in done.err


def test_settings_that_guard_against_the_toolchain():
    config = yaml.safe_load((paths.ROOT / "_config.yml").read_text())
    assert config["execute"]["execute_notebooks"] == "off"
    assert config["sphinx"]["config"]["html_theme_options"]["navbar_persistent"] == []
    assert config["latex"]["latex_engine"] == "xelatex"
    assert not config["latex"]["use_jupyterbook_latex"]
    makefile = (paths.ROOT / "Makefile").read_text()
    assert "--nbval " in makefile and "--nbval-lax" not in makefile and "sanitize" not in makefile


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("figures/demo", "= 1.0", "= 1.000001", None),
        ("chapter", "6 * 7", "6 * 9", "Cell outputs differ"),
        ("chapter", "6 * 7", "1 / 0", "ZeroDivisionError"),
        ("figures/demo", "= 1.0", "= 1.1", "The plot demo has changed"),
    ],
    ids=["rounding", "changed number", "crashed cell", "changed plot"],
)
def test_nbval_as_we_run_it(source, file, old, new, words):
    shutil.copy(paths.ROOT / "conftest.py", source)
    minibook.edit(source / f"chapters/{file}.ipynb", old, new)
    flags = ["--nbval", "--nbval-current-env", f"chapters/{file}.ipynb"]
    command = [sys.executable, "-m", "pytest", "--rootdir", ".", *flags]
    done = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert done.returncode == (1 if words else 0)
    assert (words or "2 passed") in done.stdout


def test_a_notebook_that_never_ran_fails(source):
    notebooks.check_executed(source / "chapters/chapter.ipynb")
    with pytest.raises(RunError, match="not run from top to bottom"):
        notebooks.check_executed(minibook.chapter(source))


def test_text_in_a_table_is_not_markup():
    assert display.escape("|a| <b> $x$ *y*") == r"\|a\| \<b\> \$x\$ \*y\*"
