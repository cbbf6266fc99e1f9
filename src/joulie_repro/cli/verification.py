"""The command `verify`."""

from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from joulie_repro.cli import options
from joulie_repro.errors import InputError

if TYPE_CHECKING:
    from joulie_repro.report.claims import Claim
    from joulie_repro.report.reruns import Reruns

_RUN_HEADERS = {
    "experiment": "Experiment",
    "baseline": "Baseline",
    "seed": "Seed",
    "published_kwh": "Published (kWh)",
    "energy_kwh": "Ours (kWh)",
    "energy_error_pct": "Error (%)",
    "in_band": "Middle 95%",
    "passed": "Passed",
    "wall_error_pct": "Wall error (%)",
}


class Subject(StrEnum):
    RESULTS = "results"
    ERRATA = "errata"


def verify(
    subject: Annotated[
        Subject,
        Argument(
            metavar="SUBJECT",
            help="results: the published runs and savings. errata: the reports' other claims.",
        ),
    ] = Subject.RESULTS,
    repeats: Annotated[
        int | None,
        Option(metavar="N", help="Tie-breaks for each run.", show_default="32, or 8 for errata"),
    ] = None,
    settings: options.Set = None,
    out: options.CsvOut = None,
) -> None:
    """Check the reports; exit 1 if their results are not ours.

    It tests whether the 27 published runs and the six published savings could be among our repeats.
    With errata, it prints a verdict on each other claim, and exits 0 whatever they are.
    """
    from joulie_repro.report import errata
    from joulie_repro.report.reruns import Reruns
    from joulie_repro.report.verify import DEFAULT_REPEATS

    options.check_output(out)
    usual, check = {
        Subject.RESULTS: (DEFAULT_REPEATS, _check_results),
        Subject.ERRATA: (errata.DEFAULT_REPEATS, _check_errata),
    }[subject]
    check(Reruns(usual if repeats is None else repeats, options.settings_of(settings)), out)


def _check_results(reruns: "Reruns", out: Path | None) -> None:
    from joulie_repro.cli import terminal
    from joulie_repro.report.claims import headlines
    from joulie_repro.report.published import PREDICTED
    from joulie_repro.report.verify import CHECK_HEADERS, LEAST_REPEATS, judge
    from joulie_repro.report.wording import ARTEFACT_NOTE

    if reruns.repeats < LEAST_REPEATS:
        raise InputError(f"--repeats {reruns.repeats} is too few; give {LEAST_REPEATS} or more")
    result, claims = judge(reruns), headlines(reruns)
    terminal.save(result.runs, out)
    print(f"Seeds 1–3, {reruns.repeats} repeats, each run until its own last job.")
    terminal.print_table(result.runs[list(_RUN_HEADERS)].rename(columns=_RUN_HEADERS))
    _print_claims(claims)
    print(f"{ARTEFACT_NOTE}\n{PREDICTED} is a prediction, and is no part of the checks below.")
    terminal.print_table(result.checks.set_axis(CHECK_HEADERS, axis="columns"))
    print(
        f"In the middle 95% of our repeats: {result.runs['in_band'].sum()} of {len(result.runs)} "
        f"runs, and {result.savings['in_band'].sum()} of {len(result.savings)} savings.\n"
        "A perfect model fails one of the first two checks at most "
        f"{result.false_alarm_pct:.1f}% of the time."
    )
    print("Passed." if result.passed else "FAILED: a tolerance was missed.")
    raise Exit(0 if result.passed else 1)


def _check_errata(reruns: "Reruns", out: Path | None) -> None:
    from joulie_repro.cli import terminal
    from joulie_repro.report.claims import errata_table
    from joulie_repro.report.errata import errata

    claims = [claim for topic in errata(reruns).values() for claim in topic]
    terminal.save(errata_table(claims), out)
    print(f"Seeds 1–3, {reruns.repeats} repeats, each run until its own last job.\n")
    _print_claims(claims)


def _print_claims(claims: Iterable["Claim"]) -> None:
    for claim in claims:
        print(f"{claim.text}\n  {claim.verdict}. {claim.recomputed}")
    print()
