"""Where a job may run. Its *pool* is the nodes that every criterion allows it.

Slurm partitions and GPU types are such criteria, and so is the as-run model's pinning to a vendor.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from joulie_repro.arrays import Bools, Ints
from joulie_repro.experiment.job_tables import JobTables
from joulie_repro.hardware import NodeGroup


class Criterion(NamedTuple):
    # What each job asks for. One that asks for nothing has no text there.
    wishes: Callable[[JobTables], Sequence[Any]]
    accepts: Callable[[NodeGroup, str], bool]


class Pools:
    """Numbers the pools of a batch as its jobs bring them up. Pool 0 is the whole cluster."""

    def __init__(self, groups: Sequence[NodeGroup], criteria: Sequence[Criterion]) -> None:
        self._groups, self._criteria = groups, criteria
        self.nodes: list[Bools] = []  # for each pool, whether each node is in it
        self._number_of: dict[tuple[bool, ...], int] = {}  # by whether each node group is
        self._number(criteria=[], wishes=())

    def of_jobs(self, tables: JobTables) -> Ints:
        wishes = {c: asked for c in self._criteria if len(asked := c.wishes(tables))}
        if not wishes:
            return np.zeros(tables.table_of_row.size, dtype=int)
        texts = ([w if isinstance(w, str) else "" for w in asked] for asked in wishes.values())
        by_job = list(zip(*texts, strict=True))
        pool_of = {job: self._number(list(wishes), job) for job in dict.fromkeys(by_job)}
        return np.array([pool_of[job] for job in by_job])

    def _number(self, criteria: list[Criterion], wishes: tuple[str, ...]) -> int:
        asked = [(c, wish) for c, wish in zip(criteria, wishes, strict=True) if wish]
        members = tuple(all(c.accepts(group, wish) for c, wish in asked) for group in self._groups)
        if members not in self._number_of:
            self._number_of[members] = len(self.nodes)
            self.nodes.append(np.repeat(members, [group.count for group in self._groups]))
        return self._number_of[members]


def slurm_criteria(groups: Sequence[NodeGroup]) -> list[Criterion]:
    """A GPU type that no group has is not held against a job, since the names may just differ."""
    types = gpu_types(groups)

    def has_type(group: NodeGroup, wanted: str) -> bool:
        return wanted.lower() not in types or wanted.lower() in gpu_types([group])

    criteria = [Criterion(partial(_column, "gpu_type"), has_type)]
    if any(group.partitions for group in groups):
        criteria.append(Criterion(partial(_column, "partition"), _in_partition))
    return criteria


def gpu_types(groups: Sequence[NodeGroup]) -> set[str]:
    """The names that these groups' GPUs answer to in a job log."""
    return {(group.gpu_type or group.gpu).lower() for group in groups if group.gpu}


def _in_partition(group: NodeGroup, wanted: str) -> bool:
    """Slurm lets a job name several partitions, with commas."""
    return not group.partitions or any(name in group.partitions for name in wanted.split(","))


def _column(name: str, tables: JobTables) -> Sequence[Any]:
    return tables.columns[name].tolist() if name in tables.columns else []
