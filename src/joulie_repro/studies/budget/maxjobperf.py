"""A MaxJobPerf-style scheduler: an integer linear program picks the jobs and their gears.

The idea is from Etinski, Corbalan, Labarta and Valero (HPCS 2011). The objective is our own.

Job j has n_j processors, has waited w_j and requests r_j. At gear g it takes s_jg times as long as
at the top gear, and each of its processors draws p_g times as much. The budget is b. Then

    u_j  = max(1, (w_j + r_j) / max(τ, r_j))   urgency: the bounded slowdown that it has reached
    e_jg = min(1, b / p_g) / s_jg              throughput of a machine full of such jobs at gear g,
                                               where the budget powers b / p_g of the processors

With x_jg = 1 if j starts now at gear g, and 0 if not, each arrival or ending solves

    maximise    Σ u_j · e_jg · x_jg
    subject to  Σ_g x_jg ≤ 1                   for each job
                Σ n_j · x_jg ≤ free processors
                Σ n_j · p_g · x_jg ≤ free power

Against starvation, jobs that have waited `patience_s` come first, in order, each at its gear of
greatest e_jg. The first that does not fit is promised a start, as under EASY. The last two
constraints then also hold for the starts that outlast it, against what it leaves spare.

A program holds the `program_jobs` most valuable of the `ranked_jobs` oldest jobs that could start.
Programs are solved until none of those can.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.slowdown import bounded_slowdown
from joulie_repro.studies.budget.gears import Gear, stretch
from joulie_repro.studies.budget.knapsack import solve_knapsack
from joulie_repro.studies.budget.machine import Job
from joulie_repro.studies.budget.scheduler import Scheduler
from joulie_repro.studies.budget.waiting import Need, Needs


class Option(NamedTuple):
    """One variable x_jg, with its coefficient in the objective."""

    value: float
    job: Job
    gear: Gear


class MaxJobPerf(Scheduler):
    """Serve the overdue jobs in order, then start the most valuable set of the others."""

    def start_jobs(self) -> None:
        promised = self._serve_overdue()
        while self.waiting.jobs and not self.machine.is_full():
            candidates = self._least_needs.met(after=promised, count=self.assumptions.ranked_jobs)
            options = self._options(candidates)
            if not options:
                break
            for _, job, gear in self._solve(options):
                self.try_to_start(job, gear)  # the solver has a tolerance, and the budget has none

    def _serve_overdue(self) -> int:
        """Start overdue jobs until one must be promised a start. Give its number, or else -1."""
        machine, patience_s = self.machine, self.assumptions.patience_s
        while (job := self.waiting.oldest()) and machine.now_s - job.submit_s >= patience_s:
            gear = job.gears[self._efficiency[: len(job.gears), job.number].argmax()]
            if not self.try_to_start(job, gear):
                machine.reserve(job, gear)
                return job.number
        return -1

    def _options(self, numbers: Ints) -> list[Option]:
        """The variables of a program: job by job, with the best job and its best gear first."""
        if not numbers.size:
            return []
        machine = self.machine
        submit_s, width, requested_s, beta = self._columns.take(numbers, axis=1)
        lag, power = self._gear_columns
        admitted = machine.has_room(width, width * power, requested_s * stretch(beta, lag))
        urgency = bounded_slowdown(machine.now_s + requested_s - submit_s, requested_s)
        values = urgency * self._efficiency.take(numbers, axis=1) * admitted  # [gear, job]
        options = []
        for place in _greatest(values.max(axis=0), self.assumptions.program_jobs):
            job = self.waiting.jobs[numbers.item(place)]
            menu = zip(values[:, place].tolist(), machine.gears, strict=True)
            ranked = sorted(menu, key=lambda pair: -pair[0])
            options += [Option(value, job, gear) for value, gear in ranked if value]
        return options

    def _solve(self, options: list[Option]) -> list[Option]:
        machine = self.machine
        limits = [machine.free_processors, machine.free_power]
        if promise := machine.promise:
            limits += [promise.spare_processors, promise.spare_power]

        def demand(option: Option) -> list[int]:
            now = [option.job.width, option.job.width * option.gear.power]
            later = now if machine.outlasted(option.job, option.gear) else [0, 0]
            return now + later if promise else now

        chosen = solve_knapsack(
            values=[option.value for option in options],
            groups=[option.job.number for option in options],
            demands=[demand(option) for option in options],
            limits=limits,
        )
        return [options[item] for item in chosen]

    @cached_property
    def _least_needs(self) -> Needs:
        """No gear needs less power than the lowest, or less time than the highest."""

        def least_need(job: Job) -> Need:
            return Need(job.width, job.width * job.gears[0].power, job.length_s(job.gears[-1]))

        return Needs(self.machine, self.waiting, least_need)

    @cached_property
    def _columns(self) -> Floats:
        """Rows of every job's submit time, width, request and β."""
        jobs = self.waiting.all_jobs
        rows = [(job.submit_s, job.width, job.requested_s, job.beta) for job in jobs]
        return np.array(rows, dtype=float).T.copy()

    @cached_property
    def _gear_columns(self) -> tuple[Floats, Floats]:
        """Each gear's lag and power, as [gear, 1]."""
        rows = np.array([(gear.lag, gear.power) for gear in self.machine.gears])
        return rows[:, :1], rows[:, 1:]

    @cached_property
    def _efficiency(self) -> Floats:
        """e_jg, as [gear, job]."""
        limit, beta = self.machine.power_limit, self._columns[-1]
        lag, power = self._gear_columns
        powered_share = limit / np.maximum(limit, self.machine.processors * power)
        return powered_share / stretch(beta, lag)


def _greatest(values: Floats, count: int) -> list[int]:
    """The places of the `count` greatest values, greatest first. Of equals, the earliest wins."""
    least_kept = np.partition(values, -count)[-count] if values.size > count else 0
    (places,) = np.nonzero(values >= least_kept)
    return list(places[np.argsort(-values[places], kind="stable")[:count]])
