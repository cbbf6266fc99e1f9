"""Baseline D: pack jobs onto few nodes, and let idle nodes sleep."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, rank_in_group, row_minima, row_starts
from joulie_repro.sim.batch import CORES
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.rules.base import Rule


class PackAndSleep(Rule):
    """Nodes start awake. A job that fits only a sleeping node takes it, and waits for it."""

    watches_finishes = True

    def __init__(self, cluster: Cluster, after_idle_s: float, wake_s: float, spares: int) -> None:
        super().__init__(cluster)
        self._after_idle_s = after_idle_s
        self._wake_s = wake_s
        shape = cluster.free[CORES].shape
        self._all_cores = cluster.free[CORES, 0].copy()
        self._awake_from_s = np.zeros(shape)  # infinite while a node is asleep
        self._idle_since_s = np.zeros(shape)
        self._next_s = np.zeros(shape[0])
        self._nodes_changed = False

        # With each run's nodes sorted by family, the spares are the first of each.
        self._family = cluster.batch.nodes.family[: shape[1]]
        (self._spare_places,) = (rank_in_group(np.sort(self._family)) < spares).nonzero()
        self._first_node = row_starts(self._awake_from_s)[:, None]

    def rescore(self, jobs: Ints, score: Floats) -> None:
        """Prefer a node that is awake, then one that is waking; a busy one; then the fullest."""
        cluster = self.cluster
        run = cluster.batch.run_of_job[jobs]
        awake_from_s = self._awake_from_s.take(run, axis=0)
        busy = cluster.free[CORES].take(run, axis=0) < self._all_cores
        np.subtract(100, score, out=score)
        score[busy] += 200
        score[awake_from_s < np.inf] += 400
        score[awake_from_s <= cluster.now_s[run][:, None]] += 400

    def delay(self, jobs: Ints, start_s: Floats) -> None:
        batch = self.cluster.batch
        nodes = self.cluster.node[batch.allocations_of(jobs)]
        self._wake(nodes)
        awake_s = batch.over_nodes(np.maximum, self._awake_from_s.take(nodes), jobs)
        np.maximum(start_s, awake_s, out=start_s)

    def held(self, allocations: Ints, sign: int) -> None:
        self._nodes_changed = True

    def after_placing(self, next_s: Floats) -> None:
        if self._nodes_changed or np.count_nonzero(self._next_s <= self.cluster.instant_end_s):
            self._next_s = self._sleep_and_wake()
            self._nodes_changed = False
        np.minimum(next_s, self._next_s, out=next_s)

    def _sleep_and_wake(self) -> Floats:
        """Keep the spares awake and let the others sleep. Return when the next one will."""
        cluster = self.cluster
        busy = cluster.free[CORES] < self._all_cores
        spares = self._spares(busy)
        self._wake(spares)

        since_s = np.minimum(self._idle_since_s, cluster.now_s[:, None])
        since_s[busy] = np.inf
        self._idle_since_s = np.maximum(since_s, self._awake_from_s)
        sleep_s = self._idle_since_s + self._after_idle_s
        sleep_s.put(spares, np.inf)

        (due,) = (sleep_s <= cluster.instant_end_s[:, None]).ravel().nonzero()
        if due.size:
            self._awake_from_s.put(due, np.inf)
            cluster.journal.switch_sleep(due, cluster.now_s)
            sleep_s.put(due, np.inf)
        return row_minima(sleep_s)

    def _spares(self, busy: Bools) -> Ints:
        """The first idle nodes of each family, taking those that are not asleep before the rest.

        Where a family has too few idle nodes, busy ones make up the number, to no effect.
        """
        unsuitability = np.where(busy, 2, self._awake_from_s == np.inf)
        ranking = (3 * self._family + unsuitability).argsort(axis=1, kind="stable")
        return np.ravel(self._first_node + ranking.take(self._spare_places, axis=1))

    def _wake(self, nodes: Ints) -> None:
        cluster = self.cluster
        asleep = nodes[self._awake_from_s.take(nodes) == np.inf]
        if asleep.size:
            asleep = np.unique(asleep)
            run = asleep // cluster.batch.nodes_per_run
            self._awake_from_s.put(asleep, cluster.now_s[run] + self._wake_s)
            cluster.journal.switch_sleep(asleep, cluster.now_s)
