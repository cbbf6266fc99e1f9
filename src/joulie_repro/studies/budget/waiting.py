"""The waiting jobs, and a search for those that can start that does not visit each in Python."""

import math
from collections import OrderedDict
from collections.abc import Callable, Sequence
from operator import lt
from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Ints
from joulie_repro.sim.ragged import EMPTY, positions
from joulie_repro.studies.budget.machine import Job, Machine

_FEW_GAPS = 50


class Waiting:
    """The jobs that have been submitted and have not started."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self.all_jobs = jobs
        self.jobs: OrderedDict[int, Job] = OrderedDict()  # by number, oldest first
        self.arrived_count = 0  # jobs arrive in the order of their numbers
        self.started: list[int] = []  # the numbers of those that have left, in that order

    def add(self, job: Job) -> None:
        self.jobs[job.number] = job
        self.arrived_count += 1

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
        self._arrivals_seen = self._starts_seen = 0
        self._least = self._find_least()  # no waiting job needs less, in any field

    def may_be_met(self) -> bool:
        """A quick first test: whether there is room for the least that any waiting job needs."""
        self._add_arrivals()
        if self._least.until_s <= self._machine.now_s:
            self._renew_lapsed()
        return bool(self._machine.has_room(*self._least[:3]))

    def met(self, after: int, count: int) -> Ints:
        """The first `count` waiting jobs, numbered above `after`, whose needs can be met now."""
        if not self.may_be_met():
            return EMPTY
        self._remove_started()
        first = self._place(after + 1)
        width, power, length_s, _ = self._table[:, first : self._size]
        places = positions(np.asarray(self._machine.has_room(width, power, length_s)))
        if not places.size:
            self._least = self._find_least()  # so that the next search may be spared
        return self._numbers[first + places[:count]]

    def _place(self, number: int) -> int:
        return int(self._numbers[: self._size].searchsorted(number))

    def _remove_started(self) -> None:
        for number in self._waiting.started[self._starts_seen :]:
            place = self._place(number)
            if place < self._size and self._numbers[place] == number:  # or it never had to wait
                self._table[:, place] = math.inf
        self._starts_seen = len(self._waiting.started)
        # Closing the gaps moves every job, so it waits until they are a tenth of the table.
        if self._size > 1.1 * len(self._waiting.jobs) + _FEW_GAPS:
            (kept,) = np.nonzero(np.isfinite(self._table[0, : self._size]))
            self._size = kept.size
            self._numbers[: kept.size] = self._numbers[kept]
            self._table[:, : kept.size] = self._table[:, kept]

    def _add_arrivals(self) -> None:
        for number in range(self._arrivals_seen, self._waiting.arrived_count):
            if job := self._waiting.jobs.get(number):
                need = self._need_of(job)
                self._numbers[self._size] = number
                self._table[:, self._size] = need
                self._size += 1
                if any(map(lt, need, self._least)):
                    self._least = Need(*map(min, self._least, need))
        self._arrivals_seen = self._waiting.arrived_count

    def _renew_lapsed(self) -> None:
        self._remove_started()
        (lapsed,) = np.nonzero(self._table[-1, : self._size] <= self._machine.now_s)
        for place in lapsed.tolist():
            self._table[:, place] = self._need_of(self._waiting.all_jobs[self._numbers[place]])
        self._least = self._find_least()

    def _find_least(self) -> Need:
        return Need(*self._table[:, : self._size].min(axis=1, initial=math.inf).tolist())
