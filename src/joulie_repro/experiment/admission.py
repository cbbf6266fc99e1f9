"""From a job table to the engine's jobs, refusing any job that could never start."""

from dataclasses import replace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from joulie_repro.arrays import Bools, Columns, Ints
from joulie_repro.errors import InputError
from joulie_repro.experiment.case import Case
from joulie_repro.experiment.pools import Pools
from joulie_repro.limits import MAX_ALLOCATIONS, MAX_POLICY_CALLS, MAX_TIME_S
from joulie_repro.scenario import Scenario
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Jobs
from joulie_repro.sim.empty_nodes import EmptyNodes
from joulie_repro.sim.resources import CORES, ROW, UNITS_PER_CORE, UNITS_PER_GPU, Resources


class Admission:
    """Admits job tables to the cluster that a batch's cases share. Rows keep the table's order."""

    def __init__(self, case: Case) -> None:
        self._case, self._scenario = case, case.scenario
        self.pools = Pools(case.scenario.nodes, case.criteria())
        self.account_limits = np.array(case.scenario.accounts.by_position)
        self._every_node = np.ones(case.scenario.node_count, dtype=bool)
        costs = case.nodes.cost_per_core
        self._nodes_by_cost = [(cost, costs <= cost) for cost in np.unique(costs)]
        self._empty_nodes: dict[bytes, EmptyNodes] = {}

    def to_cluster(self, table: Columns) -> Jobs:
        """The jobs, each with its number of nodes. This part is the same under every baseline."""
        if not table["job"].size:
            raise InputError("there are no jobs: every draw was discarded; raise workload.jobs")
        jobs = self._jobs(table)
        unfit = ragged.positions(~self._can_start(jobs, self._every_node))
        if unfit.size and self._case.lets_jobs_span_nodes:
            self._widen(jobs, unfit[np.isnan(_optional(table, "nodes", np.nan)[unfit])])
            unfit = unfit[~self._can_start(jobs[unfit], self._every_node)]
        if unfit.size:
            self._refuse_unfit(table, jobs, unfit)
        self._check_size(table, jobs)
        return self._case.finish_jobs(table, jobs)

    def to_baseline(self, case: Case, table: Columns, jobs: Jobs) -> Jobs:
        """Demote the assumed performance jobs that are too wide for the first partition."""
        baseline, partition = case.baseline, case.first_partition
        if not baseline.is_built_in:
            self._check_policy_calls(case, jobs)
        if partition.all() or not partition.any():
            return jobs
        too_wide = jobs.performance & ~self._can_start(jobs, partition)
        if not too_wide.any():
            return jobs
        is_assumed = _optional(table, "performance_assumed", False)
        # A user's policy may open more nodes later. If it never does, the engine says so.
        if baseline.is_built_in and (stated := ragged.positions(too_wide & ~is_assumed)).size:
            refuse(
                table,
                stated,
                f"is a performance job, but does not fit the {partition.sum()} performance "
                f"nodes of baseline {baseline.name}; "
                "leave fewer nodes eco, or make it an ordinary job",
            )
        return replace(jobs, demoted=too_wide & is_assumed)

    def _jobs(self, table: Columns) -> Jobs:
        count = table["job"].size
        width = np.fmax(1, _optional(table, "nodes", 1)).clip(max=MAX_ALLOCATIONS).astype(int)
        cores, has_gpus = np.rint(UNITS_PER_CORE * table["cores"]), table["gpus"] > 0
        # Rounding down lets k slices of 1/k fit on a GPU. The slack is for 0.142857 as a seventh.
        gpus = np.maximum(has_gpus, np.floor(UNITS_PER_GPU * table["gpus"] + 0.05))
        demand = Resources(
            cores=cores,
            gpus=gpus,
            memory_mib=1024 * table["memory_gib"],
            network_mbps=1000 * np.fmax(0, _optional(table, "network_gbps", 0)),
            slots=width,
            cpu_job_cores=cores * ~has_gpus,
        )
        account = np.zeros(count, dtype=int)
        for position, name in enumerate(self._scenario.accounts.limits, start=1):
            account[_optional(table, "account", "") == name] = position
        run_s = np.maximum(table["cpu_s"], table["gpu_s"])
        return Jobs(
            number=table["job"],
            submit_s=table["submit_s"],
            kind=table["kind"],
            performance=table["performance"],
            demoted=np.zeros(count, dtype=bool),
            pool=self.pools.of_jobs(table),
            account=account,
            demand=np.array(demand).astype(np.int64),
            width=width,
            cpu_s=table["cpu_s"],
            gpu_s=table["gpu_s"],
            requested_s=np.fmax(run_s, _optional(table, "requested_s", 0)),
            cpu_util=table["cpu_util"],
            gpu_util=table["gpu_util"],
            tie_break=np.zeros(count),
        )

    def _widen(self, jobs: Jobs, rows: Ints) -> None:
        """Give these jobs the fewest nodes of their pool that hold them."""
        for pool, nodes in enumerate(self.pools.nodes):
            its = rows[jobs.pool[rows] == pool]
            jobs.width[its] = self._empty(nodes).fewest(jobs.demand[:, its]).clip(min=1)
        jobs.demand[ROW.slots] = jobs.width

    def _can_start(self, jobs: Jobs, open_nodes: Bools, within_limits: bool = True) -> Bools:
        """Whether each job fits the open nodes of its pool, at a cost that its account can pay."""
        can_start = np.zeros(jobs.width.size, dtype=bool)
        limit = self.account_limits[jobs.account] if within_limits else np.inf
        for cost, no_dearer in self._nodes_by_cost:
            can_pay = jobs.demand[CORES] * (cost / UNITS_PER_CORE) <= limit + 1e-9
            for pool, nodes in enumerate(self.pools.nodes):
                fits = self._empty(open_nodes & no_dearer & nodes).can_hold(jobs.demand, jobs.width)
                can_start |= fits & can_pay & (jobs.pool == pool)
        return can_start

    def _empty(self, nodes: Bools) -> EmptyNodes:
        if (key := nodes.tobytes()) not in self._empty_nodes:
            self._empty_nodes[key] = EmptyNodes(self._case.nodes.capacity[:, nodes])
        return self._empty_nodes[key]

    def _refuse_unfit(self, table: Columns, jobs: Jobs, rows: Ints) -> NoReturn:
        job = jobs[rows[:1]]
        if self._can_start(job, self._every_node, within_limits=False).item():
            refuse(table, rows, "is larger than its account's limit; raise it under [accounts]")
        if self._empty(self._every_node).can_hold(job.demand, job.width).item():
            reason = "fits none of the nodes that it may use; check the groups' partitions and GPUs"
            refuse(table, rows, reason)
        fix = "enlarge the nodes or drop the job"
        if not self._case.lets_jobs_span_nodes:
            fix += ", or let jobs span nodes with the model measured"
        refuse(table, rows, f"fits nowhere on the empty cluster; {fix}")

    def _check_size(self, table: Columns, jobs: Jobs) -> None:
        if (thin := ragged.positions(jobs.demand[CORES] < jobs.width)).size:
            refuse(table, thin, "has under 0.01 cores for each of its nodes; give it more cores")
        if jobs.width.sum(dtype=np.int64) > MAX_ALLOCATIONS:
            raise InputError(
                f"the jobs take {jobs.width.sum():,} nodes in all, past the limit of "
                f"{MAX_ALLOCATIONS:,}; use fewer jobs, or describe larger nodes"
            )
        # A submit time and a run time may each reach the limit.
        if least_span_s(jobs, self._scenario) > 3 * MAX_TIME_S:
            raise InputError(f"the jobs last past the limit of {MAX_TIME_S:g} s; use fewer")

    def _check_policy_calls(self, case: Case, jobs: Jobs) -> None:
        calls = least_span_s(jobs, self._scenario) / case.scenario.policy.queue_interval_s
        if calls > MAX_POLICY_CALLS:
            raise InputError(
                f"the policy {case.baseline.policy.name!r} would be called {calls:,.0f} times, "
                f"past the limit of {MAX_POLICY_CALLS:,}; raise policy.queue_interval_s"
            )


