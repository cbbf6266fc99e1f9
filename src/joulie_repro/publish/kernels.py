"""Running notebooks through papermill, side by side, and stopping them at once."""

import logging
import os
import signal
import subprocess
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import Any

import loky
import papermill
from jupyter_client.asynchronous.client import AsyncKernelClient
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager
from nbclient.exceptions import DeadKernelError
from nbformat import NotebookNode
from papermill.iorw import load_notebook_node
from papermill.parameterize import parameterize_notebook

from joulie_repro.errors import InputError
from joulie_repro.publish.notebook import Notebook, Outputs, document, tags

_KERNEL_OPTIONS = [
    "--HistoryManager.hist_file=:memory:",
    "--IPKernelApp.capture_fd_output=False",  # SciPy's solver prints debug lines from C
]

# papermill would print an error for each kernel that is stopped while it starts.
logging.getLogger("papermill").addHandler(logging.NullHandler())


class BuildError(RuntimeError):
    """A notebook or a page failed. The message says where."""


def execute(notebooks: list[Notebook], finished: Callable[[Notebook, Outputs], None]) -> None:
    """Run notebooks on the available cores, and report each as it finishes.

    The first failure, or Ctrl-C, stops them all. Its message names the notebook and the cell.
    """
    if not notebooks:
        return
    cores = loky.cpu_count()
    side_by_side = min(cores, len(notebooks))
    runs = [_Run(notebook, cores // side_by_side) for notebook in notebooks]
    with ThreadPoolExecutor(side_by_side) as pool:
        try:
            started = {pool.submit(run.outputs): run for run in runs}
            for future in as_completed(started):
                finished(started[future].notebook, future.result())
        except KeyboardInterrupt:
            places = " and ".join(run.place for run in runs if run.running)
            raise KeyboardInterrupt(f"interrupted in {places}" if places else "") from None
        finally:
            for run in reversed(runs):  # those that wait first, so that none takes a freed core
                run.stop()


class _Kernel(KernelManager):
    """A kernel of this interpreter, whatever other kernels are installed."""

    def __init__(self) -> None:
        super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
        self.client_factory = AsyncKernelClient  # only this kind notices that the kernel has died
        self._clients: list[Any] = []

    def client(self, **options: Any) -> Any:
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def terminate(self) -> None:
        """End the kernel and its workers, which share its process group."""
        if self.has_kernel:
            self.signal_kernel(signal.SIGTERM)

    def close(self) -> None:
        self.terminate()
        self.finish_shutdown(waittime=1, pollinterval=0.02)
        for client in self._clients:
            client.stop_channels()
        self.cleanup_resources()


class _Run:
    """One notebook's execution, which another thread can stop."""

    def __init__(self, notebook: Notebook, cores: int) -> None:
        self.notebook = notebook
        self.place = f"{notebook.path.name}, before its first cell"
        self._cores = cores
        self._kernel: _Kernel | None = None
        self._stopped = False
        self._lock = threading.Lock()

    @property
    def running(self) -> bool:
        return self._kernel is not None

    def outputs(self) -> Outputs:
        try:
            executed = papermill.execute_notebook(
                self._parameterized(),
                None,
                km=self._start_kernel(),
                progress_bar=False,
                on_cell_execute=self._note_cell,
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == InputError.__name__:
                raise InputError(f"{error.evalue} [in {self.place}]") from None
            raise BuildError(f"{self.place} failed: {error.ename}: {error.evalue}") from error
        except DeadKernelError as error:
            raise BuildError(f"{self.place} failed: its kernel died; is memory short?") from error
        except RuntimeError as error:
            raise BuildError(f"{self.place} failed: {error}") from error
        finally:
            with self._lock:
                kernel, self._kernel = self._kernel, None
            if kernel:
                kernel.close()
        own_cells = (cell for cell in executed.cells if "injected-parameters" not in tags(cell))
        return [cell.outputs for cell in own_cells if cell.cell_type == "code"]

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            if self._kernel:
                self._kernel.terminate()

    def _parameterized(self) -> NotebookNode:
        # A separate step, because `execute_notebook` calls a parameter unknown, on standard error,
        # if its line in the notebook holds a second equals sign.
        node: NotebookNode = load_notebook_node(document(self.notebook.cells))
        return parameterize_notebook(node, self.notebook.given) if self.notebook.given else node

    def _start_kernel(self) -> _Kernel:
        share = str(self._cores)
        with self._lock:
            if self._stopped:
                raise RuntimeError("the build was stopped")
            self._kernel = _Kernel()
            self._kernel.start_kernel(
                extra_arguments=_KERNEL_OPTIONS,
                env=os.environ | {"LOKY_MAX_CPU_COUNT": share, "OMP_NUM_THREADS": share},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            return self._kernel

    def _note_cell(self, cell: NotebookNode, cell_index: int) -> None:
        if "injected-parameters" not in tags(cell):
            self.place = self.notebook.place(int(cell.id.removeprefix("cell-")))
