"""The job tables of a batch, laid end to end so that each check is made once for all of them."""

from collections.abc import Sequence
from typing import ClassVar, NoReturn, Protocol

import numpy as np

from joulie_repro.arrays import Columns, Floats, Ints
from joulie_repro.errors import InputError
from joulie_repro.experiment.tables import join
from joulie_repro.scenario import Scenario
from joulie_repro.sim import ragged
from joulie_repro.sim.ragged import AnyArray
from joulie_repro.workload.generator import generate


class JobTables:
    """Each `kind` is given as its position in `kinds.KINDS`."""

    def __init__(self, columns: Columns, job_count: Ints) -> None:
        self.columns = columns
        self.job_count = job_count  # of each table
        self.first_row = ragged.starts(job_count)
        self.table_of_row = ragged.groups(job_count)

    def optional(self, name: str, default: float | str) -> AnyArray:
        if name in self.columns:
            return self.columns[name]
        return np.broadcast_to(default, self.table_of_row.shape)

    def totals(self, values: AnyArray) -> Floats:
        """Each table's sum of a value that is given for every row."""
        return ragged.totals(values, self.table_of_row, self.job_count.size)

    def rows_of(self, tables: Ints) -> Ints:
        return ragged.ranges(self.first_row[tables], self.job_count[tables])

    @property
    def are_in_arrival_order(self) -> bool:
        submit_s = self.columns["submit_s"]
        return bool((submit_s <= ragged.next_time(submit_s, self.table_of_row)).all())

    def refuse(self, rows: Ints, reason: str) -> NoReturn:
        """Name the first job, with what it asks for, and count those of its table."""
        rows = np.unique(rows)
        count = np.count_nonzero(self.table_of_row[rows] == self.table_of_row[rows[0]])
        job = {name: column[rows[0]] for name, column in self.columns.items()}
        names = [repr(job[key]) for key in ("source_id", "name") if isinstance(job.get(key), str)]
        request = [f"{job['cores']:g} cores", f"{job['gpus']:g} GPUs", f"{job['memory_gib']:g} GiB"]
        if job.get("network_gbps", 0) > 0:
            request.append(f"{job['network_gbps']:g} Gbit/s")
        if job.get("nodes", 1) > 1:
            request.append(f"on {job['nodes']:g} nodes")
        for key, words in (("partition", "partition"), ("gpu_type", "GPU type")):
            if isinstance(job.get(key), str):
                request.append(f"{words} {job[key]!r}")
        others = f" ({count:,} jobs in all)" if count > 1 else ""
        raise InputError(f"job {job['job']} ({', '.join(names + request)}) {reason}{others}")


class JobSource(Protocol):
    depends_on: ClassVar[set[str]]  # the keys of a scenario that can change its jobs

    def tables(self, wanted: Sequence[tuple[Scenario, Sequence[int]]]) -> JobTables:
        """A whole job table for each seed of each scenario, in that order."""

    def size(self, scenario: Scenario) -> tuple[int, int]:
        """About how many jobs a run has, and how many allocations."""


class GeneratedJobs:
    depends_on: ClassVar = {"workload"}

    def tables(self, wanted: Sequence[tuple[Scenario, Sequence[int]]]) -> JobTables:
        parts = [generate(scenario.generated_workload, seeds) for scenario, seeds in wanted]
        columns, job_counts = zip(*parts, strict=True)
        return JobTables(join(list(columns)), np.concatenate(job_counts))

    def size(self, scenario: Scenario) -> tuple[int, int]:
        return scenario.workload.jobs, scenario.workload.jobs
