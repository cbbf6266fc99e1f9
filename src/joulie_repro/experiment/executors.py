"""Where tasks run: in this process, in local worker processes, or on a Dask cluster."""

import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import loky

from joulie_repro.errors import InputError
from joulie_repro.experiment.dask_workers import Submit, dask_workers
from joulie_repro.experiment.progress import with_progress
from joulie_repro.limits import MAX_WORKERS

T = TypeVar("T")
_WATCH_INTERVAL_S = 0.5


@dataclass(frozen=True)
class Pool:
    workers: int
    submit: Submit | None = None  # None: this process

    def run(self, tasks: Sequence[Callable[[], T]], show_progress: bool) -> list[T]:
        """What each task returns, in the order of the tasks."""
        ended: Iterable[Any]
        if self.submit is None:
            ended = (task() for task in tasks)
            return list(with_progress(ended, len(tasks)) if show_progress else ended)
        futures = [self.submit(task) for task in tasks]
        ended = (future.result() for future in as_completed(futures))  # a failure stops the rest
        list(with_progress(ended, len(tasks)) if show_progress else ended)
        return [future.result() for future in futures]


@contextmanager
def open_pool(workers: int | None, scheduler: str | None, useful_workers: int) -> Iterator[Pool]:
    if workers is not None and scheduler:
        raise InputError("give either workers or a scheduler, not both")
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers is {workers}; give a number from 1 to {MAX_WORKERS}")
    if workers is None:
        workers = min(loky.cpu_count(), useful_workers)
    if not scheduler and workers <= 1:
        yield Pool(1)
        return
    try:
        with dask_workers(scheduler) if scheduler else _local_workers(workers) as (count, submit):
            yield Pool(count, submit)
    except pickle.PicklingError as error:
        # The last line of the cause names the object, also when the cause is a whole traceback.
        cause = str(error.__cause__ or error).strip('"\n').splitlines()[-1]
        raise InputError(
            f"a function that you gave cannot be sent to the workers ({cause}); make that object "
            "inside the function, or run in this process with workers=1"
        ) from None


@contextmanager
def _local_workers(workers: int) -> Iterator[tuple[int, Submit]]:
    # New processes for each call: old ones would still run a module that the user has since edited.
    executor = loky.ProcessPoolExecutor(workers, initializer=_follow, initargs=(os.getpid(),))
    try:
        yield workers, executor.submit
    except BrokenExecutor as error:
        raise InputError(
            "a worker process died, as it does when memory runs out; use fewer workers"
        ) from error
    finally:
        executor.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with the parent even if it is killed outright."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(_WATCH_INTERVAL_S)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
