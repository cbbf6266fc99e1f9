"""The Python that runs in the browser: Pyodide, and the libraries that the engine imports.

Each file is pinned by its SHA-256. npm and pip fetch them by name, from wherever they are set to.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tarfile
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

_PLATFORM, _PYTHON = "pyemscripten_2026_0_wasm32", "3.14"
PYODIDE = "pyodide-314.0.8.tgz"
PINNED = {
    PYODIDE: "9a52704e0ae5b07aaacb8e4fed9f1658e8024694a078695ea45ac79dee4cefcb",
    f"numpy-2.6.0-cp314-cp314-{_PLATFORM}.whl": (
        "25d2d483a1f15de63ea4a840f2ba0995bcf6e752a51394d67d3460632022a7fc"
    ),
    f"pydantic_core-2.50.5-cp314-cp314-{_PLATFORM}.whl": (
        "b2910ec0fa5aeb9bef70156f2b79f4783978fdcfaa7b2f1b5d1814458d2e79a1"
    ),
    "pydantic-2.14.4-py3-none-any.whl": (
        "653a2ad9f6d8858529c77c72717d0ea991d6c6837fe683246b2f4b2bbfc3fadc"
    ),
    "annotated_types-0.9.0-py3-none-any.whl": (
        "aaec44242fa1ca64010f6ee8b9f5c19108ad9d0ffed1bdf51a6676c639261ed0"
    ),
    "typing_extensions-4.16.0-py3-none-any.whl": (
        "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8"
    ),
    "typing_inspection-0.4.5-py3-none-any.whl": (
        "bc210535442b39e1bf2805e0c7a17dfd6a4ace760c84c7f7d16245d23a6b1c39"
    ),
}
_PYODIDE_FILES = (
    "pyodide.mjs",
    "pyodide.asm.mjs",
    "pyodide.asm.wasm",
    "pyodide-lock.json",
    "python_stdlib.zip",
)
# Without a network, a build should go on at once.
_NPM = ["pack", "--ignore-scripts", "--fetch-retries=0", "--fetch-timeout=30000"]
_PIP = ["download", "--no-deps", "--only-binary=:all:", "--retries=0", "--timeout=30", "--no-input"]


class NoRuntime(Exception):
    """The runtime could not be had. The message says why, and the page repeats it."""


def runtime_files() -> dict[str, bytes]:
    """The files for the book to serve, by name. They are fetched once for all of a user's books."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "joulie-repro"
    try:
        if missing := [name for name in PINNED if not _is_pinned(cache / name)]:
            _fetch(missing, cache)
    except OSError as error:
        raise NoRuntime(f"the cache folder could not be used ({error.strerror})") from None
    files = {name: (cache / name).read_bytes() for name in PINNED if name != PYODIDE}
    with tarfile.open(cache / PYODIDE) as archive:
        for member in archive:
            name = member.name.removeprefix("package/")
            if name in _PYODIDE_FILES and (file := archive.extractfile(member)):
                files[name] = file.read()
    return files


def _fetch(names: list[str], cache: Path) -> None:
    cache.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=cache) as scratch:
        if PYODIDE in names:
            _call("npm", [*_NPM, PYODIDE.removesuffix(".tgz").replace("-", "@")], scratch)
        if wheels := ["==".join(name.split("-")[:2]) for name in names if name != PYODIDE]:
            target = [f"--platform={_PLATFORM}", f"--python-version={_PYTHON}"]
            _call("pip", [*_PIP, *target, *wheels], scratch)
        for name in names:
            if not _is_pinned(Path(scratch, name)):
                raise NoRuntime(f"the fetched {name} did not have its pinned SHA-256")
            Path(scratch, name).replace(cache / name)


def _call(tool: str, arguments: list[str], folder: str) -> None:
    if tool == "pip" and find_spec("pip"):  # an environment made by uv has none of its own
        command = [sys.executable, "-m", "pip"]
    elif path := shutil.which(tool):
        command = [path]
    else:
        raise NoRuntime(f"{tool} was not installed")
    if subprocess.run([*command, *arguments], cwd=folder, capture_output=True).returncode:
        raise NoRuntime(f"{tool} could not download it")


def _is_pinned(path: Path) -> bool:
    return path.is_file() and hashlib.sha256(path.read_bytes()).hexdigest() == PINNED[path.name]
