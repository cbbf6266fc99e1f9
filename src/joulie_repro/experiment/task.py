"""One batch of runs, from its seeds to its tables. This is what a worker process is sent."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from joulie_repro.arrays import Floats
from joulie_repro.experiment import tables
from joulie_repro.experiment.admission import Admission, Columns
from joulie_repro.experiment.case import Case
from joulie_repro.kinds import KINDS
from joulie_repro.scenario import Scenario
from joulie_repro.sim.batch import Batch, Jobs, Nodes, Policies
from joulie_repro.workload.assume import complete
from joulie_repro.workload.generator import generate

OwnJobs = pd.DataFrame | Callable[[int], pd.DataFrame]


class Run(NamedTuple):
    seed: int
    case: int
    repeat: int


@dataclass(frozen=True)
class Task:
    cases: dict[int, Case]
    runs: list[Run]  # by seed, so that each seed's jobs are made once
    own_jobs: OwnJobs | None
    in_detail: bool

    def __call__(self) -> dict[str, pd.DataFrame]:
        """The tables by name. Their column `run` is a position in `runs`."""
        cases = [self.cases[run.case] for run in self.runs]
        batch = Batch(
            list(self._jobs()),
            Nodes.join([case.nodes for case in cases]),
            Policies.join([case.policy for case in cases]),
        )
        readers = tables.DETAILED if self.in_detail else {"runs": tables.runs}
        pieces: dict[str, list[Columns]] = {name: [] for name in readers}
        for reading in cases[0].engine().run(batch):
            for name, reader in readers.items():
                pieces[name].append(reader(reading))
        return {name: _join(parts) for name, parts in pieces.items()}

    def _jobs(self) -> Iterator[Jobs]:
        admissions = {number: Admission(case) for number, case in self.cases.items()}
        keys = {number: _jobs_key(case.scenario) for number, case in self.cases.items()}
        for seed, runs in groupby(self.runs, key=lambda run: run.seed):
            on_cluster: dict[str, tuple[Columns, Jobs]] = {}
            tie_breaks = cache(_tie_breaks)  # the seed's cases share them
            for number, repeats in groupby(runs, key=lambda run: run.case):
                if keys[number] not in on_cluster:
                    table = self._table(self.cases[number].scenario, seed)
                    on_cluster[keys[number]] = table, admissions[number].to_cluster(table)
                jobs = admissions[number].to_partition(*on_cluster[keys[number]])
                for run in repeats:
                    tie_break = tie_breaks(seed, run.repeat, jobs.width.size)
                    yield _in_arrival_order(replace(jobs, tie_break=tie_break))

    def _table(self, scenario: Scenario, seed: int) -> Columns:
        if self.own_jobs is None:
            return generate(scenario.generated_workload, seed)
        given = self.own_jobs(seed) if callable(self.own_jobs) else self.own_jobs
        table = complete(given, scenario.assume, seed)
        table["kind"] = pd.Index(KINDS).get_indexer(pd.Index(table["kind"]))
        return {name: table[name].to_numpy(na_value=np.nan) for name in table.columns}


def _tie_breaks(seed: int, repeat: int, rows: int) -> Floats:
    """One uniform number for each row of the job table."""
    return np.random.default_rng([seed, repeat]).random(rows)


def _jobs_key(scenario: Scenario) -> str:
    """Equal for the scenarios of a batch that give a seed the same jobs."""
    return scenario.model_dump_json(include={"workload", "assume"})


def _in_arrival_order(jobs: Jobs) -> Jobs:
    if (jobs.submit_s[1:] >= jobs.submit_s[:-1]).all():
        return jobs
    return jobs[jobs.submit_s.argsort(kind="stable")]


def _join(parts: list[Columns]) -> pd.DataFrame:
    return pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
