"""The changes that an operator could make, and which of them are worth a replay."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from joulie_repro.advice import one_job
from joulie_repro.arrays import Bools
from joulie_repro.errors import InputError
from joulie_repro.hardware import NodeGroup
from joulie_repro.scenario import Scenario
from joulie_repro.sim.policies import Caps

CAPS = (0.6, 0.7, 0.8, 0.9)
PARTITION_SHARES = (0.5, 0.75)
KINDS = GPU, CPU, SLEEP, TOGETHER, PARTITION = (
    "Cap the GPUs",
    "Lower the CPU clock",
    "Let idle nodes sleep",
    "Those together",
    "Joulie's partition",
)


@dataclass(frozen=True)
class Option:
    """One change to the cluster. Caps are shares of the full clock and of the peak watts."""

    kind: str
    cpu_cap: float = 1.0
    gpu_cap: float = 1.0
    eco_share: float = 1.0  # of each group's nodes, that are capped
    sleep: bool = False

    @property
    def has_caps(self) -> bool:
        return min(self.cpu_cap, self.gpu_cap) < 1

    @property
    def name(self) -> str:
        """The `baseline` of its runs."""
        figures = f"{self.cpu_cap} {self.gpu_cap} {self.eco_share}"
        return f"{self.kind} {figures}{'+D' if self.sleep else ''}"

    @property
    def baseline(self) -> str:
        """The built-in baseline that is most like it."""
        if self.sleep:
            return "E+D" if self.has_caps else "D"
        return "B" if self.kind == PARTITION else "E"

    def clock(self, cluster: Scenario, group: NodeGroup) -> float:
        """A slow host holds up its GPUs, so GPU nodes keep their clock if there are other nodes."""
        return 1.0 if group.gpus and not _all_have_gpus(cluster) else self.cpu_cap

    def gpu_share(self, cluster: Scenario, group: NodeGroup) -> float:
        """The cap of a group's GPUs: a whole number of watts that the card accepts."""
        if not group.gpu or self.gpu_cap == 1:
            return 1.0
        gpu = cluster.gpus[group.gpu]
        return min(1.0, math.ceil(round(gpu.cap_w(self.gpu_cap), 6)) / gpu.peak_w)

    def capped_nodes(self, cluster: Scenario, group: NodeGroup) -> int:
        """A partition leaves each group a performance node, so that any job has a place."""
        if min(self.clock(cluster, group), self.gpu_share(cluster, group)) == 1:
            return 0
        count = max(1, math.floor(self.eco_share * group.count + 0.5))
        return min(count, group.count - 1) if self.kind == PARTITION else count

    def is_capped(self, cluster: Scenario) -> Bools:
        """By node: whether it is among the first nodes of its group, which are capped."""
        groups = cluster.nodes
        return np.concatenate([np.arange(g.count) < self.capped_nodes(cluster, g) for g in groups])

    def caps(self, cluster: Scenario) -> Caps:
        """What each node is set to."""
        capped, counts = self.is_capped(cluster), [group.count for group in cluster.nodes]
        cpu = np.repeat([self.clock(cluster, group) for group in cluster.nodes], counts)
        gpu = np.repeat([self.gpu_share(cluster, group) for group in cluster.nodes], counts)
        eco = capped & (self.kind == PARTITION)
        return Caps(np.where(capped, cpu, 1), np.where(capped, gpu, 1), eco)


SLEEP_ALONE = Option(SLEEP, sleep=True)


