"""What jobs ask for and nodes have. Amounts are whole numbers, so that they add up exactly."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from joulie_repro.arrays import Ints

Amounts = NDArray[np.int32]

UNLIMITED = 2**31 - 1
UNITS_PER_CORE = 100
UNITS_PER_GPU = 4200  # whole percentages, sevenths and eighths of a GPU are all exact


class Resources(NamedTuple):
    """`np.array` of this is an array `[resource, ...]`, whose rows the constants below name."""

    cores: Any  # in hundredths
    gpus: Any  # in `UNITS_PER_GPU`
    memory_mib: Any
    network_mbps: Any
    slots: Any  # a job takes one on each of its nodes
    cpu_job_cores: Any  # the cores again, but counting only the jobs without GPUs


ROW = Resources(*range(len(Resources._fields)))
CORES, GPUS = ROW.cores, ROW.gpus


def portions(total: Ints, resource: int, width: Ints) -> Ints:
    """How much of its total of a resource each job holds on each of its nodes, job by job.

    A job is split evenly over its `width` nodes, and the remainder goes to its first nodes. Whole
    GPUs stay whole, so three GPUs on two nodes are two and one.
    """
    larger, smaller, remainder = _split(total, resource, width)
    counts = np.array([remainder, width - remainder], dtype=int)
    return np.array([larger, smaller]).T.repeat(counts.T.ravel())


def largest_portion(demand: Ints, width: Ints) -> Ints:
    """`[resource, job]`: what each job needs to find free on every one of its nodes."""
    if width.max(initial=1) == 1:
        return demand
    return np.array([_split(demand[resource], resource, width)[0] for resource in ROW])


def _split(total: Ints, resource: int, width: Ints) -> tuple[Ints, Ints, Ints]:
    """Each job's larger portion, its smaller one, and how many of its nodes get the larger."""
    grain = np.where(total % UNITS_PER_GPU == 0, UNITS_PER_GPU, 1) if resource == GPUS else 1
    even, remainder = np.divmod(total // grain, width)
    return grain * (even + (remainder > 0)), grain * even, remainder
