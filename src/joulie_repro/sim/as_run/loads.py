"""A node's load, and its mean intensities, as Joulie's simulator took them."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from joulie_repro.arrays import Floats, Ints, ratio
from joulie_repro.kinds import GPU_BASE_COMPUTE_SHARE
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.batch import Jobs
from joulie_repro.sim.log import Log
from joulie_repro.sim.record import Record
from joulie_repro.sim.timeline import Timeline


@dataclass(frozen=True)
class Loads(Record):
    """For each row of a timeline."""

    busy_cores: Floats
    gpu_demand: Floats
    mem: Floats
    io: Floats
    w: Floats


class Parts:
    """The CPU parts and the GPU parts of a log's jobs, laid on a timeline."""

    def __init__(self, jobs: Jobs, log: Log) -> None:
        self._jobs, self._held = jobs, log.allocations
        held = log.allocations
        (self._cpu,) = (jobs.cpu_s[held.job] > 0).nonzero()
        (self._gpu,) = (jobs.gpu_s[held.job] > 0).nonzero()
        (self._seen_late,) = (held.start_s < held.seen_s).nonzero()
        self.timeline = Timeline(
            log,
            placed=(held.node[self._seen_late], held.start_s[self._seen_late]),
            seen=(held.node, held.seen_s),
            cpu_end=(held.node, held.cpu_end_s),
            gpu_end=(held.node[self._gpu], held.gpu_end_s[self._gpu]),
        )
        row = self.timeline.row
        self.freed_row = row["cpu_end"].copy()
        self.freed_row[self._gpu] = np.maximum(row["cpu_end"][self._gpu], row["gpu_end"])

    def seen_jobs(self) -> Floats:
        seen = self.timeline.row["seen"]
        return self.timeline.total(np.ones(seen.size), seen, self.freed_row)

    def unseen_jobs(self) -> Floats:
        placed, seen = self.timeline.row["placed"], self.timeline.row["seen"][self._seen_late]
        return self.timeline.total(np.ones(placed.size), placed, seen)

    def loads(self, add_up: Callable[[Floats, Ints, Ints], Floats]) -> Loads:
        """Sums and weighted means. `add_up(load, begin, end)` decides which parts count."""
        jobs, held, row = self._jobs, self._held, self.timeline.row
        cpu_job, part_cores = held.job[self._cpu], held.cores[self._cpu]
        gpu_job, part_gpus = held.job[self._gpu], held.gpus[self._gpu]
        cpu_rows = row["seen"][self._cpu], row["cpu_end"][self._cpu]
        gpu_rows = row["seen"][self._gpu], row["gpu_end"]

        def by_cores(value: Floats | float) -> Floats:
            return add_up(part_cores * value, *cpu_rows)

        def by_gpus(value: Floats | float) -> Floats:
            return add_up(part_gpus * value, *gpu_rows)

        cores, gpus = by_cores(1), by_gpus(1)
        mem_sum = by_cores(jobs.memory_intensity[cpu_job]) + by_gpus(jobs.memory_intensity[gpu_job])
        mem = ratio(mem_sum, cores + gpus)
        feed = ratio(by_gpus(jobs.feed_intensity[gpu_job]), gpus)
        b = ratio(by_gpus(GPU_BASE_COMPUTE_SHARE[jobs.kind[gpu_job]]), gpus)
        return Loads(
            busy_cores=by_cores(jobs.cpu_util[cpu_job]),
            gpu_demand=by_gpus(jobs.gpu_util[gpu_job]),
            mem=mem,
            io=ratio(by_cores(jobs.io_intensity[cpu_job]), cores),
            w=laws.gpu_compute_share(b, mem, feed),
        )
