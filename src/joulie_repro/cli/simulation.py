"""The commands `simulate` and `workload`."""

import math
import os
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from joulie_repro.cli import options
from joulie_repro.errors import InputError

_JOBS_SHOWN = 10
MANY_SEEDS, _FEW_SEEDS = "1-100", "1-3"
_MOST_JOBS_PER_SEED = 50_000  # over all runs of a seed; beyond it, many seeds would take minutes
_BASELINES_HELP = (
    "A no caps, B static partition, C queue-aware partition, D idle nodes sleep, E every node "
    "capped. Add sleep to another with +D, as in E+D."
)
_DEFAULT_SEEDS_HELP = (
    f"{MANY_SEEDS}; {_FEW_SEEDS} for a job file, or if the runs of one seed hold over "
    f"{_MOST_JOBS_PER_SEED:,} jobs"
)


def simulate(
    scenario: options.Scenario,
    model: options.Model = None,
    seeds: Annotated[
        str | None, Option(metavar="S", help=options.SEEDS_HELP, show_default=_DEFAULT_SEEDS_HELP)
    ] = None,
    repeats: Annotated[int, Option(metavar="N", help="Tie-breaks to try for each seed.")] = 1,
    baselines: Annotated[str, Option(metavar="LIST", help=_BASELINES_HELP)] = "A,B,C",
    against: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="The baseline to compare with.",
            show_default="A, or else the first in the alphabet",
        ),
    ] = None,
    settings: options.Set = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar="KEY=V1,V2", help="Run each value. Repeat it to run every combination."),
    ] = None,
    jobs: options.Jobs = None,
    workers: Annotated[
        int | None,
        Option(metavar="N", help="Local processes.", show_default="all cores for large work"),
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="A Dask scheduler to send the work to.")
    ] = None,
    out: options.CsvOut = None,
) -> None:
    """Run a scenario, and compare its baselines.

    With --jobs, the model is measured and the time scale 1, unless --model or --set says otherwise.
    """
    from joulie_repro.cli import results, terminal
    from joulie_repro.experiment import api
    from joulie_repro.experiment.baselines import parse_baselines
    from joulie_repro.experiment.request import scenario_for
    from joulie_repro.report.effects import reference_among
    from joulie_repro.workload.logs import read_jobs

    options.check_output(out, scenario, jobs)
    changes = options.settings_of(settings)
    swept = _sweep_of(sweep or [])
    names = [baseline.name for baseline in parse_baselines(baselines)]
    reference = reference_among(names, against)
    cluster = scenario_for(scenario, model, changes, replays_a_file=jobs is not None)
    log = read_jobs(jobs) if jobs else None
    if seeds is None:
        runs_per_seed = len(names) * repeats * math.prod(map(len, swept.values()))
        is_large = cluster.workload.jobs * runs_per_seed > _MOST_JOBS_PER_SEED
        seeds = _FEW_SEEDS if log or is_large else MANY_SEEDS
    runs = api.simulate(
        scenario,
        model=model,
        seeds=seeds,
        repeats=repeats,
        baselines=names,
        settings=changes,
        sweep=swept,
        jobs=log,
        workers=workers,
        scheduler=scheduler,
    )
    terminal.save(runs, out)
    if log:
        results.print_log(log, cluster.assumptions, swept)
    results.print_runs(runs, reference, is_replay=log is not None)


def workload(
    source: Annotated[
        str, Argument(metavar="SCENARIO|FILE", help="A built-in name, a .toml file or a job file.")
    ],
    seed: Annotated[int, Option(metavar="N", help="Fixes the jobs, or what is assumed.")] = 1,
    settings: options.Set = None,
    out: options.CsvOut = None,
) -> None:
    """Show the job table of a scenario or a job file."""
    from joulie_repro.cli import results, terminal
    from joulie_repro.experiment.api import job_table
    from joulie_repro.settings import BUILT_IN, load_assumptions
    from joulie_repro.workload.logs import read_jobs

    options.check_output(out, source)
    changes = options.settings_of(settings)
    is_bare_name = not Path(source).suffix and not os.path.lexists(source)
    is_scenario = source in BUILT_IN or source.lower().endswith(".toml") or is_bare_name
    log = None if is_scenario else read_jobs(source)
    table = job_table(log or source, seed=seed, settings=changes)
    terminal.save(table, out)
    if log:
        results.print_log(log, load_assumptions(changes))
    terminal.print_table(table.loc[:, :"gpu_s"].head(_JOBS_SHOWN))
    print(f"{len(table):,} jobs in all.")


def _sweep_of(texts: list[str]) -> dict[str, list[Any]]:
    from joulie_repro.settings import parse_values

    sweep: dict[str, list[Any]] = {}
    for text in texts:
        key, equals, values = text.partition("=")
        if not equals:
            raise InputError(f"cannot read --sweep {text!r}; write it like KEY=V1,V2")
        sweep.setdefault(key.strip(), []).extend(parse_values(values))
    return sweep
