"""Running the reader's choices, a batch at a time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from joulie_repro.arrays import Columns, Floats
from joulie_repro.experiment.labels import label_tables
from joulie_repro.experiment.plan import Plan
from joulie_repro.experiment.tables import join
from joulie_repro.report import emptied
from joulie_repro.scenario import Scenario

Progress = Callable[[int, int], object]  # is told the seeds that are done, and all the seeds

# Much of a batch's cost is the same whatever its size, so finer progress would slow the work.
_RUNS_PER_BATCH = 300
_SEEDS_IN_DETAIL = 3  # the first batch, which also gives power over time


@dataclass(frozen=True)
class Rerun:
    plan: Plan
    runs: Columns  # the columns of `simulate`, each as a table `[baseline, seed]`
    power: Columns  # the table `power` of `simulate_in_detail`, for the first few seeds

    @property
    def scenario(self) -> Scenario:
        return self.plan.variants[0].scenario

    @property
    def wait_minutes(self) -> Floats:
        """`[baseline, seed]`: the jobs' mean wait, in real time."""
        return np.asarray(self.runs["mean_wait_s"] * self.scenario.time_scale / 60)

    @cached_property
    def window_s(self) -> Floats:
        """Each seed's common window."""
        return np.asarray(self.runs["wall_s"].max(axis=0))

    @cached_property
    def window_kwh(self) -> Floats:
        """`[baseline, seed]`: the energy over the common window."""
        return np.asarray(self.runs["energy_kwh"] + emptied.added_kwh(self.runs, self.window_s))

    def by_baseline(self, table: Floats) -> dict[str, Floats]:
        return {each.name: row for each, row in zip(self.plan.baselines, table, strict=True)}

    def mean_power_w(self, baseline: int, edges_s: Floats) -> Floats:
        """A baseline's mean power between each two of these times, on the first seed."""
        name, own_end_s = self.plan.baselines[baseline].name, self.runs["wall_s"][baseline, 0]
        rows = (self.power["baseline"] == name) & (self.power["seed"] == self.plan.seeds[0])
        time_s = np.append(self.power["time_s"][rows], [own_end_s, self.window_s[0]])
        watts = np.append(self.power["total_w"][rows], self.runs["emptied_power_w"][baseline, 0])
        so_far = np.append(0, np.cumsum(watts * np.diff(time_s)))
        return np.asarray(np.diff(np.interp(edges_s, time_s, so_far)) / np.diff(edges_s))


def run(plan: Plan, progress: Progress = lambda done, total: None) -> Rerun:
    total, done = len(plan.seeds), 0
    batches: list[dict[str, Columns]] = []
    while done < total:
        progress(done, total)
        size = _RUNS_PER_BATCH // len(plan.baselines) if done else _SEEDS_IN_DETAIL
        seeds = plan.seeds[done : done + size]
        batches.append(_tables(replace(plan, seeds=seeds, in_detail=not done)))
        done += len(seeds)

    # A batch's runs come baseline by baseline. Seed by seed, the batches can be joined.
    by_seed = [
        {name: column.reshape(len(plan.baselines), -1).T for name, column in batch["runs"].items()}
        for batch in batches
    ]
    runs = {name: table.T for name, table in join(by_seed).items()}
    return Rerun(plan, runs, batches[0]["power"])


def _tables(plan: Plan) -> dict[str, Columns]:
    cases, case_numbers = plan.cases()
    tasks = plan.tasks(cases, workers=1)
    return label_tables(plan, case_numbers, tasks, [task() for task in tasks])
