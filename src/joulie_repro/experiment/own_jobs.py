"""A user's jobs, from a file, a table or a function, as the source of a plan's jobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from joulie_repro.arrays import Columns
from joulie_repro.experiment.job_tables import JobTables
from joulie_repro.experiment.recorded_energy import with_recorded_draw
from joulie_repro.experiment.tables import join
from joulie_repro.kinds import KINDS
from joulie_repro.scenario import Scenario
from joulie_repro.workload.assume import complete, jobs_assuming, performance_class
from joulie_repro.workload.logs import LogSource, read_jobs

JobsBySeed = Callable[[int], pd.DataFrame]


@dataclass(frozen=True)
class OwnJobs:
    sample: pd.DataFrame  # the first seed's jobs, which are every seed's unless `by_seed` is given
    by_seed: JobsBySeed | None
    # The hardware counts too, since its watts turn a job's recorded energy into a load.
    depends_on: ClassVar = {"assume", "cpus", "gpus"}

    @classmethod
    def read(cls, jobs: LogSource | JobsBySeed, first_seed: int) -> Self:
        if callable(jobs):
            return cls(read_jobs(jobs(first_seed)).table, jobs)
        return cls(read_jobs(jobs).table, None)

    def tables(self, wanted: Sequence[tuple[Scenario, Sequence[int]]]) -> JobTables:
        parts: list[Columns] = []
        for scenario, seeds in wanted:
            if self.by_seed is None:
                parts += _completed(self.sample, scenario, seeds)
            else:
                for seed in seeds:
                    parts += _completed(read_jobs(self.by_seed(seed)).table, scenario, [seed])
        # A function may give some seeds a column that others lack.
        names = dict.fromkeys(name for part in parts for name in part)
        job_count = np.array([part["job"].size for part in parts])
        blanks = [dict.fromkeys(names, np.full(count, np.nan)) for count in job_count]
        columns = join([blank | part for blank, part in zip(blanks, parts, strict=True)])
        return JobTables(columns, job_count)

    def needs(self, assumption: str) -> bool:
        """Whether any job lacks the figure that this key of `[assume]` stands in for."""
        jobs = jobs_assuming(self.sample).get(assumption)
        return jobs is None or bool(jobs.any())

    def size(self, scenario: Scenario) -> tuple[int, int]:
        width = np.ceil(self.sample["cores"] / max(group.cores for group in scenario.nodes))
        return len(self.sample), int(self.sample.get("nodes", width).fillna(width).sum())


def _completed(given: pd.DataFrame, scenario: Scenario, seeds: Sequence[int]) -> list[Columns]:
    """The same jobs for each seed, with what they lack assumed."""
    table = complete(with_recorded_draw(given, scenario), scenario.assume, seeds[0])
    table["kind"] = pd.Index(KINDS).get_indexer(pd.Index(table["kind"]))
    table["performance_assumed"] = table.get("performance_assumed", False)
    columns = {name: table[name].to_numpy(na_value=np.nan) for name in table.columns}
    return [
        columns | {"performance": performance_class(given, scenario.assume, seed)} for seed in seeds
    ]
