"""Baseline D's decisions: pack jobs onto few nodes, and let idle nodes sleep.

Nodes start awake. A job that fits only a sleeping node takes it, and waits while it wakes.
"""

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.ragged import AnyArray


def packing_preferences(cluster: Cluster, run: Ints, percent_free: AnyArray) -> list[AnyArray]:
    """Prefer a node that is awake, then one that is waking; then a busy one; then the fullest.

    In a run that does not sleep, every node is awake, and the emptiest is preferred as usual.
    """
    packs = cluster.batch.runs.sleeps[run][:, None]
    awake_from_s = cluster.awake_from_s.take(run, axis=0)
    is_awake = awake_from_s <= cluster.now_s[run][:, None]
    readiness = np.add(is_awake, awake_from_s < np.inf, dtype=np.int8)  # 0 is asleep, 1 waking
    is_busy = packs & cluster.is_busy(run)
    score = np.where(packs, 100 - percent_free, percent_free).astype(np.int8)
    return [readiness, is_busy, score]


def ready_s(cluster: Cluster, run: Ints) -> Floats:
    """`[run, node]`: when a job that is placed now could start on each node."""
    now_s, awake_from_s = cluster.now_s[run], cluster.awake_from_s.take(run, axis=0)
    woken_now_s = now_s + cluster.batch.runs.wake_s[run]
    return np.minimum(np.maximum(awake_from_s, now_s[:, None]), woken_now_s[:, None])


class SleepRule:
    """Which nodes stay awake as spares, and when the other idle ones fall asleep."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        batch = cluster.batch
        self.runs = ragged.positions(batch.runs.sleeps)
        self.nodes = batch.nodes_of(self.runs)
        self._after_idle_s = batch.runs.after_idle_s[self.runs, None]
        self._family = batch.nodes.family[self.nodes]
        # When a run's nodes are sorted by family, the spares are the first few of each family.
        place_in_family = ragged.rank(np.sort(batch.nodes.family[: batch.nodes_per_run]))
        is_spare_place = place_in_family < batch.runs.spare_nodes[self.runs, None]
        self._spare_places = ragged.positions(is_spare_place)
        self._spare_row_starts = self._spare_places - self._spare_places % batch.nodes_per_run

    def decide(self) -> tuple[Ints, Floats]:
        """The spares, and `[run, node]`: when each other node is to sleep, or else infinity."""
        cluster = self._cluster
        is_busy = cluster.is_busy(self.runs)
        awake_from_s = cluster.awake_from_s.take(self.runs, axis=0)

        # Choose the idle nodes that are not asleep, and then the sleeping ones. If a family has too
        # few of both, a busy node is chosen, which changes nothing.
        by_suitability = np.lexsort((awake_from_s == np.inf, is_busy, self._family), axis=1)
        # The sort numbers the nodes within each run. `spares` counts through `self.nodes` instead.
        spares = self._spare_row_starts + by_suitability.take(self._spare_places)

        idle_since_s = np.maximum(cluster.last_finish_s.take(self.runs, axis=0), awake_from_s)
        sleep_s = np.maximum(idle_since_s + self._after_idle_s, cluster.now_s[self.runs][:, None])
        np.putmask(sleep_s, is_busy, np.inf)
        sleep_s.put(spares, np.inf)
        return self.nodes.take(spares), sleep_s
