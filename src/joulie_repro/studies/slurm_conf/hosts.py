"""Slurm's host lists."""

import itertools
import math
import re

from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_NODES

MAX_HOST_NAME = 255
TOO_MANY_NODES = f"the nodes are past the limit of {MAX_NODES:,}"


def expand_hosts(hosts: str) -> list[str]:
    """The names in a host list such as `lx[15,18,32-33],rack[0-63]_blade[00-41]`."""
    names: list[str] = []
    for host in re.findall(r"(?:\[[^\[\]]*\]|[^,\s])+", hosts):
        # Text alternates with the insides of brackets.
        parts = re.split(r"\[([^\[\]]*)\]", host)
        texts = "".join(parts[::2])
        if re.search(r"[\[\]]", texts) or len(texts) + len(parts) > MAX_HOST_NAME:
            raise InputError(f"{host[:60]!r} is not a host list; write it like n[001-087]")
        choices = [_numbers(part) if index % 2 else [part] for index, part in enumerate(parts)]
        if len(names) + math.prod(map(len, choices)) > MAX_NODES:
            raise InputError(TOO_MANY_NODES)
        names.extend(map("".join, itertools.product(*choices)))
    return names


def _numbers(ranges: str) -> list[str]:
    numbers: list[str] = []
    for item in ranges.split(","):
        match = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", item.strip())
        span = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
        if not match or not span:
            raise InputError(f"{item[:60]!r} is not a range of hosts; write it like 001-087")
        if len(numbers) + len(span) > MAX_NODES:
            raise InputError(TOO_MANY_NODES)
        numbers.extend(str(number).zfill(len(match[1])) for number in span)
    return numbers
