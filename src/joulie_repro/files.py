"""Reading users' text files, and writing ours without losing anything."""

import os
import re
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_SETTINGS_BYTES

if TYPE_CHECKING:
    import pandas as pd

# A spreadsheet runs a cell that starts like this, unless an apostrophe comes first.
_FORMULA_START = re.compile(r"^(?='*[=+\-@\t\r])")
_GUARDED_FORMULA = re.compile(r"^'(?='*[=+\-@\t\r])")


def read_settings(path: Path) -> str:
    """The text of a small UTF-8 file, such as a scenario."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_SETTINGS_BYTES + 1)
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if len(text) > MAX_SETTINGS_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_SETTINGS_BYTES // 2**20} MiB")
    return text


def guard_formula(text: str) -> str:
    """Text that a spreadsheet shows instead of running."""
    return _FORMULA_START.sub("'", text)


def unguard_formula(text: str) -> str:
    """The inverse of `guard_formula`."""
    return _GUARDED_FORMULA.sub("", text)


def csv_text(table: "pd.DataFrame") -> str:
    """A table as CSV with no index column, in which text stays text in a spreadsheet."""
    safe = table.rename(columns=lambda name: guard_formula(str(name)))
    for column in safe.select_dtypes(exclude=["number", "bool"]):
        safe[column] = safe[column].map(
            lambda cell: guard_formula(cell) if isinstance(cell, str) else cell
        )
    return safe.to_csv(index=False, lineterminator="\n")


def check_writable(path: Path) -> None:
    """Fail now, rather than after long work, if `path` cannot be written."""
    _scratch_beside(path).unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A scratch file that becomes `path` in one step, and only if the block succeeds."""
    scratch = _scratch_beside(path)
    try:
        yield scratch
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path.resolve())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_csv(table: "pd.DataFrame", path: Path) -> None:
    """Write a table atomically."""
    text = csv_text(table)  # first, so that a process killed meanwhile leaves no scratch file
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def _scratch_beside(path: Path) -> Path:
    target = Path(os.path.realpath(path))
    scratch = target.parent / f".{uuid.uuid4().hex}.tmp"
    try:
        if os.path.lexists(target) and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a plain file; name one")
        if target.exists() and not os.access(target, os.W_OK):
            raise InputError(f"cannot write {path}: it is read-only; name another file")
        scratch.touch()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return scratch
