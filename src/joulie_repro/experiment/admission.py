"""From job tables to the engine's jobs, refusing any job that could never start."""

from typing import NoReturn

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.errors import InputError
from joulie_repro.experiment.case import Case
from joulie_repro.experiment.job_tables import JobTables
from joulie_repro.experiment.pools import Pools
from joulie_repro.limits import MAX_ALLOCATIONS, MAX_POLICY_CALLS, MAX_TIME_S
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Jobs
from joulie_repro.sim.empty_nodes import EmptyNodes
from joulie_repro.sim.resources import CORES, ROW, UNITS_PER_CORE, UNITS_PER_GPU, Resources


class Admission:
    """Admits job tables to the cluster that a batch's cases share.

    `jobs` has a row for each row of the tables. It is the same under every baseline.
    """

    def __init__(self, case: Case, tables: JobTables) -> None:
        if not tables.job_count.all():
            raise InputError("there are no jobs: every draw was discarded; raise workload.jobs")
        self._case, self._scenario, self.tables = case, case.scenario, tables
        self.pools = Pools(case.scenario.nodes, case.criteria())
        self.account_limits = np.array(case.scenario.accounts.by_position)
        self._every_node = np.ones(case.scenario.node_count, dtype=bool)
        self._empty_nodes: dict[bytes, EmptyNodes] = {}

        self.jobs = self._jobs()
        unfit = self._unable_to_start(np.arange(self.jobs.width.size), self._every_node)
        if unfit.size and case.lets_jobs_span_nodes:
            self._widen(unfit[np.isnan(tables.optional("nodes", np.nan)[unfit])])
            unfit = self._unable_to_start(unfit, self._every_node)
        if unfit.size:
            self._refuse_unfit(unfit)
        self._least_span_s = self._least_spans()
        self._check_size()
        self.jobs = case.finish_jobs(tables, self.jobs, self._least_span_s.max())

    def demoted(self, case: Case, rows: Ints) -> Bools:
        """Which of these rows are assumed performance jobs, too wide for the first partition."""
        baseline, partition = case.baseline, case.first_partition
        if not baseline.is_built_in:
            self._check_policy_calls(case, rows)
        if partition.all() or not partition.any():
            return np.zeros(rows.size, dtype=bool)
        too_wide = self._unable_to_start(rows[self.jobs.performance[rows]], partition)
        is_assumed = self.tables.optional("performance_assumed", False)[too_wide]
        # A user's policy may open more nodes later. If it never does, the engine says so.
        if baseline.is_built_in and not is_assumed.all():
            self.tables.refuse(
                too_wide[~is_assumed],
                f"is a performance job, but does not fit the {partition.sum()} performance "
                f"nodes of baseline {baseline.name}; "
                "leave fewer nodes eco, or make it an ordinary job",
            )
        return np.isin(rows, too_wide[is_assumed])

    def _jobs(self) -> Jobs:
        table, optional = self.tables.columns, self.tables.optional
        count = table["job"].size
        width = np.fmax(1, optional("nodes", 1)).clip(max=MAX_ALLOCATIONS).astype(int)
        cores, has_gpus = np.rint(UNITS_PER_CORE * table["cores"]), table["gpus"] > 0
        # Rounding down lets k slices of 1/k fit on a GPU. The slack is for 0.142857 as a seventh.
        gpus = np.maximum(has_gpus, np.floor(UNITS_PER_GPU * table["gpus"] + 0.05))
        demand = Resources(
            cores=cores,
            gpus=gpus,
            memory_mib=1024 * table["memory_gib"],
            network_mbps=1000 * np.fmax(0, optional("network_gbps", 0)),
            slots=width,
            cpu_job_cores=cores * ~has_gpus,
        )
        account = np.zeros(count, dtype=int)
        for position, name in enumerate(self._scenario.accounts.limits, start=1):
            account[optional("account", "") == name] = position
        run_s = np.maximum(table["cpu_s"], table["gpu_s"])
        return Jobs(
            number=table["job"],
            submit_s=table["submit_s"],
            kind=table["kind"],
            performance=table["performance"],
            demoted=np.zeros(count, dtype=bool),
            pool=self.pools.of_jobs(self.tables),
            account=account,
            demand=np.array(demand, dtype=np.int64),
            width=width,
            cpu_s=table["cpu_s"],
            gpu_s=table["gpu_s"],
            requested_s=np.fmax(run_s, optional("requested_s", 0)),
            cpu_util=table["cpu_util"],
            gpu_util=table["gpu_util"],
            tie_break=np.zeros(count),
        )

    def _widen(self, rows: Ints) -> None:
        """Give these jobs the fewest nodes of their pool that hold them."""
        jobs = self.jobs
        for pool, nodes in enumerate(self.pools.nodes):
            its = rows[jobs.pool[rows] == pool]
            jobs.width[its] = self._empty(nodes).fewest(jobs.demand[:, its]).clip(min=1)
        jobs.demand[ROW.slots] = jobs.width

    def _unable_to_start(self, rows: Ints, open_nodes: Bools, within_limits: bool = True) -> Ints:
        """The rows that fit no open nodes of their pool, at a cost that their account can pay."""
        jobs, cost_per_core = self.jobs, self._case.nodes.cost_per_core
        pool_of_row, cores = jobs.pool[rows], jobs.demand[CORES, rows] / UNITS_PER_CORE
        limit = self.account_limits[jobs.account[rows]] if within_limits else np.inf
        is_unable = np.ones(rows.size, dtype=bool)
        for cost in np.unique(cost_per_core)[::-1]:  # the dearest first, as it settles most jobs
            can_pay = cores * cost <= limit + 1e-9
            for pool, nodes in enumerate(self.pools.nodes):
                tried = ragged.positions(is_unable & can_pay & (pool_of_row == pool))
                demand, width = jobs.demand.take(rows[tried], axis=1), jobs.width[rows[tried]]
                empty = self._empty(open_nodes & nodes & (cost_per_core <= cost))
                is_unable[tried] = ~empty.can_hold(demand, width)
        return np.asarray(rows[is_unable])

    def _empty(self, nodes: Bools) -> EmptyNodes:
        if (key := nodes.tobytes()) not in self._empty_nodes:
            self._empty_nodes[key] = EmptyNodes(self._case.nodes.capacity[:, nodes])
        return self._empty_nodes[key]

    def _refuse_unfit(self, rows: Ints) -> NoReturn:
        job, refuse = self.jobs[rows[:1]], self.tables.refuse
        if not self._unable_to_start(rows[:1], self._every_node, within_limits=False).size:
            refuse(rows, "is larger than its account's limit; raise it under [accounts]")
        if self._empty(self._every_node).can_hold(job.demand, job.width).item():
            reason = "fits none of the nodes that it may use; check the groups' partitions and GPUs"
            refuse(rows, reason)
        fix = "enlarge the nodes or drop the job"
        if not self._case.lets_jobs_span_nodes:
            fix += ", or let jobs span nodes with the model measured"
        refuse(rows, f"fits nowhere on the empty cluster; {fix}")

    def _least_spans(self) -> Floats:
        """For each table, a time that its runs cannot beat."""
        jobs, tables = self.jobs, self.tables
        run_s = np.maximum(jobs.cpu_s, jobs.gpu_s)
        core_seconds = tables.totals(run_s * jobs.demand[CORES]) / UNITS_PER_CORE
        last_end_s = np.maximum.reduceat(jobs.submit_s + run_s, tables.first_row)
        return np.maximum(last_end_s, core_seconds / self._scenario.core_count)

    def _check_size(self) -> None:
        jobs, tables = self.jobs, self.tables
        if (thin := ragged.positions(jobs.demand[CORES] < jobs.width)).size:
            tables.refuse(thin, "has under 0.01 cores for each of its nodes; give it more cores")
        if (allocations := tables.totals(jobs.width).max()) > MAX_ALLOCATIONS:
            raise InputError(
                f"the jobs take {allocations:,.0f} nodes in all, past the limit of "
                f"{MAX_ALLOCATIONS:,}; use fewer jobs, or describe larger nodes"
            )
        # A submit time and a run time may each reach the limit.
        if self._least_span_s.max() > 3 * MAX_TIME_S:
            raise InputError(f"the jobs last past the limit of {MAX_TIME_S:g} s; use fewer")

    def _check_policy_calls(self, case: Case, rows: Ints) -> None:
        span_s = self._least_span_s[self.tables.table_of_row[rows]].max()
        if (calls := span_s / case.scenario.policy.queue_interval_s) > MAX_POLICY_CALLS:
            raise InputError(
                f"the policy {case.baseline.policy.name!r} would be called {calls:,.0f} times, "
                f"past the limit of {MAX_POLICY_CALLS:,}; raise policy.queue_interval_s"
            )
