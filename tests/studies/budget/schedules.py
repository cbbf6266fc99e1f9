"""Small schedules for the tests of the power-budget study."""

from joulie_repro.studies.budget import SCHEDULERS, BudgetAssumptions
from joulie_repro.studies.budget.gears import make_gears, power_limit
from joulie_repro.studies.budget.loop import replay
from joulie_repro.studies.budget.machine import Job, Machine

# With β = 1, the low gear takes twice as long and draws a quarter of the power.
TWO_GEARS = {"gears": [(1.0, 0.5**0.5), (2.0, 1.0)], "static_share": 0}


def make_jobs(rows, assumptions, limit, beta=1.0):
    """Jobs from rows of (submit, width, run time, request)."""
    jobs = []
    for number, (submit_s, width, _, requested_s) in enumerate(rows):
        gears = tuple(gear for gear in make_gears(assumptions) if width * gear.power <= limit)
        jobs.append(Job(number, submit_s, width, requested_s, beta, gears))
    return jobs


def schedule(name, rows, processors, budget=1.0, beta=1.0, **assumed):
    """Replay rows of (submit, width, run time, request)."""
    assumptions = BudgetAssumptions(**assumed)
    limit = power_limit(processors, budget)
    jobs = make_jobs(rows, assumptions, limit, beta)
    run_s = [row[2] for row in rows]
    machine = Machine(processors, limit, make_gears(assumptions))
    return replay(jobs, run_s, machine, SCHEDULERS[name], assumptions)
