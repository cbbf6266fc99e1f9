"""Showing that long work is under way: a bar on a terminal, and a few lines anywhere else."""

import sys
import threading
from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")
FIRST_LINE_S = 10.0
_LONGEST_SILENCE_S = 600.0


def with_progress(batches: Iterable[T], count: int) -> Iterable[T]:
    """The same batches, counted on standard error as they end."""
    if sys.stderr.isatty():
        return track(batches, "Simulating", count, console=Console(stderr=True), transient=True)
    return _with_lines(batches, count)


def _with_lines(batches: Iterable[T], count: int) -> Iterator[T]:
    done, has_ended = 0, threading.Event()

    def report() -> None:
        """Each silence is as long as the work so far, so that a log stays short."""
        elapsed_s, silence_s = 0.0, FIRST_LINE_S
        while not has_ended.wait(silence_s):
            elapsed_s += silence_s
            silence_s = min(elapsed_s, _LONGEST_SILENCE_S)
            line = f"Simulating for {elapsed_s:,.0f} s; {done:,} of {count:,} batches done."
            print(line, file=sys.stderr, flush=True)

    threading.Thread(target=report, daemon=True).start()
    try:
        for batch in batches:
            done += 1
            yield batch
    finally:
        has_ended.set()
