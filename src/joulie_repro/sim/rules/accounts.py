"""Limits on what an account's running jobs hold, in cores or in performance units."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim.batch import CORES
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.rules.base import Rule

_ROUNDING = 1e-6


class AccountLimits(Rule):
    """A job may take a node only if its account could afford all of the job's cores there."""

    def __init__(self, cluster: Cluster, limits: Floats) -> None:
        super().__init__(cluster)
        batch = cluster.batch
        self._accounts_per_run = limits.size
        self._left = np.tile(limits + _ROUNDING, batch.runs.size)
        self._account = batch.run_of_job * limits.size + batch.jobs.account
        self._cores = batch.jobs.demand[CORES] / 100
        self._cost = batch.nodes.limit_per_core[: batch.nodes_per_run]

    def eligible(self, jobs: Ints) -> Ints:
        return np.asarray(jobs[self._cost.min() <= self._left_per_core(jobs)])

    def restrict(self, jobs: Ints, fits: Bools) -> None:
        fits &= self._cost <= self._left_per_core(jobs)[:, None]

    def held(self, allocations: Ints, sign: int) -> None:
        cluster = self.cluster
        cores = cluster.share[CORES, allocations] / 100
        cost = cores * cluster.batch.nodes.limit_per_core[cluster.node[allocations]]
        account = self._account[cluster.batch.job_of_allocation[allocations]]
        np.subtract.at(self._left, account, sign * cost)
        if sign < 0:
            # The account's waiting jobs may now be able to afford any node of the run.
            runs = np.unique(account // self._accounts_per_run)
            cluster.offer(cluster.batch.nodes_of(runs).ravel())

    def _left_per_core(self, jobs: Ints) -> Floats:
        return np.asarray(self._left[self._account[jobs]] / self._cores[jobs])
