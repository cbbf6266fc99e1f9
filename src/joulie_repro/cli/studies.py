"""The commands `budget` and `bill`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from joulie_repro.cli import options

_ROWS_SHOWN = 10


def budget(
    log: options.Log,
    processors: Annotated[
        int | None, Option(metavar="N", help="Size of the machine. Default: the SWF header's.")
    ] = None,
    budget: Annotated[
        float, Option(metavar="SHARE", help="Share of the power of all processors at top gear.")
    ] = 0.7,
    policies: Annotated[
        str, Option(metavar="LIST", help="The schedulers. easy@1.7 holds EASY to 1.7 GHz.")
    ] = "easy,guided,maxjobperf",
    first: Annotated[int | None, Option(metavar="N", help="Keep only the earliest jobs.")] = None,
    out: options.CsvOut = None,
) -> None:
    """Schedule a job log under a power budget."""
    from joulie_repro.cli import terminal
    from joulie_repro.studies import budget as study
    from joulie_repro.workload.logs import read_jobs

    options.check_output(out, log)
    jobs = read_jobs(log)
    names = [name.strip() for name in policies.split(",")]
    table = study.budget(jobs, processors=processors, budgets=budget, policies=names, first=first)
    terminal.save(table, out)
    terminal.print_lines(jobs.summary())
    terminal.print_table(table.rename(columns=lambda name: name.replace("_", " ")))


def bill(
    log: options.Log,
    conf: Annotated[
        Path | None, Option(metavar="slurm.conf", help="Gives the weights, mode and cluster size.")
    ] = None,
    weights: Annotated[
        str | None, Option(metavar="TEXT", help="TRESBillingWeights, like CPU=1.0,Mem=0.25G.")
    ] = None,
    mode: Annotated[
        str | None, Option(metavar="M", help="sum (the default), max_tres or max_tres_gres.")
    ] = None,
    out: options.CsvOut = None,
) -> None:
    """Bill each job of a log as Slurm would."""
    from joulie_repro.cli import terminal
    from joulie_repro.studies import billing
    from joulie_repro.studies.fair_share import suggest_weights
    from joulie_repro.studies.slurm_conf import read_slurm_conf

    cluster = read_slurm_conf(conf) if conf else None
    options.check_output(out, log, *(cluster.files if cluster else []))
    jobs = billing.read_billed_jobs(log, cluster)
    table = billing.bill(jobs, conf=cluster, weights=weights, mode=mode)
    suggested = suggest_weights(cluster) if cluster else []
    terminal.save(table, out)
    terminal.print_lines(jobs.summary())
    shown = ["job", "source_id", "cores", "memory_gib", "gpus", "billing", "billing_hours"]
    terminal.print_table(table.filter(shown).head(_ROWS_SHOWN))
    print(f"{len(table):,} jobs in all. By account:")
    terminal.print_table(billing.account_summary(table))
    if cluster:
        nodes = "1 node" if len(cluster.nodes) == 1 else f"{len(cluster.nodes):,} nodes"
        terminal.print_lines(
            f"{conf} has {nodes} and {cluster.nodes['cores'].sum():,} CPUs.\n"
            "These lines bill each job for its dominant share of a node. Each replaces the line "
            "for the same setting or partition; add only those that have none:"
        )
        terminal.print_lines("\n".join(suggested))
