"""A MaxJobPerf-style policy: an integer linear program picks which jobs start, and at which gear.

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
greatest e_jg. The first that does not fit gets a reservation, as under EASY. The last two
constraints then also hold for the starts that outlast it, against what it leaves spare.

A program holds the `program_jobs` most valuable jobs that could start. Programs are solved until
no job can.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial
from itertools import compress
from typing import NamedTuple

import numpy as np

from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.gears import Gear
from joulie_repro.studies.budget.knapsack import solve_knapsack
from joulie_repro.studies.budget.machine import Job, Machine


class Option(NamedTuple):
    """One variable x_jg, with its coefficient in the objective."""

    value: float
    job: Job
    gear: Gear


def maxjobperf(machine: Machine, waiting: Collection[Job], assumptions: BudgetAssumptions) -> None:
    """Serve the overdue jobs in order, then start the most valuable set of the others."""
    candidates = _serve_overdue(machine, waiting, assumptions.patience_s)
    while menus := _menus(machine, candidates):
        for _, job, gear in _best_options(machine, menus[: assumptions.program_jobs]):
            if machine.admits(job, gear):  # the solver has a tolerance, and the budget has none
                machine.start(job, gear)
        started = {running.number for running in machine.just_started}
        candidates = [menu[0].job for menu in menus if menu[0].job.number not in started]


def _serve_overdue(machine: Machine, waiting: Collection[Job], patience_s: float) -> list[Job]:
    """Start overdue jobs up to one that needs a reservation, and return the jobs behind them."""
    queue = list(waiting)
    for place, job in enumerate(queue):
        if machine.reservation or machine.now_s - job.submit_s < patience_s:
            return queue[place:]
        gear = max(job.gears, key=partial(_throughput, machine, job))
        if machine.admits(job, gear):
            machine.start(job, gear)
        else:
            machine.reserve(job, gear)
    return []


def _throughput(machine: Machine, job: Job, gear: Gear) -> float:
    powered_share = machine.power_limit / max(machine.power_limit, machine.processors * gear.power)
    return powered_share / job.stretch(gear)


def _menus(machine: Machine, jobs: Iterable[Job]) -> list[list[Option]]:
    """The options of each job that could start now. The best option and the best job are first."""
    menus = []
    for job in jobs:
        if job.width > machine.free_processors:
            continue
        if gears := [gear for gear in job.gears if machine.admits(job, gear)]:
            urgency = job.predicted_slowdown(machine.now_s + job.requested_s)
            menu = [Option(urgency * _throughput(machine, job, gear), job, gear) for gear in gears]
            menus.append(sorted(menu, key=lambda option: -option.value))
    return sorted(menus, key=lambda menu: -menu[0].value)


def _best_options(machine: Machine, menus: Sequence[Sequence[Option]]) -> list[Option]:
    """The solution of the program."""
    limits = [machine.free_processors, machine.free_power]
    if reservation := machine.reservation:
        limits += [reservation.spare_processors, reservation.spare_power]

    def demand(option: Option) -> list[int]:
        now = [option.job.width, option.job.width * option.gear.power]
        later = now if machine.outlasted(option.job, option.gear) else [0, 0]
        return now + later if reservation else now

    # Most events have nothing to trade off, and a call of the solver costs milliseconds.
    favourites = [menu[0] for menu in menus]
    if (np.sum([demand(option) for option in favourites], axis=0) <= limits).all():
        return favourites

    options = [option for menu in menus for option in menu]
    chosen = solve_knapsack(
        values=[option.value for option in options],
        groups=[option.job.number for option in options],
        demands=[demand(option) for option in options],
        limits=limits,
    )
    return list(compress(options, chosen))
