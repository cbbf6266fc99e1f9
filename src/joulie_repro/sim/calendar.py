"""When jobs arrive, and when the running ones finish."""

import math

import numpy as np

from joulie_repro.arrays import Floats, Ints, ranges
from joulie_repro.sim.batch import UNLIMITED, Batch

NONE = np.empty(0, dtype=np.int64)


class Arrivals:
    """Each run's jobs that have not been submitted yet."""

    def __init__(self, batch: Batch) -> None:
        # When the job after each one arrives. After a run's last job, none does.
        self._following_s = np.roll(batch.jobs.submit_s, -1)
        self._following_s[batch.first_job + batch.job_count - 1] = np.inf
        self._next_job = batch.first_job.copy()
        self.next_s: Floats = batch.jobs.submit_s[batch.first_job]

    def pop(self, time_s: Floats, most: Ints | int = UNLIMITED) -> Ints:
        """Remove and return each run's jobs that have arrived by its time, up to `most` of them."""
        arrived = [NONE]
        (runs,) = ((self.next_s <= time_s) & (most > 0)).nonzero()
        while runs.size:
            jobs = self._next_job[runs]
            self._next_job[runs] = jobs + 1
            self.next_s[runs] = self._following_s[jobs]
            arrived.append(jobs)
            (runs,) = ((self.next_s <= time_s) & (most >= len(arrived))).nonzero()
        return np.concatenate(arrived)


class Finishes:
    """The finish time of each running job: a priority queue for every run at once.

    A run's J jobs are laid out on about √J pages, and each page knows its earliest time. So a
    search reads one number a page, and opens only the pages on which something is due.
    """

    def __init__(self, batch: Batch) -> None:
        most_jobs = int(batch.job_count.max())
        page_size = math.isqrt(most_jobs)
        pages_per_run = -(-most_jobs // page_size)
        self._run = batch.runs.repeat(pages_per_run)
        self._pages = np.full((self._run.size, page_size), np.inf)
        self._earliest_s = np.full(self._run.size, np.inf)
        self._first_page = batch.runs * pages_per_run

        jobs = np.arange(batch.run_of_job.size)
        self._cell = ranges(self._first_page * page_size, batch.job_count)
        self._page = self._cell // page_size
        self._job = np.zeros(self._pages.shape, dtype=np.int64)
        self._job.put(self._cell, jobs)

    def next_s(self) -> Floats:
        return np.minimum.reduceat(self._earliest_s, self._first_page)

    def add(self, jobs: Ints, finish_s: Floats) -> None:
        self._pages.put(self._cell[jobs], finish_s)
        np.minimum.at(self._earliest_s, self._page[jobs], finish_s)

    def move(self, jobs: Ints, finish_s: Floats) -> None:
        self._pages.put(self._cell[jobs], finish_s)
        pages = np.unique(self._page[jobs])
        self._earliest_s[pages] = self._pages[pages].min(axis=1)

    def pop(self, time_s: Floats) -> Ints:
        """Remove and return the jobs that finish by each run's time."""
        limit_s = time_s[self._run]
        (pages,) = (self._earliest_s <= limit_s).nonzero()
        if not pages.size:
            return NONE
        finish_s = self._pages.take(pages, axis=0)
        due = finish_s <= limit_s[pages][:, None]
        finish_s[due] = np.inf
        self._pages[pages] = finish_s
        self._earliest_s[pages] = finish_s.min(axis=1)
        return self._job.take(pages, axis=0)[due]

    def running(self, runs: Ints) -> Ints:
        """The running jobs of these runs."""
        wanted = np.zeros(self._first_page.size, dtype=bool)
        wanted[runs] = True
        (pages,) = (wanted[self._run] & (self._earliest_s < np.inf)).nonzero()
        return self._job.take(pages, axis=0)[self._pages.take(pages, axis=0) < np.inf]
