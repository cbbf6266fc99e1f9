"""When jobs arrive, and when the running ones finish."""

import math

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints
from joulie_repro.sim import ragged
from joulie_repro.sim.batch import Batch


class Arrivals:
    """Each run's jobs that have not been submitted yet."""

    def __init__(self, batch: Batch) -> None:
        self._following_s = ragged.next_time(batch.jobs.submit_s, batch.run_of_job)
        self.next_job = batch.first_job.copy()  # of each run
        self.next_s: Floats = batch.jobs.submit_s[batch.first_job]

    def pop(self, time_s: Floats, most: Floats | float) -> Ints:
        """Remove and return each run's jobs that have arrived by its time, up to `most` of them."""
        rounds: list[Ints] = []
        while (runs := ragged.positions((self.next_s <= time_s) & (len(rounds) < most))).size:
            jobs = self.next_job[runs]
            self.next_job[runs] = jobs + 1
            self.next_s[runs] = self._following_s[jobs]
            rounds.append(jobs)
        return np.concatenate([ragged.EMPTY, *rounds])


class Finishes:
    """The finish time of each running job: a priority queue for every run at once.

    Think of a diary with a slot for each job. A run's J jobs fill about √J pages, and each page is
    headed with its earliest time. A search reads the headings, and opens only the pages on which
    something is due. A job that is not running has an infinite time.
    """

    def __init__(self, batch: Batch) -> None:
        most_jobs, run_count = int(batch.job_count.max()), batch.run_count
        slots_per_page = math.isqrt(most_jobs)
        pages_per_run = math.ceil(most_jobs / slots_per_page)
        self._headings_s = np.full((pages_per_run, run_count), np.inf)
        # [page, slot]. The pages are numbered like the cells of `_headings_s`.
        self._pages = np.full((self._headings_s.size, slots_per_page), np.inf)
        self._run_of_page = np.tile(np.arange(run_count), pages_per_run)

        position_in_run = np.arange(batch.run_of_job.size) - batch.first_job[batch.run_of_job]
        page_in_run, slot = np.divmod(position_in_run, slots_per_page)
        self._page_of_job = page_in_run * run_count + batch.run_of_job
        self._cell_of_job = self._page_of_job * slots_per_page + slot
        first_on_page = slots_per_page * np.arange(pages_per_run)[:, None] + batch.first_job
        self._first_job_of_page = first_on_page.ravel()

    def next_s(self) -> Floats:
        """Each run's next finish."""
        return np.asarray(self._headings_s.min(axis=0))

    def add(self, jobs: Ints, finish_s: Floats) -> None:
        self._pages.put(self._cell_of_job[jobs], finish_s)
        np.minimum.at(self._headings_s.reshape(-1), self._page_of_job[jobs], finish_s)

    def move(self, jobs: Ints, finish_s: Floats) -> None:
        self._pages.put(self._cell_of_job[jobs], finish_s)
        pages = np.unique(self._page_of_job[jobs])
        self._headings_s.put(pages, ragged.row_minima(self._pages[pages]))

    def pop(self, time_s: Floats) -> Ints:
        """Remove and return the jobs that finish by each run's time."""
        pages = ragged.positions(self._headings_s <= time_s)
        if not pages.size:
            return ragged.EMPTY
        finish_s = self._pages.take(pages, axis=0)
        due = ragged.positions(finish_s <= time_s[self._run_of_page[pages]][:, None])
        jobs = self._jobs_at(pages, due)
        self._pages.put(self._cell_of_job[jobs], np.inf)
        finish_s.put(due, np.inf)
        self._headings_s.put(pages, ragged.row_minima(finish_s))
        return jobs

    def running(self, is_wanted: Bools) -> Ints:
        """The running jobs of the runs that are wanted."""
        pages = ragged.positions(is_wanted & (self._headings_s < np.inf))
        return self._jobs_at(pages, ragged.positions(self._pages.take(pages, axis=0) < np.inf))

    def _jobs_at(self, pages: Ints, cells: Ints) -> Ints:
        """The jobs at some cells of these pages, when the pages are laid end to end."""
        page, slot = np.divmod(cells, self._pages.shape[1])
        return np.asarray(self._first_job_of_page[pages[page]] + slot)
