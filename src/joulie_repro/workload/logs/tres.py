"""Slurm's trackable resources (TRES), as in `cpu=16,gres/gpu:a100=4,mem=62.50G`."""

import re

GPU = "gres/gpu"
SHARED_GPUS = ("gres/shard", "gres/mps")
OLD_GPU_ID = "7696487"  # what some old versions write for "gpu" in AllocGRES
MIB_PER_GIB = 1024
SUFFIXES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "p": 2**50}


def split_suffix(text: str) -> tuple[float, str]:
    """The number and the lower-case suffix of an amount such as `62.50G`."""
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+)([kmgtp]?)", text.strip().lower())
    if not match:
        raise ValueError(text)
    return float(match[1]), match[2]


def parse_count(text: str) -> float:
    """A count, which Slurm may shorten to the like of 2K."""
    number, suffix = split_suffix(text)
    return number * SUFFIXES[suffix]


def suffix_size(name: str, suffix: str) -> float:
    """A suffix in the resource's own unit: MiB for memory and burst buffers, else one."""
    in_mib = name == "mem" or name.startswith("bb/")
    return SUFFIXES[suffix] / (SUFFIXES["m"] if in_mib and suffix else 1)


def parse_tres(text: str) -> dict[str, float]:
    """The amount of each resource, by lower-case name. `gres/gpu` is all GPUs, typed or not."""
    amounts = {}
    for item in filter(None, text.lower().replace(" ", "").split(",")):
        name, _, amount = item.partition("=")
        number, suffix = split_suffix(amount)
        amounts[name] = number * suffix_size(name, suffix)
    return _with_totals(amounts)


def gres_counts(text: str) -> dict[str, float]:
    """The same, from a list of `name[:type][:count]`, such as `gpu:a100:2(S:0,1),shard:8`."""
    amounts: dict[str, float] = {}
    bare = re.sub(r"\([^()]*\)|per_(node|job):|gres[:/]|:no_consume|\s", "", text.lower())
    for item in filter(None, bare.replace(OLD_GPU_ID, "gpu").split(",")):
        match = re.fullmatch(r"([\w.-]+(?::[\w.+-]+?)??)(?:[:=](\d+[kmgtp]?))?", item)
        if not match or match[1].startswith("per_"):
            raise ValueError(item)
        name = f"gres/{match[1]}"
        # A count with no type is in addition to the typed ones, not their total.
        for counted in {name, name.partition(":")[0]}:
            amounts[counted] = amounts.get(counted, 0) + parse_count(match[2] or "1")
    return dict(sorted(amounts.items()))


def by_type(amounts: dict[str, float], resource: str) -> dict[str, float]:
    """The typed counts of a resource: `gres/gpu:a100` is under `a100`."""
    prefix = f"{resource}:"
    return {name.removeprefix(prefix): n for name, n in amounts.items() if name.startswith(prefix)}


def _with_totals(amounts: dict[str, float]) -> dict[str, float]:
    for resource in (GPU, *SHARED_GPUS):
        if typed := by_type(amounts, resource):
            amounts.setdefault(resource, sum(typed.values()))
    return amounts
