"""Which waiting jobs are tried, and in which order."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np

from joulie_repro.arrays import Bools, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.placement import Restriction, would_fit
from joulie_repro.sim.stand_by import StandBy

_LONG_QUEUE = 30  # jobs for each run


class Line(NamedTuple):
    """Jobs to start, ordered by run. In each run they start in turn, until one does not fit."""

    jobs: Ints
    restriction: Restriction | None = None


class Queue(Protocol):
    def offer(self, nodes: Ints) -> None:
        """Hear that these nodes may now take a job that they could not take before."""

    def lines(self, arrived: Ints) -> Iterator[Line]:
        """The lines to start at this instant. Each is started before the next is asked for."""


class SkipQueue:
    """Jobs are tried in order, and one that does not fit is skipped.

    The order is that of arrival, unless `order` lists the batch's jobs in another, run by run.
    """

    def __init__(self, cluster: Cluster, order: Ints | None = None) -> None:
        self._cluster = cluster
        self._batch = batch = cluster.batch
        self._order = np.arange(batch.run_of_job.size) if order is None else order
        self._position = ragged.inverse(self._order)
        self._waiting = ragged.EMPTY
        self._stand_by = StandBy(cluster, self._position)  # it does nothing in a short queue
        self._offered: list[Ints] = []

    def offer(self, nodes: Ints) -> None:
        if nodes.size and self._waiting.size:
            is_wanted = self._cluster.waiting_count()[self._batch.run_of_node(nodes)] > 0
            if np.count_nonzero(is_wanted):
                self._offered.append(nodes[is_wanted])

    def lines(self, arrived: Ints) -> Iterator[Line]:
        line = np.concatenate([self._worth_retrying(), arrived])
        while line.size:
            positions = self._position[line]
            positions.sort(kind="stable")  # quick on a line that is mostly in order
            line = self._order[positions]
            yield Line(self._stand_by.cut_short(line))
            # Each run's line has stopped at its first job that did not fit. The jobs that still fit
            # form the next line. The others are thus skipped, and wait until `offer` reports room.
            placed = self._cluster.is_placed(line)
            called_up = self._stand_by.behind(line[placed])
            line = self._fit_or_wait(np.concatenate([line[~placed], called_up]))

    def _worth_retrying(self) -> Ints:
        """Take out the waiting jobs that may fit a node on offer. No other node can take them."""
        if not self._offered:
            return ragged.EMPTY
        jobs, may_fit = self._waiting, self._may_fit(self._waiting, np.concatenate(self._offered))
        self._waiting, self._offered = jobs[~may_fit], []
        return np.asarray(jobs[may_fit])

    def _fit_or_wait(self, jobs: Ints) -> Ints:
        """Return the jobs that still fit. The others wait, as room only shrinks in an instant."""
        if not jobs.size:
            return jobs
        cluster, batch = self._cluster, self._batch
        if jobs.size > _LONG_QUEUE * batch.run_count:
            fits = self._may_fit(jobs, np.arange(cluster.eco.size))
            fits[fits] = would_fit(cluster, jobs[fits])
        else:
            fits = would_fit(cluster, jobs)

        waiting = jobs[~fits]
        if waiting.size > _LONG_QUEUE * batch.run_count:
            waiting = self._stand_by.take_from(waiting)
        self._waiting = np.concatenate([self._waiting, waiting])
        return np.asarray(jobs[fits])

    def _may_fit(self, jobs: Ints, nodes: Ints) -> Bools:
        """A quick first test, against the most that any of these nodes has free in each run."""
        cluster, batch = self._cluster, self._batch
        most_free = cluster.most_free(nodes)
        performance_nodes = nodes[~cluster.eco.take(nodes)]
        has_performance_node = ragged.mask_of(batch.run_of_node(performance_nodes), batch.run_count)

        run = batch.run_of_job[jobs]
        has_room = (batch.need.take(jobs, axis=1) <= most_free.take(run, axis=1)).all(axis=0)
        return np.asarray(has_room & (has_performance_node[run] | ~batch.avoids_eco[jobs]))
