"""Running notebooks through papermill, on one kernel for each core."""

import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import loky
import papermill
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell
from rich.console import Console
from rich.progress import Progress

from joulie_repro.errors import InputError
from joulie_repro.publish.notebook import BuildError, Notebook, Outputs
from joulie_repro.scratch import scratch_folder

_KERNEL_OPTIONS = [
    "--HistoryManager.hist_file=:memory:",
    "--IPKernelApp.capture_fd_output=False",  # SciPy's solver prints debug lines from C
]
# Loading the libraries takes longer than many a notebook, so a kernel keeps them. It forgets the
# last notebook's names, folder and plot settings, and whatever it changed in this package.
_FRESH_START = """import matplotlib, os, sys
os.chdir({folder!r})
matplotlib.rc_file_defaults()
for name in [name for name in sys.modules if name.startswith("joulie_repro")]:
    del sys.modules[name]
get_ipython().reset()"""

# papermill would print an error for each kernel that is stopped while it starts.
logging.getLogger("papermill").addHandler(logging.NullHandler())


def execute(notebooks: list[Notebook], finished: Callable[[Notebook, Outputs], None]) -> None:
    """Run notebooks side by side, and report each as it finishes.

    The first failure, or Ctrl-C, stops them all. Its message names the notebook and the cell.
    """
    if not notebooks:
        return
    cores, waiting = loky.cpu_count(), iter(notebooks)
    kernels = [_Kernel() for _ in notebooks[:cores]]
    console = Console(file=sys.__stderr__)
    progress = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = progress.add_task("Running the notebooks", total=len(notebooks))

    def work(kernel: _Kernel) -> None:
        for notebook in waiting:
            finished(notebook, kernel.run(notebook))
            progress.advance(task)

    # On the way out, the folder's end takes the kernels with it, and so frees the pool's threads.
    with (
        progress,
        ExitStack() as started,
        ThreadPoolExecutor(len(kernels)) as pool,
        scratch_folder(Path(tempfile.gettempdir())) as (folder, end_with_folder),
    ):
        for number, kernel in enumerate(kernels):
            end_with_folder(kernel.start(folder / f"{number}.json", cores // len(kernels)))
            started.callback(kernel.close)
        try:
            for future in as_completed([pool.submit(work, kernel) for kernel in kernels]):
                future.result()
        except KeyboardInterrupt:
            places = " and ".join(kernel.place for kernel in kernels if kernel.place)
            raise KeyboardInterrupt(f"interrupted in {places}" if places else "") from None


class _Kernel(KernelManager):
    """A kernel of this interpreter, whatever other kernels are installed."""

    def __init__(self) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.client_factory = AsyncKernelClient  # only this kind notices that the kernel has died
        self.place = ""
        self._clients = ExitStack()

    def client(self, **options: Any) -> Any:
        client = super().client(**options)
        self._clients.callback(client.stop_channels)
        return client

    def start(self, connection_file: Path, cores: int) -> int:
        """Start the kernel, and return the process group that it shares with its workers."""
        self.connection_file = str(connection_file)
        self.start_kernel(
            extra_arguments=_KERNEL_OPTIONS,
            env=os.environ | dict.fromkeys(["LOKY_MAX_CPU_COUNT", "OMP_NUM_THREADS"], str(cores)),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        return int(getattr(self.provisioner, "pid"))  # noqa: B009, only a local kernel has one

    def close(self) -> None:
        self.finish_shutdown(waittime=1, pollinterval=0.02)
        self.cleanup_resources()

    def run(self, notebook: Notebook) -> Outputs:
        self.place = f"{notebook.path.name}, before its first cell"
        node = notebook.parameterized()
        node.cells.insert(0, new_code_cell(_FRESH_START.format(folder=str(Path.cwd()))))

        def note(cell: NotebookNode, cell_index: int) -> None:
            if number := notebook.number(cell):
                self.place = notebook.place(number)

        try:
            with self._clients:
                executed = papermill.execute_notebook(
                    node, None, km=self, progress_bar=False, on_cell_execute=note
                )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(f"{error.evalue} [in {self.place}]") from None
            raise BuildError(f"{self.place} failed: {error.ename}: {error.evalue}") from error
        except RuntimeError as error:
            cause = "its kernel died; is memory short?" if type(error) is DeadKernelError else error
            raise BuildError(f"{self.place} failed: {cause}") from error
        self.place = ""
        return [
            # Warnings are left out, since they hold this machine's paths.
            [output for output in cell.outputs if output.get("name") != "stderr"]
            for cell in executed.cells
            if cell.cell_type == "code" and notebook.number(cell)
        ]
