"""A temporary folder that goes away, with the processes that use it, however this process ends."""

import subprocess
import sys
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

# Its input ends when we close it or die, even of SIGKILL, which leaves us no chance to tidy up.
_JANITOR = """
import contextlib, os, shutil, signal, sys
for group in sys.stdin.readlines():
    with contextlib.suppress(OSError):
        os.killpg(int(group), signal.SIGTERM)
shutil.rmtree(sys.argv[1], ignore_errors=True)
"""


@contextmanager
def scratch_folder(parent: Path) -> Iterator[tuple[Path, Callable[[int], None]]]:
    """A new folder in `parent`, and a function that names a process group to end with it."""
    folder = parent / f"tmp-{uuid.uuid4().hex}"
    command = [sys.executable, "-I", "-S", "-c", _JANITOR, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, text=True, start_new_session=True) as job:
        folder.mkdir(mode=0o700)
        yield folder, lambda group: print(group, file=job.stdin, flush=True)
