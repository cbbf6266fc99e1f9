"""The engine's input: many runs side by side.

Jobs and nodes are numbered across the batch, run by run, so a job's or a node's number is all
that it takes to look it up. Every run has the same nodes, though their power curves may differ.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from joulie_repro.arrays import Bools, Floats, Ints, ranges
from joulie_repro.sim.record import Record

# Resources are whole numbers, so that they add up exactly. Each is one row of `Jobs.demand` and
# `Nodes.capacity`: hundredths of a core, GPUs, MiB, Mbit/s, places for jobs, and hundredths of a
# core again but counting only jobs without GPUs.
RESOURCES = CORES, GPUS, MEMORY, NETWORK, SLOTS, CPU_JOB_CORES = range(6)
UNLIMITED = 2**31 - 1
Amounts = NDArray[np.int32]


@dataclass(frozen=True)
class Jobs(Record):
    """Each run's jobs, in arrival order. Most fields are the job table's columns."""

    number: Ints  # the job table's `job`
    submit_s: Floats
    kind: Ints
    performance: Bools
    demoted: Bools  # a performance job that is too wide for the partition, and may start anywhere
    demand: Ints  # [resource, job]: totals over the job's nodes
    width: Ints  # how many nodes it takes
    cpu_s: Floats
    gpu_s: Floats
    requested_s: Floats  # never less than its time at full speed
    cpu_util: Floats
    gpu_util: Floats
    memory_intensity: Floats
    io_intensity: Floats
    feed_intensity: Floats
    account: Ints  # a position in the list of account limits
    tie_break: Floats


@dataclass(frozen=True)
class Nodes(Record):
    """Each run's nodes, in scenario order."""

    capacity: Amounts  # [resource, node]
    family: Ints
    speed: Floats
    limit_per_core: Floats  # what one core counts towards an account's limit
    cpu_idle_w: Floats
    cpu_peak_w: Floats
    alpha: Floats
    beta: Floats
    gpu_idle_w: Floats
    gpu_peak_w: Floats
    gamma: Floats
    epsilon: Floats
    mu: Floats
    gpus_powered: Bools
    eco_frequency: Floats
    eco_gpu_cap_w: Floats

    @cached_property
    def cores(self) -> Floats:
        return np.asarray(self.capacity[CORES] / 100)

    @cached_property
    def gpus(self) -> Floats:
        return np.asarray(self.capacity[GPUS], dtype=float)


@dataclass(frozen=True)
class Policies(Record):
    """Each run's number of performance nodes: max(fewest, running jobs / jobs_per_node), to most.

    Under B, `fewest` equals `most`. Under A and D both are the number of nodes.
    """

    managed: Bools  # whether Joulie's controller runs at all
    fewest: Ints
    most: Ints
    jobs_per_node: Floats
    interval_s: Floats


class Batch:
    """Runs that the engine advances together. An allocation is one job's share of one node."""

    def __init__(self, jobs: Sequence[Jobs], nodes: Nodes, policies: Policies) -> None:
        self.jobs = Jobs.join(jobs)
        self.nodes = nodes
        self.policies = policies
        self.runs = np.arange(len(jobs))
        self.nodes_per_run = nodes.family.size // len(jobs)

        self.job_count = np.array([run.submit_s.size for run in jobs])
        self.first_job = self.job_count.cumsum() - self.job_count
        self.run_of_job = self.runs.repeat(self.job_count)

        width = self.jobs.width
        self.has_wide_jobs = bool(width.max() > 1)
        self.first_allocation = width.cumsum() - width
        self.job_of_allocation = np.arange(width.size).repeat(width)

    def nodes_of(self, runs: Ints) -> Ints:
        """`[run, node]`: the numbers of these runs' nodes."""
        return runs[:, None] * self.nodes_per_run + np.arange(self.nodes_per_run)

    def allocations_of(self, jobs: Ints) -> Ints:
        if not self.has_wide_jobs:
            return jobs
        return ranges(self.first_allocation[jobs], self.jobs.width[jobs])

    def over_nodes(self, extreme: np.ufunc, values: Floats, jobs: Ints) -> Floats:
        """Each job's `np.minimum` or `np.maximum` of a value given for each of its allocations."""
        if not self.has_wide_jobs:
            return values
        width = self.jobs.width[jobs]
        return np.asarray(extreme.reduceat(values, width.cumsum() - width))

    def shares(self, resource: int) -> Amounts:
        """Each allocation's amount: an even split, with the remainder on the job's first nodes."""
        total = self.jobs.demand[resource]
        if not self.has_wide_jobs:
            return np.asarray(total.astype(np.int32))
        job = self.job_of_allocation
        even, remainder = np.divmod(total, self.jobs.width)
        position = np.arange(job.size) - self.first_allocation[job]
        return np.asarray(even[job] + (position < remainder[job]), dtype=np.int32)


def largest_share(demand: Ints, width: Ints) -> Ints:
    """What a job needs to find free on each of its nodes."""
    if width.max(initial=1) == 1:
        return demand
    return np.asarray(-(-demand // width))
