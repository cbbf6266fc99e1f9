"""The state of every run's cluster: what is free, what runs where, and when it will finish.

Only the methods of `Cluster` change that state, and only the `Scheduler` calls them. Everything
else reads it, and returns a decision.
"""

from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.calendar import Arrivals, Finishes
from joulie_repro.sim.journal import Journal, NodeStates, Speeds
from joulie_repro.sim.resources import CORES, UNITS_PER_CORE, Amounts
from joulie_repro.sim.timing import just_after


class Profiles(NamedTuple):
    """What the nodes of some runs are set to. All but `runs` are `[run, node]`."""

    runs: Ints
    eco: Bools
    capped: Bools
    cpu_cap: Floats
    gpu_cap: Floats


class Cluster:
    """A job's progress is kept as the finish time of its CPU part and of its GPU part.

    Those change only when its speed does, so time can pass without any job being touched.
    An array `[run, node]` is read by a node's number in the batch with `take`.
    """

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.arrivals = Arrivals(batch)
        self.finishes = Finishes(batch)
        self.journal = Journal()

        # By run.
        self.advance(np.zeros(batch.run_count))
        # A job counts as started once it is placed, even if it must wait for its nodes to wake.
        self.started_count, self.finished_count = np.zeros((2, batch.run_count), dtype=int)
        self.started_performance = np.zeros(batch.run_count, dtype=int)
        self.account_left = np.tile(batch.site.account_limits, (batch.run_count, 1))

        # By run and node.
        shape = batch.run_count, batch.nodes_per_run
        # [scarce resource, run, node]
        self.free = batch.nodes.capacity.take(batch.scarce, axis=0).reshape(-1, *shape)
        self._capacity = self.free[:, 0].copy()
        self._row_of = {resource: row for row, resource in enumerate(batch.scarce.tolist())}
        self.eco, self.capped = np.zeros((2, *shape), dtype=bool)
        # [whether the job avoids eco nodes, its pool, run, node]: where a job may run
        self._open = np.tile(batch.site.pools[:, None, :], (2, 1, batch.run_count, 1))
        self._open_row = np.ravel_multi_index(
            (batch.avoids_eco, batch.jobs.pool, batch.run_of_job), self._open.shape[:-1]
        )
        self.cpu_cap, self.gpu_cap = np.ones((2, *shape))
        self.cap_label = np.zeros(shape, dtype=int)  # equal on the nodes that have the same caps
        self.awake_from_s = np.zeros(shape)  # infinite while a node is asleep
        self.last_finish_s = np.zeros(shape)
        self._resource_starts = np.arange(0, self.free.size, self.eco.size)[:, None]
        self._note_nodes(np.arange(self.eco.size), np.zeros(self.eco.size))

        # By allocation.
        self.node = np.full(batch.job_of_allocation.size, -1)
        self.held = np.array([batch.held(resource) for resource in batch.scarce])

        # By job.
        job_count = batch.run_of_job.size
        self.start_s, self.cpu_end_s, self.gpu_end_s = np.full((3, job_count), np.inf)
        self.cpu_speed, self.gpu_speed = np.ones((2, job_count))
        self.just_started = ragged.EMPTY  # the jobs that have no speed, and so no finish time, yet

    def is_placed(self, jobs: Ints) -> Bools:
        """Whether each job has its nodes and a start time, which is later if they must wake."""
        return np.asarray(self.start_s[jobs] < np.inf)

    def open_to(self, jobs: Ints) -> Bools:
        """`[job, node]`: the nodes of each job's pool, less the eco ones for a performance job."""
        return self._open.reshape(-1, self.batch.nodes_per_run).take(self._open_row[jobs], axis=0)

    def has_ended(self, runs: Ints) -> Bools:
        """Whether each run's last job ended before this instant."""
        batch = self.batch
        ended: Bools = self.finished_count[runs] == batch.job_count[runs]
        for row in ragged.positions(ended):
            run = runs[row]
            jobs = slice(batch.first_job[run], batch.first_job[run] + batch.job_count[run])
            last_end_s = np.maximum(self.cpu_end_s[jobs], self.gpu_end_s[jobs]).max()
            ended[row] = just_after(last_end_s) < self.now_s[run]
        return ended

    def waiting_count(self) -> Ints:
        return np.asarray(self.arrivals.next_job - self.batch.first_job - self.started_count)

    def nodes_of(self, jobs: Ints) -> Ints:
        """The node of each of these jobs' allocations."""
        return self.node[self.batch.allocations_of(jobs)]

    def running(self, runs: Ints) -> Ints:
        """The jobs that hold nodes in these runs."""
        is_listed = ragged.mask_of(runs, self.batch.run_count)
        jobs = self.finishes.running(is_listed)
        if not self.just_started.size:
            return jobs
        is_theirs = is_listed[self.batch.run_of_job[self.just_started]]
        return np.concatenate([jobs, self.just_started[is_theirs]])

    def running_on(self, nodes: Ints) -> Ints:
        """The jobs that hold some of any of these nodes."""
        batch = self.batch
        is_listed = ragged.mask_of(nodes, self.eco.size)
        jobs = self.running(batch.run_of_node(nodes))
        return np.asarray(jobs[batch.over_nodes(np.maximum, is_listed[self.nodes_of(jobs)], jobs)])

    def in_use(self, resource: int, runs: Ints) -> Amounts:
        """`[run, node]`: how much of a resource the jobs hold. Only a scarce one is counted."""
        if resource not in self._row_of:
            return np.zeros((runs.size, self.batch.nodes_per_run), dtype=np.int32)
        row = self._row_of[resource]
        return np.asarray(self._capacity[row] - self.free[row].take(runs, axis=0))

    def most_free(self, nodes: Ints) -> Amounts:
        """`[scarce resource, run]`: the most that any of these nodes has free, or -1 if none."""
        cells = (self._resource_starts + nodes).ravel()
        most = np.full(self.free.shape[:2], -1, dtype=self.free.dtype)
        np.maximum.at(most.reshape(-1), cells // self.batch.nodes_per_run, self.free.take(cells))
        return most

    def is_busy(self, runs: Ints) -> Bools:
        """`[run, node]`: whether any job holds some of each node."""
        return np.asarray(self.free[CORES].take(runs, axis=0) < self._capacity[CORES])

    def apply_held(self, room: Amounts, operation: np.ufunc, allocations: Ints) -> None:
        """Add what these allocations hold to an array shaped like `free`, or subtract it."""
        cells = self._resource_starts + self.node[allocations]
        operation.at(room.reshape(-1), cells.ravel(), self.held.take(allocations, axis=1).ravel())

    # The methods below are the only ones that change the state.

    def advance(self, now_s: Floats, progress_s: Floats | None = None) -> None:
        """Set each run's own clock.

        `progress_s` is how long jobs have been able to work. It is `now_s`, except in the as-run
        control loop, where jobs can lose time.
        """
        self.now_s = now_s
        self.instant_end_s = just_after(now_s)  # whatever is due by then is due now
        self.progress_s = now_s if progress_s is None else progress_s

    def arrive(self, most: Floats | float = np.inf) -> Ints:
        """Return the jobs that arrive now, up to `most` of them in each run."""
        return self.arrivals.pop(self.instant_end_s, most)

    def occupy(self, jobs: Ints, nodes: Ints) -> None:
        """Give these jobs a node for each of their allocations. They still need to be started."""
        allocations = self.batch.allocations_of(jobs)
        self.node[allocations] = nodes
        self._count(np.subtract, allocations)

    def start(self, jobs: Ints, start_s: Floats) -> None:
        """Give these jobs their start times. They get their speeds at the end of the instant."""
        run = self.batch.run_of_job[jobs]
        np.add.at(self.started_count, run, 1)
        np.add.at(self.started_performance, run[self.batch.avoids_eco[jobs]], 1)
        self.start_s[jobs] = start_s
        self.just_started = np.concatenate([self.just_started, jobs])

    def set_first_speeds(self, cpu_speed: Floats, gpu_speed: Floats) -> None:
        """Work out when the jobs that have just started will finish."""
        jobs, self.just_started = self.just_started, ragged.EMPTY
        start_s = self.start_s[jobs]
        self.cpu_end_s[jobs] = cpu_end_s = start_s + self.batch.jobs.cpu_s[jobs] / cpu_speed
        self.gpu_end_s[jobs] = gpu_end_s = start_s + self.batch.jobs.gpu_s[jobs] / gpu_speed
        self.cpu_speed[jobs], self.gpu_speed[jobs] = cpu_speed, gpu_speed
        self.finishes.add(jobs, np.maximum(cpu_end_s, gpu_end_s))

    def change_speeds(self, jobs: Ints, cpu_speed: Floats, gpu_speed: Floats) -> None:
        """Stretch or shrink the time that each part of these running jobs has left."""
        run = self.batch.run_of_job[jobs]
        until_now = Speeds(jobs, self.now_s[run], self.cpu_speed[jobs], self.gpu_speed[jobs])
        self.journal.note_speeds(until_now)
        since_s = np.maximum(self.progress_s[run], self.start_s[jobs])
        for end_s, speed, new_speed in (
            (self.cpu_end_s, self.cpu_speed, cpu_speed),
            (self.gpu_end_s, self.gpu_speed, gpu_speed),
        ):
            left_s = np.maximum(0, end_s[jobs] - since_s)
            end_s[jobs] += left_s * (speed[jobs] / new_speed - 1)
            speed[jobs] = new_speed
        self.finishes.move(jobs, np.maximum(self.cpu_end_s[jobs], self.gpu_end_s[jobs]))

    def finish(self, time_s: Floats) -> Ints:
        """Remove and return the jobs that are done by each run's time."""
        jobs = self.finishes.pop(time_s)
        if jobs.size:
            allocations = self.batch.allocations_of(jobs)
            self._count(np.add, allocations)
            np.add.at(self.finished_count, self.batch.run_of_job[jobs], 1)
            if self.batch.has_sleep:
                nodes = self.node[allocations]
                self.last_finish_s.put(nodes, self.now_s[self.batch.run_of_node(nodes)])
        return jobs

    def set_profiles(self, new: Profiles) -> tuple[Ints, Ints]:
        """Return the nodes that stopped being eco, and the nodes whose caps changed."""
        runs, nodes = new.runs, self.batch.nodes_of(new.runs)
        promoted = nodes[self.eco[runs] & ~new.eco]
        changes = (new.cpu_cap != self.cpu_cap[runs]) | (new.gpu_cap != self.gpu_cap[runs])
        changed = nodes[changes | (new.capped != self.capped[runs])]
        self.eco[runs] = new.eco
        open_to_performance_jobs = self._open[1]  # a view, so this changes `_open`
        open_to_performance_jobs[:, runs] = self.batch.site.pools[:, None, :] & ~new.eco
        if changed.size:
            self.capped[runs] = new.capped
            self.cpu_cap[runs], self.gpu_cap[runs] = new.cpu_cap, new.gpu_cap
            if self.batch.has_wide_jobs:
                self.cap_label[runs] = ragged.label_alike(new.cpu_cap, new.gpu_cap)
            self._note_nodes(changed, self.now_s[self.batch.run_of_node(changed)])
        return promoted, changed

    def put_to_sleep(self, nodes: Ints, since_s: Floats) -> None:
        self.awake_from_s.put(nodes, np.inf)
        self._note_nodes(nodes, since_s)

    def wake(self, nodes: Ints) -> None:
        """Start to wake those of the nodes that are asleep."""
        asleep = nodes[self.awake_from_s.take(nodes) == np.inf]
        if asleep.size:
            asleep = np.unique(asleep)
            run = self.batch.run_of_node(asleep)
            self.awake_from_s.put(asleep, self.now_s[run] + self.batch.runs.wake_s[run])
            self._note_nodes(asleep, self.now_s[run])

    def _count(self, operation: np.ufunc, allocations: Ints) -> None:
        """Take from what is free and from the accounts' limits, or give back to both."""
        self.apply_held(self.free, operation, allocations)
        batch = self.batch
        if batch.has_accounts:
            job = batch.job_of_allocation[allocations]
            cores = self.held[CORES, allocations] / UNITS_PER_CORE
            cost = cores * batch.nodes.cost_per_core[self.node[allocations]]
            operation.at(self.account_left, (batch.run_of_job[job], batch.jobs.account[job]), cost)

    def _note_nodes(self, nodes: Ints, time_s: Floats) -> None:
        self.journal.note_nodes(
            NodeStates(
                node=nodes,
                time_s=time_s,
                capped=self.capped.take(nodes),
                cpu_cap=self.cpu_cap.take(nodes),
                gpu_cap=self.gpu_cap.take(nodes),
                asleep=self.awake_from_s.take(nodes) == np.inf,
            )
        )
