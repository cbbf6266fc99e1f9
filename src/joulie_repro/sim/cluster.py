"""The state of every run's cluster: what is free, what runs where, and when it will finish."""

import numpy as np

from joulie_repro.arrays import NONE, Floats, Ints
from joulie_repro.sim.batch import CORES, RESOURCES, UNLIMITED, Amounts, Batch, largest_share
from joulie_repro.sim.calendar import Arrivals, Finishes
from joulie_repro.sim.log import Journal
from joulie_repro.sim.power import PowerModel
from joulie_repro.sim.rules.base import Rule
from joulie_repro.sim.timing import just_after

# The last row of `free` is 1 on a performance node. Performance jobs need it, but take no share.
PROFILE = -1
NO_ROOM = -1


class Cluster:
    """A job's progress is kept as the finish time of its CPU part and of its GPU part.

    Those change only when its speed does, so time can pass without any job being touched.
    """

    def __init__(self, batch: Batch, model: PowerModel) -> None:
        self.batch = batch
        self.model = model
        self.rules: list[Rule] = []
        self.arrivals = Arrivals(batch)
        self.finishes = Finishes(batch)
        self.journal = Journal(batch)

        # Each run has its own clock. Jobs progress by `work_s`, which is the same as `now_s`
        # except in the as-run control loop.
        self.set_time(np.zeros(batch.runs.size))
        self.work_s = self.now_s
        self.waiting = NONE  # the jobs that have arrived and not started, of all runs
        self._started_count = np.zeros_like(batch.runs)
        self.capped = np.zeros(batch.nodes.family.size, dtype=bool)

        # free[resource, run, node], need[resource, job] and share[resource, allocation]
        self.free, self.need, self.share = _resource_tables(batch)
        self._row_start = np.arange(len(self.free))[:, None] * self.capped.size
        # [resource, run]: the most that is free on any node that gained room while jobs waited
        self.new_room = np.full(self.free.shape[:2], NO_ROOM, dtype=np.int32)
        self.node = np.full(batch.job_of_allocation.size, -1)  # of each allocation

        job_count = batch.run_of_job.size
        self.start_s = np.full(job_count, np.inf)
        self.cpu_end_s, self.gpu_end_s = np.full((2, job_count), np.inf)
        self._cpu_speed, self._gpu_speed = np.ones((2, job_count))

    def set_time(self, now_s: Floats) -> None:
        self.now_s = now_s
        self.instant_end_s = just_after(now_s)  # whatever is due by then is due now

    def occupy(self, allocations: Ints, nodes: Ints) -> None:
        """Take room on nodes. The jobs then need to be started."""
        self.node[allocations] = nodes
        self.transfer(np.subtract, self.free, allocations)
        for rule in self.rules:
            rule.held(allocations, +1)

    def start(self, jobs: Ints) -> None:
        run = self.batch.run_of_job[jobs]
        np.add.at(self._started_count, run, 1)
        start_s = self.work_s[run]
        for rule in self.rules:
            rule.delay(jobs, start_s)
        cpu_speed, gpu_speed = self._speeds(jobs)
        self.start_s[jobs] = start_s
        self.cpu_end_s[jobs] = cpu_end_s = start_s + self.batch.jobs.cpu_s[jobs] / cpu_speed
        self.gpu_end_s[jobs] = gpu_end_s = start_s + self.batch.jobs.gpu_s[jobs] / gpu_speed
        self._cpu_speed[jobs], self._gpu_speed[jobs] = cpu_speed, gpu_speed
        self.journal.first_gpu_speed[jobs] = gpu_speed
        self.finishes.add(jobs, np.maximum(cpu_end_s, gpu_end_s))

    def finish(self, work_s: Floats) -> Ints:
        """Remove and return the jobs that are done by each run's time."""
        jobs = self.finishes.pop(work_s)
        if jobs.size:
            allocations = self.batch.allocations_of(jobs)
            self.transfer(np.add, self.free, allocations)
            self.offer(self.node[allocations])
            for rule in self.rules:
                rule.held(allocations, -1)
        return jobs

    def offer(self, nodes: Ints) -> None:
        """Note that these nodes may now take a job that they could not take before."""
        if self.waiting.size:
            cells = self._row_start + nodes
            run_cells = cells.ravel() // self.batch.nodes_per_run
            np.maximum.at(self.new_room.reshape(-1), run_cells, self.free.take(cells.ravel()))

    def retime(self, nodes: Ints) -> None:
        """Work out the speed of the jobs on these nodes again, and rescale what they have left."""
        batch = self.batch
        running = self.running_allocations(nodes // batch.nodes_per_run)
        jobs = np.unique(batch.job_of_allocation[running[np.isin(self.node[running], nodes)]])
        if not jobs.size:
            return
        run = batch.run_of_job[jobs]
        since_s = np.maximum(self.work_s[run], self.start_s[jobs])
        cpu_speed, gpu_speed = self._speeds(jobs)
        for end_s, speed, new_speed in (
            (self.cpu_end_s, self._cpu_speed, cpu_speed),
            (self.gpu_end_s, self._gpu_speed, gpu_speed),
        ):
            left_s = np.maximum(0, end_s[jobs] - since_s)
            end_s[jobs] += left_s * (speed[jobs] / new_speed - 1)
            speed[jobs] = new_speed
        self.journal.change_gpu_speed(jobs, self.now_s[run], gpu_speed)
        self.finishes.move(jobs, np.maximum(self.cpu_end_s[jobs], self.gpu_end_s[jobs]))

    def waiting_count(self) -> Ints:
        return np.asarray(self.arrivals.next_job - self.batch.first_job - self._started_count)

    def running_allocations(self, runs: Ints) -> Ints:
        return self.batch.allocations_of(self.finishes.running(runs))

    def transfer(self, operation: np.ufunc, room: Amounts, allocations: Ints) -> None:
        """Add the allocations' shares to, or subtract them from, an array shaped like `free`."""
        cells = self._row_start[:PROFILE] + self.node[allocations]
        operation.at(room.reshape(-1), cells.ravel(), self.share.take(allocations, axis=1).ravel())

    def _speeds(self, jobs: Ints) -> tuple[Floats, Floats]:
        """The speed of each job's CPU part and GPU part: that of its slowest node."""
        batch = self.batch
        allocations = batch.allocations_of(jobs)
        nodes = self.node[allocations]
        cpu, gpu = self.model.speeds(
            batch.job_of_allocation[allocations], nodes, self.capped[nodes]
        )
        for rule in self.rules:
            rule.slow(nodes, cpu)
            rule.slow(nodes, gpu)
        return batch.over_nodes(np.minimum, cpu, jobs), batch.over_nodes(np.minimum, gpu, jobs)


def _resource_tables(batch: Batch) -> tuple[Amounts, Amounts, Amounts]:
    """`free`, `need` and `share`: the cores, the other resources that can run out, the profile."""
    jobs, capacity = batch.jobs, batch.nodes.capacity
    scarce = [
        resource
        for resource in RESOURCES
        if resource == CORES
        or (jobs.demand[resource].any() and capacity[resource].min() < UNLIMITED)
    ]
    free = np.vstack([capacity[scarce], np.ones_like(capacity[CORES])])
    needs_profile = jobs.performance & ~jobs.demoted
    needs = [largest_share(jobs.demand[resource], jobs.width) for resource in scarce]
    need = np.array([*needs, needs_profile], dtype=np.int32)
    share = np.array([batch.shares(resource) for resource in scarce])
    return free.reshape(len(free), batch.runs.size, -1), need, share
