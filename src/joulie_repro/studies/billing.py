"""What Slurm bills each job, from TRESBillingWeights and PriorityFlags."""

import re
import warnings
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError, suggest
from joulie_repro.studies.fair_share import dominant_shares
from joulie_repro.studies.slurm_conf import SlurmConf, read_slurm_conf
from joulie_repro.workload.logs import JobLog, LogSource, read_jobs
from joulie_repro.workload.logs.reader import read_log
from joulie_repro.workload.logs.sacct_gpus import SHARED, lacks_gpus, records_gpus, unrecorded_gpus
from joulie_repro.workload.logs.tres import GPU, MIB_PER_GIB, parse_tres, suffix_size

# For each mode, the kinds of resource of which only the dearest is billed. The rest add up.
MAX_OVER = {
    "sum": (),
    "max_tres": ("cpu", "mem", "node", "gres"),
    "max_tres_gres": ("cpu", "mem", "node"),
}
MODES = tuple(MAX_OVER)
PLAIN_RESOURCES = ("cpu", "mem", "node", "energy", "vmem", "pages", "billing")
NAMED_RESOURCES = ("gres/", "license/", "bb/", "fs/", "ic/")
# Slurm bills a job when it starts, and these are known only later.
NEVER_BILLED = ("energy", "vmem", "pages", "billing", "fs/", "ic/")
# Any number that C reads. Of a unit, Slurm looks only at the first letter.
WEIGHT = re.compile(
    r"([-+]?(?:0x[\da-f]{1,20}|(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?))(?:([kmgtp])\w*)?"
)
RESOURCE_COLUMNS = ("cores", "memory_gib", "gpus")
LABEL_COLUMNS = ("job", "source_id", "account", "partition")
NO_ACCOUNT = "(none)"


def bill(
    log: LogSource,
    *,
    conf: str | Path | SlurmConf | None = None,
    weights: str | None = None,
    mode: str | None = None,
) -> pd.DataFrame:
    """A row per job, with its `billing`, the `billing_stored` by Slurm, and `billing_hours`.

    `weights`, such as "CPU=1.0,Mem=0.25G", and `mode` take the place of those in the slurm.conf
    `conf`. With no weights, billing is the CPU count. If `conf` lists nodes, each job also gets
    its `dominant_resource` and its `dominant_share` of the whole cluster.
    """
    slurm = read_slurm_conf(conf) if isinstance(conf, str | Path) else conf
    mode = (mode or (slurm.mode if slurm else "sum")).strip().lower()
    if mode not in MODES:
        raise InputError(f"unknown billing mode {mode!r}; {suggest(mode, MODES)}")
    jobs = read_billed_jobs(log, slurm).table

    table = jobs.filter([*LABEL_COLUMNS, *RESOURCE_COLUMNS])
    table["run_hours"] = np.maximum(jobs["cpu_s"], jobs["gpu_s"]) / 3600
    table["weights"] = _partition_weights(jobs, slurm) if slurm and not weights else weights or ""
    table["mode"] = mode
    parsed = {text: parse_weights(text) for text in table["weights"].unique()}
    _check_weighed_resources(jobs, table["weights"], parsed, slurm)
    table["billing"] = pd.concat(
        _billing(alike, parsed[text], mode) for text, alike in jobs.groupby(table["weights"])
    )
    table["billing_stored"] = table["billing"].astype("int64")
    table["billing_hours"] = table["billing"] * table["run_hours"]
    if slurm and not slurm.nodes.empty:
        totals = {column: slurm.nodes[column].sum(skipna=False) for column in RESOURCE_COLUMNS}
        capacity = {column: total for column, total in totals.items() if total > 0}
        table = table.join(dominant_shares(jobs, capacity))
    return table


def read_billed_jobs(log: LogSource, slurm: SlurmConf | None) -> JobLog:
    """The jobs of a log, in which a slurm.conf tells what share of a card a shard is."""
    facts = {}
    for resource, fact in SHARED.items():
        column = resource.removeprefix("gres/")
        if slurm and slurm.nodes[column].any():
            shares = {name: _parts_per_gpu(slurm, name, column) for name in slurm.partitions}
            if stated := [f"{name}:{parts:f}" for name, parts in shares.items() if parts]:
                facts[fact] = ",".join(stated)
    return read_log(log, {}, facts)


