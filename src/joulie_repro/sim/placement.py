"""Where a job goes: which nodes it may take, which of those have room, and which it prefers."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Bools, Ints
from joulie_repro.sim import ragged, sleep
from joulie_repro.sim.cluster import Cluster
from joulie_repro.sim.ragged import AnyArray
from joulie_repro.sim.resources import CORES, UNITS_PER_CORE

# From some jobs and `fits[job, node]`, the nodes that are left to them. A reservation is one.
Restriction = Callable[[Ints, Bools], Bools]

_CELLS_AT_ONCE = 200_000  # jobs × nodes, which bounds the memory of testing a long queue
_ACCOUNT_ROUNDING = 1e-6


class Placement(NamedTuple):
    found: Bools  # whether each job found room
    nodes: Ints  # a node for each allocation of the jobs that did


def may_run(cluster: Cluster, jobs: Ints) -> Bools:
    """`[job, node]`: the nodes that each job may take, whether or not they have room now."""
    batch = cluster.batch
    allowed = cluster.open_to(jobs)
    if batch.has_accounts:
        cost_per_core = batch.nodes.cost_per_core[: batch.nodes_per_run]
        allowed &= cost_per_core <= affordable_per_core(cluster, jobs)[:, None]
    return allowed


def affordable_per_core(cluster: Cluster, jobs: Ints) -> AnyArray:
    """The most that each job's account can pay for every one of the job's cores."""
    batch = cluster.batch
    left = cluster.account_left[batch.run_of_job[jobs], batch.jobs.account[jobs]]
    cores = batch.jobs.demand[CORES, jobs] / UNITS_PER_CORE
    return np.asarray((left + _ACCOUNT_ROUNDING) / cores)


def would_fit(cluster: Cluster, jobs: Ints, restriction: Restriction | None = None) -> Bools:
    """Whether each job would find room now, if it were the only one to be placed."""
    found = np.empty(jobs.size, dtype=bool)
    step = 1 + _CELLS_AT_ONCE // cluster.batch.nodes_per_run
    for first in range(0, jobs.size, step):
        some = jobs[first : first + step]
        fits, _ = _fit(cluster, some, restriction)
        found[first : first + step] = has_enough(cluster, some, fits)
    return found


def place(cluster: Cluster, jobs: Ints, restriction: Restriction | None = None) -> Placement:
    """Choose nodes for some jobs, each of which belongs to a different run."""
    batch = cluster.batch
    fits, cores_left = _fit(cluster, jobs, restriction)
    found = has_enough(cluster, jobs, fits)
    if (found_count := np.count_nonzero(found)) < jobs.size:
        if not found_count:
            return Placement(found, ragged.EMPTY)
        jobs, fits, cores_left = (rows.compress(found, axis=0) for rows in (jobs, fits, cores_left))

    run = batch.run_of_job[jobs]
    # Like Kubernetes, prefer the largest whole percentage of cores left free. The cores left are
    # counted in hundredths, which makes this ratio a percentage.
    percent_free = np.divide(cores_left, batch.cores_of_one_run, dtype=np.float32)
    preferences = [percent_free.astype(np.int8)]
    if batch.has_sleep:
        preferences = sleep.packing_preferences(cluster, run, percent_free)

    run_offset = run * batch.nodes_per_run  # turns a node's number in its run into the batch's
    if batch.has_wide_jobs and (width := batch.jobs.width[jobs]).max() > 1:
        nodes = run_offset.repeat(width) + _several(cluster, jobs, fits, preferences)
    else:
        nodes = run_offset + _best(fits, preferences, batch.jobs.tie_break[jobs])
    return Placement(found, nodes)


def has_enough(cluster: Cluster, jobs: Ints, fits: Bools) -> Bools:
    """Whether each job fits as many nodes as it takes."""
    if not cluster.batch.has_wide_jobs:
        return ragged.in_rows(fits, fits.argmax(axis=1))  # quicker than `any` on short rows
    return np.asarray(ragged.row_counts(fits) >= cluster.batch.jobs.width[jobs])


def _fit(cluster: Cluster, jobs: Ints, restriction: Restriction | None) -> tuple[Bools, AnyArray]:
    """`[job, node]`: whether each job fits each node, and the cores that it would leave free."""
    batch = cluster.batch
    left = cluster.free.take(batch.run_of_job[jobs], axis=1)  # [resource, job, node]
    left -= batch.need.take(jobs, axis=1)[:, :, None]
    fits = (left >= 0).all(axis=0) & may_run(cluster, jobs)
    return restriction(jobs, fits) if restriction else fits, left[CORES]


def _best(fits: Bools, preferences: list[AnyArray], tie_break: AnyArray) -> Ints:
    """Each job's best node. Each preference breaks the ties that the one before it left.

    A preference is `[job, node]`. Higher is better, and it is never negative where the job fits.
    """
    tied = fits
    for preference in preferences:
        merit = preference * tied
        tied = tied & (merit == ragged.row_maxima(merit)[:, None])
    return ragged.pick(tied, tie_break)


def _several(cluster: Cluster, jobs: Ints, fits: Bools, preferences: list[AnyArray]) -> Ints:
    """Each job's best nodes. It goes at its slowest node's speed, so it first seeks like caps.

    It chooses one node, its anchor, as a job on one node would. The anchor decides which caps the
    job seeks, and breaks the ties among its other nodes.
    """
    batch = cluster.batch
    width, tie_break = batch.jobs.width[jobs], batch.jobs.tie_break[jobs]
    cap_label = cluster.cap_label.take(batch.run_of_job[jobs], axis=0)
    suitability: AnyArray = fits
    if np.count_nonzero(cap_label):
        enough_alike = ragged.count_alike(cap_label, fits) >= width[:, None]
        anchor = _best(fits, [enough_alike, *preferences], tie_break)
        is_sought = enough_alike & (cap_label == ragged.in_rows(cap_label, anchor)[:, None])
        suitability = np.add(fits, fits & is_sought, dtype=np.int8)  # 0, 1 or 2
    else:
        anchor = _best(fits, preferences, tie_break)

    # Among equal nodes, the job takes its anchor and those that follow it in scenario order.
    before_anchor = np.arange(batch.nodes_per_run) < anchor[:, None]
    # `lexsort` sorts by its last key first, and `~` turns the order of a key around.
    keys = [before_anchor, *(~key for key in reversed(preferences)), ~suitability]
    return ragged.row_slices(np.lexsort(keys, axis=1), 0, width)
