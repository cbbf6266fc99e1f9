"""Scheduling parallel jobs under a power budget, on a flat pool of processors."""

from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.study import SCHEDULERS, budget
from joulie_repro.studies.budget.workload import parallel_workload

__all__ = ["SCHEDULERS", "BudgetAssumptions", "budget", "parallel_workload"]
