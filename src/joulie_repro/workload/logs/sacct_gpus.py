"""The GPUs of a Slurm job: whole cards, parts of one, and those that Slurm did not record."""

import re
import warnings
from collections.abc import Sequence

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.hardware import NodeGroup
from joulie_repro.workload.logs.facts import EVERY, Facts, how_to_state, numbers_by_name
from joulie_repro.workload.logs.tres import GPU, by_type, parse_tres

# As in a100_3g.20gb: the card, its compute slices, and their memory. 1c.3g.20gb has one of the 3.
MIG_SLICE = re.compile(r"(.*?)[_-]?(?:(\d)c[._])?(\d)g[._](\d+)gb.*")
A30_SLICES = {("1", "6"), ("2", "12"), ("4", "24")}  # it has four, where other cards have seven
SHARED = {"gres/shard": "shards_per_gpu", "gres/mps": "mps_per_gpu"}
GPU_PARTITION = re.compile(r"(?<!no)(?<!non)gpu|dgx|\b(a40|l40s?|t4|[apvhb][12]00|mi[23]\d0x?)\b")
UNRECORDED = (
    "Slurm records a job's GPUs only if AccountingStorageTRES in slurm.conf names gres/gpu, "
    "which by default it does not"
)


def with_stated_gpus(tres: str, partition: str, facts: Facts) -> str:
    """A job's TRES, with the GPUs that the user states for its partition if it has none."""
    stated = numbers_by_name(facts, "gpus_per_node")
    if not stated or records_gpus(tres):
        return tres
    per_node = stated.get(partition.lower(), stated.get(EVERY, 0))
    return f"{tres},{GPU}={per_node * parse_tres(tres).get('node', 1):.15g}"


def cards_held(held: dict[str, float], partition: str, facts: Facts) -> tuple[float, str | None]:
    """How many cards' worth a job holds, and their type if there is just one."""
    typed = by_type(held, GPU)
    cards = max(held.get(GPU, 0) - sum(typed.values()), 0)
    types = set()
    for name, count in typed.items():
        card, share = _card_and_share(name)
        cards += count * share
        types.add(card)
    for resource, fact in SHARED.items():
        if held.get(resource):
            types.update(by_type(held, resource))
            names = [*by_type(held, resource), partition.lower(), EVERY]
            cards += held[resource] / _parts_per_card(facts, fact, names)
    return cards, types.pop() or None if len(types) == 1 else None


def _card_and_share(gpu_type: str) -> tuple[str, float]:
    """The card's own type, which may be empty, and the share of it that one GPU of a type is."""
    match = MIG_SLICE.fullmatch(gpu_type)
    if not match:
        return gpu_type, 1
    card, used_slices, slices, gigabytes = match.groups()
    return card, int(used_slices or slices) / (4 if (slices, gigabytes) in A30_SLICES else 7)


def _parts_per_card(facts: Facts, fact: str, names: list[str]) -> float:
    stated = numbers_by_name(facts, fact)
    for name in names:
        if stated.get(name):
            return stated[name]
    raise InputError(
        f"some jobs share GPUs by shards or MPS, and the log does not say how many make one card; "
        f"take that from gres.conf, and {how_to_state(fact)}"
    )


def records_gpus(tres: str) -> bool:
    return bool(re.search(r"gres/(gpu|shard|mps)[:=]", tres, re.IGNORECASE))


def lacks_gpus(jobs: pd.DataFrame) -> bool:
    """Whether these are Slurm's jobs, of which none has a record of its GPUs."""
    if "tres" not in jobs or jobs["gpus"].any():
        return False
    return not any(map(records_gpus, jobs["tres"].dropna().unique()))


def unrecorded_gpus(problem: str, partitions: Sequence[str]) -> str:
    """A message on a log that may lack its GPUs, with the ways on."""
    example = ",".join(f"{name}:4" for name in partitions[:3]) or "4"
    return (
        f"no job in the log holds a GPU, {problem}. {UNRECORDED}. Set that for future logs. "
        f"For this one, {how_to_state('gpus_per_node', example)}, with the GPUs that a job takes "
        "on each of its nodes, or '# gpus_per_node=0' if none did"
    )


def check_gpus_recorded(jobs: pd.DataFrame, nodes: Sequence[NodeGroup]) -> None:
    """Refuse a Slurm log that seems to have lost its GPUs, and warn of one that may have."""
    with_gpus = [group for group in nodes if group.gpus]
    if not with_gpus or not lacks_gpus(jobs):
        return
    of_gpu_nodes = {name for group in with_gpus for name in (group.name, *group.partitions)}
    of_others = {name for group in nodes if not group.gpus for name in group.partitions}
    partitions = sorted(jobs["partition"].dropna().unique()) if "partition" in jobs else []
    suspects = [
        name
        for name in partitions
        if name not in of_others
        and (name in of_gpu_nodes or GPU_PARTITION.search(name.lower().replace("_", " ")))
    ]
    if suspects:
        problem = f"though some ran in the partition {suspects[0]!r}"
        raise InputError(unrecorded_gpus(problem, suspects))
    if len(with_gpus) == len(nodes):
        raise InputError(unrecorded_gpus("though every node has some", partitions))
    warnings.warn(unrecorded_gpus("so the cluster's GPUs stay idle", ["PARTITION"]), stacklevel=2)
