"""What the jobs got: work done, waits and slowdowns."""

import numpy as np

from joulie_repro.arrays import Bools, Floats, Ints, group_starts, ranges, ratio, row_starts
from joulie_repro.sim.batch import Batch
from joulie_repro.sim.log import Log
from joulie_repro.slowdown import bounded_slowdown

_FULL_SPEED = 1 - 1e-9


def job_delays(batch: Batch, log: Log, time_scale: float) -> tuple[Ints, Floats, Floats]:
    """Each job's first allocation in the log, its wait and its bounded slowdown."""
    jobs, held = batch.jobs, log.allocations
    (first,) = group_starts(held.job).nonzero()
    job = held.job[first]
    wait_s = np.maximum(0, held.start_s[first] - jobs.submit_s[job])
    response_s = held.end_s[first] - jobs.submit_s[job]
    full_speed_s = np.maximum(jobs.cpu_s[job], jobs.gpu_s[job])
    return first, wait_s, bounded_slowdown(response_s * time_scale, full_speed_s * time_scale)


def service_metrics(
    batch: Batch, log: Log, runs: range, wall_s: Floats, time_scale: float
) -> dict[str, Floats]:
    jobs, held, stints = batch.jobs, log.allocations, log.gpu_stints
    first, wait_s, slowdown = job_delays(batch, log, time_scale)
    job = held.job[first]
    run_of_job = batch.run_of_job[job] - runs.start
    run_of_allocation = batch.run_of_job[held.job] - runs.start
    run_of_stint = batch.run_of_job[stints.job] - runs.start

    def total(run: Ints, values: Floats | Bools) -> Floats:
        """The sum for each run, of values that are ordered by run."""
        (starts,) = group_starts(run).nonzero()
        sums = np.zeros(len(runs))
        sums[run[starts]] = np.add.reduceat(values, starts, dtype=float)
        return sums

    def utilisation(amount: Floats, by_node: Floats) -> Floats:
        installed = by_node[log.nodes.start : log.nodes.stop].reshape(len(runs), -1).sum(axis=1)
        held_s = total(run_of_allocation, amount * (held.freed_s - held.start_s))
        return ratio(held_s, installed * wall_s, np.nan)

    hours = time_scale / 3600
    gpu_time_s = stints.gpus * (stints.end_s - stints.start_s)
    slowed_s = total(run_of_stint, gpu_time_s * (stints.speed < _FULL_SPEED))
    metrics = {
        "finished_jobs": total(run_of_job, held.end_s[first] < np.inf),
        "demoted_jobs": total(run_of_job, jobs.demoted[job]),
        "core_hours": total(run_of_allocation, held.cores * jobs.cpu_s[held.job]) * hours,
        "gpu_hours": total(run_of_allocation, held.gpus * jobs.gpu_s[held.job]) * hours,
        "core_utilisation": utilisation(held.cores, batch.nodes.cores),
        "gpu_utilisation": utilisation(held.gpus, batch.nodes.gpus),
        "gpu_slowed_share": ratio(slowed_s, total(run_of_stint, gpu_time_s), np.nan),
    }
    performance = jobs.performance[job]
    classes = {
        "": np.ones_like(performance),
        "performance_": performance,
        "standard_": ~performance,
    }
    for prefix, in_class in classes.items():
        (members,) = in_class.nonzero()
        count = total(run_of_job, in_class).astype(np.int64)
        for name, values in (("wait_s", wait_s[members]), ("bounded_slowdown", slowdown[members])):
            metrics[f"{prefix}mean_{name}"] = ratio(
                total(run_of_job[members], values), count, np.nan
            )
            metrics[f"{prefix}p95_{name}"] = _percentile_95(values, count)
    return metrics


def _percentile_95(values: Floats, count: Ints) -> Floats:
    """Of each run's `count` values, the smallest that at least 95% of them do not exceed."""
    table = np.full((count.size, count.max() + 1), np.inf)
    row_start = row_starts(table)
    table.put(ranges(row_start, count), values)
    table.sort(axis=1)
    rank = -(-95 * count // 100)
    return np.where(count > 0, table.take(row_start + rank - 1), np.nan)
