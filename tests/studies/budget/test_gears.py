import pytest

from joulie_repro.studies.budget import BudgetAssumptions
from joulie_repro.studies.budget.gears import TOP_GEAR_POWER, make_gears, power_limit


def test_the_default_gears_follow_the_power_law():
    slowest, *_, top = make_gears(BudgetAssumptions())
    assert (top.ghz, top.power, top.lag) == (2.3, TOP_GEAR_POWER, 0)
    assert slowest.power == 282_609  # 0.75 × 0.8 / (2.3 × 1.5²) + 0.25 / 1.5
    assert slowest.lag == pytest.approx(1.875)


def test_a_budget_is_not_lost_to_binary_rounding():
    assert 0.29 * 100 < 29
    assert power_limit(100, 0.29) == 29 * TOP_GEAR_POWER
