"""One batch of runs, from its seeds to its tables. This is what a worker process is sent."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby
from typing import NamedTuple, Protocol

import numpy as np

from joulie_repro.arrays import Columns, Floats
from joulie_repro.experiment import tables
from joulie_repro.experiment.admission import Admission
from joulie_repro.experiment.case import Case
from joulie_repro.scenario import Scenario
from joulie_repro.sim.batch import Batch, Jobs, Nodes, Runs, Site
from joulie_repro.workload.generator import generate


class JobSource(Protocol):
    def table(self, scenario: Scenario, seed: int) -> Columns:
        """The whole job table of a seed, with each `kind` as its position in `kinds.KINDS`."""

    def size(self, scenario: Scenario) -> tuple[int, int]:
        """About how many jobs a run has, and how many allocations."""


class GeneratedJobs:
    def table(self, scenario: Scenario, seed: int) -> Columns:
        return generate(scenario.generated_workload, seed)

    def size(self, scenario: Scenario) -> tuple[int, int]:
        return scenario.workload.jobs, scenario.workload.jobs


class Run(NamedTuple):
    seed: int
    case: int
    repeat: int


@dataclass(frozen=True)
class Task:
    cases: dict[int, Case]
    runs: list[Run]  # by seed, so that each seed's jobs are made once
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

        scenario, admission = cases[0].scenario, Admission(cases[0])
        jobs = list(self._jobs(admission))
        site = Site(
            group_names=[group.name for group in scenario.nodes],
            pools=np.array(admission.pools.nodes),
            account_limits=admission.account_limits,
            interference=scenario.sharing.interference,
            time_scale=scenario.time_scale,
        )
        nodes = Nodes.join([self.cases[run.case].nodes for run in self.runs])
        return Batch(jobs, nodes, runs, policies, site)

    def _jobs(self, admission: Admission) -> Iterator[Jobs]:
        keys = {number: _jobs_key(case.scenario) for number, case in self.cases.items()}
        for seed, runs in groupby(self.runs, key=lambda run: run.seed):
            on_cluster: dict[str, tuple[Columns, Jobs]] = {}
            tie_breaks = cache(_tie_breaks)  # the seed's cases share them
            for number, repeats in groupby(runs, key=lambda run: run.case):
                case, key = self.cases[number], keys[number]
                if key not in on_cluster:
                    table = self.source.table(case.scenario, seed)
                    on_cluster[key] = table, admission.to_cluster(table)
                jobs = admission.to_baseline(case, *on_cluster[key])
                for run in repeats:
                    tie_break = tie_breaks(seed, run.repeat, jobs.width.size)
                    yield _in_arrival_order(replace(jobs, tie_break=tie_break))


def _tie_breaks(seed: int, repeat: int, rows: int) -> Floats:
    """One uniform number for each row of the job table."""
    return np.random.default_rng([seed, repeat]).random(rows)


def _jobs_key(scenario: Scenario) -> str:
    """Equal for the scenarios of a batch that give a seed the same jobs.

    The hardware counts too, since its watts turn a job's recorded energy into a load.
    """
    return scenario.model_dump_json(include={"workload", "assume", "cpus", "gpus"})


def _in_arrival_order(jobs: Jobs) -> Jobs:
    if (jobs.submit_s[1:] >= jobs.submit_s[:-1]).all():
        return jobs
    return jobs[jobs.submit_s.argsort(kind="stable")]
