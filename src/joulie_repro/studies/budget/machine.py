"""A flat pool of processors under a power limit, and its jobs, as a policy sees them."""

import bisect
from dataclasses import dataclass
from typing import NamedTuple

from joulie_repro.slowdown import SHORTEST_RUN_S
from joulie_repro.studies.budget.gears import Gear


@dataclass(frozen=True, slots=True)
class Job:
    """What a policy may know of a job. Its real run time is not here."""

    number: int  # its place in the order of submission
    submit_s: float
    width: int
    requested_s: float
    beta: float
    gears: tuple[Gear, ...]  # those at which it fits the budget when alone, slowest first

    def stretch(self, gear: Gear) -> float:
        """Run time at a gear over run time at the top gear: β·(f_max/f − 1) + 1."""
        return self.beta * gear.lag + 1

    def predicted_slowdown(self, end_s: float) -> float:
        """Its bounded slowdown if it ends then, with the request in place of the run time."""
        return max(1.0, (end_s - self.submit_s) / max(SHORTEST_RUN_S, self.requested_s))


class Running(NamedTuple):
    """A job that has started. These sort by when their requests run out."""

    due_s: float
    number: int
    gear: Gear
    width: int
    power: int


@dataclass(slots=True)
class Reservation:
    """When a waiting job can start at the latest, and what it will leave for others."""

    start_s: float
    spare_processors: int
    spare_power: int


class Machine:
    """What is running, what is free, and what is promised to a waiting job."""

    def __init__(self, processors: int, power_limit: int) -> None:
        self.processors = self.free_processors = processors
        self.power_limit = self.free_power = power_limit
        self.now_s = 0.0
        self.running: list[Running] = []
        self.just_started: list[Running] = []
        self.reservation: Reservation | None = None

    def advance(self, now_s: float) -> None:
        """Move to the next event. The reservation lapses, as a job may have ended early."""
        self.now_s = now_s
        self.just_started = []
        self.reservation = None

    def due_s(self, job: Job, gear: Gear) -> float:
        """When a job that starts now will have ended, by its request."""
        return self.now_s + job.requested_s * job.stretch(gear)

    def outlasted(self, job: Job, gear: Gear) -> Reservation | None:
        """The reservation, if a job that starts now may still be running when it begins."""
        if self.reservation and self.due_s(job, gear) > self.reservation.start_s:
            return self.reservation
        return None

    def admits(self, job: Job, gear: Gear) -> bool:
        """Whether a job fits now, and does not delay the reservation."""
        power = job.width * gear.power
        if power > self.free_power or job.width > self.free_processors:
            return False
        if reservation := self.outlasted(job, gear):
            return power <= reservation.spare_power and job.width <= reservation.spare_processors
        return True

    def reserve(self, job: Job, gear: Gear) -> None:
        """Promise a job the earliest time at which its processors and its power are both free."""
        start_s = self.now_s
        spare_processors = self.free_processors - job.width
        spare_power = self.free_power - job.width * gear.power
        for running in self.running:
            if spare_processors >= 0 and spare_power >= 0 and running.due_s > start_s:
                break
            start_s = running.due_s
            spare_processors += running.width
            spare_power += running.power
        self.reservation = Reservation(start_s, spare_processors, spare_power)

    def start(self, job: Job, gear: Gear) -> None:
        """Start a job that the machine admits. It keeps this gear to its end."""
        power = job.width * gear.power
        self.free_processors -= job.width
        self.free_power -= power
        if reservation := self.outlasted(job, gear):
            reservation.spare_processors -= job.width
            reservation.spare_power -= power
        running = Running(self.due_s(job, gear), job.number, gear, job.width, power)
        bisect.insort(self.running, running)
        self.just_started.append(running)

    def finish(self, running: Running) -> None:
        """Take back what a job held."""
        del self.running[bisect.bisect_left(self.running, running)]
        self.free_processors += running.width
        self.free_power += running.power
