"""The steps of an instant. Each asks a rule for a decision, and has the cluster carry it out."""

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.controller import Controller
from joulie_repro.sim.placement import place
from joulie_repro.sim.power import Physics
from joulie_repro.sim.queue import Line, Queue
from joulie_repro.sim.resources import ROW
from joulie_repro.sim.sleep import SleepRule
from joulie_repro.sim.timing import just_before


class Scheduler:
    """A clock calls these steps. Each serves all the runs of a batch, each at its own time."""

    def __init__(
        self, cluster: Cluster, physics: Physics, controller: Controller, queue: Queue
    ) -> None:
        self.cluster = cluster
        self._batch = batch = cluster.batch
        self._physics = physics
        self.controller = controller
        self._queue = queue
        self._sleep_rule = SleepRule(cluster)
        self._sleep_s = np.full(self._sleep_rule.nodes.shape, np.inf)  # when each is to sleep
        self._holds_both_kinds = np.zeros(batch.nodes.rank.size, dtype=bool)
        self._always_watches_finishes = batch.runs.sleeps | (batch.site.interference > 0)

    def advance(self, now_s: Floats, progress_s: Floats | None = None) -> None:
        """Move each run on to its next instant."""
        if self._batch.has_sleep:  # a node due exactly then stays awake, since it may get a job
            self.record_sleeps(np.maximum(self.cluster.instant_end_s, just_before(now_s)))
        self.cluster.advance(now_s, progress_s)

    def record_sleeps(self, before_s: Floats) -> None:
        """Record the nodes that fell asleep before each run's time.

        Falling asleep decides nothing, so it needs no instant of its own.
        """
        rule = self._sleep_rule
        if (due := ragged.positions(self._sleep_s < before_s[rule.runs][:, None])).size:
            self.cluster.put_to_sleep(rule.nodes.take(due), self._sleep_s.take(due))

    def finish_jobs(self, time_s: Floats) -> Ints:
        """Remove and return the jobs that are done, and offer their room to the queue."""
        batch = self._batch
        jobs = self.cluster.finish(time_s)
        if jobs.size:
            nodes = self.cluster.nodes_of(jobs)
            if batch.has_accounts:  # an account that gets cores back may afford any node again
                nodes = batch.nodes_of(np.unique(batch.run_of_job[jobs])).ravel()
            self._queue.offer(nodes)
        return jobs

    def apply_policies(self) -> None:
        """Set the caps that the policies ask for, and change the speed of the jobs under them."""
        for profiles in self.controller.decide():
            no_longer_eco, with_new_caps = self.cluster.set_profiles(profiles)
            self._queue.offer(no_longer_eco)
            self._update_speeds(with_new_caps)

    def take_arrivals(self, most: Floats | float = np.inf) -> Ints:
        """Return the jobs that arrive now. They are to be passed to `start_jobs`."""
        return self.cluster.arrive(most)

    def start_jobs(self, arrived: Ints) -> Ints:
        """Let the queue take the new jobs. Start every job that can start, and return those."""
        for line in self._queue.lines(arrived):
            self._start_line(line)
        if (started := self.cluster.just_started).size:
            self.cluster.set_first_speeds(*self._speeds(started))
        return started

    def settle(self) -> None:
        """Act on which nodes are busy, now that this instant's jobs have come and gone."""
        if self._batch.site.interference:
            self._update_interference()
        if self._batch.has_sleep:
            spares, self._sleep_s = self._sleep_rule.decide()
            self.cluster.wake(spares)

    def next_decision_s(self) -> Floats:
        """Each run's next instant at which there is anything to decide.

        A finish is one only if something depends on it, such as a waiting job. Otherwise the job
        is removed at the next instant, since its finish time is already known.
        """
        cluster = self.cluster
        next_s = np.minimum(cluster.arrivals.next_s, self.controller.next_s)
        watches = self._always_watches_finishes | (cluster.waiting_count() > 0)
        if np.count_nonzero(watches):
            np.minimum(next_s, cluster.finishes.next_s(), out=next_s, where=watches)
        return next_s

    def _start_line(self, line: Line) -> None:
        """Place the jobs in rounds. Each round takes each run's next job."""
        run = self._batch.run_of_job[line.jobs]
        turn = ragged.positions(ragged.is_first(run))  # where each run's next job is in the line
        has_next = ~ragged.is_last(run)
        placed = []
        while turn.size:
            jobs = line.jobs[turn]
            found, nodes = place(self.cluster, jobs, line.restriction)
            if not nodes.size:
                break
            jobs, turn = jobs[found], turn[found]  # a run stops at the first job that does not fit
            self.cluster.occupy(jobs, nodes)
            placed.append(jobs)
            turn = turn[has_next[turn]] + 1
        if placed:
            self._start(np.concatenate(placed))

    def _start(self, jobs: Ints) -> None:
        cluster, batch = self.cluster, self._batch
        start_s = cluster.progress_s[batch.run_of_job[jobs]]  # now, except in the as-run loop
        if batch.has_sleep:  # a job starts once all its nodes are awake
            nodes = cluster.nodes_of(jobs)
            cluster.wake(nodes)
            awake_s = batch.over_nodes(np.maximum, cluster.awake_from_s.take(nodes), jobs)
            start_s = np.maximum(start_s, awake_s)
        cluster.start(jobs, start_s)

    def _speeds(self, jobs: Ints) -> tuple[Floats, Floats]:
        """The speed of each job's CPU part and GPU part, which is that of its slowest node."""
        cluster, batch = self.cluster, self._batch
        allocations = batch.allocations_of(jobs)
        job, node = batch.job_of_allocation[allocations], cluster.node[allocations]
        cpu_cap, gpu_cap = cluster.cpu_cap.take(node), cluster.gpu_cap.take(node)
        if batch.has_wide_jobs:
            gpu_cap[~batch.holds_gpus[allocations]] = 1  # the cap is on other jobs' GPUs
        cpu, gpu = self._physics.speeds(job, node, cpu_cap, gpu_cap)
        if batch.site.interference:
            kept = 1 - batch.site.interference * self._holds_both_kinds[node]
            cpu, gpu = cpu * kept, gpu * kept
        return batch.over_nodes(np.minimum, cpu, jobs), batch.over_nodes(np.minimum, gpu, jobs)

    def _update_speeds(self, nodes: Ints) -> None:
        if nodes.size and (jobs := self.cluster.running_on(nodes)).size:
            self.cluster.change_speeds(jobs, *self._speeds(jobs))

    def _update_interference(self) -> None:
        """While a node holds jobs with GPUs and jobs without, all of its jobs are slowed."""
        cluster, runs = self.cluster, np.arange(self._batch.run_count)
        cpu_job_cores = cluster.in_use(ROW.cpu_job_cores, runs)
        gpu_job_cores = cluster.in_use(ROW.cores, runs) - cpu_job_cores
        both = ((cpu_job_cores > 0) & (gpu_job_cores > 0)).ravel()
        changed = ragged.positions(both != self._holds_both_kinds)
        self._holds_both_kinds = both
        self._update_speeds(changed)
