"""Scheduling parallel jobs under a power budget, on a flat pool of processors."""

from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.study import POLICIES, budget
from joulie_repro.studies.budget.workload import parallel_workload

__all__ = ["POLICIES", "BudgetAssumptions", "budget", "parallel_workload"]
