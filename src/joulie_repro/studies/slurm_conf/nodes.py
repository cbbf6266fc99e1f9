"""What a NodeName line gives to jobs. Where its numbers disagree, slurmctld's rules decide."""

import math
import re
import warnings
from typing import NamedTuple

from joulie_repro.errors import InputError
from joulie_repro.studies.slurm_conf.hosts import expand_hosts
from joulie_repro.studies.slurm_conf.lines import Settings
from joulie_repro.workload.logs.tres import GPU, MIB_PER_GIB, gres_counts


class Node(NamedTuple):
    cores: int
    """Slurm's CPUs, without those that it keeps for the system."""
    memory_gib: float
    """NaN where it is not stated."""
    gpus: int
    shard: int
    mps: int
    features: tuple[str, ...]
    future: bool
    """Whether it is only a place for a node that is not there yet."""


def read_node(settings: Settings) -> Node:
    try:
        gres = gres_counts(settings.get("gres", ""))
    except ValueError:
        raise InputError(f"gres is {settings['gres'][:60]!r}; write it like gpu:a100:4") from None
    features = settings.get("feature", settings.get("features", ""))
    return Node(
        cores=_cpus(settings),
        memory_gib=_count(settings, "realmemory") / MIB_PER_GIB or math.nan,
        gpus=int(gres.get(GPU, 0)),
        shard=int(gres.get("gres/shard", 0)),
        mps=int(gres.get("gres/mps", 0)),
        features=tuple(features.split(",")),
        future=settings.get("state", "").lower() == "future",
    )


def _cpus(settings: Settings) -> int:
    stated = _count(settings, "cpus", "procs")
    boards, cores_each, threads = (
        _count(settings, key) or 1 for key in ("boards", "corespersocket", "threadspercore")
    )
    sockets = boards * _count(settings, "socketsperboard") or _count(settings, "sockets")
    if not sockets:
        fits_sockets, rest = divmod(stated, cores_each * threads)
        sockets = fits_sockets if stated and not rest else boards
    cores = sockets * cores_each

    cpus = stated if stated in (sockets, cores) else cores * threads
    if stated and cpus != stated:
        warnings.warn(
            f"CPUs={stated} does not match the sockets, cores and threads of "
            f"{settings['nodename'][:60]}, so Slurm counts {cpus}",
            stacklevel=2,
        )
    if kept_list := settings.get("cpuspeclist"):
        return max(cpus - len(set(expand_hosts(f"[{kept_list}]"))), 0)
    kept_cores = _count(settings, "corespeccount")
    if kept_cores >= cores:
        kept_cores = 1
    return cpus - kept_cores * (cpus // cores)


def _count(settings: Settings, *keys: str) -> int:
    """The first of these keys, or 0. As in C, 0x starts a hexadecimal number and 0 an octal one."""
    key = next((key for key in keys if key in settings), None)
    if key is None or settings[key].lower() in ("unlimited", "infinite"):
        return 0
    number = r"\+?(?:0x([\da-f]{1,10})|0([0-7]{0,11})|([1-9]\d{0,9}))(k?)"
    match = re.fullmatch(number, settings[key].lower())
    if not match:
        raise InputError(f"{key} is {settings[key][:60]!r}; write a whole number with no unit")
    hexadecimal, octal, decimal, kilo = match.groups()
    value = (
        int(hexadecimal, 16) if hexadecimal else int(decimal) if decimal else int(f"0{octal}", 8)
    )
    return value * (1024 if kilo else 1)
