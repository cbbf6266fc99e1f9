"""A node's load, and its mean intensities, as Joulie's simulator took them."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from joulie_repro.arrays import Floats, Ints, ratio
from joulie_repro.sim import ragged
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.as_run.inputs import AsRunJobs
from joulie_repro.sim.log import Log
from joulie_repro.sim.timeline import Timeline

AddUp = Callable[[Floats], Floats]  # from a load for each part to their sum in each row


class Loads(NamedTuple):
    """For each row of a timeline. `laws.py` explains the short names."""

    busy_cores: Floats
    gpu_demand: Floats
    mem: Floats
    io: Floats
    w: Floats


class Parts:
    """The CPU parts and the GPU parts of a log's jobs, laid on a timeline. No job spans nodes."""

    def __init__(self, jobs: AsRunJobs, log: Log) -> None:
        self._jobs, self._held, times = jobs[log.jobs], log.allocations, log.times[log.jobs]
        node = log.allocations.node
        self._cpu = ragged.positions(self._jobs.cpu_s > 0)
        self._gpu = ragged.positions(self._jobs.gpu_s > 0)
        self._seen_late = ragged.positions(times.start_s < times.seen_s)
        self.timeline = Timeline(
            log,
            placed=(node[self._seen_late], times.start_s[self._seen_late]),
            seen=(node, times.seen_s),
            cpu_end=(node, times.cpu_end_s),
            gpu_end=(node[self._gpu], times.gpu_end_s[self._gpu]),
        )
        row = self.timeline.row
        self._freed_row = row["cpu_end"].copy()
        self._freed_row[self._gpu] = np.maximum(row["cpu_end"][self._gpu], row["gpu_end"])

    def seen_jobs(self) -> Floats:
        seen = self.timeline.row["seen"]
        return self.timeline.total(np.ones(seen.size), seen, self._freed_row)

    def unseen_jobs(self) -> Floats:
        placed, seen = self.timeline.row["placed"], self.timeline.row["seen"][self._seen_late]
        return self.timeline.total(np.ones(placed.size), placed, seen)

    def current_loads(self) -> Loads:
        row, cpu, gpu = self.timeline.row, self._cpu, self._gpu
        return self._loads(
            cpu,
            gpu,
            add_up_cpu=partial(
                self.timeline.total, start=row["seen"][cpu], end=row["cpu_end"][cpu]
            ),
            add_up_gpu=partial(self.timeline.total, start=row["seen"][gpu], end=row["gpu_end"]),
        )

    def stale_loads(self, empty: Ints) -> Loads:
        """In these rows a node is empty. It keeps the load of the parts that ended last on it."""
        row, row_count = self.timeline.row, self.timeline.node.size
        last_freed = np.zeros(row_count, dtype=int)
        for rows in (self.timeline.first_rows, self._freed_row):
            last_freed[rows] = rows
        emptied = np.maximum.accumulate(last_freed)[empty]
        is_emptying = ragged.mask_of(emptied, row_count)

        def ended_then(end: Ints, load: Floats) -> Floats:
            return np.bincount(end, load, row_count)[emptied].astype(float)

        cpu_end, gpu_end = row["cpu_end"][self._cpu], row["gpu_end"]
        cpu, gpu = ragged.positions(is_emptying[cpu_end]), ragged.positions(is_emptying[gpu_end])
        return self._loads(
            self._cpu[cpu],
            self._gpu[gpu],
            add_up_cpu=partial(ended_then, cpu_end[cpu]),
            add_up_gpu=partial(ended_then, gpu_end[gpu]),
        )

    def _loads(self, cpu: Ints, gpu: Ints, add_up_cpu: AddUp, add_up_gpu: AddUp) -> Loads:
        """Sums and weighted means over the CPU parts of some jobs, and the GPU parts of some."""
        jobs, part_cores, part_gpus = self._jobs, self._held.cores[cpu], self._held.gpus[gpu]

        def by_cores(value: Floats | float) -> Floats:
            return add_up_cpu(part_cores * value)

        def by_gpus(value: Floats | float) -> Floats:
            return add_up_gpu(part_gpus * value)

        cores, gpus = by_cores(1), by_gpus(1)
        mem_sum = by_cores(jobs.memory_intensity[cpu]) + by_gpus(jobs.memory_intensity[gpu])
        mem = ratio(mem_sum, cores + gpus)
        feed = ratio(by_gpus(jobs.feed_intensity[gpu]), gpus)
        b = ratio(by_gpus(laws.GPU_BASE_COMPUTE_SHARE[jobs.kind[gpu]]), gpus)
        return Loads(
            busy_cores=by_cores(jobs.cpu_util[cpu]),
            gpu_demand=by_gpus(jobs.gpu_util[gpu]),
            mem=mem,
            io=ratio(by_cores(jobs.io_intensity[cpu]), cores),
            w=laws.gpu_compute_share(b, mem, feed),
        )
