"""The commands for someone who runs a cluster: `what-if` and `calibrate`."""

import pickle
import shutil
import sys
import textwrap
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Annotated

from typer import Option

from joulie_repro.cli import options
from joulie_repro.cli.book import Folder, build_book
from joulie_repro.errors import InputError
from joulie_repro.scratch import scratch_folder
from joulie_repro.text import one_line

if TYPE_CHECKING:
    from joulie_repro.advice.answer import WhatIf

_METER_HELP = "A CSV of the cluster's watts, with time_s (from the log's start) and power_w."
_WIDEST = 100  # longer lines of prose are hard to read


def what_if(
    scenario: options.Scenario,
    jobs: options.Jobs = None,
    meter: Annotated[Path | None, Option(metavar="FILE", help=_METER_HELP)] = None,
    slowdown_limit: Annotated[
        float, Option(metavar="PERCENT", help="The accepted rise in mean bounded slowdown.")
    ] = 10,
    caps: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="Caps to try, like 0.6,0.8.",
            show_default="those of 0.6, 0.7, 0.8 and 0.9 that could keep the limit",
        ),
    ] = None,
    eco_shares: Annotated[
        str | None,
        Option(
            metavar="LIST",
            help="Shares of each group's nodes to cap, like 0.25,0.5.",
            show_default="every node, and 0.5 and 0.75 for Joulie's partition",
        ),
    ] = None,
    seeds: Annotated[
        str | None,
        Option(metavar="S", help=options.SEEDS_HELP, show_default="1-30, or fewer for a large log"),
    ] = None,
    settings: options.Set = None,
    out: Folder = Path("_what-if"),
    no_page: Annotated[bool, Option("--no-page", help="Only print the answer.")] = False,
) -> None:
    """Find out whether caps or sleep would pay on your cluster.

    Prints one recommendation with the lines that apply it, and then builds a page with the detail.
    """
    from joulie_repro.advice import answer
    from joulie_repro.settings import parse_values

    if not no_page:
        _check_folder(out)
    result = answer.what_if(
        scenario,
        jobs,
        slowdown_limit_pct=slowdown_limit,
        caps=None if caps is None else parse_values(caps),
        eco_shares=None if eco_shares is None else parse_values(eco_shares),
        seeds=seeds,
        settings=options.settings_of(settings),
        meter=meter,
    )
    _print_answer(result)
    if no_page:
        return

    # The page only shows the answer. It also gets the inputs, so that its notebook can be rerun.
    given = {
        "scenario": scenario,
        "jobs": jobs,
        "meter": meter,
        "caps": caps,
        "eco_shares": eco_shares,
        "what_if_seeds": seeds or ",".join(map(str, result.seeds)),
        "what_if_settings": ",".join(settings or []),
    }
    print("\nBuilding the page...", file=sys.stderr, flush=True)
    with scratch_folder(out.absolute()) as (folder, _):
        (saved := folder / "answer.pickle").write_bytes(pickle.dumps(result))
        parameters = {name: value for name, value in given.items() if value}
        parameters |= {"slowdown_limit_pct": slowdown_limit, "answer_file": saved}  # type: ignore[dict-item]
        print(build_book(out, parameters, None, "what-if"))


def calibrate(
    scenario: options.Scenario,
    jobs: Annotated[Path, Option(metavar="FILE", help=options.JOBS_HELP)],
    meter: Annotated[Path, Option(metavar="FILE", help=_METER_HELP)],
    settings: options.Set = None,
) -> None:
    """Fit a scenario's idle and busy watts to a meter, and print the fitted tables."""
    from joulie_repro.advice.calibration import fit_meter

    fit = fit_meter(scenario, jobs, meter, settings=options.settings_of(settings))
    _print_wrapped(f"{fit.summary()} These tables are fitted to all the hours.", "# ", "# ")
    print(f"\n{fit.toml()}")


def _check_folder(out: Path) -> None:
    """Fail now, rather than after the replays, if the page cannot be written."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=out).close()
    except OSError as error:
        raise InputError(
            f"cannot build in {out}: {error.strerror}; name another folder with --out"
        ) from None


def _print_answer(result: "WhatIf") -> None:
    from joulie_repro.advice import tables, text
    from joulie_repro.cli.terminal import print_lines, print_table

    _print_wrapped(text.subject(result))
    if not result.question.is_generated:
        print_lines(result.log.summary())
    for check in result.checks:
        _print_wrapped(check.text if check.is_fine else f"Take care. {check.text}", "- ", "  ")
    _print_wrapped(f"This rests on: {'; '.join(text.assumptions(result))}.")
    for table in (tables.gains(result), tables.costs(result)):
        print_table(table, tables.DIGITS)
    _print_wrapped(text.headline(result))
    for paragraph in text.reasons(result):
        _print_wrapped(paragraph, "- ", "  ")
    if lines := text.lines_that_apply(result):
        print("", *(f"    {line}" for line in lines), sep="\n")
    sys.stdout.flush()


def _print_wrapped(paragraph: str, first: str = "", later: str = "") -> None:
    width = min(_WIDEST, max(40, shutil.get_terminal_size((_WIDEST, 0)).columns))
    wrapper = textwrap.TextWrapper(
        width, first, later, break_long_words=False, break_on_hyphens=False
    )
    print(wrapper.fill(one_line(paragraph)))
