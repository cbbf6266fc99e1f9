"""Slurm's trackable resources (TRES), as in `cpu=16,gres/gpu:a100=4,mem=62.50G`."""

import re

GPU = "gres/gpu"
MIB_PER_GIB = 1024
SUFFIXES = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40, "p": 2**50}


def split_suffix(text: str) -> tuple[float, str]:
    """The number and the lower-case suffix of an amount such as `62.50G`."""
    match = re.fullmatch(r"(\d+(?:\.\d*)?|\.\d+)([kmgtp]?)", text.strip().lower())
    if not match:
        raise ValueError(text)
    return float(match[1]), match[2]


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
    typed = [count for name, count in amounts.items() if name.startswith(f"{GPU}:")]
    if typed:
        amounts.setdefault(GPU, sum(typed))
    return amounts
