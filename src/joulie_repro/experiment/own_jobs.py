"""A user's jobs, from a file, a table or a function, as the source of a plan's jobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from joulie_repro.experiment.job_tables import JobTables
from joulie_repro.experiment.recorded_energy import with_recorded_draw
from joulie_repro.kinds import KINDS
from joulie_repro.scenario import Scenario
from joulie_repro.workload.assume import complete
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
        parts = [self._table(scenario, seed) for scenario, seeds in wanted for seed in seeds]
        table = pd.concat(parts)
        table["kind"] = pd.Index(KINDS).get_indexer(pd.Index(table["kind"]))
        if (
            "performance_assumed" in table
        ):  # it is blank for a seed whose jobs all state their class
            table["performance_assumed"] = table["performance_assumed"].eq(True)
        columns = {name: table[name].to_numpy(na_value=np.nan) for name in table.columns}
        return JobTables(columns, np.array([len(part) for part in parts]))

    def size(self, scenario: Scenario) -> tuple[int, int]:
        width = np.ceil(self.sample["cores"] / max(group.cores for group in scenario.nodes))
        return len(self.sample), int(self.sample.get("nodes", width).fillna(width).sum())

    def _table(self, scenario: Scenario, seed: int) -> pd.DataFrame:
        given = read_jobs(self.by_seed(seed)).table if self.by_seed else self.sample
        return complete(with_recorded_draw(given, scenario), scenario.assume, seed)
