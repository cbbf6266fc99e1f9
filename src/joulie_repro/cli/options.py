"""Arguments and options that several commands take."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from joulie_repro.errors import InputError
from joulie_repro.files import check_writable

SCENARIO_HELP = "cpu-only, cpu-only-40, heterogeneous, h100, busy, saturated, or a TOML file."
JOBS_HELP = "A job file: SWF, sacct, a Joulie trace or a job-table CSV, gzipped or not."
SEEDS_HELP = "Seeds, like 1-3 or 4,9,20-30."

Scenario = Annotated[str, Argument(metavar="SCENARIO", help=SCENARIO_HELP)]
Log = Annotated[Path, Argument(metavar="LOG", help=JOBS_HELP)]
Jobs = Annotated[Path | None, Option(metavar="FILE", help=JOBS_HELP)]
Seeds = Annotated[str, Option(metavar="S", help=SEEDS_HELP)]
Model = Annotated[
    str | None,
    Option(
        metavar="M",
        help="measured, power-limit, documented or as-run.",
        show_default="the scenario's",
    ),
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a dotted scenario key. May be repeated."),
]
CsvOut = Annotated[Path | None, Option(metavar="FILE.csv", help="Also write every row to a CSV.")]


def settings_of(assignments: list[str] | None) -> dict[str, Any]:
    from joulie_repro.settings import parse_settings

    return {key: value for text in assignments or [] for key, value in parse_settings(text).items()}


def check_output(out: Path | None, *inputs: str | Path | None) -> None:
    """Refuse, before the work, an output that cannot be written or would replace an input."""
    if out is None:
        return
    check_writable(out)
    for source in filter(None, inputs):
        with suppress(OSError):  # a file that does not exist cannot be overwritten
            if out.samefile(source):
                raise InputError(f"--out {out} would overwrite the input {source}; name another")
