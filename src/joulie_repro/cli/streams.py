"""Standard output and error that never stop a command."""

import io
import sys
from typing import Any, TextIO


class _Pipe(io.FileIO):
    """Once the reader has gone, as `head` does, the rest is dropped and the command carries on."""

    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return memoryview(data).nbytes


def make_forgiving() -> None:
    """Neither a closed pipe nor a character that the terminal lacks is an error."""
    sys.stdout, sys.stderr = _forgiving(sys.stdout), _forgiving(sys.stderr)


def _forgiving(stream: TextIO) -> TextIO:
    if isinstance(stream, io.TextIOWrapper) and stream in (sys.__stdout__, sys.__stderr__):
        if not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            stream = io.TextIOWrapper(pipe, stream.encoding, line_buffering=True)
        stream.reconfigure(errors="replace")
    return stream
