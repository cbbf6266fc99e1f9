"""Which runs a request means, and how they are cut into batches."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from joulie_repro.errors import InputError
from joulie_repro.experiment.as_run import AsRunCase
from joulie_repro.experiment.baselines import NO_CAPS, Baseline, parse_baselines
from joulie_repro.experiment.case import Case
from joulie_repro.experiment.job_tables import JobSource
from joulie_repro.experiment.task import Run, Task
from joulie_repro.limits import MAX_DETAIL_BYTES, MAX_RUNS, MAX_SWEEP
from joulie_repro.scenario import Scenario
from joulie_repro.settings import load_scenario
from joulie_repro.sim.models import PowerModel

Sweep = Mapping[str, Sequence[Any]] | Sequence[Mapping[str, Any]]

BATCH_BYTES = 600 * 2**20
_MOST_RUNS_PER_BATCH = 1500  # beyond this, a batch's arrays only fall out of the cache
# Rough costs, which decide only how the work is divided.
_BYTES_PER_JOB, _BYTES_PER_ALLOCATION, _BYTES_PER_NODE = 400, 150, 400
_WORTH_A_WORKER_S = 1.0
_SECONDS_PER_STEP, _SECONDS_PER_JOB = 1e-4, 1.5e-6


@dataclass(frozen=True)
class Variant:
    """The scenario at one point of a sweep."""

    swept: dict[str, Any]
    scenario: Scenario


@dataclass(frozen=True)
class Plan:
    variants: list[Variant]
    baselines: list[Baseline]
    seeds: list[int]
    repeats: int
    source: JobSource
    own_model: PowerModel | None
    in_detail: bool

    def __post_init__(self) -> None:
        if not isinstance(self.repeats, int | np.integer) or self.repeats < 1:
            raise InputError(f"repeats is {self.repeats!r}; give a whole number, at least 1")
        runs = len(self.variants) * len(self.baselines) * len(self.seeds) * self.repeats
        if runs > MAX_RUNS:
            raise InputError(f"{runs:,} runs are past the limit of {MAX_RUNS:,}; use fewer seeds")
        scenario = self.variants[0].scenario
        if self.in_detail and runs * self._run_bytes(scenario) > MAX_DETAIL_BYTES:
            raise InputError(
                f"the details of {runs:,} runs would pass the limit of "
                f"{MAX_DETAIL_BYTES // 2**30} GiB; use fewer seeds"
            )

    def cases(self) -> tuple[list[Case], list[int]]:
        """The distinct cases, and which of them each variant and baseline is.

        A sweep of `[policy]` does not change A or D, so those run once. Likewise for `[sleep]`.
        """
        cases: list[Case] = []
        number_of: dict[tuple[str, str], int] = {}
        numbers = []
        for variant, baseline in product(self.variants, self.baselines):
            unread = {"policy": baseline.policy == NO_CAPS, "sleep": not baseline.sleeps}
            settings = variant.scenario.model_dump_json(exclude={k for k in unread if unread[k]})
            if (key := (baseline.name, settings)) not in number_of:
                number_of[key] = len(cases)
                cases.append(make_case(variant.scenario, baseline, self.own_model))
                cases[-1].check()
            numbers.append(number_of[key])
        return cases, numbers

    def useful_workers(self, cases: list[Case]) -> int:
        """How many processes the work could keep busy for longer than they take to start."""
        runs = len(cases) * len(self.seeds) * self.repeats
        return max(1, min(runs, int(self.rough_seconds(cases) / _WORTH_A_WORKER_S)))

    def rough_seconds(self, cases: list[Case]) -> float:
        steps = sum({case.shape: self._job_count(case.scenario) for case in cases}.values())
        jobs = (
            sum(self._job_count(case.scenario) for case in cases) * len(self.seeds) * self.repeats
        )
        return steps * _SECONDS_PER_STEP + jobs * _SECONDS_PER_JOB

    def tasks(self, cases: list[Case], workers: int) -> list[Task]:
        """Batches of runs of one shape: as few as fit in memory and keep every worker busy."""
        by_shape: dict[str, list[int]] = defaultdict(list)
        for number, case in enumerate(cases):
            by_shape[case.shape].append(number)

        tasks = []
        workers_each = math.ceil(workers / len(by_shape))
        for numbers in by_shape.values():
            # By seed, so that the runs which have the same jobs share a batch.
            runs = list(map(Run._make, product(self.seeds, numbers, range(self.repeats))))
            fit = min(
                _MOST_RUNS_PER_BATCH, 1 + BATCH_BYTES // self._run_bytes(cases[numbers[0]].scenario)
            )
            count = min(len(runs), workers_each * math.ceil(len(runs) / fit / workers_each))
            for index in range(count):
                some = runs[index * len(runs) // count : (index + 1) * len(runs) // count]
                used = {run.case: cases[run.case] for run in some}
                tasks.append(Task(used, some, self.source, self.in_detail))
        return tasks

    def _job_count(self, scenario: Scenario) -> int:
        return self.source.size(scenario)[0]

    def _run_bytes(self, scenario: Scenario) -> int:
        jobs, allocations = self.source.size(scenario)
        nodes = scenario.node_count
        return jobs * _BYTES_PER_JOB + allocations * _BYTES_PER_ALLOCATION + nodes * _BYTES_PER_NODE


def sweep_variants(scenario: Scenario, sweep: Sweep | None) -> list[Variant]:
    """The scenario at each point of a list, or at every combination of each key's values."""
    if not sweep:
        return [Variant({}, scenario)]
    points: Iterable[Mapping[str, Any]]
    if isinstance(sweep, Mapping):
        for key, values in sweep.items():
            if isinstance(values, str) or not isinstance(values, Sized) or not len(values):
                raise InputError(f"the sweep of {key} needs a list of values, like 0.6,0.8")
        count = math.prod(len(values) for values in sweep.values())
        points = (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))
    else:
        count, points = len(sweep), sweep
        if any(point.keys() != sweep[0].keys() for point in sweep):
            raise InputError("the points of the sweep set different keys; give each the same ones")
    if count > MAX_SWEEP:
        raise InputError(f"a sweep of {count:,} settings is past the limit of {MAX_SWEEP:,}")
    distinct = {str(point): dict(point) for point in points}.values()
    return [Variant(point, load_scenario(scenario, point)) for point in distinct]


def make_case(
    scenario: Scenario, baseline: Baseline | str, model: PowerModel | None = None
) -> Case:
    """A scenario under a baseline, which may be given by its name."""
    if isinstance(baseline, str):
        (baseline,) = parse_baselines(baseline)
    kind = AsRunCase if scenario.model == "as-run" else Case
    return kind(scenario, baseline, model)
