"""The waiting jobs, and a search for those that can start that does not visit each in Python."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Ints
from joulie_repro.sim.ragged import EMPTY
from joulie_repro.studies.budget.machine import Job, Machine

_FEW_GAPS = 50


class Waiting:
    """The jobs that have been submitted and have not started."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.all_jobs = jobs
        self.jobs: OrderedDict[int, Job] = OrderedDict()  # by number, oldest first
        self.started: list[int] = []  # the numbers of those that have left, in that order

    def oldest(self) -> Job | None:
        return next(iter(self.jobs.values()), None)

    def remove(self, job: Job) -> None:
        del self.jobs[job.number]
        self.started.append(job.number)


class Need(NamedTuple):
    """What a job needs in order to start."""

    width: float
    power: float
    length_s: float
    until_s: float = math.inf  # from then on, the need must be worked out again


class Needs:
    """The needs of the waiting jobs as a table, oldest first, brought up to date at each search.

    A job that has started leaves a gap, whose needs are infinite.
    """

    def __init__(self, machine: Machine, waiting: Waiting, need_of: Callable[[Job], Need]) -> None:
        self._machine, self._waiting, self._need_of = machine, waiting, need_of
        self._table = np.empty((len(Need._fields), len(waiting.all_jobs)))  # [field, place]
        self._numbers = np.empty(len(waiting.all_jobs), dtype=np.intp)  # [place]
        self._size = 0
        self._newest = -1
        self._starts_seen = 0
        self._least = self._find_least()  # no waiting job needs less, in any field

    def met(self, after: int, count: int) -> Ints:
        """The first `count` waiting jobs, numbered above `after`, whose needs can be met now."""
        self._remove_started()
        self._add_arrivals()
        if self._least.until_s <= self._machine.now_s:
            self._renew_lapsed()
        if not self._machine.has_room(*self._least[:3]):
            return EMPTY
        first = self._place(after + 1)
        places = np.flatnonzero(self._machine.has_room(*self._table[:3, first : self._size]))
        if not places.size:
            self._least = self._find_least()  # so that the next search may be spared
        return self._numbers[first + places[:count]]

    def _place(self, number: int) -> int:
        return int(self._numbers[: self._size].searchsorted(number))

    def _remove_started(self) -> None:
        for number in self._waiting.started[self._starts_seen :]:
            if number <= self._newest:
                self._table[:, self._place(number)] = math.inf
        self._starts_seen = len(self._waiting.started)
        # Closing the gaps moves every job, so it waits until they are a tenth of the table.
        if self._size > 1.1 * len(self._waiting.jobs) + _FEW_GAPS:
            (kept,) = np.nonzero(np.isfinite(self._table[0, : self._size]))
            self._size = kept.size
            self._numbers[: kept.size] = self._numbers[kept]
            self._table[:, : kept.size] = self._table[:, kept]

    def _add_arrivals(self) -> None:
        newest_first = reversed(self._waiting.jobs)
        for number in sorted(takewhile(lambda number: number > self._newest, newest_first)):
            need = self._need_of(self._waiting.jobs[number])
            self._numbers[self._size] = self._newest = number
            self._table[:, self._size] = need
            self._size += 1
            self._least = Need(*map(min, self._least, need))

    def _renew_lapsed(self) -> None:
        (lapsed,) = np.nonzero(self._table[-1, : self._size] <= self._machine.now_s)
        for place in lapsed.tolist():
            self._table[:, place] = self._need_of(self._waiting.all_jobs[self._numbers[place]])
        self._least = self._find_least()

    def _find_least(self) -> Need:
        return Need(*self._table[:, : self._size].min(axis=1, initial=math.inf).tolist())
