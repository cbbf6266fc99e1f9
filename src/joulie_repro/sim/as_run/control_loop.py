"""The harness's control loop: a clock of passes, whose API calls may be rate limited."""

from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import JobTimes
from joulie_repro.sim.scheduler import Scheduler
from joulie_repro.sim.timing import just_after, multiple_after, multiple_from

BURST = 10  # calls that the Kubernetes client makes at once before it spaces them out
DEADLINE_S = 10.0  # of each pass, for submitting and for listing


class RateLimit:
    """A token bucket: once the burst is spent, calls are 1/R apart."""

    def __init__(self, calls_per_s: float | None, run_count: int) -> None:
        self._gap_s = 1 / calls_per_s if calls_per_s else 0.0
        self._refilled_s = np.full(run_count, -np.inf)

    def calls_possible(self, now_s: Floats, deadline_s: Floats) -> Floats | float:
        if not self._gap_s:
            return np.inf
        time_s = just_after(deadline_s) - np.maximum(self._refilled_s, now_s)
        calls: Floats = np.floor(time_s / self._gap_s) + BURST
        return calls.clip(min=0)

    def call(self, count: Ints, now_s: Floats) -> Floats:
        """Make `count` calls in a row, and return the time of the last."""
        if not self._gap_s:
            return now_s
        self._refilled_s = np.maximum(self._refilled_s, now_s) + count * self._gap_s
        return np.where(count > 0, np.maximum(now_s, self._refilled_s - BURST * self._gap_s), now_s)


@dataclass(frozen=True)
class ControlLoop:
    """Jobs progress only in a pass that lists them, so their progress can fall behind the clock."""

    tick_s: float
    calls_per_s: float | None

    def __call__(self, scheduler: Scheduler) -> JobTimes:
        cluster, batch = scheduler.cluster, scheduler.cluster.batch
        run_of_job = batch.run_of_job
        api = RateLimit(self.calls_per_s, batch.run_count)
        placed_s, seen_s, freed_s, end_s = np.full((4, run_of_job.size), np.inf)
        unseen = ragged.EMPTY
        passes = []

        def per_run(jobs: Ints) -> Ints:
            return np.bincount(run_of_job[jobs], minlength=batch.run_count)

        def place(arrived: Ints) -> Ints:
            jobs = scheduler.start_jobs(arrived)
            placed_s[jobs] = cluster.now_s[run_of_job[jobs]]
            return jobs

        # Each run's pass starts at `pass_s`, and stands for the `step_s` since its last pass.
        pass_s, step_s, progress_s = np.zeros((3, batch.run_count))
        is_live = np.ones(batch.run_count, dtype=bool)
        while np.count_nonzero(is_live):
            scheduler.advance(pass_s, progress_s)
            scheduler.apply_policies()
            deadline_s = pass_s + DEADLINE_S

            # Submit the jobs that have arrived, one call each.
            arrived = scheduler.take_arrivals(most=api.calls_possible(pass_s, deadline_s))
            now_s = api.call(per_run(arrived), pass_s)
            unseen = np.concatenate([unseen, place(arrived)])

            # List the pods, with one call. The placed jobs are now seen, and make progress.
            lists = is_live & (api.calls_possible(now_s, deadline_s) >= 1)
            now_s = api.call(lists.astype(int), now_s)
            is_seen = lists[run_of_job[unseen]]
            seen_s[unseen[is_seen]] = pass_s[run_of_job[unseen[is_seen]]]
            progress_s = progress_s + step_s * lists
            scheduler.advance(pass_s, progress_s)

            # Remove the finished jobs, one call each, and place others in their room.
            finished = scheduler.finish_jobs(np.where(lists, just_after(progress_s), -np.inf))
            now_s = api.call(per_run(finished), now_s)
            run = run_of_job[finished]
            freed_s[finished], end_s[finished] = pass_s[run], now_s[run]
            unseen = np.concatenate([unseen[~is_seen], place(ragged.EMPTY)])

            next_s = np.maximum(now_s, multiple_after(pass_s, self.tick_s))
            step_s = next_s - pass_s
            if self.calls_per_s:
                passes.append((pass_s, progress_s))
            else:
                next_s = self._skip_idle_passes(scheduler, next_s, run_of_job[unseen])
                progress_s = next_s - self.tick_s
            is_live = cluster.finished_count < batch.job_count
            pass_s = np.where(is_live, next_s, pass_s)

        part_ends_s = self._passes_reaching(
            np.array([cluster.cpu_end_s, cluster.gpu_end_s]), batch, passes
        )
        cpu_end_s, gpu_end_s = part_ends_s.clip(seen_s, freed_s)
        return JobTimes(placed_s, seen_s, cpu_end_s, gpu_end_s, freed_s, end_s)

    def _skip_idle_passes(self, scheduler: Scheduler, next_s: Floats, must_list: Ints) -> Floats:
        """With no rate limit, a pass in which no job arrives, is seen or ends only adds time."""
        event_s = np.minimum(scheduler.next_decision_s(), scheduler.cluster.finishes.next_s())
        event_s[must_list] = 0
        event_s[event_s == np.inf] = 0
        return np.maximum(next_s, multiple_from(event_s, self.tick_s))

    def _passes_reaching(
        self, wanted_s: Floats, batch: Batch, passes: list[tuple[Floats, Floats]]
    ) -> Floats:
        """For `wanted_s[part, job]`, the time of the first pass by which jobs had got that far."""
        if not self.calls_per_s:
            return multiple_from(wanted_s, self.tick_s)
        pass_s, progress_s = np.array(passes).transpose(1, 2, 0)  # each is [run, pass]
        reached_s = []
        for run, wanted in enumerate(np.split(wanted_s, batch.first_job[1:], axis=1)):
            first_pass = just_after(progress_s[run]).searchsorted(wanted)
            reached_s.append(pass_s[run, np.minimum(first_pass, len(passes) - 1)])
        return np.concatenate(reached_s, axis=1)
