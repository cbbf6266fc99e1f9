"""What a cluster adds by staying on, emptied, until the common window ends.

These take the columns of the runs as a DataFrame or as arrays, so that a browser can use them too.
"""

from typing import Any


def added_hours(runs: Any, window_s: Any) -> Any:
    """The real hours from each run's own end to the end of its window."""
    return (window_s - runs["wall_s"]) * (runs["time_scale"] / 3600)


def added_kwh(runs: Any, window_s: Any) -> Any:
    return runs["emptied_power_w"] / 1000 * added_hours(runs, window_s)
