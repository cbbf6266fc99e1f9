"""Sending tasks to a Dask cluster, and saying in one line what went wrong there."""

import logging
import operator
import pickle
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import loky

from joulie_repro.errors import InputError

Submit = Callable[[Callable[[], Any]], Future[Any]]
SCHEDULER_PATIENCE_S = 10
_PACKAGE = "joulie-repro"


@contextmanager
def dask_workers(address: str) -> Iterator[tuple[int, Submit]]:
    """How many tasks the cluster runs at once, and the function that sends it one."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask; install this package's `dask` extra") from None
    with _silenced("distributed"), _silenced("distributed.client"):
        try:
            client = Client(address, timeout=SCHEDULER_PATIENCE_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
        with client:
            try:
                _check_versions(client.run(version, _PACKAGE, on_error="ignore"))
                threads = sum(client.nthreads().values())
                if not threads:
                    print(f"Waiting for a worker to join {address}.", file=sys.stderr)
                executor = client.get_executor(pure=False)
                yield max(1, threads), lambda task: executor.submit(pickle.loads, _packed(task))
            except ModuleNotFoundError as error:
                raise InputError(
                    f"a Dask worker cannot import {error.name}; start every worker in a Python "
                    f"environment that has {_PACKAGE} and the modules that your functions use"
                ) from None
            except KilledWorker:
                raise InputError(
                    "one batch killed several Dask workers, as it does when memory runs out; "
                    "give each worker more memory"
                ) from None
            except Exception as error:
                if client.status == "running" and not isinstance(error, CancelledError):
                    raise
                raise InputError(
                    f"the Dask scheduler at {address} stopped before the work was done; "
                    "start it again, and repeat the run"
                ) from None


def _check_versions(versions: dict[str, str]) -> None:
    ours = version(_PACKAGE)
    for worker, theirs in versions.items():
        if theirs != ours:
            raise InputError(
                f"the Dask worker {worker} has {_PACKAGE} {theirs}, but this is {ours}; "
                "install the same version everywhere"
            )


def _packed(task: Callable[[], Any]) -> bytes:
    """Bytes that run the task when they are unpickled.

    Dask waits for ever if its scheduler or a worker cannot import a task. Sent as bytes, a task
    is imported only while it runs, so a missing module comes back as an ordinary error.
    """

    class Call:
        def __reduce__(self) -> tuple[Any, ...]:
            return operator.call, (loky.wrap_non_picklable_objects(task, keep_wrapper=False),)

    try:
        return pickle.dumps(Call())
    except Exception as error:
        raise pickle.PicklingError from error


@contextmanager
def _silenced(logger_name: str) -> Iterator[None]:
    """Dask logs a traceback for each failure that is reported here in one line."""
    logger = logging.getLogger(logger_name)
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        logger.setLevel(level)
