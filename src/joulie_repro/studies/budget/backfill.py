"""EASY backfilling, and the power-budget-guided policy, which differs only in its gears.

Jobs start in order while they fit. The first that does not is promised the earliest start, in
processors and in power, and a later job starts only if it does not delay that promise.
"""

from collections.abc import Callable, Collection

from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.gears import Gear
from joulie_repro.studies.budget.machine import Job, Machine


def easy(machine: Machine, waiting: Collection[Job], assumptions: BudgetAssumptions) -> None:
    """Every job runs at the highest gear at which it fits the budget."""
    _backfill(machine, waiting, lambda job: job.gears[-1], lowest_choice=-1)


def guided(machine: Machine, waiting: Collection[Job], assumptions: BudgetAssumptions) -> None:
    """A job runs at the lowest gear that keeps its predicted slowdown under a threshold.

    The threshold rises with the power being drawn just before the job starts (Etinski, Corbalan,
    Labarta and Valero, IGCC 2010).
    """

    def choose_gear(job: Job) -> Gear:
        drawn_share = (machine.power_limit - machine.free_power) / machine.power_limit
        threshold = 1.0  # no slowdown is under it
        for share, step in assumptions.guided_thresholds:
            if drawn_share >= share:
                threshold = step
        chosen = job.gears[-1]
        for gear in reversed(job.gears):
            if job.predicted_slowdown(machine.due_s(job, gear)) >= threshold:
                break
            chosen = gear
        return chosen

    _backfill(machine, waiting, choose_gear, lowest_choice=0)


def _backfill(
    machine: Machine,
    waiting: Collection[Job],
    choose_gear: Callable[[Job], Gear],
    lowest_choice: int,
) -> None:
    """Knowing that no choice is below `job.gears[lowest_choice]` rules most jobs out cheaply."""
    for job in waiting:
        may_fit = job.width * job.gears[lowest_choice].power <= machine.free_power
        if may_fit and machine.admits(job, gear := choose_gear(job)):
            machine.start(job, gear)
        elif machine.reservation is None:
            # Its gear is chosen only when it starts, so keep power for the highest.
            machine.reserve(job, job.gears[-1])
