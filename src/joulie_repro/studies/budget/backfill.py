"""EASY backfilling, and the power-budget-guided scheduler, which differs only in its gears.

Jobs start in order while they fit. The first that does not is promised the earliest start, in
processors and in power, and a later job starts only if it does not delay that promise.
"""

import math
from functools import cached_property, partial

from joulie_repro.slowdown import SHORTEST_RUN_S
from joulie_repro.studies.budget.gears import Gear
from joulie_repro.studies.budget.machine import Job
from joulie_repro.studies.budget.scheduler import Scheduler
from joulie_repro.studies.budget.waiting import Need, Needs

_NO_SLOWDOWN = 1.0  # no bounded slowdown is under this threshold


class Easy(Scheduler):
    """Every job runs at its highest gear, since no slowdown is accepted."""

    def start_jobs(self) -> None:
        while (oldest := self.waiting.oldest()) and self._try(oldest):
            pass
        if oldest is None or len(self.waiting.jobs) == 1 or self.machine.is_full():
            return
        if not self._needs[self.threshold()].may_be_met():
            return
        # Its gear is chosen only when it starts, so keep power for the highest.
        self.machine.reserve(oldest, oldest.gears[-1])
        last = oldest.number
        while (found := self._needs[self.threshold()].met(after=last, count=1)).size:
            last = found.item(0)
            self._try(self.waiting.jobs[last])

    def threshold(self) -> float:
        """A job takes the lowest gear that keeps its predicted bounded slowdown under this."""
        return _NO_SLOWDOWN

    def _try(self, job: Job) -> bool:
        gear, _ = self._choose_gear(self.threshold(), job)
        return self.try_to_start(job, gear)

    def _choose_gear(self, threshold: float, job: Job) -> tuple[Gear, float]:
        """The gear, and the time at which the job will have waited too long to take it."""
        deadline_s = job.submit_s + threshold * max(SHORTEST_RUN_S, job.requested_s)
        # No lower gear can meet a deadline that the top gear would miss.
        if threshold > _NO_SLOWDOWN and self.machine.now_s < deadline_s - job.requested_s:
            for gear in job.gears[:-1]:
                if self.machine.now_s < (too_late_s := deadline_s - job.length_s(gear)):
                    return gear, too_late_s
        return job.gears[-1], math.inf

    def _need(self, threshold: float, job: Job) -> Need:
        gear, until_s = self._choose_gear(threshold, job)
        return Need(job.width, job.width * gear.power, job.length_s(gear), until_s)

    @cached_property
    def _needs(self) -> dict[float, Needs]:
        """What the waiting jobs need under each threshold."""
        thresholds = [_NO_SLOWDOWN, *(step for _, step in self.assumptions.guided_thresholds)]
        return {
            threshold: Needs(self.machine, self.waiting, partial(self._need, threshold))
            for threshold in thresholds
        }


class Guided(Easy):
    """The threshold rises with the power being drawn just before a job starts.

    The idea is from Etinski, Corbalan, Labarta and Valero (IGCC 2010).
    """

    def threshold(self) -> float:
        limit = self.machine.power_limit
        drawn_share = (limit - self.machine.free_power) / limit
        for share, threshold in reversed(self.assumptions.guided_thresholds):
            if drawn_share >= share:
                return threshold
        return _NO_SLOWDOWN
