"""The lines of a slurm.conf and of the files that it includes."""

import os
import re
import warnings
from collections.abc import Iterator
from glob import escape, glob
from pathlib import Path

from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_INCLUDED_FILES, MAX_SETTINGS_BYTES
from joulie_repro.workload.logs.other_files import binary_kind
from joulie_repro.workload.logs.reader import as_text

SETTING = re.compile(r'(\w+)\s*[-+*/]?=\s*(?:"([^"]*)"|(?!")(\S*))(?:\s+|$)')
# An odd number of backslashes escapes what follows.
BEFORE_COMMENT = re.compile(r"(?:[^\\#]+|\\.?)*+")

Settings = dict[str, str]
"""Values by lower-case key."""


class ConfFiles:
    """Reads a slurm.conf, and remembers which files that took."""

    def __init__(self) -> None:
        self.paths: list[Path] = []
        self.cluster_name = ""

    def lines(self, path: Path, within: tuple[str, ...] = ()) -> Iterator[tuple[str, str]]:
        """Each logical line, after the place where it starts."""
        if os.path.realpath(path) in within:
            raise InputError(f"{path} includes itself; remove that Include line")
        if len(self.paths) > MAX_INCLUDED_FILES:
            raise InputError(f"{path} is past the limit of {MAX_INCLUDED_FILES} included files")
        self.paths.append(path)
        pieces: list[str] = []
        for number, raw in enumerate([*_read(path).split("\n"), ""], 1):
            piece = BEFORE_COMMENT.findall(raw)[0].rstrip()
            goes_on = (len(piece) - len(piece.rstrip("\\"))) % 2 == 1
            pieces.append(piece[:-1] if goes_on else piece)
            if goes_on:
                continue
            place = f"{path}, line {number - len(pieces) + 1}"
            line = "".join(pieces).strip()
            pieces = []
            if include := re.fullmatch(r"include\s+([^\0]+)", line, re.IGNORECASE):
                for included in self._find(include[1].strip('"'), path.parent, place):
                    yield from self.lines(included, (*within, os.path.realpath(path)))
            elif line:
                yield place, line

    def _find(self, name: str, folder: Path, place: str) -> list[Path]:
        """The files that an Include line names. In a copy, they may lie beside it instead."""
        wanted = Path(name.replace("%c", self.cluster_name))
        tails = [Path(*wanted.parts[start:]) for start in range(1, len(wanted.parts))]
        for path in [wanted, *(tails if wanted.is_absolute() else [])]:
            pattern = escape(str(path)).replace("[*]", "*")
            if found := [folder / match for match in sorted(glob(pattern, root_dir=folder))]:  # noqa: PTH207
                if path != wanted:
                    warnings.warn(f"there is no {wanted}, so {folder / path} is read", stacklevel=2)
                return found
        raise InputError(
            f"{place}: cannot read the included file {wanted}; copy it into {folder}, "
            "or correct the Include line"
        )


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if binary_kind(content):
        raise InputError(f"{path} is not UTF-8 text; name a slurm.conf that is saved as that")
    if len(content) > MAX_SETTINGS_BYTES:
        raise InputError(f"{path} is past the limit of {MAX_SETTINGS_BYTES // 2**20} MiB")
    return as_text(content)


def written_settings(line: str) -> Iterator[tuple[str, str, str]]:
    """The lower-case key of each setting on a line, its value, and its text as written."""
    position = 0
    while position < len(line):
        match = SETTING.match(line, position)
        if not match:
            raise InputError(
                f"{line[position:][:60]!r} is not Key=Value; "
                'put "quotes" around a value with spaces, and # before a comment'
            )
        yield match[1].lower(), match[2] or match[3] or "", match[0].rstrip()
        position = match.end()
