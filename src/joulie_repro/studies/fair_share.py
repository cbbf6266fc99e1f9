"""Fair shares of unequal hardware: performance units, dominant shares and billing weights."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pandas as pd

from joulie_repro.errors import InputError, suggest
from joulie_repro.hardware import NodeGroup
from joulie_repro.limits import MAX_JOBS
from joulie_repro.studies.slurm_conf import SlurmConf
from joulie_repro.workload.logs.tres import GPU

WEIGHT_DIGITS = 4
SLURMDBD = "AccountingStorageType=accounting_storage/slurmdbd"


def geometric_mean(times_s: Sequence[float]) -> float:
    """One score from several benchmark times, in which a short benchmark counts like a long one."""
    times = np.asarray(times_s, dtype=float)
    if times.size == 0 or not np.all(np.isfinite(times) & (times > 0)):
        raise InputError(f"the benchmark times are {list(times_s)}; give one or more, all above 0")
    return float(np.exp(np.log(times).mean()))


def ppu_from_times(times_s: Mapping[str, Sequence[float]]) -> dict[str, float]:
    """Each node type's processor performance units per core, with 1 for the slowest.

    A faster node has lower times, so its PPU is the inverse of their geometric mean.
    """
    if len({len(times) for times in times_s.values()}) != 1:
        raise InputError("give each node type a time for each of the same benchmarks")
    scores = {name: geometric_mean(times) for name, times in times_s.items()}
    return {name: max(scores.values()) / score for name, score in scores.items()}


def dominant_shares(held: pd.DataFrame, capacity: Mapping[str, float]) -> pd.DataFrame:
    """For each row, the resource of which it holds the largest share, and that share.

    `held` has a column for each key of `capacity`.
    """
    shares = held[list(capacity)] / pd.Series(capacity)
    return pd.DataFrame(
        {"dominant_resource": shares.idxmax(axis=1), "dominant_share": shares.max(axis=1)}
    )


def drf_tasks(capacity: Sequence[float], demands: Sequence[Sequence[float]]) -> list[int]:
    """The tasks that each user gets under dominant resource fairness (Ghodsi et al., NSDI 2011).

    `demands` has a row per user: what one task takes of each resource. The next task goes to the
    user with the lowest dominant share, among those whose task still fits.
    """
    if not demands or any(len(demand) != len(capacity) for demand in demands):
        raise InputError("give each user a demand for every resource")
    if min(capacity, default=0) <= 0 or np.min(demands) < 0:
        raise InputError("capacities must be above 0, and demands at least 0")
    task_shares = np.divide(demands, capacity)
    dominant = task_shares.max(axis=1)
    if not dominant.min() * MAX_JOBS >= len(demands):
        raise InputError(f"such small tasks could pass the limit of {MAX_JOBS:,}; use larger ones")
    tasks = np.zeros(len(demands), dtype=int)
    # The margin lets shares that sum to 1 fit despite rounding.
    while (fits := (tasks @ task_shares + task_shares <= 1 + 1e-12).all(axis=1)).any():
        tasks[np.where(fits, tasks * dominant, np.inf).argmin()] += 1
    return [int(count) for count in tasks]


def suggest_weights(
    cluster: SlurmConf | Iterable[NodeGroup], ppu: Mapping[str, float] | None = None
) -> list[str]:
    """Lines of slurm.conf under which a job pays for its dominant share of a node, in PPUs.

    There is a line for each partition of a slurm.conf, or for each node group. `ppu` gives the PPU
    of a core by name; otherwise it is the group's own, or 1 for a partition. Each line for a
    slurm.conf keeps that file's other settings, and takes the place of the line that starts alike.
    """
    if isinstance(cluster, SlurmConf):
        nodes = {name: cluster.partition_nodes(name) for name in cluster.partitions}
        units = dict.fromkeys(nodes, 1.0)
        starts = {name: partition.line for name, partition in cluster.partitions.items()}
        flags, tres = cluster.listed("priorityflags"), cluster.listed("accountingstoragetres")
        storage = cluster.settings.get("accountingstoragetype", "")
        can_bill_gpus = cluster.records_gpus or storage.lower().endswith("slurmdbd")
    else:
        groups = list(cluster)
        nodes = {group.name: _one_node(group) for group in groups}
        units = {group.name: group.core_ppu for group in groups}
        starts = {name: "PartitionName=" + re.sub(r"[^\w.+-]", "_", name) for name in nodes}
        flags, tres, can_bill_gpus = [], [], True
    for name, value in (ppu or {}).items():
        if name not in nodes:
            raise InputError(f"a PPU is given for the unknown {name!r}; {suggest(name, nodes)}")
        if not 0 < value < np.inf:
            raise InputError(f"the PPU of {name!r} is {value}; give a number above 0")
        units[name] = value

    other_flags = [flag for flag in flags if not flag.upper().startswith("MAX_TRES")]
    lines = [f"PriorityFlags={','.join([*other_flags, 'MAX_TRES'])}"]
    for name, its_nodes in nodes.items():
        if not its_nodes.empty:
            weights = _weights(
                its_nodes if can_bill_gpus else its_nodes.assign(gpus=0), units[name]
            )
            lines.append(f'{starts[name]} TRESBillingWeights="{weights}"')
    # slurmctld stops at a weight on what it does not record, and records GPUs only in slurmdbd.
    has_gpus = any(its_nodes["gpus"].any() for its_nodes in nodes.values())
    if has_gpus and GPU not in map(str.lower, tres):
        recording = f"AccountingStorageTRES={','.join([*tres, GPU])}"
        lines.append(
            recording if can_bill_gpus else f"# A GPU weight needs {SLURMDBD} and {recording}"
        )
    return lines


def _one_node(group: NodeGroup) -> pd.DataFrame:
    return pd.DataFrame([group.model_dump(include={"cores", "memory_gib", "gpus"})], dtype=float)


def _weights(nodes: pd.DataFrame, ppu: float) -> str:
    """All of a resource costs as much as all the cores of the nodes that have it."""
    weights = [f"CPU={_decimal(ppu)}"]
    for column, template in (("memory_gib", "Mem={}G"), ("gpus", "GRES/gpu={}")):
        holders = nodes[nodes[column] > 0]
        if not holders.empty:
            weight = ppu * holders["cores"].sum() / holders[column].sum()
            weights.append(template.format(_decimal(weight)))
    return ",".join(weights)


def _decimal(weight: float) -> str:
    return np.format_float_positional(weight, WEIGHT_DIGITS, fractional=False, trim="-")
