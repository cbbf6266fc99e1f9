"""The commands that run notebooks: `build` and `copy`."""

import sys
from collections.abc import Mapping
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option
from typer.core import TyperCommand

from joulie_repro.cli import options
from joulie_repro.errors import InputError

Folder = Annotated[Path, Option(metavar="DIR", help="The book is DIR/html/index.html.")]


class WithPairs(TyperCommand):
    """Reads `-p NAME VALUE` as `-p NAME=VALUE`: Typer cannot repeat an option of two values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined, rest = [], iter(args)
        for argument in rest:
            joined.append(argument)
            if argument == "-p":
                joined.append("=".join(islice(rest, 2)))
        return super().parse_args(ctx, joined)


def _for_notebooks(metavar: str, meaning: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=meaning, show_default="each notebook's own")


def build(
    out: Folder = Path("_build"),
    seeds: Annotated[str | None, _for_notebooks("S", options.SEEDS_HELP)] = None,
    repeats: Annotated[int | None, _for_notebooks("N", "Repeats of each seed.")] = None,
    model: options.Model = None,
    parameter: Annotated[
        list[str] | None,
        _for_notebooks("NAME VALUE", "Any notebook parameter. May be repeated.", "-p"),
    ] = None,
    only: Annotated[
        str | None,
        Option(metavar="NOTEBOOK", help="Build just this one, like h100.", show_default="all"),
    ] = None,
    source: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="A folder made by `copy`, with your edits.",
            show_default="the published book's sources",
        ),
    ] = None,
) -> None:
    """Run the notebooks, and build the book.

    Each option goes to the notebooks that declare it. A rebuild runs only what has changed.
    """
    named = {"seeds": seeds, "repeats": repeats, "model": model}
    parameters = {name: value for name, value in named.items() if value is not None}
    for pair in parameter or []:
        name, has_value, value = pair.partition("=")
        if not has_value:
            raise InputError(f"-p {name} has no value; write it like -p gpu_eco_cap 0.7")
        parameters[name] = value
    print(build_book(out, parameters, source, only))


def copy(folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Copy the notebooks and the prose out, to edit them."""
    from joulie_repro.publish import copy_sources

    print(f"Copied to {copy_sources(folder)}. Build your version with `build --source`.")


def build_book(
    out: Path, parameters: Mapping[str, object], source: Path | None, only: str | None
) -> Path:
    from joulie_repro import publish

    try:
        return publish.build(out, parameters, source=source, only=only)
    except publish.BuildError as error:
        print(f"error: {error}", file=sys.stderr)
        raise Exit(1) from None
    except KeyboardInterrupt as interrupt:
        print(str(interrupt) or "interrupted", file=sys.stderr)
        raise Exit(130) from None
