"""The harness's control loop: a clock of passes, whose API calls may be rate limited."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from joulie_repro.arrays import NONE, Floats, Ints
from joulie_repro.sim.batch import CORES, UNLIMITED, Batch
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.log import JobTimes
from joulie_repro.sim.queue import Queue
from joulie_repro.sim.timing import just_after, multiple_after, multiple_from

BURST = 10  # calls that the Kubernetes client makes at once before it spaces them out
DEADLINE_S = 10.0  # of each pass, for submitting and for listing


def fewest_cores_first(batch: Batch, jobs: Ints) -> Ints:
    """In a long queue, Kubernetes' retries starve large pods."""
    cores = batch.jobs.demand[CORES][jobs]
    # One whole number holds the run, the cores and the job, so that a plain sort orders by all.
    run_then_cores = batch.run_of_job[jobs] * (cores.max() + 1) + cores
    job_count = batch.run_of_job.size
    return np.asarray(np.sort(run_then_cores * job_count + jobs) % job_count)


class RateLimit:
    """A token bucket: once the burst is spent, calls are 1/R apart."""

    def __init__(self, calls_per_s: float | None, run_count: int) -> None:
        self._gap_s = 1 / calls_per_s if calls_per_s else 0.0
        self._refilled_s = np.full(run_count, -np.inf)

    def calls_possible(self, now_s: Floats, deadline_s: Floats) -> Ints | int:
        if not self._gap_s:
            return UNLIMITED
        time_s = just_after(deadline_s) - np.maximum(self._refilled_s, now_s)
        return np.asarray(np.maximum(0, np.floor(time_s / self._gap_s).astype(np.int64) + BURST))

    def call(self, count: Ints, now_s: Floats) -> Floats:
        """Make `count` calls in a row, and return the time of the last."""
        if not self._gap_s:
            return now_s
        self._refilled_s = np.maximum(self._refilled_s, now_s) + count * self._gap_s
        return np.where(count > 0, np.maximum(now_s, self._refilled_s - BURST * self._gap_s), now_s)


@dataclass(frozen=True)
class ControlLoop:
    """Jobs progress only in a pass whose listing is made, so `work_s` can fall behind `now_s`."""

    tick_s: float
    calls_per_s: float | None

    def __call__(self, cluster: Cluster, queue: Queue) -> JobTimes:
        run_of_job = cluster.batch.run_of_job
        unfinished = cluster.batch.job_count.copy()
        api = RateLimit(self.calls_per_s, unfinished.size)
        placed_s, seen_s, freed_s, end_s = np.full((4, run_of_job.size), np.inf)
        unseen = NONE
        passes = []

        def per_run(jobs: Ints) -> Ints:
            return np.bincount(run_of_job[jobs], minlength=unfinished.size)

        def place(arrived: Ints) -> Ints:
            jobs = queue.start_jobs(arrived)
            placed_s[jobs] = cluster.now_s[run_of_job[jobs]]
            return jobs

        t, dt = np.zeros((2, unfinished.size))
        while np.count_nonzero(unfinished):
            cluster.set_time(t)
            deadline_s = t + DEADLINE_S
            for rule in cluster.rules:
                rule.before_placing()

            arrived = cluster.arrivals.pop(cluster.instant_end_s, api.calls_possible(t, deadline_s))
            now_s = api.call(per_run(arrived), t)
            unseen = np.concatenate([unseen, place(arrived)])

            listed = np.minimum(unfinished > 0, api.calls_possible(now_s, deadline_s))
            now_s = api.call(listed, now_s)
            seen = listed[run_of_job[unseen]] > 0
            seen_s[unseen[seen]] = t[run_of_job[unseen[seen]]]
            cluster.work_s = cluster.work_s + dt * listed

            finished = cluster.finish(np.where(listed, just_after(cluster.work_s), -1.0))
            run, removed = run_of_job[finished], per_run(finished)
            unfinished -= removed
            now_s = api.call(removed, now_s)
            freed_s[finished], end_s[finished] = t[run], now_s[run]
            unseen = np.concatenate([unseen[~seen], place(NONE)])

            dt = np.maximum(now_s, multiple_after(t, self.tick_s)) - t
            next_s = t + dt
            if self.calls_per_s:
                passes.append((t, cluster.work_s))
            else:
                next_s = self._skip_idle_passes(cluster, next_s, run_of_job[unseen])
            t = np.where(unfinished, next_s, t)

        cpu_end_s, gpu_end_s = (
            self._pass_reaching(work_s, run_of_job, passes).clip(seen_s, freed_s)
            for work_s in (cluster.cpu_end_s, cluster.gpu_end_s)
        )
        return JobTimes(placed_s, seen_s, cpu_end_s, gpu_end_s, freed_s, end_s)

    def _skip_idle_passes(self, cluster: Cluster, next_s: Floats, runs_to_list: Ints) -> Floats:
        """With no rate limit, a pass in which no job arrives, is seen or ends only adds time."""
        event_s = np.minimum(cluster.arrivals.next_s, cluster.finishes.next_s())
        for rule in cluster.rules:
            rule.after_placing(event_s)
        event_s[runs_to_list] = 0
        event_s[event_s == np.inf] = 0
        skip_to_s = np.maximum(next_s, multiple_from(event_s, self.tick_s))
        cluster.work_s = skip_to_s - self.tick_s
        return skip_to_s

    def _pass_reaching(
        self, work_s: Floats, run: Ints, passes: list[tuple[Floats, Floats]]
    ) -> Floats:
        """The time of the first pass by which jobs have progressed this far."""
        if not self.calls_per_s:
            return multiple_from(work_s, self.tick_s)
        pass_s, progress_s = np.array(passes).transpose(1, 2, 0)  # each [run, pass]
        run_of_pass = np.arange(len(pass_s)).repeat(len(passes))
        keys = _by_run(run_of_pass, just_after(progress_s.ravel()))
        return np.asarray(pass_s.take(keys.searchsorted(_by_run(run, work_s)), mode="clip"))


def _by_run(run: Ints, time_s: Floats) -> NDArray[np.complex128]:
    """A key that sorts by run, then time, so that one search serves every run.

    NumPy orders complex numbers by their real part, then their imaginary part.
    """
    key = run.astype(np.complex128)
    key.imag = time_s
    return key
