"""Bounded slowdown, the measure of what a schedule costs its jobs."""

import numpy as np

from joulie_repro.arrays import Floats

SHORTEST_RUN_S = 10.0  # τ: a shorter job counts as this long, so that it cannot swamp the mean


def bounded_slowdown(response_s: Floats, full_speed_s: Floats) -> Floats:
    """max(1, (wait + run time) / max(τ, run time at full speed)), all in real seconds."""
    return np.maximum(1.0, response_s / np.maximum(SHORTEST_RUN_S, full_speed_s))
