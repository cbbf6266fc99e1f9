"""A meter's readings, and the replay's watts over the same times."""

from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from joulie_repro.arrays import Floats
from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_TIME_S
from joulie_repro.number_table import read_numbers
from joulie_repro.scenario import Scenario
from joulie_repro.workload.logs.columns import refuse

MeterSource = str | Path | pd.DataFrame
COLUMNS = ("time_s", "power_w")
_GAP = 1.5  # a reading that comes this many usual steps after the last one follows a gap


def read_meter(source: MeterSource) -> pd.DataFrame:
    """The readings in order. Each is the mean `power_w` from `time_s` until `end_s`."""
    try:
        readings = read_numbers(source, COLUMNS)
        time_s, power_w = readings["time_s"], readings["power_w"]
        refuse(time_s, ~(time_s.abs() <= MAX_TIME_S), "give seconds from the log's start")
        refuse(
            power_w, ~power_w.between(0, 1e10), "give the whole cluster's watts, or drop the row"
        )
        refuse(time_s, time_s.duplicated(), "give one reading for each time, for the whole cluster")
    except InputError as error:
        name = "the meter's readings" if isinstance(source, pd.DataFrame) else source
        raise InputError(f"{name}: {error}") from None
    readings = readings.sort_values("time_s", ignore_index=True)
    step_s = -readings["time_s"].diff(-1)
    step_s = step_s.where(step_s <= _GAP * step_s.median(), step_s.median())
    return readings.assign(end_s=readings["time_s"] + step_s)


def joules_until(power: pd.DataFrame, times_s: ArrayLike, column: str = "total_w") -> Floats:
    """The energy of one run of `Details.power` up to each time. Its last watts carry on."""
    start_s, watts = power["time_s"].to_numpy(), power[column].to_numpy()
    before = np.concatenate([[0], np.cumsum(watts[:-1] * np.diff(start_s))])
    times = np.asarray(times_s, dtype=float)
    row = np.maximum(0, start_s.searchsorted(times, side="right") - 1)
    return np.asarray(before[row] + watts[row] * (times - start_s[row]))


def in_name_order(scenario: Scenario) -> Scenario:
    """The scheduler breaks ties by the order of the node groups, on which no advice may depend."""
    return scenario.model_copy(update={"nodes": sorted(scenario.nodes, key=lambda g: g.name)})
