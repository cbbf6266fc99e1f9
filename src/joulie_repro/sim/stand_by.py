"""Keeping a long queue of like jobs, such as a job array, as cheap as a short one."""

from functools import cached_property

import numpy as np

from joulie_repro.arrays import Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.resources import CORES

_NO_JOB = -1
_ALIKE_JOBS_TRIED = 20


class StandBy:
    """Of many waiting jobs that ask for the same, only the first few need to be tried.

    Each of the others stands by behind one of them, until that one starts. No schedule changes.
    """

    def __init__(self, cluster: Cluster, position: Ints) -> None:
        self._cluster = cluster
        self._position = position  # of each job in the queue
        self._job_behind = np.full(position.size, _NO_JOB)
        self._is_in_use = False

    def take_from(self, waiting: Ints) -> Ints:
        """Let those of these jobs stand by that can, and return the rest."""
        ahead = self._alike_ahead[waiting]
        stands_by = (ahead != _NO_JOB) & ~self._cluster.is_placed(ahead)
        self._job_behind[ahead[stands_by]] = waiting[stands_by]
        self._is_in_use |= bool(stands_by.any())
        return np.asarray(waiting[~stands_by])

    def behind(self, jobs: Ints) -> Ints:
        """The jobs that stand by behind these."""
        if not self._is_in_use:
            return ragged.EMPTY
        behind = self._job_behind[jobs]
        return np.asarray(behind[behind != _NO_JOB])

    def cut_short(self, line: Ints) -> Ints:
        """End each run's line where it would be the turn of a job that is still standing by."""
        if not (standing_by := self.behind(line)).size:
            return line
        batch = self._cluster.batch
        end = np.full(batch.run_count, self._position.size)
        np.minimum.at(end, batch.run_of_job[standing_by], self._position[standing_by])
        return np.asarray(line[self._position[line] < end[batch.run_of_job[line]]])

    @cached_property
    def _alike_ahead(self) -> Ints:
        """The job behind which each may stand by. It is an earlier one that fits the same nodes."""
        batch, jobs = self._cluster.batch, self._cluster.batch.jobs
        request = [*batch.need, jobs.demand[CORES], jobs.width, jobs.pool, jobs.account]
        keys = [batch.run_of_job, batch.avoids_eco, *request]
        return ragged.earlier_alike(keys, distance=_ALIKE_JOBS_TRIED)
