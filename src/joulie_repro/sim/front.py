"""The front of a long queue, which is all that backfilling looks at."""

import numpy as np

from joulie_repro.arrays import Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.cluster import Cluster


class Front:
    """The waiting jobs that are looked at, so that a long queue costs no more than a short one.

    They are the oldest `size` jobs of each *lane*. A lane is the jobs of a run that have the same
    pool and account, so that a crowded Slurm partition cannot hide the jobs of another.
    """

    def __init__(self, batch: Batch, size: int) -> None:
        self.jobs = ragged.EMPTY  # sorted, and so by run and then by arrival
        self.is_untried = np.zeros(batch.run_of_job.size, dtype=bool)  # since it entered the front
        self.has_untried = False
        lanes = batch.run_count, len(batch.site.pools), batch.site.account_limits.size
        lane = np.ravel_multi_index((batch.run_of_job, batch.jobs.pool, batch.jobs.account), lanes)
        _, self._lane, jobs_in_lane = np.unique(lane, return_inverse=True, return_counts=True)
        self._by_lane = self._lane.argsort(kind="stable")
        self._next = ragged.starts(jobs_in_lane)  # each lane's next job, in `_by_lane`
        self._behind = np.zeros_like(jobs_in_lane)  # how many of its jobs wait behind the front
        self._vacancies = np.full_like(jobs_in_lane, size)

    def add(self, arrived: Ints) -> None:
        np.add.at(self._behind, self._lane[arrived], 1)
        self._fill()

    def drop_placed(self, cluster: Cluster) -> None:
        placed = cluster.is_placed(self.jobs)
        np.add.at(self._vacancies, self._lane[self.jobs[placed]], 1)
        self.jobs = self.jobs[~placed]
        self._fill()

    def mark_as_tried(self) -> None:
        if self.has_untried:
            self.is_untried[self.jobs], self.has_untried = False, False

    def _fill(self) -> None:
        count = np.minimum(self._behind, self._vacancies)
        if np.count_nonzero(count):
            entering = self._by_lane[ragged.ranges(self._next, count)]
            self.is_untried[entering], self.has_untried = True, True
            self.jobs = np.concatenate([self.jobs, entering])
            self.jobs.sort(kind="stable")
            self._next += count
            self._behind -= count
            self._vacancies -= count
