"""A job's draw, from the energy that its log recorded.

Slurm meters whole nodes. So the record gives the draw of a job that had its nodes to itself. For a
job that may have shared them, it gives only bounds: the rest of each node was idle, or at its peak.
"""

import numpy as np
import pandas as pd

from joulie_repro.arrays import Floats, Ints
from joulie_repro.experiment.job_tables import JobTables
from joulie_repro.experiment.pools import Pools, slurm_criteria
from joulie_repro.hardware import NodeGroup
from joulie_repro.scenario import Scenario
from joulie_repro.workload.assume import complete


def idle_w_of(scenario: Scenario, group: NodeGroup) -> float:
    """The watts of one idle node, with its GPUs."""
    gpus_w = group.gpus * scenario.gpus[group.gpu].idle_w if group.gpu else 0
    return scenario.cpus[group.cpu].idle_w + gpus_w


def with_recorded_draw(table: pd.DataFrame, scenario: Scenario) -> pd.DataFrame:
    """The jobs, with a load from the record wherever the table has none of its own.

    That load is `gpu_util` for a job with GPUs, and `cpu_util` for any other.
    """
    if "energy_j" not in table or scenario.model == "as-run":
        return table
    load, has_gpus = node_watts(table, scenario)["load"].reindex(table.index), table["gpus"] > 0
    found = pd.DataFrame({"cpu_util": load.mask(has_gpus), "gpu_util": load.where(has_gpus)})
    loads = table.reindex(columns=found.columns).fillna(found)
    return table.assign(cpu_util=loads["cpu_util"], gpu_util=loads["gpu_util"])


def node_watts(table: pd.DataFrame, scenario: Scenario) -> pd.DataFrame:
    """A row for each job with a record, which compares one of its nodes with the scenario's.

    `idle_w`, `assumed_w` and `peak_w` are the node's watts with the job at no load, at the assumed
    load and at full load. `load` is blank if the record does not rule out the assumed one.
    """
    jobs = complete(table, scenario.assumptions, seed=0)
    jobs = jobs[(jobs["energy_j"] > 0) & (jobs[["cpu_s", "gpu_s"]].max(axis=1) > 0)]
    likeliest = _likeliest_groups(jobs, scenario)
    by_group = (
        _on_group(jobs[likeliest == number], scenario, group)
        for number, group in enumerate(scenario.nodes)
    )
    return pd.concat(by_group)


def _width(jobs: pd.DataFrame, group: NodeGroup) -> "pd.Series[float]":
    fewest = np.ceil(np.maximum(jobs["cores"] / group.cores, jobs["gpus"] / max(1, group.gpus)))
    return jobs.reindex(columns=["nodes"])["nodes"].astype(float).fillna(pd.Series(fewest))


def _likeliest_groups(jobs: pd.DataFrame, scenario: Scenario) -> Ints:
    """A log does not say where a job ran. We take the group that it may use and fills best."""
    groups = scenario.nodes
    pools = Pools(groups, slurm_criteria(groups))
    columns = {str(name): column.to_numpy() for name, column in jobs.items()}
    pool = pools.of_jobs(JobTables(columns, np.array([len(jobs)])))
    first_nodes = np.cumsum([0] + [group.count for group in groups[:-1]])
    may_use = np.array(pools.nodes)[:, first_nodes][pool]
    # `argmax` takes the first of equals, so put the larger groups first.
    order = sorted(range(len(groups)), key=lambda n: (-groups[n].count, groups[n].name))
    merits = []
    for number in order:
        group = groups[number]
        cores, gpus = (jobs[part] / _width(jobs, group) for part in ("cores", "gpus"))
        fits = may_use[:, number] & (cores <= group.cores) & (gpus <= group.gpus)
        is_its_sort = (gpus > 0) == (group.gpus > 0)
        filled = (gpus / max(1, group.gpus)).where(gpus > 0, cores / group.cores)
        merits.append(fits * (2 * is_its_sort + filled))
    return np.asarray(np.take(order, np.argmax(merits, axis=0)))


def _on_group(jobs: pd.DataFrame, scenario: Scenario, group: NodeGroup) -> pd.DataFrame:
    cpu, gpu = scenario.cpus[group.cpu], scenario.gpus[group.gpu] if group.gpu else None
    cpu_span_w, gpu_span_w = cpu.peak_w - cpu.idle_w, gpu.peak_w - gpu.idle_w if gpu else 0
    width, has_gpus = _width(jobs, group), jobs["gpus"] > 0
    core_share, gpus = jobs["cores"] / width / group.cores, jobs["gpus"] / width
    node_s = width * jobs[["cpu_s", "gpu_s"]].max(axis=1)
    recorded_w = jobs["energy_j"] / node_s

    # The node draws base + span · load^exponent, in which the load is the unknown.
    host_w = cpu_span_w * (core_share * jobs["cpu_util"]) ** cpu.alpha
    base_w = idle_w_of(scenario, group) + host_w * has_gpus
    span_w = (gpus * gpu_span_w).where(has_gpus, cpu_span_w * core_share**cpu.alpha)
    exponent = np.where(
        has_gpus, gpu.gamma if gpu and scenario.model != "measured" else 1, cpu.alpha
    )
    assumed = jobs["gpu_util"].where(has_gpus, jobs["cpu_util"])

    def load_for(watts: "pd.Series[float]") -> Floats:
        return np.asarray(((watts - base_w) / span_w).clip(0, 1) ** (1 / exponent))

    is_alone = (core_share >= 1) | (has_gpus & (gpus >= group.gpus))
    is_alone |= scenario.sharing.allocation == "whole-node"
    others_w = cpu_span_w * (1 - core_share**cpu.alpha) + gpu_span_w * (group.gpus - gpus)
    load = assumed.clip(load_for(recorded_w - others_w * ~is_alone), load_for(recorded_w))
    return pd.DataFrame(
        {
            "is_alone": is_alone,
            "node_s": node_s,
            "recorded_w": recorded_w,
            "idle_w": base_w,
            "assumed_w": base_w + span_w * assumed**exponent,
            "peak_w": base_w + span_w,
            "load": load.where(is_alone | (load != assumed)),
        }
    )