def least_span_s(jobs: Jobs, scenario: Scenario) -> float:
    """A time that the run cannot beat."""
    run_s = np.maximum(jobs.cpu_s, jobs.gpu_s)
    all_work_s = (run_s * jobs.demand[CORES]).sum() / (UNITS_PER_CORE * scenario.core_count)
    return float(max((jobs.submit_s + run_s).max(), all_work_s))


def refuse(table: Columns, rows: Ints, reason: str) -> NoReturn:
    """Name the first job, with what it asks for."""
    job = {name: column[rows[0]] for name, column in table.items()}
    known_as = [repr(job[key]) for key in ("source_id", "name") if isinstance(job.get(key), str)]
    request = [f"{job['cores']:g} cores", f"{job['gpus']:g} GPUs", f"{job['memory_gib']:g} GiB"]
    if job.get("network_gbps", 0) > 0:
        request.append(f"{job['network_gbps']:g} Gbit/s")
    if job.get("nodes", 1) > 1:
        request.append(f"on {job['nodes']:g} nodes")
    for key, words in (("partition", "partition"), ("gpu_type", "GPU type")):
        if isinstance(job.get(key), str):
            request.append(f"{words} {job[key]!r}")
    others = f" ({rows.size:,} jobs in all)" if rows.size > 1 else ""
    raise InputError(f"job {job['job']} ({', '.join(known_as + request)}) {reason}{others}")


def _optional(table: Columns, name: str, default: object) -> NDArray[Any]:
    return table[name] if name in table else np.full(table["job"].size, default)
