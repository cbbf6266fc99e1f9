"""Where a job goes: Kubernetes' default scheduler, for one job of every run at a time."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, ranges
from joulie_repro.sim.batch import CORES, Amounts
from joulie_repro.sim.cluster import Cluster

_CELLS_AT_ONCE = 200_000  # jobs × nodes, to bound the memory of testing a long queue


class Placement:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._batch = batch = cluster.batch
        self._cores = batch.nodes.cores.reshape(batch.runs.size, -1)
        self._total_cores = batch.jobs.demand[CORES]
        self._first_node = batch.runs * batch.nodes_per_run

    def with_room(self, jobs: Ints) -> Ints:
        """Those of the jobs that would fit now, each taken alone."""
        # In a long queue, most jobs want more cores than are free; that is quick to see.
        free = self._cluster.free[CORES]
        need = self._cluster.need[CORES, jobs]
        run = self._batch.run_of_job[jobs]
        jobs = jobs[
            (need <= free.max(axis=1)[run]) & (self._total_cores[jobs] <= free.sum(axis=1)[run])
        ]

        has_room = np.empty(jobs.size, dtype=bool)
        step = 1 + _CELLS_AT_ONCE // self._batch.nodes_per_run
        for first in range(0, jobs.size, step):
            some = jobs[first : first + step]
            _, fits = self._fit(some, self._batch.run_of_job[some])
            has_room[first : first + step] = self._enough(some, fits)
        return jobs[has_room]

    def place(self, jobs: Ints) -> Bools:
        """Give nodes to jobs of different runs, and say which of them found room."""
        run = self._batch.run_of_job[jobs]
        left, fits = self._fit(jobs, run)
        placed = self._enough(jobs, fits)
        if np.count_nonzero(placed) < jobs.size:
            jobs, run, left, fits = jobs[placed], run[placed], left[:, placed], fits[placed]
            if not jobs.size:
                return placed

        # Kubernetes' three terms add up to 99 plus the whole percentage of cores left free.
        score = left[CORES] / self._cores.take(run, axis=0)
        for rule in self._cluster.rules:
            rule.rescore(jobs, score)
        score[~fits] = -1

        chosen = _best(score, self._batch.jobs.tie_break[jobs])
        nodes = self._first_node[run] + chosen
        if self._batch.has_wide_jobs:
            width = self._batch.jobs.width[jobs]
            nodes = self._first_node[run].repeat(width) + _next_best(score, chosen, width)
        self._cluster.occupy(self._batch.allocations_of(jobs), nodes)
        return placed

    def _fit(self, jobs: Ints, run: Ints) -> tuple[Amounts, Bools]:
        """What each job would leave, `left[resource, job, node]`, and whether it fits there."""
        left = self._cluster.free.take(run, axis=1)
        left -= self._cluster.need.take(jobs, axis=1)[:, :, None]
        fits = left.min(axis=0) >= 0
        for rule in self._cluster.rules:
            rule.restrict(jobs, fits)
        return left, fits

    def _enough(self, jobs: Ints, fits: Bools) -> Bools:
        if self._batch.has_wide_jobs:
            return np.asarray(fits.sum(axis=1) >= self._batch.jobs.width[jobs])
        return np.asarray(fits.any(axis=1))


def _best(score: Floats, tie_break: Floats) -> Ints:
    """Of each row's m nodes with the best whole score, number floor(m·u)."""
    node_count = score.shape[1]
    (tied,) = (score >= np.floor(score.max(axis=1, keepdims=True))).ravel().nonzero()
    bounds = tied.searchsorted(np.arange(0, score.size + 1, node_count))
    first = bounds[:-1]
    m = bounds[1:] - first
    return np.asarray(tied[first + (m * tie_break).astype(np.int64)] % node_count)


def _next_best(score: Floats, chosen: Ints, width: Ints) -> Ints:
    """Each job's `width` best nodes. Ties go to the chosen node, then to those that follow it."""
    node_count = score.shape[1]
    distance = (np.arange(node_count) - chosen[:, None]) % node_count
    ranking = (distance - node_count * np.floor(score)).argsort(axis=1)
    return ranking.take(ranges(np.arange(0, score.size, node_count), width))
