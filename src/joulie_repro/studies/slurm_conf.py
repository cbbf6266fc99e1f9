"""The parts of a slurm.conf that billing needs: nodes, partitions and priority flags."""

import itertools
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.files import read_settings
from joulie_repro.limits import MAX_INCLUDED_FILES, MAX_NODES

SETTING = re.compile(r'(\w+)\s*=\s*(?:"([^"]*)"|([^\s"]*))(?:\s+|$)')
RECORDS = ("nodename", "partitionname", "nodeset")
NODE_COLUMNS = ("cores", "memory_gib", "gpus", "features")
MAX_HOST_NAME = 255
TOO_MANY_NODES = f"the nodes are past the limit of {MAX_NODES:,}"

Settings = dict[str, str]


@dataclass(frozen=True)
class Partition:
    nodes: str
    """As written: host lists, node sets or ALL."""
    weights: str
    """Its TRESBillingWeights, or empty."""


@dataclass(frozen=True)
class SlurmConf:
    nodes: pd.DataFrame
    """A row per node, by name: `cores` (Slurm's CPUs), `memory_gib` or NaN, `gpus`, `features`."""
    partitions: dict[str, Partition]
    default_partition: str | None
    mode: str
    """How PriorityFlags combines the weights: sum, max_tres or max_tres_gres."""
    node_sets: dict[str, Settings]

    def partition_nodes(self, name: str) -> pd.DataFrame:
        """The rows of `nodes` that make up a partition."""
        members: set[str] = set()
        for host in expand_hosts(self.partitions[name].nodes):
            if host.upper() == "ALL":
                return self.nodes
            members.update(self._node_set(host) if host in self.node_sets else [host])
        if unknown := members.difference(self.nodes.index):
            raise InputError(f"partition {name!r} lists {min(unknown)!r}; add its NodeName line")
        return self.nodes[self.nodes.index.isin(members)]

    def _node_set(self, name: str) -> list[str]:
        settings = self.node_sets[name]
        features = self.nodes["features"].items()
        featured = [str(node) for node, its in features if settings.get("feature") in its]
        return featured + expand_hosts(settings.get("nodes", ""))


def read_slurm_conf(path: str | Path) -> SlurmConf:
    """Read a slurm.conf and the files that it includes."""
    parser = _Parser()
    for place, line in _lines(Path(path), included=set()):
        try:
            parser.add(_settings(line))
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
    if not parser.nodes and not parser.partitions and not parser.flags:
        raise InputError(f"{path} has no NodeName or PartitionName line; name a slurm.conf")
    modes = [mode for mode in ("max_tres_gres", "max_tres") if mode in parser.flags]
    nodes = pd.DataFrame.from_dict(parser.nodes, orient="index", columns=list(NODE_COLUMNS))
    mode = modes[0] if modes else "sum"
    return SlurmConf(nodes, parser.partitions, parser.default_partition, mode, parser.node_sets)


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


def _lines(path: Path, included: set[Path]) -> Iterator[tuple[str, str]]:
    """Each logical line, after the place where it starts."""
    if path.resolve() in included or len(included) > MAX_INCLUDED_FILES:
        raise InputError(
            f"cannot include {path}: include each file once, and at most {MAX_INCLUDED_FILES}"
        )
    included.add(path.resolve())
    pieces: list[str] = []
    for number, raw in enumerate([*read_settings(path).split("\n"), ""], 1):
        piece = re.split(r"(?<!\\)#", raw, maxsplit=1)[0].rstrip()
        pieces.append(piece.removesuffix("\\"))
        if piece.endswith("\\"):
            continue
        place = f"{path}, line {number - len(pieces) + 1}"
        line = "".join(pieces).strip()
        pieces = []
        if include := re.fullmatch(r"include\s+([^\0]+)", line, re.IGNORECASE):
            yield from _lines(path.parent / include[1].strip('"'), included)
        elif line:
            yield place, line


def _settings(line: str) -> Settings:
    """The values on a line, by lower-case key."""
    settings = {}
    position = 0
    while position < len(line):
        match = SETTING.match(line, position)
        if not match:
            raise InputError(
                f"{line[position:][:60]!r} is not Key=Value; "
                'put "quotes" around a value with spaces, and # before a comment'
            )
        settings[match[1].lower()] = match[2] or match[3] or ""
        position = match.end()
    return settings


class _Parser:
    """What the lines so far have defined. A DEFAULT line affects only those after it."""

    def __init__(self) -> None:
        self.nodes: dict[str, tuple[object, ...]] = {}
        self.partitions: dict[str, Partition] = {}
        self.node_sets: dict[str, Settings] = {}
        self.default_partition: str | None = None
        self.flags: list[str] = []
        self.defaults: dict[str, Settings] = {record: {} for record in RECORDS}

    def add(self, settings: Settings) -> None:
        record, name = next(iter(settings.items()))
        for key in settings:
            if "billing" in key and (record, key) != ("partitionname", "tresbillingweights"):
                raise InputError(f"{key} is not read; put TRESBillingWeights on a partition's line")
        if "priorityflags" in settings:
            self.flags = [flag.strip() for flag in settings["priorityflags"].lower().split(",")]
        if record not in RECORDS:
            return
        if not name or "=" in name:
            raise InputError(f"{record} is {name[:60]!r}; give the name alone, then the other keys")
        settings = self.defaults[record] | settings
        if name.upper() == "DEFAULT":
            self.defaults[record] = settings
        elif record == "nodename":
            self._add_nodes(name, settings)
        elif record == "partitionname":
            self._add_partition(name, settings)
        else:
            self.node_sets[name] = settings

    def _add_nodes(self, hosts: str, settings: Settings) -> None:
        node = _node(settings)
        for name in expand_hosts(hosts):
            if name in self.nodes:
                raise InputError(f"node {name!r} is defined twice; remove one")
            self.nodes[name] = node
        if len(self.nodes) > MAX_NODES:
            raise InputError(TOO_MANY_NODES)

    def _add_partition(self, name: str, settings: Settings) -> None:
        if name in self.partitions:
            raise InputError(f"partition {name!r} is defined twice; join the two lines")
        weights = settings.get("tresbillingweights", "")
        self.partitions[name] = Partition(settings.get("nodes", ""), weights)
        if settings.get("default", "").lower() in ("yes", "true", "1"):
            self.default_partition = name


def _node(settings: Settings) -> tuple[object, ...]:
    """A node's values for NODE_COLUMNS."""

    def count(*keys: str) -> int:
        key = next((key for key in keys if key in settings), None)
        return _whole(key, settings[key]) if key else 0

    layout = (
        count("boards"),
        count("socketsperboard", "sockets"),
        count("corespersocket"),
        count("threadspercore"),
    )
    cores = count("cpus", "procs") or math.prod(filter(None, layout))
    memory_gib = count("realmemory") / 1024 or math.nan
    features = settings.get("feature", settings.get("features", ""))
    return cores, memory_gib, _gpus(settings.get("gres", "")), tuple(features.split(","))


def _gpus(gres: str) -> int:
    """The GPUs in a list of `name[:type][:count]`, in which the count defaults to 1."""
    items = [item.strip().split(":") for item in re.sub(r"\([^()]*\)", "", gres).split(",")]
    counts = [
        item[-1] if item[-1].isdecimal() else "1" for item in items if item[0].lower() == "gpu"
    ]
    return sum(_whole("gres", count) for count in counts)


def _whole(key: str, text: str) -> int:
    if not re.fullmatch(r"\d{1,10}", text):
        raise InputError(f"{key} is {text[:60]!r}; write a whole number with no unit")
    return int(text)
