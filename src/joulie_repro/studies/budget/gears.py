"""The frequencies of a processor, and what it draws at each.

Power is counted in whole millionths of one busy processor at the top gear, so that taking it and
giving it back never drifts.
"""

import math
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeVar

from joulie_repro.arrays import Floats
from joulie_repro.studies.budget.assumptions import BudgetAssumptions

TOP_GEAR_POWER = 1_000_000
_Numbers = TypeVar("_Numbers", float, Floats)


@dataclass(frozen=True, slots=True)
class Gear:
    """A frequency at which a job can run."""

    ghz: float
    power: int  # of one busy processor
    lag: float  # f_max/f − 1


def stretch(beta: _Numbers, lag: _Numbers) -> _Numbers:
    """Run time at a gear over run time at the top gear: β·(f_max/f − 1) + 1."""
    return beta * lag + 1


def make_gears(assumptions: BudgetAssumptions) -> tuple[Gear, ...]:
    """The gears, slowest first. Dynamic power goes as f·V², and static power as V."""
    top_ghz, top_volts = assumptions.gears[-1]
    gears = []
    for ghz, volts in assumptions.gears:
        dynamic = (1 - assumptions.static_share) * (ghz / top_ghz) * (volts / top_volts) ** 2
        static = assumptions.static_share * volts / top_volts
        gears.append(Gear(ghz, round(TOP_GEAR_POWER * (dynamic + static)), top_ghz / ghz - 1))
    return tuple(gears)


def power_limit(processors: int, budget: float) -> int:
    """The power that a budget allows. In decimals, 0.29 of 100 processors is not just under 29."""
    return math.floor(Fraction(str(budget)) * processors * TOP_GEAR_POWER)
