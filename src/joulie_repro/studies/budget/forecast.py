"""When the running jobs will have given back their processors and their power."""

import bisect
import math
from dataclasses import dataclass


@dataclass(slots=True)
class Promise:
    """When a waiting job can start at the latest, and what it will leave for others."""

    start_s: float
    spare_processors: int
    spare_power: int


class Forecast:
    """What the running jobs hold, by the time at which their requests run out.

    One promise is seldom far from the last. So the forecast remembers what will be free at the time
    of the last, its horizon, and walks from there rather than through every running job.
    """

    def __init__(self, processors: int, power: int) -> None:
        self._times_s: list[float] = []  # sorted
        self._held: dict[float, tuple[int, int]] = {}  # the processors and power due at each time
        self._horizon_s = -math.inf
        self._processors, self._power = processors, power  # free at the horizon

    def hold(self, due_s: float, processors: int, power: int) -> None:
        """Count what a job holds until `due_s`. Negative amounts take an ended job out."""
        if due_s > self._horizon_s:
            self._processors -= processors
            self._power -= power
        if due_s not in self._held:
            bisect.insort(self._times_s, due_s)
        other_processors, other_power = self._held.pop(due_s, (0, 0))
        if other_processors + processors:
            self._held[due_s] = other_processors + processors, other_power + power
        else:
            del self._times_s[bisect.bisect_left(self._times_s, due_s)]

    def promise(self, processors: int, power: int) -> Promise:
        """The earliest start of a job that does not fit now."""
        passed = bisect.bisect_right(self._times_s, self._horizon_s)
        while self._processors >= processors and self._power >= power:
            passed -= 1
            self._cross(self._times_s[passed], direction=-1)
        while self._processors < processors or self._power < power:
            self._cross(self._times_s[passed], direction=1)
            passed += 1
        self._horizon_s = self._times_s[passed - 1]
        return Promise(self._horizon_s, self._processors - processors, self._power - power)

    def _cross(self, time_s: float, direction: int) -> None:
        processors, power = self._held[time_s]
        self._processors += direction * processors
        self._power += direction * power
