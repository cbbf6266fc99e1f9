"""Putting a finished book in place of the last one, without touching anyone else's files."""

import json
import shutil
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from joulie_repro.errors import InputError
from joulie_repro.files import replacing

_RECORD = ".built-files.json"


def check_room(html: Path, names: Iterable[str]) -> None:
    """Refuse to write files of these names where something that we did not build is in the way."""
    ours = _built_files(html)
    for name in names:
        path = html / name
        obstacles = [parent for parent in path.parents if parent.is_file()]
        if path.is_dir() or (name not in ours and (path.exists() or path.is_symlink())):
            obstacles.append(path)
        if obstacles:
            raise InputError(
                f"{obstacles[0]} is in the way of the book; move it, or build into another folder"
            )


def swap_in(built: Path, html: Path) -> None:
    """Move the files of `built` into `html`, and remove those that only the last book had."""
    names = files_in(built)
    check_room(html, names)
    # Ctrl-C reaches only the main thread, so it cannot leave half of each book.
    with ThreadPoolExecutor(1) as pool:
        pool.submit(_move, built, html, names).result()


def _move(built: Path, html: Path, names: set[str]) -> None:
    html.mkdir(exist_ok=True)
    stale = (_built_files(html) & files_in(html)) - names
    record(html, names | stale)
    for name in names:
        (html / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(built / name, html / name)
    for name in stale:
        (html / name).unlink()
        with suppress(OSError):  # a folder stays while it holds anything
            (html / name).parent.rmdir()
    record(html, names)


def files_in(folder: Path) -> set[str]:
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != _RECORD)
    return {path.relative_to(folder).as_posix() for path in files}


def others_files(html: Path) -> set[str]:
    return files_in(html) - _built_files(html)


def _built_files(html: Path) -> set[str]:
    try:
        return set(json.loads((html / _RECORD).read_bytes()))
    except (OSError, ValueError):
        return set()


def record(html: Path, names: set[str]) -> None:
    """Note which files a build made, and so which the next one may replace."""
    with replacing(html / _RECORD) as scratch:
        scratch.write_text(json.dumps(sorted(names), indent=0))
