"""A node's load, and its mean intensities, as Joulie's simulator took them."""

from collections.abc import Callable
from dataclasses import dataclass

from joulie_repro.arrays import Floats, Ints, ratio
from joulie_repro.kinds import GPU_BASE_COMPUTE_SHARE
from joulie_repro.sim.as_run import laws
from joulie_repro.sim.batch import Jobs, Record
from joulie_repro.sim.log import Allocations
from joulie_repro.sim.timeline import Timeline


@dataclass(frozen=True)
class Loads(Record):
    """For each row of a timeline."""

    busy_cores: Floats
    gpu_demand: Floats
    mem: Floats
    io: Floats
    w: Floats


def node_loads(
    jobs: Jobs,
    held: Allocations,
    timeline: Timeline,
    add_up: Callable[[Floats, Ints, Ints], Floats],
) -> Loads:
    """Sums and weighted means over parts. `add_up(load, begin, end)` decides which parts count."""
    row = timeline.row
    (cpu_parts,) = (jobs.cpu_s[held.job] > 0).nonzero()
    (gpu_parts,) = (jobs.gpu_s[held.job] > 0).nonzero()
    cpu_job, cpu_rows = held.job[cpu_parts], (row["seen"][cpu_parts], row["cpu_end"][cpu_parts])
    gpu_job, gpu_rows = held.job[gpu_parts], (row["seen"][gpu_parts], row["gpu_end"][gpu_parts])

    def by_cores(value: Floats | float) -> Floats:
        return add_up(held.cores[cpu_parts] * value, *cpu_rows)

    def by_gpus(value: Floats | float) -> Floats:
        return add_up(held.gpus[gpu_parts] * value, *gpu_rows)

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
