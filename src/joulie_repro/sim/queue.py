"""Which waiting jobs are tried, and in which order."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np

from joulie_repro.arrays import Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.placement import Restriction, would_fit

_NO_JOB = -1
_NO_ROOM = -1
_LONG_QUEUE = 100  # jobs for each run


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
    """Jobs are tried in order, and one that does not fit is skipped."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._batch = batch = cluster.batch
        self._waiting = ragged.EMPTY
        # Of the nodes on offer in each run: the most that any has free, and whether any is not eco.
        self._most_free = np.full((len(batch.need), batch.run_count), _NO_ROOM, dtype=np.int32)
        self._offers_performance = np.zeros(batch.run_count, dtype=bool)
        self._has_offers = False
        # In a long queue, only the first of the jobs that ask for the same is in `_waiting`.
        # The others stand in a chain behind it, since they cannot fit if it does not.
        self._behind = np.full(batch.run_of_job.size, _NO_JOB)

    def offer(self, nodes: Ints) -> None:
        if not self._waiting.size or not nodes.size:
            return
        run = self._batch.run_of_node(nodes)
        for most_free, free in zip(self._most_free, self._cluster.free, strict=True):
            np.maximum.at(most_free, run, free.take(nodes))
        self._offers_performance[run[~self._cluster.eco.take(nodes)]] = True
        self._has_offers = True

    def lines(self, arrived: Ints) -> Iterator[Line]:
        cluster = self._cluster
        line = self._in_order(np.concatenate([self._worth_retrying(), arrived]))
        while line.size:
            yield Line(self._up_to_first_chain(line))
            started = cluster.has_started(line)
            next_in_chain = self._behind[line[started]]
            line = np.concatenate([line[~started], next_in_chain[next_in_chain != _NO_JOB]])
            if line.size:
                # Room only shrinks during an instant, so a job that does not fit now goes to wait.
                fits = would_fit(cluster, line)
                self._wait(line[~fits])
                line = self._in_order(line[fits])

    def _in_order(self, jobs: Ints) -> Ints:
        """Sorted by run, and then by arrival."""
        return np.sort(jobs)

    def _worth_retrying(self) -> Ints:
        """Take out the waiting jobs that may fit a node on offer. No other node can take them."""
        if not self._has_offers:
            return ragged.EMPTY
        batch, waiting = self._batch, self._waiting
        run = batch.run_of_job[waiting]
        need, most_free = batch.need.take(waiting, axis=1), self._most_free.take(run, axis=1)
        may_fit = (need <= most_free).all(axis=0)
        may_fit &= self._offers_performance[run] | ~batch.avoids_eco[waiting]
        self._most_free.fill(_NO_ROOM)
        self._offers_performance.fill(False)
        self._has_offers = False
        self._waiting = waiting[~may_fit]
        return np.asarray(waiting[may_fit])

    def _wait(self, jobs: Ints) -> None:
        if self._waiting.size + jobs.size > _LONG_QUEUE * self._batch.run_count:
            ahead = self._previous_alike[jobs]
            joins_chain = (ahead != _NO_JOB) & ~self._cluster.has_started(ahead)
            self._behind[ahead[joins_chain]] = jobs[joins_chain]
            jobs = jobs[~joins_chain]
        self._waiting = np.concatenate([self._waiting, jobs])

    def _up_to_first_chain(self, line: Ints) -> Ints:
        """Cut each run's line after a job with a chain, whose next job may be the next in order."""
        has_chain = self._behind[line] != _NO_JOB
        if not has_chain.any():
            return line
        chains_ahead = ragged.running_totals(has_chain, self._batch.run_of_job[line]) - has_chain
        return np.asarray(line[chains_ahead == 0])

    @cached_property
    def _previous_alike(self) -> Ints:
        """For each job, the one before it in its run that fits exactly where it does."""
        batch, jobs = self._batch, self._batch.jobs
        request = [*jobs.demand, jobs.pool, jobs.account, batch.avoids_eco]
        varying = [key for key in request if key.min() < key.max()]
        return ragged.previous_alike(np.array([*varying, batch.run_of_job]))
