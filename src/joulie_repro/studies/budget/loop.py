"""The event loop: jobs arrive and end, and after each event a policy starts some."""

import heapq
import math
from collections import deque
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.studies.budget.assumptions import BudgetAssumptions
from joulie_repro.studies.budget.machine import Job, Machine, Running

# A policy is given the waiting jobs, oldest first, and calls `Machine.start` on those it picks.
Policy = Callable[[Machine, Collection[Job], BudgetAssumptions], None]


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
    policy: Policy,
    assumptions: BudgetAssumptions,
) -> Schedule:
    """Run the jobs to the last. `run_s`, their times at the top gear, never reaches the policy."""
    start_s, end_s, ghz, power = np.full((4, len(jobs)), np.nan)
    peak_power = 0
    unseen = deque(jobs)
    waiting: dict[int, Job] = {}
    endings: list[tuple[float, Running]] = []

    def next_arrival_s() -> float:
        if unseen and len(waiting) < assumptions.queue_depth:
            return max(machine.now_s, unseen[0].submit_s)
        return math.inf

    while unseen or endings:
        now_s = min(next_arrival_s(), endings[0][0] if endings else math.inf)
        machine.advance(now_s)
        while endings and endings[0][0] <= now_s:
            machine.finish(heapq.heappop(endings)[1])
        while next_arrival_s() <= now_s:
            job = unseen.popleft()
            waiting[job.number] = job

        policy(machine, waiting.values(), assumptions)

        for running in machine.just_started:
            number = running.number
            ends_s = now_s + run_s[number] * waiting.pop(number).stretch(running.gear)
            heapq.heappush(endings, (ends_s, running))
            start_s[number], end_s[number] = now_s, ends_s
            ghz[number], power[number] = running.gear.ghz, running.power
        peak_power = max(peak_power, machine.power_limit - machine.free_power)
    return Schedule(start_s, end_s, ghz, power, peak_power)
