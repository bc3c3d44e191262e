"""Jupyter kernels of this very Python, each in a new process."""

import gc
import multiprocessing
import os
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing import forkserver
from pathlib import Path
from typing import Any
from unittest.mock import patch

import psutil
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import AsyncKernelManager
from jupyter_client.provisioning import LocalProvisioner

# A TCP port is chosen before the kernel binds it, and another process can take it in between.
# Sockets in a private folder have no such race. Their paths must be short, whatever TMPDIR is.
SOCKET_FILES = "/tmp" if os.name == "posix" else None
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_LIBRARIES = "ipykernel.kernelapp matplotlib.figure pandas scipy.stats torch._dynamo typer"
FRESH = multiprocessing.get_context("spawn")


def warm() -> Any:
    """A way to start many kernels. Importing the libraries takes longer than most notebooks run.

    So where that is safe, each is forked from one process that has imported them and done no more.
    """
    if sys.platform != "linux":
        return FRESH
    forkserver.set_forkserver_preload(_LIBRARIES.split())
    with patch.dict(os.environ, _ONE_THREAD | os.environ), patch("tempfile.tempdir", SOCKET_FILES):
        forkserver.ensure_running()
    return multiprocessing.get_context("forkserver")


def _kill(pid: int) -> None:
    """End a kernel, and the workers that it started."""
    with suppress(psutil.NoSuchProcess):
        kernel = psutil.Process(pid)
        for process in (*kernel.children(recursive=True), kernel):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _serve(arguments: list[str], environment: Mapping[str, str], folder: Path) -> None:
    """Be a kernel in an empty folder, without the reader's IPython and matplotlib settings."""
    gc.freeze()  # or each collection would copy the libraries' memory
    os.dup2(os.open(folder / "log", os.O_WRONLY), 2)
    os.chdir(folder / "work")
    os.environ.clear()
    os.environ.update({**_ONE_THREAD, **environment, "IPYTHONDIR": str(folder / "ipython")})
    import matplotlib
    from ipykernel.kernelapp import IPKernelApp

    matplotlib.rcdefaults()
    matplotlib.use("module://matplotlib_inline.backend_inline")

    def end_with_the_command() -> None:
        multiprocessing.parent_process().join()  # type: ignore[union-attr]
        _kill(os.getpid())

    threading.Thread(target=end_with_the_command, daemon=True).start()
    IPKernelApp.launch_instance(arguments)


def manager(environment: Mapping[str, str], folder: Path, start: Any) -> type[AsyncKernelManager]:
    """The manager of one kernel, which keeps its files in ``folder`` and its errors in ``log``."""
    (folder / "work").mkdir()
    (folder / "log").touch()

    class Provisioner(LocalProvisioner):
        process: Any

        async def launch_kernel(self, cmd: list[str], **options: Any) -> Any:
            given = (cmd, {**os.environ, **environment}, folder)
            self.process = start.Process(target=_serve, args=given)
            self.process.start()
            return self.connection_info

        async def poll(self) -> int | None:
            return self.process.exitcode if self.process else 0

        async def wait(self) -> None:
            self.process.join()
            self.process = None

        async def send_signal(self, signum: int) -> None:
            if await self.poll() is None:
                _kill(self.process.pid)

    class Manager(AsyncKernelManager):
        kernel_spec = KernelSpec(argv=["-f", "{connection_file}", "--log-level=CRITICAL"])

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            if SOCKET_FILES:
                self.transport, self.ip, self.cache_ports = "ipc", str(folder / "kernel"), False
            self.provisioner = Provisioner(kernel_spec=self.kernel_spec, parent=self)
            await super().start_kernel(**options)

    return Manager
