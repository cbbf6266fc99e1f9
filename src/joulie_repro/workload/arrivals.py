"""When the generated jobs arrive: a Poisson process whose rate follows the hour of the day."""

from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.scenario import Workload
from joulie_repro.workload.draws import Draws
from joulie_repro.workload.stream import Stream

OUTPUTS_AT_ONCE = 26_000  # keeps the tables of draws in the processor's cache
_OUTPUTS_PER_JOB = 12  # an estimate: a stretch that falls short is followed by another
_SPARE_OUTPUTS = 200
_RATE_BY_HOUR = [0.70] * 8 + [0.95] + [1.20] * 3 + [0.85] + [1.15] * 5 + [0.85, 0.95, 1, 1, 1, 0.95]
_BURST_HOURS = (10, 11, 14, 15, 16)


class Steps(NamedTuple):
    """For the arrival that would be drawn at each position of the stream."""

    gap_s: Floats  # the time since the job before it, at a rate of 1
    end: Ints  # where its job's draws end, and so where the next arrival is drawn


class _Hour(NamedTuple):
    day: int = -1
    burst_hour: int | None = None
    rate: float = 1.0
    end_s: float = 0.0


class Walk:
    """One seed's way through its stream, from each job to the next."""

    def __init__(self, workload: Workload, seed: int, first_row: int) -> None:
        self.stream = Stream(seed)
        self.rows = range(first_row, first_row + workload.jobs)  # of the jobs still to be drawn
        self._burst_day_probability = workload.burst_day_probability
        self._time_s = 0.0
        self._hour = _Hour()

    @property
    def stretch_size(self) -> int:
        """How many outputs of the stream to look at next."""
        return min(OUTPUTS_AT_ONCE, _SPARE_OUTPUTS + _OUTPUTS_PER_JOB * len(self.rows))

    def cross(self, draws: Draws, steps: Steps, first: int, stop: int) -> tuple[Ints, Ints, Floats]:
        """The jobs drawn between two positions: their rows, their positions and their times."""
        # One job at a time, on plain numbers: a memoryview hands them out faster than an array.
        gap_s, end = steps.gap_s.data, steps.end.data
        positions, times = [], []
        at, time_s = first, self._time_s
        rate, hour_end_s = self._hour.rate, self._hour.end_s
        for _ in self.rows:
            if time_s >= hour_end_s:
                hour, after = self._hour_of(time_s, draws, at)
                if after >= stop:
                    break
                self._hour, at, rate, hour_end_s = hour, after, hour.rate, hour.end_s
            if (after := end[at]) >= stop:
                break
            time_s += gap_s[at] / rate
            positions.append(at)
            times.append(time_s)
            at = after

        rows = np.arange(self.rows.start, self.rows.start + len(times))
        self._time_s, self.rows = time_s, self.rows[len(times) :]
        if self.rows:
            self.stream.skip(at - first)
        return rows, np.fromiter(positions, int), np.fromiter(times, float)

    def _hour_of(self, time_s: float, draws: Draws, at: int) -> tuple[_Hour, int]:
        """A new day draws its burst hour, so this also returns where the next draw starts."""
        hours = int(time_s // 3600)
        day, hour = divmod(hours, 24)
        burst_hour = self._hour.burst_hour
        if day != self._hour.day:
            burst_hour, at = self._draw_burst_hour(draws, at)
        rate = 2 * _RATE_BY_HOUR[hour] + 0.5 if hour == burst_hour else _RATE_BY_HOUR[hour]
        return _Hour(day, burst_hour, rate, end_s=3600.0 * (hours + 1)), at

    def _draw_burst_hour(self, draws: Draws, at: int) -> tuple[int | None, int]:
        has_burst = draws.uniform.value[at] < self._burst_day_probability
        at = draws.uniform.end.item(at)
        if not has_burst:
            return None, at
        choice, end = draws.below(np.array([len(_BURST_HOURS)]), np.array([at]))
        return _BURST_HOURS[choice.item()], end.item()
