"""What the schedulers have in common."""

from abc import ABC, abstractmethod

from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.gears import Gear
from joulie_repro.studies.budget.machine import Job, Machine
from joulie_repro.studies.budget.waiting import Waiting


class Scheduler(ABC):
    """Decides, after each event of one replay, which waiting jobs start and at which gears."""

    def __init__(self, machine: Machine, waiting: Waiting, assumptions: BudgetAssumptions) -> None:
        self.machine, self.waiting, self.assumptions = machine, waiting, assumptions

    @abstractmethod
    def start_jobs(self) -> None:
        """Call `try_to_start` on the jobs that should start now."""

    def try_to_start(self, job: Job, gear: Gear) -> bool:
        """Start a job if the machine admits it, and say whether it did."""
        admitted = self.machine.admits(job, gear)
        if admitted:
            self.machine.start(job, gear)
            self.waiting.remove(job)
        return admitted
