"""The event loop: jobs arrive and end, and after each event a scheduler starts some."""

import heapq
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.gears import stretch
from joulie_repro.studies.budget.machine import Job, Machine, Running
from joulie_repro.studies.budget.scheduler import Scheduler
from joulie_repro.studies.budget.waiting import Waiting


@dataclass(frozen=True)
class Schedule:
    """When and how each job ran, by job number, and the most power drawn at once."""

    start_s: Floats
    end_s: Floats
    ghz: Floats
    power: Floats
    peak_power: int


def replay(
    jobs: Sequence[Job],
    run_s: Sequence[float],
    machine: Machine,
    scheduler_type: type[Scheduler],
    assumptions: BudgetAssumptions,
) -> Schedule:
    """Run all the jobs. `run_s`, their times at the top gear, never reaches the scheduler."""
    start_s, end_s, ghz, power = np.full((4, len(jobs)), np.nan)
    peak_power = 0
    unseen = deque(jobs)
    waiting = Waiting(jobs)
    scheduler = scheduler_type(machine, waiting, assumptions)
    endings: list[tuple[float, Running]] = []

    def next_arrival_s(depth: float) -> float:
        if unseen and len(waiting.jobs) < depth:
            return max(machine.now_s, unseen[0].submit_s)
        return math.inf

    while unseen or endings:
        # A nearly full queue is topped up when a job ends, or each start would cause another event.
        arrival_s = next_arrival_s(0.9 * assumptions.queue_depth)
        now_s = min(arrival_s, endings[0][0] if endings else math.inf)
        machine.advance(now_s)
        while endings and endings[0][0] <= now_s:
            machine.finish(heapq.heappop(endings)[1])
        while next_arrival_s(assumptions.queue_depth) <= now_s:
            waiting.add(unseen.popleft())

        scheduler.start_jobs()

        for running in machine.just_started:
            number = running.number
            ends_s = now_s + run_s[number] * stretch(jobs[number].beta, running.gear.lag)
            heapq.heappush(endings, (ends_s, running))
            start_s[number], end_s[number] = now_s, ends_s
            ghz[number], power[number] = running.gear.ghz, running.power
        peak_power = max(peak_power, machine.power_limit - machine.free_power)
    return Schedule(start_s, end_s, ghz, power, peak_power)
