"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import sys

import typer

from joulie_repro.cli import book, simulation, studies
from joulie_repro.errors import InputError

app = typer.Typer(
    name="joulie-repro",
    help="Replicate Joulie's power-capping benchmarks, and simulate your own cluster.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    book.build,
    simulation.simulate,
    simulation.workload,
    simulation.verify,
    book.what_if,
    studies.budget,
    studies.bill,
    book.copy,
):
    app.command(cls=book.WithPairs)(command)


def main() -> None:
    try:
        app()
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
