"""Comparing times that carry rounding error."""

import numpy as np

from joulie_repro.arrays import Floats

TOLERANCE_S = 1e-7
_RELATIVE_TOLERANCE = 1e-15  # a few floats: after years, they are further apart than 1e-7 s


def just_after(time_s: Floats) -> Floats:
    """The latest time that counts as the same instant."""
    return time_s * (1 + _RELATIVE_TOLERANCE) + TOLERANCE_S


def just_before(time_s: Floats) -> Floats:
    """The earliest time that counts as the same instant."""
    return time_s * (1 - _RELATIVE_TOLERANCE) - TOLERANCE_S


def multiple_after(time_s: Floats, period_s: Floats | float) -> Floats:
    """The first multiple of the period that is later than this instant."""
    return np.asarray((np.floor(just_after(time_s) / period_s) + 1) * period_s)


def multiple_from(time_s: Floats, period_s: Floats | float) -> Floats:
    """The first multiple of the period that is not earlier than this instant."""
    return np.ceil(just_before(time_s) / period_s) * period_s
