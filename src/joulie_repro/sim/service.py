"""What the jobs got: the work done, their waits and their slowdowns."""

import numpy as np

from joulie_repro.arrays import Columns, Floats, Ints, ratio
from joulie_repro.sim import ragged
from joulie_repro.sim.log import Log
from joulie_repro.sim.ragged import AnyArray
from joulie_repro.sim.resources import CORES, GPUS, UNITS_PER_CORE, UNITS_PER_GPU
from joulie_repro.slowdown import bounded_slowdown

_FULL_SPEED = 1 - 1e-9


class Service:
    """The jobs of the runs that a log covers. Here the runs are numbered from 0."""

    def __init__(self, log: Log) -> None:
        self._log = log
        batch = log.batch
        self.jobs, self.times = jobs, times = batch.jobs[log.jobs], log.times[log.jobs]
        self._run = batch.run_of_job[log.jobs] - log.runs.start
        self.cores = jobs.demand[CORES] / UNITS_PER_CORE
        self.gpus = jobs.demand[GPUS] / UNITS_PER_GPU
        self.full_speed_s = np.maximum(jobs.cpu_s, jobs.gpu_s)
        self.wait_s = np.maximum(0, times.start_s - jobs.submit_s)
        real, response_s = batch.site.time_scale, times.end_s - jobs.submit_s
        self.slowdown = bounded_slowdown(response_s * real, self.full_speed_s * real)
        self._held_s = times.freed_s - times.start_s

    def last_end_s(self) -> Floats:
        return np.maximum.reduceat(self.times.end_s, ragged.positions(ragged.is_first(self._run)))

    def held_idle_watt_seconds(self) -> Floats:
        """The idle energy of the cores and GPUs that jobs held, from each job's start on."""
        held, nodes = self._log.allocations, self._log.batch.nodes
        cpu_idle_w = nodes.cpu.idle_w[held.node] * held.cores / nodes.cores[held.node]
        gpu_idle_w = nodes.gpu.idle_w[held.node] * held.gpus
        job = held.job - self._log.jobs.start
        return self._total((cpu_idle_w + gpu_idle_w) * self._held_s[job], self._run[job])

    def by_run(self, wall_s: Floats) -> Columns:
        jobs, batch = self.jobs, self._log.batch
        hours = batch.site.time_scale / 3600
        all_cores = batch.nodes.cores[: batch.nodes_per_run].sum()
        all_gpus = batch.nodes.gpus[: batch.nodes_per_run].sum()
        dominant_share = np.maximum(self.cores / all_cores, self.gpus / max(1, all_gpus))

        def held(amount: Floats) -> Floats:
            return self._total(amount * self._held_s)

        work = self._total(dominant_share * self.full_speed_s)
        return {
            "finished_jobs": self._total(self.times.end_s < np.inf).astype(int),
            "demoted_jobs": self._total(jobs.demoted).astype(int),
            "core_hours": self._total(self.cores * jobs.cpu_s) * hours,
            "gpu_hours": self._total(self.gpus * jobs.gpu_s) * hours,
            "core_utilisation": ratio(held(self.cores), all_cores * wall_s, np.nan),
            "gpu_utilisation": ratio(held(self.gpus), all_gpus * wall_s, np.nan),
            "gpu_slowed_share": self._gpu_slowed_share(),
            "mean_speed": ratio(work, held(dominant_share), np.nan),
            **self._delays("", np.arange(self._run.size)),
            **self._delays("performance_", ragged.positions(jobs.performance)),
            **self._delays("standard_", ragged.positions(~jobs.performance)),
        }

    def _gpu_slowed_share(self) -> Floats:
        stints = self._log.stints
        run = self._run[stints.job - self._log.jobs.start]
        gpu_time_s = stints.gpus * (stints.gpu_end_s - stints.start_s)
        slowed_s = self._total(gpu_time_s * (stints.gpu_speed < _FULL_SPEED), run)
        return ratio(slowed_s, self._total(gpu_time_s, run), np.nan)

    def _delays(self, prefix: str, members: Ints) -> Columns:
        """The mean and the 95th percentile of the wait and the slowdown, in one class of jobs."""
        run = self._run[members]
        count = np.bincount(run, minlength=len(self._log.runs))
        columns = {}
        for name, of_all_jobs in (("wait_s", self.wait_s), ("bounded_slowdown", self.slowdown)):
            values = of_all_jobs[members]
            columns[f"{prefix}mean_{name}"] = ratio(self._total(values, run), count, np.nan)
            columns[f"{prefix}p95_{name}"] = ragged.percentile(values, count, 95)
        return columns

    def _total(self, values: AnyArray, run: Ints | None = None) -> Floats:
        """Each run's sum of values, which are its jobs' unless `run` says whose they are."""
        return ragged.totals(values, self._run if run is None else run, len(self._log.runs))
