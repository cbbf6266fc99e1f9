"""Where batches run: in this process, in local worker processes, or on a Dask cluster."""

import signal
import sys
from collections.abc import Iterator
from concurrent.futures import Executor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import loky
import pandas as pd
from rich.console import Console
from rich.progress import track

from joulie_repro.errors import InputError
from joulie_repro.experiment.task import Task
from joulie_repro.limits import MAX_WORKERS

T = TypeVar("T")


@dataclass(frozen=True)
class Pool:
    workers: int
    executor: Executor | None = None  # None: this process

    def run(self, tasks: list[Task], show_progress: bool) -> list[dict[str, pd.DataFrame]]:
        """Each task's tables, in the order of the tasks."""
        if self.executor is None:
            return [task() for task in _progress(iter(tasks), len(tasks), show_progress)]
        futures = [self.executor.submit(Task.__call__, task) for task in tasks]
        for future in _progress(as_completed(futures), len(tasks), show_progress):
            future.result()  # so that the first failure stops the rest
        return [future.result() for future in futures]


@contextmanager
def open_pool(workers: int | None, scheduler: str | None, useful_workers: int) -> Iterator[Pool]:
    if workers is not None and scheduler:
        raise InputError("give either workers or a scheduler, not both")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers is {workers}; give a number from 1 to {MAX_WORKERS}")
    if workers is None:
        workers = min(loky.cpu_count(), useful_workers)
    if scheduler or workers > 1:
        with _dask_pool(scheduler) if scheduler else _local_pool(workers) as pool:
            yield pool
    else:
        yield Pool(1)


@contextmanager
def _local_pool(workers: int) -> Iterator[Pool]:
    # Ctrl-C reaches the workers too. They leave it to this process, which stops them.
    ignore_interrupt = signal.SIGINT, signal.SIG_IGN
    executor = loky.get_reusable_executor(
        workers, initializer=signal.signal, initargs=ignore_interrupt
    )
    try:
        yield Pool(workers, executor)
    except BaseException:
        executor.shutdown(kill_workers=True)
        raise


@contextmanager
def _dask_pool(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("a scheduler needs Dask; install this package's `dask` extra") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        threads = sum(client.nthreads().values())
        if not threads:
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)
        yield Pool(max(1, threads), client.get_executor(pure=False))


def _progress(steps: Iterator[T], count: int, is_long: bool) -> Iterator[T]:
    if is_long and sys.stderr.isatty():
        return iter(track(steps, "Simulating", count, console=Console(stderr=True), transient=True))
    return steps
