"""No write loses a file, and no command replaces what is not its own."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from twoheads.artifact import paths
from twoheads.artifact.outputs import check_output, write_atomically, write_output
from twoheads.errors import InputError, RunError


def test_a_write_goes_through_a_link_and_keeps_the_mode(tmp_path):
    target, link = tmp_path / "target", tmp_path / "link"
    target.touch(0o600)
    link.symlink_to("target")
    write_atomically(link, "new")
    assert link.is_symlink() and target.read_text() == "new"
    assert stat.S_IMODE(target.stat().st_mode) == 0o600


def test_a_kill_leaves_the_old_file_and_the_next_write_clears_the_draft(tmp_path):
    (file := tmp_path / "file").write_text("old")
    program = (
        "import os, pathlib; from twoheads.artifact.outputs import write_atomically\n"
        "os.fsync = lambda _: os._exit(9); write_atomically(pathlib.Path('file'), 'lost')"
    )
    assert subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode == 9
    assert file.read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["file", "file.twoheads.partial"]
    write_atomically(file, "new")
    assert os.listdir(tmp_path) == ["file"] and file.read_text() == "new"


def test_writers_of_one_file_do_not_stop_each_other(tmp_path):
    contents = [str(number % 10) * 1000 for number in range(200)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda content: write_atomically(tmp_path / "file", content), contents))
    assert (tmp_path / "file").read_text() in contents


def test_a_pipe_is_not_replaced_by_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(RunError, match="not a file"):
        write_atomically(pipe, "text")
    assert pipe.is_fifo()


def test_only_unedited_output_is_replaced(tmp_path):
    write_output(tmp_path / "first/rows.csv", "1")
    rows = (tmp_path / "first").rename(tmp_path / "moved") / "rows.csv"
    write_output(rows, "2")
    assert os.listdir(rows.parent) == ["rows.csv"]
    (copy := rows.with_name("kept.csv")).write_text("2")
    rows.write_text("mine")
    for file in (rows, copy):
        with pytest.raises(InputError, match="would be lost"):
            write_output(file, "3")
    assert (rows.read_text(), copy.read_text()) == ("mine", "2")


def test_a_place_is_checked_and_not_made(tmp_path):
    check_output(tmp_path / "new/rows.csv")
    assert not (tmp_path / "new").exists()
    (tmp_path / "file").touch()
    for path, words in {
        tmp_path / "file/rows.csv": "Cannot write into",
        tmp_path: "not a file",
        paths.DATA / "rows.csv": "published book",
    }.items():
        with pytest.raises(InputError, match=words):
            check_output(path)
