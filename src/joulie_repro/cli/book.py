"""The commands that run notebooks: `build`, `what-if` and `copy`."""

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
    print(_build(out, parameters, source, only))


def what_if(
    scenario: options.Scenario,
    jobs: options.Jobs = None,
    slowdown_limit: Annotated[
        float, Option(metavar="PERCENT", help="The accepted rise in mean bounded slowdown.")
    ] = 10,
    caps: Annotated[str | None, Option(metavar="LIST", help="Caps to try, like 0.6,0.8.")] = None,
    eco_shares: Annotated[
        str | None, Option(metavar="LIST", help="Shares of eco nodes to try, like 0.25,0.5.")
    ] = None,
    seeds: options.Seeds = "1-3",
    settings: options.Set = None,
    out: Folder = Path("_what-if"),
) -> None:
    """Find out whether capping your cluster pays.

    Runs the what-if notebook on your files, prints its answer, and builds its page.
    """
    from rich.console import Console
    from rich.markdown import Markdown

    from joulie_repro.publish import read_answer

    given = {
        "jobs": jobs,
        "caps": caps,
        "eco_shares": eco_shares,
        "what_if_settings": ",".join(settings or []),
    }
    parameters = {
        "scenario": scenario,
        "what_if_seeds": seeds,
        "slowdown_limit_pct": slowdown_limit,
    }
    page = _build(out, parameters | {k: v for k, v in given.items() if v}, None, "what-if")
    Console().print(Markdown(read_answer(page, "what-if")))
    print(f"\n{page}")


def copy(folder: Annotated[Path, Argument(metavar="DIR", help="A new or empty folder.")]) -> None:
    """Copy the notebooks and the prose out, to edit them."""
    from joulie_repro.publish import copy_sources

    print(f"Copied to {copy_sources(folder)}. Build your version with `build --source`.")


def _build(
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
