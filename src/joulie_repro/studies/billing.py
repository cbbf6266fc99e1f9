"""What Slurm bills each job, from TRESBillingWeights and PriorityFlags."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError, suggest
from joulie_repro.studies.fair_share import dominant_shares
from joulie_repro.studies.slurm_conf import SlurmConf, read_slurm_conf
from joulie_repro.workload.logs import LogSource, read_jobs
from joulie_repro.workload.logs.tres import GPU, MIB_PER_GIB, parse_tres, split_suffix, suffix_size

# For each mode, the kinds of resource of which only the dearest is billed. The rest add up.
MAX_OVER = {
    "sum": (),
    "max_tres": ("cpu", "mem", "node", "gres"),
    "max_tres_gres": ("cpu", "mem", "node"),
}
MODES = tuple(MAX_OVER)
PLAIN_RESOURCES = ("cpu", "mem", "node", "energy", "vmem", "pages")
NAMED_RESOURCES = ("gres/", "license/", "bb/", "fs/", "ic/")
RESOURCE_COLUMNS = ("cores", "memory_gib", "gpus")
LABEL_COLUMNS = ("job", "source_id", "account", "partition")
NO_ACCOUNT = "(none)"


def bill(
    log: LogSource,
    *,
    conf: str | Path | None = None,
    weights: str | None = None,
    mode: str | None = None,
) -> pd.DataFrame:
    """A row per job, with its `billing`, the `billing_stored` by Slurm, and `billing_hours`.

    `weights`, such as "CPU=1.0,Mem=0.25G", and `mode` take the place of those in the slurm.conf
    `conf`. With no weights, billing is the CPU count. If `conf` lists nodes, each job also gets
    its `dominant_resource` and its `dominant_share` of the whole cluster.
    """
    slurm = None if conf is None else read_slurm_conf(conf)
    mode = (mode or (slurm.mode if slurm else "sum")).strip().lower()
    if mode not in MODES:
        raise InputError(f"unknown billing mode {mode!r}; {suggest(mode, MODES)}")
    jobs = read_jobs(log).table

    table = jobs.filter([*LABEL_COLUMNS, *RESOURCE_COLUMNS])
    table["run_hours"] = np.maximum(jobs["cpu_s"], jobs["gpu_s"]) / 3600
    table["weights"] = _partition_weights(jobs, slurm) if slurm and not weights else weights or ""
    table["mode"] = mode
    table["billing"] = pd.concat(
        _billing(alike, parse_weights(str(text)), mode)
        for text, alike in jobs.groupby(table["weights"])
    )
    table["billing_stored"] = table["billing"].astype("int64")
    table["billing_hours"] = table["billing"] * table["run_hours"]
    if slurm and not slurm.nodes.empty:
        totals = {column: slurm.nodes[column].sum(skipna=False) for column in RESOURCE_COLUMNS}
        capacity = {column: total for column, total in totals.items() if total > 0}
        table = table.join(dominant_shares(jobs, capacity))
    return table


def by_mode(log: LogSource, weights: str) -> pd.DataFrame:
    """Each job's size, and its billing in every mode."""
    jobs = read_jobs(log)
    sizes = jobs.table[list(RESOURCE_COLUMNS)].set_axis(["Cores", "GiB", "GPUs"], axis=1)
    return sizes.assign(
        **{mode: bill(jobs, weights=weights, mode=mode)["billing"] for mode in MODES}
    )


def account_summary(billed: pd.DataFrame) -> pd.DataFrame:
    """A row per account of a bill, the dearest first, with its `share` of all billing-hours."""
    usage = pd.DataFrame(
        {
            "account": billed["account"].fillna(NO_ACCOUNT) if "account" in billed else NO_ACCOUNT,
            "jobs": 1,
            "core_hours": billed["cores"] * billed["run_hours"],
            "gpu_hours": billed["gpus"] * billed["run_hours"],
            "billing_hours": billed["billing_hours"],
        }
    )
    totals = usage.groupby("account", as_index=False).sum()
    totals["share"] = totals["billing_hours"] / totals["billing_hours"].sum()
    return totals.sort_values("billing_hours", ascending=False, kind="stable", ignore_index=True)


def parse_weights(text: str) -> dict[str, float]:
    """The weight of one unit of each resource in a TRESBillingWeights value. Memory is in MiB."""
    weights = {}
    items = text.strip().lower().removeprefix("tresbillingweights=").strip('"').split(",")
    for item in filter(str.strip, items):
        name, _, value = (part.strip() for part in item.partition("="))
        try:
            number, suffix = split_suffix(value)
        except ValueError:
            raise InputError(
                f"cannot read the billing weight {item!r}; write them like CPU=1.0,Mem=0.25G"
            ) from None
        if name not in PLAIN_RESOURCES and not name.startswith(NAMED_RESOURCES):
            known = ", ".join(PLAIN_RESOURCES)
            raise InputError(f"cannot bill {name!r}; choose from {known}, {GPU} or license/NAME")
        if name in weights:
            raise InputError(f"{name} has two billing weights; keep one")
        weights[name] = number / suffix_size(name, suffix)
    return weights


def _partition_weights(jobs: pd.DataFrame, slurm: SlurmConf) -> "pd.Series[str] | str":
    weights = {name: partition.weights for name, partition in slurm.partitions.items()}
    if not any(weights.values()):
        return ""
    partitions = jobs.get("partition", pd.Series(index=jobs.index, dtype="str"))
    default = next(iter(weights)) if len(weights) == 1 else slurm.default_partition
    if default is not None:
        partitions = partitions.fillna(default)
    if partitions.hasnans:
        raise InputError(
            "the log names no partition for some jobs, and the slurm.conf has no default; "
            "mark one Default=YES, or give the weights yourself"
        )
    if unknown := set(partitions).difference(weights):
        raise InputError(
            f"the slurm.conf lacks the log's partitions {', '.join(map(repr, sorted(unknown)[:5]))}"
            "; add them, or give the weights yourself"
        )
    return partitions.map(weights)


def _billing(jobs: pd.DataFrame, weights: Mapping[str, float], mode: str) -> "pd.Series[float]":
    if not weights:
        return jobs["cores"]
    costs = pd.DataFrame({name: weight * _held(jobs, name) for name, weight in weights.items()})
    rivals = [name for name in weights if name.partition("/")[0] in MAX_OVER[mode]]
    billing = costs[rivals].max(axis=1).fillna(0) + costs.drop(columns=rivals).sum(axis=1)
    if not (billing < 2**63).all():
        raise InputError("the billing is too large for Slurm to store; use smaller weights")
    return billing


def _held(jobs: pd.DataFrame, resource: str) -> "pd.Series[float]":
    """How much of a resource each job holds. Only a sacct log has GPU types and licences."""
    if resource == "cpu":
        return jobs["cores"]
    if resource == "mem":
        return jobs["memory_gib"] * MIB_PER_GIB
    if resource == GPU:
        return jobs["gpus"].astype(float)
    if resource == "node":
        if "nodes" not in jobs or jobs["nodes"].hasnans:
            raise InputError("the log lacks some jobs' nodes; add them, or drop the Node weight")
        return jobs["nodes"].astype(float)
    texts = jobs.get("tres", pd.Series("", index=jobs.index)).fillna("")
    return texts.map({text: _amount(text, resource) for text in texts.unique()}).astype(float)


def _amount(tres: str, resource: str) -> float:
    try:
        return parse_tres(tres).get(resource, 0)
    except ValueError:
        raise InputError(f"tres is {tres!r}; write it like cpu=4,gres/gpu:a100=2") from None
