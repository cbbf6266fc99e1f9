"""What a result was made from: the commit, the libraries and the input files."""

import hashlib
import json
import os
import platform
import shutil
import subprocess
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from joulie_repro.errors import InputError


def commit(*folders: Path) -> dict[str, object]:
    """The commit of the first folder that is a clone, or else the one that pip installed."""
    for folder in folders:
        if (folder / ".git").exists() and shutil.which("git"):
            command = ["git", "describe", "--always", "--abbrev=64", "--exclude=*", "--dirty"]
            described = subprocess.run(command, cwd=folder, capture_output=True, text=True).stdout
            name, _, edited = described.strip().partition("-")
            return {"commit": name or None, "uncommitted_changes": bool(edited)}
    origin = json.loads(metadata.distribution("joulie-repro").read_text("direct_url.json") or "{}")
    return {"commit": origin.get("vcs_info", {}).get("commit_id"), "uncommitted_changes": None}


def versions() -> dict[str, str]:
    """The versions of Python and of every installed library."""
    names = sorted({library.name for library in metadata.distributions()}, key=str.lower)
    return {"python": platform.python_version()} | {name: metadata.version(name) for name in names}


def input_digests(parameters: Mapping[str, object]) -> dict[str, str]:
    """The SHA-256 of each file that a parameter names, by parameter."""
    return {
        name: digest(Path(value))
        for name, value in parameters.items()
        if isinstance(value, str) and os.path.isfile(value)  # noqa: PTH113, Path fails on long text
    }


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
