"""The book's sources: where they are, which notebooks they list, and copies of them."""

import shutil
from collections import Counter
from pathlib import Path

import yaml
from sphinx_external_toc.parsing import MalformedError, parse_toc_data

from joulie_repro.errors import InputError
from joulie_repro.files import read_settings

PACKAGE = Path(__file__).parents[1]
SHIPPED = PACKAGE / "book_source"  # in the wheel; see pyproject.toml
HOME = SHIPPED if SHIPPED.is_dir() else PACKAGE.parents[1]
PARTS = ("_config.yml", "_toc.yml", "book", "notebooks")


def find_source(source: str | Path | None = None) -> Path:
    """The given folder of sources, or else the copy in the wheel, or else the checkout."""
    folder = Path(source or HOME)
    missing = [part for part in PARTS if not (folder / part).exists()]
    if missing:
        raise InputError(f"{folder} has no {missing[0]}; name a folder with {', '.join(PARTS)}")
    return folder


def listed_notebooks(source: Path, toc: str = "_toc.yml") -> dict[str, Path]:
    """The notebooks of the table of contents, by their paths in the book without a suffix."""
    contents = source / toc
    try:
        pages = parse_toc_data(yaml.safe_load(read_settings(contents)))
    except (yaml.YAMLError, MalformedError) as error:
        raise InputError(f"cannot read {contents}: {' '.join(str(error).split())}") from None
    names = (name.removesuffix(".ipynb") for name in [pages.root.docname, *pages])
    paths = {name: path for name in names if (path := source / f"{name}.ipynb").is_file()}
    for stem, count in Counter(path.stem for path in paths.values()).items():
        if count > 1:
            raise InputError(f"{contents} lists two notebooks named {stem}; rename one")
    return paths


def copy_sources(destination: str | Path, *, source: str | Path | None = None) -> Path:
    """Copy the notebooks, prose and settings of the book into a folder, to edit and build there.

    Nothing is overwritten: if one of the files is there already, none is copied.
    """
    folder, target = find_source(source), Path(destination)
    files = [file for part in PARTS for file in files_under(folder / part)]
    copies = {file: target / file.relative_to(folder) for file in files}
    try:
        for copy in copies.values():
            if copy.exists() or copy.is_symlink():
                raise InputError(f"{copy} already exists; name a new or empty folder")
        for file, copy in copies.items():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
    except OSError as error:
        raise InputError(f"cannot copy to {target}: {error.strerror}") from None
    return target


def files_under(path: Path) -> list[Path]:
    """The file at a path, or the files below it, leaving out hidden ones and Python's caches."""
    if path.is_file():
        return [path]
    children = (child for child in sorted(path.iterdir()) if child.name != "__pycache__")
    visible = (child for child in children if not child.name.startswith(".") and child.exists())
    return [file for child in visible for file in files_under(child)]
