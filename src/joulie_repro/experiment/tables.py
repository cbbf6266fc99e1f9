"""The columns of each tidy table, from the meter's reading. `run` is a place in the batch."""

import numpy as np

from joulie_repro.arrays import rank_in_group
from joulie_repro.experiment.admission import Columns
from joulie_repro.sim.batch import CORES, GPUS
from joulie_repro.sim.log import Switches
from joulie_repro.sim.meter import Reading
from joulie_repro.sim.service import job_delays


def runs(reading: Reading) -> Columns:
    run = np.array(reading.runs)
    return {"run": run, "jobs": reading.batch.job_count[run]} | reading.by_run()


def jobs(reading: Reading) -> Columns:
    batch, held = reading.batch, reading.log.allocations
    first, wait_s, slowdown = job_delays(batch, reading.log, reading.time_scale)
    job = batch.jobs[held.job[first]]
    return {
        "run": batch.run_of_job[held.job[first]],
        "job": job.number,
        "performance": job.performance,
        "demoted": job.demoted,
        "cores": job.demand[CORES] / 100,
        "gpus": job.demand[GPUS],
        "nodes": job.width,
        "full_speed_s": np.maximum(job.cpu_s, job.gpu_s),
        "submit_s": job.submit_s,
        "start_s": held.start_s[first],
        "end_s": held.end_s[first],
        "wait_s": wait_s,
        "bounded_slowdown": slowdown,
    }


def allocations(reading: Reading) -> Columns:
    held = reading.log.allocations
    run, node = np.divmod(held.node, reading.batch.nodes_per_run)
    return {
        "run": run,
        "job": reading.batch.jobs.number[held.job],
        "node": node,
        "cores": held.cores,
        "gpus": held.gpus.astype(int),
        "start_s": held.start_s,
        "end_s": held.freed_s,
    }


def nodes(reading: Reading) -> Columns:
    run, node = np.divmod(np.array(reading.log.nodes), reading.batch.nodes_per_run)
    return {"run": run, "node": node, "energy_kwh": reading.node_kwh()}


def power(reading: Reading) -> Columns:
    run, time_s, total_w = reading.power_over_time("total")
    watts = {"total_w": total_w}
    for part in ("idle", "work", "artefact"):
        _, _, watts[f"{part}_w"] = reading.power_over_time(part)
    return _within_runs(reading, {"run": run + reading.runs.start, "time_s": time_s} | watts)


def switches(reading: Reading) -> Columns:
    capped, asleep = reading.log.cap_switches, reading.log.sleep_switches
    both = Switches.join([capped, asleep])
    run, node = np.divmod(both.node, reading.batch.nodes_per_run)
    earlier = np.concatenate([rank_in_group(capped.node), rank_in_group(asleep.node)])
    columns = {
        "run": run,
        "node": node,
        "time_s": both.time_s,
        "state": np.repeat(["capped", "asleep"], [capped.node.size, asleep.node.size]),
        "on": earlier % 2 == 0,
    }
    return _within_runs(reading, columns)


def _within_runs(reading: Reading, columns: Columns) -> Columns:
    """Nodes go on falling asleep after the last job, which only `emptied_power_w` counts."""
    within = columns["time_s"] <= reading.wall_s[columns["run"] - reading.runs.start]
    return {name: values[within] for name, values in columns.items()}


DETAILED = {table.__name__: table for table in (runs, jobs, allocations, nodes, power, switches)}
