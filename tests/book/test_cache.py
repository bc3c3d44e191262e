"""No change to the source, the data or a library leaves an old number on a page."""

import os

import minibook
import pytest

from twoheads.book import build, cache
from twoheads.errors import RunError


@pytest.fixture
def book(tmp_path, monkeypatch):
    """Its one number has a digit each from the source, the data and a library."""
    book = minibook.make(tmp_path / "book")
    (book / "chapters/figures/demo.ipynb").unlink()
    files = {
        "package/own.py": "DIGIT = '1'",
        "book/data/results/run.txt": "1",
        "site/library-1.dist-info/METADATA": "Name: library\nVersion: 1",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(cache, "PACKAGE", tmp_path / "package")
    monkeypatch.syspath_prepend(tmp_path / "site")
    minibook.chapter(
        book,
        f"__import__('runpy').run_path({str(tmp_path / 'package/own.py')!r})['DIGIT']"
        f" + open({str(book / 'data/results/run.txt')!r}).read()"
        f" + open({str(tmp_path / 'site/library-1.dist-info/METADATA')!r}).read()[-1]",
    )
    return book


def front_page(book):
    sources = build.Sources(book)
    cache.execute(sources.notebooks, book, book / "kept", workers=1)
    return sources.filled()["chapters/index.md"].replace("</span>", "")


def test_each_change_reaches_the_page(book, capsys):
    assert ">111." in front_page(book)
    for name, number in {
        "package/own.py": 211,
        "book/data/results/run.txt": 221,
        "site/library-1.dist-info/METADATA": 222,
    }.items():
        file = book.parent / name
        before = file.stat()
        minibook.edit(file, "1", "2")
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))  # the same size and time
        assert f">{number}." in front_page(book)
    capsys.readouterr()
    minibook.edit(book / "chapters/chapter.ipynb", "a square", "no cube")
    assert ">222." in front_page(book) and "Running 0 of 1" in capsys.readouterr().err
    assert len(list((book / "kept").iterdir())) == 1


def test_nothing_is_kept_if_the_data_changes_during_a_build(book):
    minibook.chapter(book, f"open({str(book / 'data/results/run.txt')!r}, 'w').write('2')")
    with pytest.raises(RunError, match="changed meanwhile"):
        front_page(book)
    assert not list(book.glob("kept/*"))
