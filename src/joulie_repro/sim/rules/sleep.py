"""Baseline D: pack jobs onto few nodes, and let idle nodes sleep."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, rank_in_group
from joulie_repro.sim.batch import CORES
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.rules.base import Rule
from joulie_repro.sim.timing import just_after


class PackAndSleep(Rule):
    """Nodes start awake. A job that fits only a sleeping node takes it, and waits for it."""

    watches_finishes = True

    def __init__(self, cluster: Cluster, after_idle_s: float, wake_s: float, spares: int) -> None:
        super().__init__(cluster)
        self._after_idle_s = after_idle_s
        self._wake_s = wake_s
        self._all_cores = cluster.free[CORES].copy()
        shape = self._all_cores.shape
        self._asleep = np.zeros(shape, dtype=bool)
        self._awake_from_s = np.zeros(shape)
        self._idle_since_s = np.zeros(shape)
        self._family = cluster.batch.nodes.family[: shape[1]]
        self._spare_positions = np.flatnonzero(rank_in_group(np.sort(self._family)) < spares)

    def rescore(self, jobs: Ints, score: Floats) -> None:
        """Prefer a node that is awake, then one that is waking; a busy one; then the fullest."""
        run = self.cluster.batch.run_of_job[jobs]
        powered = ~self._asleep[run]
        awake = powered & (self._awake_from_s[run] <= self.cluster.now_s[run, None])
        busy = self.cluster.free[CORES, run] < self._all_cores[run]
        score[:] = 800 * awake + 400 * powered + 200 * busy + (100 - score)

    def delay(self, jobs: Ints, start_s: Floats) -> None:
        batch = self.cluster.batch
        self._wake(~self._idle())
        nodes = self.cluster.node[batch.allocations_of(jobs)]
        awake_s = batch.over_nodes(np.maximum, self._awake_from_s.take(nodes), jobs)
        np.maximum(start_s, awake_s, out=start_s)

    def after_placing(self, next_s: Floats) -> None:
        now_s = self.cluster.now_s[:, None]
        idle = self._idle()
        spare = self._spares(idle)
        self._wake(spare)

        since_s = np.maximum(np.minimum(self._idle_since_s, now_s), self._awake_from_s)
        self._idle_since_s = np.where(idle, since_s, np.inf)
        sleep_s = np.where(spare | self._asleep, np.inf, self._idle_since_s + self._after_idle_s)
        due = sleep_s <= just_after(now_s)
        self._switch(due)
        sleep_s[due] = np.inf
        np.minimum(next_s, sleep_s.min(axis=1), out=next_s)

    def _idle(self) -> Bools:
        return np.asarray(self.cluster.free[CORES] == self._all_cores)

    def _spares(self, idle: Bools) -> Bools:
        """The first idle nodes of each family, taking those that are powered before the others."""
        unsuitability = self._asleep + 2 * ~idle
        ranking = (3 * self._family + unsuitability).argsort(axis=1, kind="stable")
        spare = np.zeros_like(idle)
        spare[self.cluster.batch.runs[:, None], ranking[:, self._spare_positions]] = True
        return spare & idle

    def _wake(self, needed: Bools) -> None:
        waking = needed & self._asleep
        np.copyto(self._awake_from_s, self.cluster.now_s[:, None] + self._wake_s, where=waking)
        self._switch(waking)

    def _switch(self, nodes: Bools) -> None:
        if np.count_nonzero(nodes):
            self._asleep ^= nodes
            self.cluster.journal.switch_sleep(np.flatnonzero(nodes), self.cluster.now_s)
