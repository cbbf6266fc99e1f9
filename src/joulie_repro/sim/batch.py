"""The engine's input: many runs side by side. Nothing here changes while they run.

Jobs and nodes are numbered across the batch, run by run, so a job's or a node's number is all
that it takes to look it up. Every run has the same nodes, though their power curves may differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.curves import CpuCurve, GpuCurve
from joulie_repro.sim.policies import Policy, PolicySettings
from joulie_repro.sim.ragged import AnyArray
from joulie_repro.sim.record import Record
from joulie_repro.sim.resources import (
    CORES,
    GPUS,
    ROW,
    UNITS_PER_CORE,
    UNITS_PER_GPU,
    UNLIMITED,
    Amounts,
    largest_portion,
    portions,
)


@dataclass(frozen=True)
class Jobs(Record):
    """Each run's jobs, in arrival order. Most fields are the job table's columns."""

    number: Ints  # the job table's `job`
    submit_s: Floats
    kind: Ints
    performance: Bools
    demoted: Bools  # a performance job that may take eco nodes, being too wide for the others
    pool: Ints  # where it may run: a row of `Site.pools`
    account: Ints  # a position in `Site.account_limits`
    demand: Ints  # [resource, job]: the totals over the job's nodes
    width: Ints  # how many nodes it takes
    cpu_s: Floats  # how long its CPU part takes at full speed
    gpu_s: Floats
    requested_s: Floats  # never less than its time at full speed
    cpu_util: Floats
    gpu_util: Floats
    tie_break: Floats  # a random number from 0 to 1, which chooses among equally good nodes


@dataclass(frozen=True)
class Nodes(Record):
    """Each run's nodes, in scenario order."""

    capacity: Amounts  # [resource, node]
    group: Ints  # a position in `Site.group_names`
    family: Ints
    rank: Ints  # the order in which the nodes become performance nodes, from 0
    speed: Floats
    cost_per_core: Floats  # what one core counts towards an account's limit
    cpu: CpuCurve
    gpu: GpuCurve

    @cached_property
    def cores(self) -> Floats:
        return np.asarray(self.capacity[CORES] / UNITS_PER_CORE)

    @cached_property
    def gpus(self) -> Floats:
        return np.asarray(self.capacity[GPUS] / UNITS_PER_GPU)

    def gpu_cap_w(self, node: Ints, cap: Floats) -> Floats:
        """The cap that each node's GPUs apply when they are asked for this share of their peak."""
        return np.maximum(self.gpu.lowest_cap_w[node], cap * self.gpu.peak_w[node])


@dataclass(frozen=True)
class Runs(Record):
    """Each run's baseline: its policy, and whether its idle nodes sleep."""

    policy: Ints  # a position in `Batch.policies`
    settings: PolicySettings
    # The policy keeps its first answer while the run has at most this many unfinished performance
    # jobs, so it need not be asked again. For A, B, D and E this is infinite: they are asked once.
    steady_up_to: Floats
    sleeps: Bools
    after_idle_s: Floats
    wake_s: Floats
    spare_nodes: Ints
    asleep_w: Floats


@dataclass(frozen=True)
class Site:
    """What all the runs of a batch have in common."""

    group_names: Sequence[str]
    pools: Bools  # [pool, node]: the nodes on which each pool's jobs may run
    account_limits: Floats  # the first is infinite, and stands for every account without a limit
    interference: float
    time_scale: float


class Batch:
    """Runs that the engine advances together.

    An *allocation* is what one job holds on one node, so a job on four nodes has four.
    Allocations are numbered job by job.
    """

    def __init__(
        self,
        jobs: Jobs,
        job_count: Ints,
        nodes: Nodes,
        runs: Runs,
        policies: Sequence[Policy],
        site: Site,
    ) -> None:
        self.jobs = jobs
        self.job_count = job_count  # of each run
        self.nodes = nodes
        self.runs = runs
        self.policies = policies
        self.site = site
        self.run_count = job_count.size
        self.nodes_per_run = nodes.rank.size // job_count.size

        # Single precision is quicker, and gives exact percentages on up to 100,000 cores a node.
        self.cores_of_one_run = nodes.cores[: self.nodes_per_run].astype(np.float32)

        self.first_job = ragged.starts(self.job_count)
        self.run_of_job = ragged.groups(self.job_count)
        self.avoids_eco = self.jobs.performance & ~self.jobs.demoted

        width = self.jobs.width
        self.has_wide_jobs = bool(width.max() > 1)
        self.has_sleep = bool(runs.sleeps.any())
        self.has_accounts = site.account_limits.size > 1
        self.first_allocation = ragged.starts(width)
        self.job_of_allocation = ragged.groups(width)

        # The scheduler counts only these resources. Arrays such as `need` and `Cluster.free` have
        # a row for each of them, so of the constants in `ROW`, only `CORES` may index those.
        self.scarce = np.array([resource for resource in ROW if self._is_scarce(resource)])
        # need[scarce resource, job] is what a job must find free on each of its nodes.
        self.need = largest_portion(self.jobs.demand, width)[self.scarce].astype(np.int32)

    def nodes_of(self, runs: Ints) -> Ints:
        """`[run, node]`: the numbers of these runs' nodes."""
        return runs[:, None] * self.nodes_per_run + np.arange(self.nodes_per_run)

    def run_of_node(self, nodes: Ints) -> Ints:
        return nodes // self.nodes_per_run

    def cells(self, runs: Ints, nodes: Ints) -> Ints:
        """Where these nodes lie in a table `[run, node]` that has only these runs, in order."""
        nodes_left_out = np.zeros(self.run_count, dtype=int)  # before each of these runs
        nodes_left_out[runs] = (runs - np.arange(runs.size)) * self.nodes_per_run
        return np.asarray(nodes - nodes_left_out[self.run_of_node(nodes)])

    def allocations_of(self, jobs: Ints) -> Ints:
        if not self.has_wide_jobs:
            return jobs
        return ragged.ranges(self.first_allocation[jobs], self.jobs.width[jobs])

    def over_nodes(self, extreme: np.ufunc, values: AnyArray, jobs: Ints) -> AnyArray:
        """Each job's `np.minimum` or `np.maximum` of a value given for each of its allocations."""
        if not self.has_wide_jobs:
            return values
        return np.asarray(extreme.reduceat(values, ragged.starts(self.jobs.width[jobs])))

    def held(self, resource: int) -> Amounts:
        """How much of a resource each allocation holds."""
        if not self.has_wide_jobs:
            return np.asarray(self.jobs.demand[resource], dtype=np.int32)
        return portions(self.jobs.demand[resource], resource, self.jobs.width).astype(np.int32)

    @cached_property
    def holds_gpus(self) -> Bools:
        """Whether each allocation does. A job may have fewer GPUs than nodes."""
        return self.held(GPUS) > 0

    def _is_scarce(self, resource: int) -> bool:
        tells_jobs_apart = self.site.interference > 0 and resource == ROW.cpu_job_cores
        can_run_out = self.nodes.capacity[resource].min() < UNLIMITED
        is_asked_for = self.jobs.demand[resource].any()
        return bool(resource == CORES or tells_jobs_apart or (can_run_out and is_asked_for))
