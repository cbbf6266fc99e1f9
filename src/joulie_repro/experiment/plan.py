"""Which runs a request means, and how they are cut into batches."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError, suggest
from joulie_repro.experiment.case import BASELINES, Case
from joulie_repro.experiment.task import Run, Task
from joulie_repro.limits import MAX_RUNS, MAX_SWEEP
from joulie_repro.scenario import Policy, Scenario
from joulie_repro.settings import load_scenario

BATCH_BYTES = 450 * 2**20
_MOST_RUNS_PER_BATCH = 1500  # beyond this, a batch's arrays only fall out of the cache
# Rough costs, which decide only how the work is divided.
_BYTES_PER_JOB, _BYTES_PER_ALLOCATION, _BYTES_PER_NODE = 400, 150, 400
_SECONDS_PER_STEP, _SECONDS_PER_JOB = 1e-4, 1.5e-6


@dataclass(frozen=True)
class Variant:
    """The scenario at one point of a sweep."""

    swept: dict[str, Any]
    scenario: Scenario


@dataclass(frozen=True)
class Plan:
    variants: list[Variant]
    baselines: list[str]
    seeds: list[int]
    repeats: int
    job_file: pd.DataFrame | None

    def cases(self) -> tuple[list[Case], list[int]]:
        """The distinct cases, and which of them each variant and baseline is.

        A sweep of the policy does not change A or D, so those run once.
        """
        cases: list[Case] = []
        number_of: dict[str, int] = {}
        numbers = []
        for variant, baseline in product(self.variants, self.baselines):
            case = Case(variant.scenario, baseline)
            case.check()
            if not case.is_managed:
                case = Case(case.scenario.model_copy(update={"policy": Policy()}), baseline)
            key = baseline + case.scenario.model_dump_json()
            if key not in number_of:
                number_of[key] = len(cases)
                cases.append(case)
            numbers.append(number_of[key])
        return cases, numbers

    def rough_seconds(self, cases: list[Case]) -> float:
        steps = sum({case.shape: self._job_count(case) for case in cases}.values())
        jobs = sum(self._job_count(case) for case in cases) * len(self.seeds) * self.repeats
        return steps * _SECONDS_PER_STEP + jobs * _SECONDS_PER_JOB

    def tasks(self, cases: list[Case], workers: int, in_detail: bool) -> list[Task]:
        """Batches of runs of one shape: as few as fit in memory and keep every worker busy."""
        by_shape: dict[str, list[int]] = defaultdict(list)
        for number, case in enumerate(cases):
            by_shape[case.shape].append(number)

        tasks = []
        workers_each = math.ceil(workers / len(by_shape))
        for numbers in by_shape.values():
            runs = list(map(Run._make, product(self.seeds, numbers, range(self.repeats))))
            fit = min(_MOST_RUNS_PER_BATCH, 1 + BATCH_BYTES // self._run_bytes(cases[numbers[0]]))
            count = min(len(runs), workers_each * math.ceil(len(runs) / fit / workers_each))
            for index in range(count):
                some = runs[index * len(runs) // count : (index + 1) * len(runs) // count]
                used = {run.case: cases[run.case] for run in some}
                tasks.append(Task(used, some, self.job_file, in_detail))
        return tasks

    def _job_count(self, case: Case) -> int:
        return case.scenario.workload.jobs if self.job_file is None else len(self.job_file)

    def _run_bytes(self, case: Case) -> int:
        allocations = jobs = self._job_count(case)
        if self.job_file is not None:
            largest_node = max(group.cores for group in case.scenario.nodes)
            width = np.ceil(self.job_file["cores"] / largest_node)
            allocations = int(np.fmax(width, self.job_file.get("nodes", 1)).fillna(width).sum())
        nodes = case.scenario.node_count
        return jobs * _BYTES_PER_JOB + allocations * _BYTES_PER_ALLOCATION + nodes * _BYTES_PER_NODE


def sweep_variants(scenario: Scenario, sweep: Mapping[str, Sequence[Any]]) -> list[Variant]:
    """The scenario at every combination of the swept values."""
    for key, values in sweep.items():
        if not len(values):
            raise InputError(f"the sweep of {key} has no values; write it like {key}=1,2")
    if not sweep:
        return [Variant({}, scenario)]
    if (count := math.prod(len(values) for values in sweep.values())) > MAX_SWEEP:
        raise InputError(f"a sweep of {count:,} settings is past the limit of {MAX_SWEEP:,}")
    points = (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))
    return [Variant(point, load_scenario(scenario, point)) for point in points]


def parse_baselines(baselines: str | Iterable[str]) -> list[str]:
    names = baselines.split(",") if isinstance(baselines, str) else baselines
    parsed = list(dict.fromkeys(name.strip().upper() for name in names))
    for name in parsed or [""]:
        if name not in BASELINES:
            raise InputError(f"unknown baseline {name!r}; {suggest(name, BASELINES)}")
    return parsed


def check_run_count(plan: Plan) -> None:
    if not isinstance(plan.repeats, int | np.integer) or plan.repeats < 1:
        raise InputError(f"repeats is {plan.repeats!r}; give a whole number, at least 1")
    count = len(plan.variants) * len(plan.baselines) * len(plan.seeds) * plan.repeats
    if count > MAX_RUNS:
        raise InputError(f"{count:,} runs are past the limit of {MAX_RUNS:,}; use fewer seeds")
