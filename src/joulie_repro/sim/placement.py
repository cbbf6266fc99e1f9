"""Where a job goes: Kubernetes' default scheduler, for one job of every run at a time."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, ranges, row_starts
from joulie_repro.sim.batch import CORES, Amounts
from joulie_repro.sim.cluster import Cluster

_CELLS_AT_ONCE = 200_000  # jobs × nodes, to bound the memory of testing a long queue
_LONG_QUEUE = 20  # jobs for each run
_UNFIT = -1.0


class Placement:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._batch = batch = cluster.batch
        self._cores = batch.nodes.cores[: batch.nodes_per_run]
        self._first_node = batch.runs * batch.nodes_per_run

    def has_cores_for(self, jobs: Ints) -> Bools:
        """A quick first test: whether each job's run has as many cores free, on all its nodes."""
        free = self._cluster.free[CORES].sum(axis=1)
        return np.asarray(
            self._batch.jobs.demand[CORES][jobs] <= free[self._batch.run_of_job[jobs]]
        )

    def with_room(self, jobs: Ints) -> Ints:
        """Those of the jobs that would fit now, each taken alone."""
        batch, cluster = self._batch, self._cluster
        if jobs.size > _LONG_QUEUE * batch.runs.size:
            most_free = cluster.free.max(axis=2).take(batch.run_of_job[jobs], axis=1)
            jobs = jobs[(cluster.need.take(jobs, axis=1) <= most_free).all(axis=0)]

        has_room = np.empty(jobs.size, dtype=bool)
        step = 1 + _CELLS_AT_ONCE // batch.nodes_per_run
        for first in range(0, jobs.size, step):
            some = jobs[first : first + step]
            _, fits = self._fit(some, batch.run_of_job[some])
            has_room[first : first + step] = fits.sum(axis=1) >= batch.jobs.width[some]
        return jobs[has_room]

    def place(self, jobs: Ints) -> Bools:
        """Give nodes to jobs of different runs, and say which of them found room."""
        batch = self._batch
        run = batch.run_of_job[jobs]
        left, fits = self._fit(jobs, run)
        if batch.has_wide_jobs:
            width = batch.jobs.width[jobs]
            enough: Bools = fits.sum(axis=1) >= width
            if not np.count_nonzero(enough):
                return enough
            fits &= enough[:, None]

        # Kubernetes' three terms add up to 99 plus the whole percentage of cores left free.
        score = left[CORES] / self._cores
        for rule in self._cluster.rules:
            rule.rescore(jobs, score)
        np.putmask(score, ~fits, _UNFIT)

        chosen, placed = _best(score, batch.jobs.tie_break[jobs])
        if batch.has_wide_jobs:
            width *= placed
            nodes = self._first_node[run].repeat(width) + _next_best(score, chosen, width)
        else:
            nodes = (self._first_node[run] + chosen)[placed]
        self._cluster.occupy(batch.allocations_of(jobs[placed]), nodes)
        return placed

    def _fit(self, jobs: Ints, run: Ints) -> tuple[Amounts, Bools]:
        """What each job would leave, `left[resource, job, node]`, and whether it fits there."""
        left = self._cluster.free.take(run, axis=1)
        left -= self._cluster.need.take(jobs, axis=1)[:, :, None]
        fits = left.min(axis=0) >= 0
        for rule in self._cluster.rules:
            rule.restrict(jobs, fits)
        return left, fits


def _best(score: Floats, tie_break: Floats) -> tuple[Ints, Bools]:
    """Of each row's m nodes with the best whole score, number floor(m·u), and whether it fits."""
    edges = np.arange(0, score.size + 1, score.shape[1])
    row_start = edges[:-1]
    best = np.floor(score.take(row_start + score.argmax(axis=1)))
    (tied,) = (score >= best[:, None]).ravel().nonzero()
    bounds = tied.searchsorted(edges)
    first = bounds[:-1]
    m = bounds[1:] - first
    return tied[first + (m * tie_break).astype(np.int64)] - row_start, best > _UNFIT


def _next_best(score: Floats, chosen: Ints, width: Ints) -> Ints:
    """Each job's `width` best nodes. Ties go to the chosen node, then to those that follow it."""
    from_chosen_on = np.arange(score.shape[1]) >= chosen[:, None]
    preference = 2 * np.floor(score) + from_chosen_on
    ranking: Ints = (-preference).argsort(axis=1, kind="stable")
    return ranking.take(ranges(row_starts(score), width))
