"""A flat pool of processors under a power limit, and its jobs, as a scheduler sees them."""

from dataclasses import dataclass
from typing import NamedTuple

from joulie_repro.arrays import Bools, Floats
from joulie_repro.studies.budget.forecast import Forecast, Promise
from joulie_repro.studies.budget.gears import Gear, stretch


@dataclass(frozen=True, slots=True)
class Job:
    """What a scheduler may know of a job. Its real run time is not here."""

    number: int  # its place in the order of submission
    submit_s: float
    width: int
    requested_s: float
    beta: float
    gears: tuple[Gear, ...]  # those that it may take, slowest first; each fits the budget alone

    def length_s(self, gear: Gear) -> float:
        """How long it runs at a gear, by its request."""
        return self.requested_s * stretch(self.beta, gear.lag)


class Running(NamedTuple):
    """A job that has started."""

    number: int
    gear: Gear
    width: int
    power: int
    due_s: float  # when its request runs out


class Machine:
    """What is free, and what is promised to a waiting job."""

    def __init__(self, processors: int, power_limit: int, gears: tuple[Gear, ...]) -> None:
        self.processors = self.free_processors = processors
        self.power_limit = self.free_power = power_limit
        self.gears = gears
        self.now_s = 0.0
        self.just_started: list[Running] = []
        self.promise: Promise | None = None
        self._forecast = Forecast(processors, power_limit)

    def advance(self, now_s: float) -> None:
        """Move to the next event. The promise lapses, as a job may have ended early."""
        self.now_s = now_s
        self.just_started = []
        self.promise = None

    def is_full(self) -> bool:
        """Whether not even one more processor can run, at the lowest gear."""
        return not self.free_processors or self.free_power < self.gears[0].power

    def outlasted(self, job: Job, gear: Gear) -> Promise | None:
        """The promise, if a job that starts now may still be running when it falls due."""
        if self.promise and self.now_s + job.length_s(gear) > self.promise.start_s:
            return self.promise
        return None

    def admits(self, job: Job, gear: Gear) -> bool:
        """Whether a job can start now at a gear."""
        return bool(self.has_room(job.width, job.width * gear.power, job.length_s(gear)))

    def has_room(
        self, width: float | Floats, power: float | Floats, length_s: float | Floats
    ) -> bool | Bools:
        """Whether a job, or each of many, fits now and does not delay the promised job."""
        fits = (width <= self.free_processors) & (power <= self.free_power)
        if promise := self.promise:
            is_harmless = self.now_s + length_s <= promise.start_s
            if promise.spare_processors and promise.spare_power >= self.gears[0].power:
                is_harmless |= (width <= promise.spare_processors) & (power <= promise.spare_power)
            return fits & is_harmless
        return fits

    def reserve(self, job: Job, gear: Gear) -> None:
        """Promise a job the earliest time at which its processors and its power are both free."""
        self.promise = self._forecast.promise(job.width, job.width * gear.power)

    def start(self, job: Job, gear: Gear) -> None:
        """Start a job that the machine admits. It keeps this gear to its end."""
        power, due_s = job.width * gear.power, self.now_s + job.length_s(gear)
        self.free_processors -= job.width
        self.free_power -= power
        if promise := self.outlasted(job, gear):
            promise.spare_processors -= job.width
            promise.spare_power -= power
        self._forecast.hold(due_s, job.width, power)
        self.just_started.append(Running(job.number, gear, job.width, power, due_s))

    def finish(self, running: Running) -> None:
        """Take back what a job held."""
        self.free_processors += running.width
        self.free_power += running.power
        self._forecast.hold(running.due_s, -running.width, -running.power)
