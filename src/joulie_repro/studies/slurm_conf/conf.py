"""A slurm.conf's nodes, partitions and cluster-wide settings."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from joulie_repro.errors import InputError
from joulie_repro.limits import MAX_NODES
from joulie_repro.studies.slurm_conf.hosts import TOO_MANY_NODES, expand_hosts
from joulie_repro.studies.slurm_conf.lines import ConfFiles, Settings, written_settings
from joulie_repro.studies.slurm_conf.nodes import Node, read_node

RECORDS = ("nodename", "partitionname", "nodeset")
WEIGHTS = "tresbillingweights"


@dataclass(frozen=True)
class Partition:
    nodes: str
    """As written: host lists, node sets or ALL."""
    weights: str
    """Its TRESBillingWeights, or empty."""
    line: str
    """Its line as written, without the weights."""


@dataclass(frozen=True)
class SlurmConf:
    defined_nodes: pd.DataFrame
    """A row per node, by name, with the fields of `Node`."""
    partitions: dict[str, Partition]
    default_partition: str | None
    node_sets: dict[str, Settings]
    settings: Settings
    """Those of the whole cluster."""
    files: list[Path]
    """The slurm.conf and all that it includes."""

    @property
    def nodes(self) -> pd.DataFrame:
        """The nodes that are there: all but those with State=FUTURE."""
        return self.defined_nodes[~self.defined_nodes["future"].astype(bool)]

    @property
    def mode(self) -> str:
        """How PriorityFlags combines the weights: sum, max_tres or max_tres_gres."""
        flags = [flag.lower() for flag in self.listed("priorityflags")]
        return next((mode for mode in ("max_tres_gres", "max_tres") if mode in flags), "sum")

    @property
    def records_gpus(self) -> bool:
        return "gres/gpu" in map(str.lower, self.listed("accountingstoragetres"))

    def listed(self, key: str) -> list[str]:
        """The items of a setting that is a list."""
        return [item.strip() for item in self.settings.get(key, "").split(",") if item.strip()]

    def partition_nodes(self, name: str) -> pd.DataFrame:
        """The rows of `nodes` that make up a partition."""
        nodes = self.nodes
        members: set[str] = set()
        for host in expand_hosts(self.partitions[name].nodes):
            if host.upper() == "ALL":
                return nodes
            members.update(self._node_set(host) if host in self.node_sets else [host])
        if unknown := members.difference(self.defined_nodes.index):
            raise InputError(f"partition {name!r} lists {min(unknown)!r}; add its NodeName line")
        return nodes[nodes.index.isin(members)]

    def _node_set(self, name: str) -> list[str]:
        settings = self.node_sets[name]
        features = self.nodes["features"].items()
        featured = [str(node) for node, its in features if settings.get("feature") in its]
        return featured + expand_hosts(settings.get("nodes", ""))


def read_slurm_conf(path: str | Path) -> SlurmConf:
    """Read a slurm.conf and the files that it includes."""
    files, parser = ConfFiles(), _Parser()
    for place, line in files.lines(Path(path)):
        try:
            parser.add(line)
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        files.cluster_name = parser.settings.get("clustername", "").lower()
    if not parser.nodes and not parser.partitions and "priorityflags" not in parser.settings:
        raise InputError(f"{path} has no NodeName or PartitionName line; name a slurm.conf")
    return SlurmConf(
        pd.DataFrame(list(parser.nodes.values()), list(parser.nodes), list(Node._fields)),
        parser.partitions,
        parser.default_partition,
        parser.node_sets,
        parser.settings,
        files.paths,
    )


class _Parser:
    """What the lines so far have defined. A DEFAULT line affects only those after it."""

    def __init__(self) -> None:
        self.nodes: dict[str, Node] = {}
        self.partitions: dict[str, Partition] = {}
        self.node_sets: dict[str, Settings] = {}
        self.default_partition: str | None = None
        self.settings: Settings = {}
        self.defaults: dict[str, Settings] = {record: {} for record in RECORDS}

    def add(self, line: str) -> None:
        written = list(written_settings(line))
        settings = {key: value for key, value, _ in written}
        record, name = next(iter(settings.items()))
        for key in settings:
            if "billing" in key and (record, key) != ("partitionname", WEIGHTS):
                raise InputError(f"{key} is not read; put TRESBillingWeights on a partition's line")
            if key in RECORDS and key != record:
                raise InputError(f"{key} is not first on its line; start a new line with it")
        if record not in RECORDS:
            self.settings |= settings
            return
        if not name or "=" in name:
            raise InputError(f"{record} is {name[:60]!r}; give the name alone, then the other keys")
        settings = self.defaults[record] | settings
        if name.upper() == "DEFAULT":
            self.defaults[record] = settings
        elif record == "nodename":
            self._add_nodes(name, settings)
        elif record == "partitionname":
            kept = " ".join(text for key, _, text in written if key != WEIGHTS)
            self._add_partition(name, settings, kept)
        else:
            self.node_sets[name] = settings

    def _add_nodes(self, hosts: str, settings: Settings) -> None:
        node = read_node(settings)
        for name in expand_hosts(hosts):
            if name in self.nodes:
                raise InputError(f"node {name!r} is defined twice; remove one")
            self.nodes[name] = node
        if len(self.nodes) > MAX_NODES:
            raise InputError(TOO_MANY_NODES)

    def _add_partition(self, name: str, settings: Settings, line: str) -> None:
        if name in self.partitions:
            raise InputError(f"partition {name!r} is defined twice; join the two lines")
        self.partitions[name] = Partition(
            settings.get("nodes", ""), settings.get(WEIGHTS, ""), line
        )
        if settings.get("default", "").lower() in ("yes", "up", "true", "1"):
            self.default_partition = name