def options_to_try(
    cluster: Scenario,
    jobs: pd.DataFrame,
    limit_pct: float,
    caps: Sequence[float] | None,
    eco_shares: Sequence[float] | None,
) -> list[Option]:
    """Each measure alone, and then the measures together. Those without sleep come first.

    Every cap that the user names is tried. A default cap is left out if it would by itself lengthen
    the jobs that it slows by more than the limit, unless it is the gentlest.
    """
    _check("caps", caps)
    _check("eco shares", eco_shares)
    cpu = [Option(CPU, cpu_cap=cap) for cap in sorted(set(caps or CAPS))]
    gpu = [Option(GPU, gpu_cap=cap) for cap in _accepted_gpu_caps(cluster, caps or CAPS)]
    if caps is None:
        cpu, gpu = (_within_limit(each, cluster, jobs, limit_pct) for each in (cpu, gpu))

    # A measure that touches no job is shown once, and is not combined with the others.
    has_gpus = jobs["gpu_s"] > 0
    clocks = [o.cpu_cap for o in cpu if o.has_caps and (_all_have_gpus(cluster) or ~has_gpus.all())]
    gpu_caps = [o.gpu_cap for o in gpu if o.has_caps and has_gpus.any()]
    if caps is None:
        cpu, gpu = cpu if clocks else cpu[-1:], gpu if gpu_caps else gpu[-1:]
    # To keep the mixes few, each GPU cap is paired with one clock: the nearest that is no deeper.
    both = [
        Option(TOGETHER, min((c for c in clocks if c >= cap), default=clocks[-1]), cap)
        for cap in (gpu_caps if clocks else [])
    ]
    alone = [Option(TOGETHER, cpu_cap=c) for c in clocks]
    mixes = [*alone, *(Option(TOGETHER, gpu_cap=cap) for cap in gpu_caps), *both]

    shares, partitions = list(dict.fromkeys(eco_shares or [1.0])), []
    if jobs["performance"].any():
        partitions = [
            replace(option, kind=PARTITION, eco_share=share)
            for option, share in product([*cpu, *gpu, *both[:1]], eco_shares or PARTITION_SHARES)
            if share < 1
        ]
        shares = [1.0]
    awake = [replace(o, eco_share=share) for o, share in product([*cpu, *gpu, *both], shares)]
    asleep = [replace(mix, eco_share=share, sleep=True) for mix, share in product(mixes, shares)]
    # In a small group, different shares can come to the same nodes, or to none.
    distinct = {(o.cpu_cap, o.gpu_cap, o.is_capped(cluster).sum()): o for o in partitions}
    partitions = [option for (_, _, nodes), option in distinct.items() if nodes]
    return [*awake, *partitions, SLEEP_ALONE, *asleep]


def _check(name: str, shares: Sequence[float] | None) -> None:
    if shares is None:
        return
    if not shares or not all(isinstance(x, int | float) and 0.05 <= x <= 1 for x in shares):
        raise InputError(f"the {name} are {list(shares)}; give shares from 0.05 to 1, like 0.6,0.8")


def _all_have_gpus(cluster: Scenario) -> bool:
    return all(group.gpus for group in cluster.nodes)


def _accepted_gpu_caps(cluster: Scenario, caps: Sequence[float]) -> list[float]:
    """The caps, with those that every card refuses raised to the lowest that one accepts."""
    cards = [cluster.gpus[group.gpu] for group in cluster.nodes if group.gpu]
    lowest = min((gpu.lowest_cap_w / gpu.peak_w for gpu in cards), default=1)
    return sorted({max(cap, lowest) for cap in caps}) if cards else []


def _within_limit(
    options: list[Option], cluster: Scenario, jobs: pd.DataFrame, limit_pct: float
) -> list[Option]:
    def added_time_pct(option: Option) -> float:
        """For the mean job that the cap is aimed at, on the capped nodes that slow it least."""
        stretches = []
        for group in cluster.nodes:
            aimed_at = jobs[(jobs["gpus"] > 0) == (group.gpus > 0)]
            if option.capped_nodes(cluster, group) and len(aimed_at):
                caps = option.clock(cluster, group), option.gpu_share(cluster, group)
                stretches.append(
                    one_job.stretch(cluster, group, one_job.columns_of(aimed_at), *caps).mean()
                )
        return 100 * (min(stretches, default=1) - 1)

    return [option for option in options if added_time_pct(option) <= limit_pct] or options[-1:]
