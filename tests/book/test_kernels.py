"""A kernel's start, and the cell that sets a notebook up."""

import re
from contextlib import suppress

import minibook
import psutil
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from twoheads.book import kernels, notebooks, prose
from twoheads.errors import RunError


def run(*code, start=kernels.FRESH, **environment):
    notebook = new_notebook(cells=[new_code_cell(each) for each in code])
    return notebooks.execute(notebook, "tiny.ipynb", {}, environment, start).cells[-1].outputs


def test_kernels_use_no_port_that_another_process_could_take(monkeypatch, tmp_path):
    (long := tmp_path / ("long" * 40)).mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(long))
    assert run("print(get_ipython().kernel.parent.transport)")[0].text == "ipc\n"


def test_a_kernel_that_cannot_start_gets_one_line(capfd):
    with pytest.raises(RunError, match=r"^The kernel of tiny\.ipynb could not run: .*misspelt.*$"):
        run("1", MPLBACKEND="misspelt")
    assert capfd.readouterr() == ("", "")


def test_a_readers_settings_stay_out_of_the_kernel(tmp_path, monkeypatch):
    (tmp_path / "matplotlibrc").write_text("text.color: white")
    (tmp_path / "profile_default/startup").mkdir(parents=True)
    (tmp_path / "profile_default/startup/mine.py").write_text("mine = 1")
    for name in ("MATPLOTLIBRC", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path))
    code = "import matplotlib; print(matplotlib.rcParams['text.color'], 'mine' in dir())"
    assert run(code)[-1].text == "black False\n"


def test_a_kernel_takes_its_workers_with_it():
    sleeper = "[sys.executable, '-c', 'import time; time.sleep(60)']"
    pid = int(run(f"import subprocess, sys; print(subprocess.Popen({sleeper}).pid)")[0].text)
    with suppress(psutil.NoSuchProcess):
        assert psutil.Process(pid).status() == psutil.STATUS_ZOMBIE


@pytest.mark.release
def test_forked_kernels_share_no_state():
    start = kernels.warm()
    code = """\
import os, torch
print(torch.get_default_dtype(), torch.get_num_threads(), os.environ.get("MINE"), os.listdir())
torch.set_default_dtype(torch.float64)
open("litter", "w").close()"""
    assert run(code, start=start, MINE="1")[0].text == "torch.float32 1 1 []\n"
    assert run(code, start=start)[0].text == "torch.float32 1 None []\n"


def setup_cell(url):
    notebook = new_notebook(cells=[new_code_cell("import twoheads")])
    for _ in range(2):
        prose.add_setup(notebook, url)
    assert len(notebook.cells) == 2
    return notebook.cells[0].source


# The package is gone, and only a folder of that name is left. Pip says what it was asked for.
WITHOUT = """
import os, sys
del sys.modules["twoheads"]
sys.path[:] = ["", *(p for p in sys.path if p and not os.path.isdir(f"{p}/twoheads"))]
os.mkdir("twoheads")
get_ipython().register_magic_function(print, magic_name="pip")
"""


@pytest.mark.parametrize(
    ("url", "cure"), [("", r"pip install \."), (minibook.URL, rf"%pip install git\+{minibook.URL}")]
)
def test_a_missing_package_gets_one_line(url, cure):
    shown = run(WITHOUT, f"assert not get_ipython().run_cell({setup_cell(url)!r}).success")
    (output,) = shown
    assert re.fullmatch(rf"UsageError: twoheads is not installed\. .*{cure}\n", output.text)


def test_colab_installs_the_package():
    colab = "os.makedirs('google/colab')"
    assert (
        run(WITHOUT + colab, setup_cell(minibook.URL))[0].text
        == f"install --quiet git+{minibook.URL}\n"
    )
