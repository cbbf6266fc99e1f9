"""The columns of each tidy table, from the meter. `run` is a run's position in its batch."""

import numpy as np

from joulie_repro.arrays import Bools, Columns
from joulie_repro.sim import ragged
from joulie_repro.sim.meter import Meter


def runs(meter: Meter) -> Columns:
    run = np.array(meter.log.runs)
    return {"run": run, "jobs": meter.log.batch.job_count[run]} | meter.by_run()


def jobs(meter: Meter) -> Columns:
    service = meter.service
    return {
        "run": meter.log.batch.run_of_job[meter.log.jobs],
        "job": service.jobs.number,
        "performance": service.jobs.performance,
        "demoted": service.jobs.demoted,
        "cores": service.cores,
        "gpus": service.gpus,
        "nodes": service.jobs.width,
        "full_speed_s": service.full_speed_s,
        "submit_s": service.jobs.submit_s,
        "start_s": service.times.start_s,
        "end_s": service.times.end_s,
        "wait_s": service.wait_s,
        "bounded_slowdown": service.slowdown,
    }


def allocations(meter: Meter) -> Columns:
    batch, held, times = meter.log.batch, meter.log.allocations, meter.log.times
    run, node = np.divmod(held.node, batch.nodes_per_run)
    return {
        "run": run,
        "job": batch.jobs.number[held.job],
        "node": node,
        "cores": held.cores,
        "gpus": held.gpus,
        "start_s": times.start_s[held.job],
        "end_s": times.freed_s[held.job],
    }


def nodes(meter: Meter) -> Columns:
    numbers = np.arange(meter.log.nodes.start, meter.log.nodes.stop)
    run, node = np.divmod(numbers, meter.log.batch.nodes_per_run)
    return {"run": run, "node": node, "energy_kwh": meter.node_kwh()}


def power(meter: Meter) -> Columns:
    run, time_s, total_w = meter.power_over_time("total")
    watts = {"total_w": total_w}
    for part in ("idle", "work", "artefact"):
        _, _, watts[f"{part}_w"] = meter.power_over_time(part)
    return _within_runs(meter, {"run": run + meter.log.runs.start, "time_s": time_s} | watts)


def switches(meter: Meter) -> Columns:
    states = meter.log.node_states
    is_later = ~ragged.is_first(states.node)

    def changes(values: np.ndarray) -> Bools:
        return np.asarray(is_later & (values != np.roll(values, 1)))

    def rows(state: str, is_on: Bools, is_switch: Bools) -> Columns:
        run, node = np.divmod(states.node[is_switch], meter.log.batch.nodes_per_run)
        return {
            "run": run,
            "node": node,
            "time_s": states.time_s[is_switch],
            "state": np.full(run.size, state),
            "on": is_on[is_switch],
            "cpu_cap": states.cpu_cap[is_switch],
            "gpu_cap": states.gpu_cap[is_switch],
        }

    has_new_caps = states.capped & (changes(states.cpu_cap) | changes(states.gpu_cap))
    capped = rows("capped", states.capped, changes(states.capped) | has_new_caps)
    asleep = rows("asleep", states.asleep, changes(states.asleep))
    return _within_runs(meter, join([capped, asleep]))


def join(parts: list[Columns]) -> Columns:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _within_runs(meter: Meter, columns: Columns) -> Columns:
    """Nodes go on falling asleep after the last job, which only `emptied_power_w` counts."""
    within = columns["time_s"] <= meter.wall_s[columns["run"] - meter.log.runs.start]
    return {name: values[within] for name, values in columns.items()}


DETAILED = {table.__name__: table for table in (runs, jobs, allocations, nodes, power, switches)}