def _parts_per_gpu(slurm: SlurmConf, partition: str, column: str) -> float | None:
    """None, unless all the shared cards of a partition are divided alike."""
    nodes = slurm.partition_nodes(partition).query(f"{column} > 0 and gpus > 0")
    parts = set(nodes[column] / nodes["gpus"])
    return parts.pop() if len(parts) == 1 else None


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
        match = WEIGHT.fullmatch(value)
        if not match:
            raise InputError(
                f"cannot read the billing weight {item!r}; write them like CPU=1.0,Mem=0.25G"
            )
        if name not in PLAIN_RESOURCES and not name.startswith(NAMED_RESOURCES):
            known = ", ".join(PLAIN_RESOURCES)
            raise InputError(f"cannot bill {name!r}; choose from {known}, {GPU} or license/NAME")
        if name in weights:
            warnings.warn(f"{name} has two billing weights, and the last counts", stacklevel=2)
        number = float.fromhex(match[1]) if "x" in match[1] else float(match[1])
        # Slurm ignores a unit below the resource's own, such as K for memory.
        weights[name] = number / max(suffix_size(name, match[2] or ""), 1)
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


def _check_weighed_resources(
    jobs: pd.DataFrame,
    texts: "pd.Series[str]",
    weights: Mapping[str, Mapping[str, float]],
    slurm: SlurmConf | None,
) -> None:
    """A weight on something that a Slurm log does not show would silently bill nothing."""
    if "tres" not in jobs:
        return
    weighed = {text: [name for name in its if its[name]] for text, its in weights.items()}
    on_gpus = [text for text, names in weighed.items() if records_gpus("=".join([*names, ""]))]
    if on_gpus and lacks_gpus(jobs):
        partitions = jobs.get("partition", pd.Series("", jobs.index))[texts.isin(on_gpus)].fillna(
            ""
        )
        if suspects := [name for name in partitions.unique() if _may_hide_gpus(slurm, name)]:
            problem = "though the billing weights charge for them"
            raise InputError(unrecorded_gpus(problem, sorted(filter(None, suspects))))
    for name in sorted(set().union(*weighed.values()) - {"node", GPU}):
        if not _held(jobs, name).any():
            warnings.warn(
                f"the weight of {name} has no effect: no job held any, "
                "or Slurm does not record it (see AccountingStorageTRES)",
                stacklevel=3,
            )


def _may_hide_gpus(slurm: SlurmConf | None, partition: str) -> bool:
    if slurm is None or slurm.nodes.empty:
        return True
    nodes = slurm.partition_nodes(partition) if partition in slurm.partitions else slurm.nodes
    # A slurm.conf that records GPUs may be newer than the log.
    return bool(nodes["gpus"].all() if slurm.records_gpus else nodes["gpus"].any())


def _billing(jobs: pd.DataFrame, weights: Mapping[str, float], mode: str) -> "pd.Series[float]":
    if not weights:
        return jobs["cores"]
    costs = pd.DataFrame({name: weight * _held(jobs, name) for name, weight in weights.items()})
    rivals = [name for name in weights if name.partition("/")[0] in MAX_OVER[mode]]
    billing = costs[rivals].max(axis=1).fillna(0).clip(lower=0)
    billing += costs.drop(columns=rivals).sum(axis=1, skipna=False)
    if not (billing.abs() < 2**63).all():
        raise InputError("the billing is too large for Slurm to store; use smaller weights")
    return billing


def _held(jobs: pd.DataFrame, resource: str) -> "pd.Series[float]":
    """How much of a resource each job holds. Only a sacct log has GPU types and licences."""
    if resource == "cpu":
        return jobs["cores"]
    if resource == "mem":
        return jobs["memory_gib"] * MIB_PER_GIB
    if resource.startswith(NEVER_BILLED):
        return pd.Series(0.0, jobs.index)
    if resource == "node":
        if "nodes" not in jobs or jobs["nodes"].hasnans:
            raise InputError("the log lacks some jobs' nodes; add them, or drop the Node weight")
        return jobs["nodes"].astype(float)
    texts = jobs.get("tres", pd.Series("", index=jobs.index)).fillna("")
    held = texts.map({text: _amount(text, resource) for text in texts.unique()}).astype(float)
    if resource == GPU:  # Slurm bills a MIG slice as a whole GPU, and a shard as none
        recorded = [text for text in texts.unique() if records_gpus(text)]
        return held.where(texts.isin(recorded), jobs["gpus"])
    return held


def _amount(tres: str, resource: str) -> float:
    try:
        return parse_tres(tres).get(resource, 0)
    except ValueError:
        raise InputError(f"tres is {tres!r}; write it like cpu=4,gres/gpu:a100=2") from None
