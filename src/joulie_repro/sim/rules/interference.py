"""What CPU jobs and GPU jobs cost each other when they share a node."""

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.sim.batch import GPUS
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.rules.base import Rule


class Interference(Rule):
    """While a node holds both kinds of job, all of its jobs lose a share of their speed."""

    watches_finishes = True

    def __init__(self, cluster: Cluster, loss: float) -> None:
        super().__init__(cluster)
        batch = cluster.batch
        self._loss = loss
        self._has_gpus = np.sign(batch.jobs.demand[GPUS])[batch.job_of_allocation]
        self._job_count = np.zeros((2, cluster.capped.size), dtype=np.int64)  # [has GPUs, node]
        self._mixed = np.zeros(cluster.capped.size, dtype=bool)

    def held(self, allocations: Ints, sign: int) -> None:
        cells = self._has_gpus[allocations], self.cluster.node[allocations]
        np.add.at(self._job_count, cells, sign)

    def slow(self, nodes: Ints, speed: Floats) -> None:
        speed *= 1 - self._loss * self._mixed[nodes]

    def after_placing(self, next_s: Floats) -> None:
        (changed,) = (self._job_count.all(axis=0) != self._mixed).nonzero()
        if changed.size:
            self._mixed[changed] ^= True
            self.cluster.retime(changed)
