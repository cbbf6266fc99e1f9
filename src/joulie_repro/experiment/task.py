"""One batch of runs, from its seeds to its tables. This is what a worker process is sent."""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Columns, Floats, Ints
from joulie_repro.experiment import tables
from joulie_repro.experiment.admission import Admission
from joulie_repro.experiment.case import Case
from joulie_repro.experiment.job_tables import JobSource, JobTables
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch, Jobs, Nodes, Runs, Site


class Run(NamedTuple):
    seed: int
    case: int
    repeat: int


@dataclass(frozen=True)
class Task:
    cases: dict[int, Case]
    runs: list[Run]
    source: JobSource
    in_detail: bool

    def __call__(self) -> dict[str, Columns]:
        """The tables by name. Their column `run` is a position in `runs`."""
        readers = tables.DETAILED if self.in_detail else {"runs": tables.runs}
        pieces: dict[str, list[Columns]] = {name: [] for name in readers}
        for meter in self.cases[self.runs[0].case].engine().run(self._batch()):
            for name, reader in readers.items():
                pieces[name].append(reader(meter))
        return {name: tables.join(parts) for name, parts in pieces.items()}

    def _batch(self) -> Batch:
        cases = list(self.cases.values())
        position = {number: index for index, number in enumerate(self.cases)}
        case_of_run = np.array([position[run.case] for run in self.runs])
        policies = list({c.baseline.policy.name: c.baseline.policy for c in cases}.values())
        numbers = np.array([policies.index(case.baseline.policy) for case in cases])
        runs = replace(Runs.join([case.run for case in cases]), policy=numbers)[case_of_run]

        scenario = cases[0].scenario
        node_count = np.full(case_of_run.size, scenario.node_count)
        nodes = Nodes.join([case.nodes for case in cases])
        nodes = nodes[ragged.ranges(case_of_run * node_count, node_count)]

        job_tables, table_of_run = self._job_tables()
        admission = Admission(cases[0], job_tables)
        site = Site(
            group_names=[group.name for group in scenario.nodes],
            pools=np.array(admission.pools.nodes),
            account_limits=admission.account_limits,
            interference=scenario.sharing.interference,
            time_scale=scenario.time_scale,
        )
        jobs = self._jobs(admission, table_of_run, case_of_run)
        return Batch(jobs, job_tables.job_count[table_of_run], nodes, runs, policies, site)

    def _jobs(self, admission: Admission, table_of_run: Ints, case_of_run: Ints) -> Jobs:
        """Each run's own copy of its table's jobs, in arrival order."""
        job_count = admission.tables.job_count[table_of_run]
        rows = admission.tables.rows_of(table_of_run)
        jobs = replace(admission.jobs[rows], tie_break=self._tie_breaks(job_count))
        first_job = ragged.starts(job_count)
        for index, case in enumerate(self.cases.values()):
            is_its_run = case_of_run == index
            its_jobs = ragged.ranges(first_job[is_its_run], job_count[is_its_run])
            jobs.demoted[its_jobs] = admission.demoted(case, rows[its_jobs])
        if admission.tables.are_in_arrival_order:
            return jobs
        run_of_job = ragged.groups(job_count)
        return jobs[np.lexsort((jobs.submit_s, run_of_job))]

    def _job_tables(self) -> tuple[JobTables, Ints]:
        """The distinct job tables, and which of them each run has."""
        key_of_case = {
            number: case.scenario.model_dump_json(include=self.source.depends_on)
            for number, case in self.cases.items()
        }
        scenario_of = {key: self.cases[number].scenario for number, key in key_of_case.items()}
        seeds_of: dict[str, set[int]] = defaultdict(set)
        for run in self.runs:
            seeds_of[key_of_case[run.case]].add(run.seed)
        distinct = [(key, seed) for key, seeds in seeds_of.items() for seed in sorted(seeds)]
        number_of = {table: number for number, table in enumerate(distinct)}
        wanted = [(scenario_of[key], sorted(seeds)) for key, seeds in seeds_of.items()]
        table_of_run = np.array([number_of[key_of_case[run.case], run.seed] for run in self.runs])
        return self.source.tables(wanted), table_of_run

    def _tie_breaks(self, job_count: Ints) -> Floats:
        """For each run in turn, one uniform number for each row of its job table."""

        @cache  # a seed's cases share them
        def draw(seed: int, repeat: int, rows: int) -> Floats:
            return np.random.default_rng([seed, repeat]).random(rows)

        by_run = zip(self.runs, job_count.tolist(), strict=True)
        return np.concatenate([draw(run.seed, run.repeat, rows) for run, rows in by_run])
