"""When jobs arrive, and when the running ones finish."""

import math

import numpy as np

from joulie_repro.arrays import NONE, Floats, Ints, ranges, row_minima
from joulie_repro.sim.batch import UNLIMITED, Batch


class Arrivals:
    """Each run's jobs that have not been submitted yet."""

    def __init__(self, batch: Batch) -> None:
        # When the job after each one arrives. After a run's last job, none does.
        self._following_s = np.roll(batch.jobs.submit_s, -1)
        self._following_s[batch.first_job + batch.job_count - 1] = np.inf
        self.next_job = batch.first_job.copy()
        self.next_s: Floats = batch.jobs.submit_s[batch.first_job]

    def pop(self, time_s: Floats, most: Ints | int = UNLIMITED) -> Ints:
        """Remove and return each run's jobs that have arrived by its time, up to `most` of them."""
        arrived = [NONE]
        (runs,) = ((self.next_s <= time_s) & (most > 0)).nonzero()
        while runs.size:
            jobs = self.next_job[runs]
            self.next_job[runs] = jobs + 1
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
        most_jobs, run_count = int(batch.job_count.max()), batch.runs.size
        page_size = math.isqrt(most_jobs)
        pages_per_run = -(-most_jobs // page_size)
        self._earliest_s = np.full((pages_per_run, run_count), np.inf)
        self._pages = np.full((self._earliest_s.size, page_size), np.inf)

        # Pages are numbered like the cells of `_earliest_s`.
        self._run = np.tile(batch.runs, pages_per_run)
        self._first_job = (page_size * np.arange(pages_per_run)[:, None] + batch.first_job).ravel()
        position = ranges(np.zeros_like(batch.runs), batch.job_count)
        self._page = position // page_size * run_count + batch.run_of_job
        self._cell = self._page * page_size + position % page_size

    def next_s(self) -> Floats:
        return np.asarray(self._earliest_s.min(axis=0))

    def add(self, jobs: Ints, finish_s: Floats) -> None:
        self._pages.put(self._cell[jobs], finish_s)
        np.minimum.at(self._earliest_s.reshape(-1), self._page[jobs], finish_s)

    def move(self, jobs: Ints, finish_s: Floats) -> None:
        self._pages.put(self._cell[jobs], finish_s)
        pages = np.unique(self._page[jobs])
        self._earliest_s.put(pages, row_minima(self._pages[pages]))

    def pop(self, time_s: Floats) -> Ints:
        """Remove and return the jobs that finish by each run's time."""
        (pages,) = (self._earliest_s <= time_s).ravel().nonzero()
        if not pages.size:
            return NONE
        finish_s = self._pages.take(pages, axis=0)
        (due,) = (finish_s <= time_s[self._run[pages]][:, None]).ravel().nonzero()
        jobs = self._jobs_at(pages, due)
        self._pages.put(self._cell[jobs], np.inf)
        finish_s.put(due, np.inf)
        self._earliest_s.put(pages, row_minima(finish_s))
        return jobs

    def running(self, runs: Ints) -> Ints:
        """The running jobs of these runs."""
        wanted = np.zeros(self._earliest_s.shape[1], dtype=bool)
        wanted[runs] = True
        (pages,) = (wanted & (self._earliest_s < np.inf)).ravel().nonzero()
        (cells,) = (self._pages.take(pages, axis=0) < np.inf).ravel().nonzero()
        return self._jobs_at(pages, cells)

    def _jobs_at(self, pages: Ints, cells: Ints) -> Ints:
        """The jobs at some cells of these pages, when the pages are laid end to end."""
        page, line = np.divmod(cells, self._pages.shape[1])
        return np.asarray(self._first_job[pages[page]] + line)
