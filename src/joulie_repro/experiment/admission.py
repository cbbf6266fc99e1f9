"""From a job table to the engine's jobs, refusing any job that could never start."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.errors import InputError
from joulie_repro.experiment.case import Case
from joulie_repro.limits import MAX_ALLOCATIONS, MAX_PASSES, MAX_TIME_S
from joulie_repro.sim.batch import CORES, SLOTS, Jobs, Nodes
from joulie_repro.sim.fit import EmptyNodes
from joulie_repro.sim.rules.partition import performance_rank
from joulie_repro.workload.table import COLUMNS

Columns = Mapping[str, NDArray[Any]]


class Admission:
    """Admits job tables to one case's cluster. Rows keep the table's order."""

    def __init__(self, case: Case) -> None:
        self._scenario = case.scenario
        self._baseline = case.baseline
        self._limits = np.array(case.scenario.accounts.by_position)
        self._empty_cluster = EmptyNodes(case.nodes.capacity)
        self._whole_cluster = _by_cost(case.nodes)
        self._partition_size = case.performance_nodes[0]
        in_partition = performance_rank(case.nodes.family) < self._partition_size
        self._smallest_partition = _by_cost(case.nodes[in_partition.nonzero()[0]])

    def to_cluster(self, table: Columns) -> Jobs:
        """The jobs, each with its number of nodes. This part is the same under every baseline."""
        if not table["job"].size:
            raise InputError("there are no jobs: every draw was discarded; raise workload.jobs")
        jobs = self._jobs(table)
        (unfit,) = (~self._can_start(jobs, self._whole_cluster)).nonzero()
        if unfit.size and self._scenario.model != "as-run":
            unstated = unfit[np.isnan(_optional(table, "nodes", np.nan)[unfit])]
            jobs.width[unstated] = self._empty_cluster.fewest(jobs.demand[:, unstated]).clip(min=1)
            jobs.demand[SLOTS] = jobs.width
            unfit = unfit[~self._can_start(jobs[unfit], self._whole_cluster)]
        if unfit.size:
            self._refuse_unfit(table, jobs, unfit)
        self._check_size(table, jobs)
        return jobs

    def to_partition(self, table: Columns, jobs: Jobs) -> Jobs:
        """Demote the assumed performance jobs that are too wide for the smallest partition."""
        if self._partition_size == self._scenario.node_count:
            return jobs
        too_wide = jobs.performance & ~self._can_start(jobs, self._smallest_partition)
        (stated,) = (too_wide & ~_optional(table, "performance_assumed", False)).nonzero()
        if stated.size:
            _refuse(
                table,
                stated,
                f"is a performance job, but does not fit the {self._partition_size} performance "
                f"nodes of baseline {self._baseline}; "
                "leave fewer nodes eco, or make it an ordinary job",
            )
        return replace(jobs, demoted=too_wide)

    def _jobs(self, table: Columns) -> Jobs:
        count = table["job"].size
        width = np.fmax(1, _optional(table, "nodes", 1)).astype(np.int64)
        hundredths = np.rint(100 * table["cores"])
        demand = [
            hundredths,
            table["gpus"],
            1024 * table["memory_gib"],
            1000 * np.fmax(0, _optional(table, "network_gbps", 0)),
            width,
            hundredths * (table["gpus"] == 0),
        ]
        account = np.zeros(count, dtype=np.int64)
        for position, name in enumerate(self._scenario.accounts.limits, start=1):
            account[_optional(table, "account", "") == name] = position
        run_s = np.maximum(table["cpu_s"], table["gpu_s"])
        return Jobs(
            number=table["job"],
            demoted=np.zeros(count, dtype=bool),
            demand=np.array(demand).astype(np.int64),
            width=width,
            requested_s=np.fmax(run_s, _optional(table, "requested_s", 0)),
            account=account,
            tie_break=np.zeros(count),
            **{name: table[name] for name in COLUMNS if name in Jobs.__match_args__},
        )

    def _can_start(self, jobs: Jobs, nodes_by_cost: list[tuple[float, EmptyNodes]]) -> Bools:
        cores, limit = jobs.demand[CORES] / 100, self._limits[jobs.account]
        can_start = np.zeros(cores.size, dtype=bool)
        for cost, nodes in nodes_by_cost:
            can_start |= (cores * cost <= limit + 1e-9) & nodes.can_hold(jobs.demand, jobs.width)
        return can_start

    def _refuse_unfit(self, table: Columns, jobs: Jobs, rows: Ints) -> NoReturn:
        job = jobs[rows[:1]]
        if self._empty_cluster.can_hold(job.demand, job.width).item():
            _refuse(table, rows, "is larger than its account's limit; raise it under [accounts]")
        fix = "enlarge the nodes or drop the job"
        if self._scenario.model == "as-run":
            fix += ", or let jobs span nodes with the model power-limit"
        _refuse(table, rows, f"fits nowhere on the empty cluster; {fix}")

    def _check_size(self, table: Columns, jobs: Jobs) -> None:
        artefacts = self._scenario.artefacts
        if self._scenario.model == "as-run" and jobs.width.max() > 1:
            reason = "spans nodes, which the as-run model cannot do; use the model power-limit"
            _refuse(table, (jobs.width > 1).nonzero()[0], reason)
        if (thin := (jobs.demand[CORES] < jobs.width).nonzero()[0]).size:
            _refuse(table, thin, "has under 0.01 cores for each of its nodes; give it more cores")
        if jobs.width.sum() > MAX_ALLOCATIONS:
            raise InputError(
                f"the jobs take {jobs.width.sum():,} nodes in all, past the limit of "
                f"{MAX_ALLOCATIONS:,}; use fewer jobs, or describe larger nodes"
            )
        span_s = _least_span_s(jobs, self._scenario.core_count)
        if span_s > 3 * MAX_TIME_S:  # a submit time and a run time may each reach the limit
            raise InputError(f"the jobs last past the limit of {MAX_TIME_S:g} s; use fewer")
        if (
            artefacts.tick_s
            and artefacts.api_calls_per_s
            and span_s > MAX_PASSES * artefacts.tick_s
        ):
            raise InputError(
                f"the rate-limited loop would pass the limit of {MAX_PASSES:,} passes; "
                "raise as_run.tick_s, or set as_run.api_calls_per_s=none"
            )


def _by_cost(nodes: Nodes) -> list[tuple[float, EmptyNodes]]:
    """For each cost of a core to an account, the nodes that cost no more."""
    costs: Floats = nodes.limit_per_core
    return [(cost, EmptyNodes(nodes.capacity[:, costs <= cost])) for cost in np.unique(costs)]


def _least_span_s(jobs: Jobs, cores: int) -> float:
    run_s = np.maximum(jobs.cpu_s, jobs.gpu_s)
    all_work_s = (run_s * jobs.demand[CORES]).sum() / (100 * cores)
    return float(max((jobs.submit_s + run_s).max(), all_work_s))


def _optional(table: Columns, name: str, default: object) -> NDArray[Any]:
    return table[name] if name in table else np.full(table["job"].size, default)


def _refuse(table: Columns, rows: Ints, reason: str) -> NoReturn:
    """Name the first job, with what it asks for."""
    job = {name: column[rows[0]] for name, column in table.items()}
    known_as = [repr(job[key]) for key in ("source_id", "name") if isinstance(job.get(key), str)]
    request = [f"{job['cores']:g} cores", f"{job['gpus']:g} GPUs", f"{job['memory_gib']:g} GiB"]
    if job.get("network_gbps", 0) > 0:
        request.append(f"{job['network_gbps']:g} Gbit/s")
    if job.get("nodes", 1) > 1:
        request.append(f"on {job['nodes']:g} nodes")
    others = f" ({rows.size:,} jobs in all)" if rows.size > 1 else ""
    raise InputError(f"job {job['job']} ({', '.join(known_as + request)}) {reason}{others}")
