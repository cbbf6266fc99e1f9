"""The command line. Each command imports what it needs when it runs, so that help is instant."""

import signal
import sys
import warnings

import typer

from joulie_repro.cli import advice, book, fit, serve, simulation, streams, studies, verification
from joulie_repro.errors import InputError
from joulie_repro.text import one_line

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
    serve.serve,
    simulation.simulate,
    simulation.workload,
    verification.verify,
    advice.what_if,
    advice.calibrate,
    studies.budget,
    studies.bill,
    fit.fit_gpu,
    book.copy,
):
    app.command(cls=book.WithPairs if command is book.build else None)(command)


def main() -> None:
    streams.make_forgiving()
    # Like Ctrl-C, a request to stop lets the command end its workers and remove its scratch files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    warnings.formatwarning = lambda message, *_, **__: f"warning: {one_line(message)}\n"
    try:
        app()
    except InputError as error:
        print(f"error: {one_line(error)}", file=sys.stderr)
        sys.exit(2)
