"""A scenario: the cluster, its workload, its policies and the model that runs them."""

import math
from collections import Counter
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from joulie_repro.errors import suggest
from joulie_repro.hardware import Cpu, Gpu, NodeGroup
from joulie_repro.limits import MAX_JOBS, MAX_NODES
from joulie_repro.schema import Seconds, Share, Table, Watts
from joulie_repro.sim.measured import PRODUCTION_GPU_UTIL

Cap = Annotated[float, Field(ge=0.05, le=1)]
Model = Literal["as-run", "documented", "power-limit", "measured"]
DEFAULT_MODEL: Model = "measured"
MODELS: tuple[str, ...] = get_args(Model)
_PRINTED_GPU_UTIL = 0.85  # assumed under the models in which `gpu_util` is not a share of watts


class Workload(Table):
    """The generated workload, used when no job file is given."""

    generator: Literal["v0.0.5", "v0.1.0"] = "v0.1.0"
    """The Joulie release whose order of draws to follow."""
    jobs: int = Field(default=1000, ge=1, le=MAX_JOBS)
    """Jobs to draw. Three in ten GPU jobs are then discarded, as in the reports."""
    mean_interarrival_s: float = Field(default=60, gt=0, le=1e6)
    """Mean time between arrivals, before the factor for the time of day."""
    performance_ratio: Share = 0.2
    """Chance that a job may not start on an eco node; v0.1.0 raises it for two kinds."""
    gpu_ratio: Share | None = None
    """Chance that a job needs GPUs. Unset, it is 0.35, or 0 on a cluster without any."""
    burst_day_probability: Share = 0.25
    """Chance that a day has one hour with over twice the arrivals."""
    work_scale: float = Field(default=1.0, ge=1e-4, le=100)
    """Multiplies every job's length."""
    speed: float = Field(default=1.0, ge=0.01, le=1e4)
    """Divides every job's length."""
    cpu_util: Share | None = None
    """How busy every job keeps its cores. Unset, it is drawn for each job. Run times stay."""
    gpu_util: Share | None = None
    """The load of every GPU job on its GPUs. Unset, it is drawn for each job. Run times stay."""


class Assumptions(Table):
    """What is assumed where a job file does not say."""

    cpu_util: Share = 0.85
    """How busy a job without GPUs keeps its cores."""
    cpu_util_beside_gpus: Share = 0.3
    """How busy a GPU job keeps its cores."""
    gpu_util: Share = PRODUCTION_GPU_UTIL
    """A job's load on its GPUs. Under `measured` it is how far they draw from idle to peak watts,
    and the default is from production clusters. Under the other models the default is 0.85."""
    performance_ratio: Share = 0.2
    """Chance that a job is marked as a performance job. The seed decides which are."""


class PolicyKeys(Table):
    """The caps of baselines B, C and E, and the size of the performance partition."""

    cpu_eco_cap: Cap = 0.8
    """CPU frequency of a capped node, as a share of the full frequency."""
    gpu_eco_cap: Cap = 0.8
    """Power cap of a capped node's GPUs, as a share of their peak."""
    static_fraction: Share = 0.4
    """B: the share of nodes that are performance nodes. The rest are eco."""
    queue_base_fraction: Share = 0.4
    """C: that share when demand is low."""
    queue_min_nodes: int = Field(default=1, ge=0, le=MAX_NODES)
    """C: the fewest performance nodes."""
    queue_max_nodes: int = Field(default=MAX_NODES, ge=0, le=MAX_NODES)
    """C: the most performance nodes."""
    queue_jobs_per_node: float = Field(default=15, ge=0.001, le=1e9)
    """C: running performance jobs that call for one performance node."""
    queue_interval_s: float = Field(default=300, ge=0.01, le=1e9)
    """Time between calls of policy C, or of your own."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.queue_min_nodes > self.queue_max_nodes:
            raise ValueError("queue_min_nodes is above queue_max_nodes; swap or correct them")
        return self


class Sleep(Table):
    """Baseline D, with assumed defaults. `_real_s` is real seconds, whatever `time_scale` is."""

    asleep_w: Watts = 15
    """Watts of a sleeping node, GPUs included."""
    after_idle_real_s: Seconds = 600
    """How long a node stays idle before it sleeps."""
    wake_real_s: Seconds = 300
    """How long it takes to wake, at full idle power."""
    spare_nodes: int = Field(default=1, ge=0, le=MAX_NODES)
    """Idle nodes kept awake in each hardware family."""


class Sharing(Table):
    """How jobs share a node."""

    allocation: Literal["shared", "whole-node"] = "shared"
    """With `whole-node`, a node holds one job, and a GPU node only a GPU job."""
    cores_kept_per_gpu: float = Field(default=0, ge=0, le=1000)
    """Cores of a GPU node, for each of its GPUs, that jobs without GPUs may not take."""
    interference: float = Field(default=0, ge=0, le=0.95)
    """Share of their speed that a node's jobs lose while it holds both CPU and GPU jobs."""


class Accounts(Table):
    """Limits on what each account's running jobs hold."""

    unit: Literal["cores", "ppu"] = "cores"
    """Whether a core counts as 1 or as its node's `ppu`."""
    limits: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """The limit of each account, by the job table's `account`. Other accounts have none."""

    @property
    def by_position(self) -> list[float]:
        """The limits in order, after one for all accounts without a limit."""
        return [math.inf, *self.limits.values()]


class Site(Table):
    """What turns energy into money and CO2."""

    price_per_kwh: float | None = Field(default=None, ge=0)
    """Price of electricity, in any currency. Adds the column `cost`."""
    co2_kg_per_kwh: float | None = Field(default=None, ge=0, le=5)
    """Carbon intensity. Adds the column `co2_kg`."""
    pue: float = Field(default=1.0, ge=1, le=10)
    """Facility energy over the cluster's. Multiplies cost and CO2."""


class AsRun(Table):
    """Artefacts of Joulie's simulator and harness. Only `as-run` reads them, and all start off."""

    idle_discount: Share = 0
    """The share by which an idle node's CPU watts are cut, if its clock is lowered."""
    host_throttle: bool = False
    """Under B and C, a GPU node whose idle draw passes the CPU watt cap is fully throttled."""
    free_cpu_throttle: bool = False
    """A lower CPU frequency slows no job."""
    stale_load: bool = False
    """An emptied node keeps its last GPU load and its last intensities."""
    phantom_load_per_pod: Share = 0
    """CPU load of each placed job, on a node where the simulator has not seen any yet."""
    unpowered_gpus: list[str] = Field(default_factory=list)
    """GPU models that draw nothing and cannot be capped."""
    tick_s: float | None = Field(default=None, ge=0.01, le=3600)
    """Period of the control loop. Unset, the exact clock runs."""
    api_calls_per_s: float | None = Field(default=None, ge=0.5, le=1e6)
    """Rate limit on the loop's API calls. Needs `tick_s`."""
    tail_s: Seconds = 0
    """Time after the last job, at the power of the emptied cluster."""
    unknown_cpus: bool = False
    """All nodes without GPUs are one family, and nodes are ranked by GPU watts, then by name."""
    pinned_vendors: bool = False
    """GPU jobs are given a vendor in turn, and run only on that vendor's nodes."""
    count_waiting: bool = False
    """C also counts the performance jobs that are waiting."""
    unguarded: bool = False
    """A node is capped as soon as it turns eco, even while a performance job runs on it."""

    @model_validator(mode="after")
    def _check_loop(self) -> Self:
        if self.api_calls_per_s and not self.tick_s:
            raise ValueError("api_calls_per_s needs tick_s; set both, or neither")
        return self


class Scenario(Table):
    """The top level of a scenario file. Only `nodes` is required."""

    format: Literal[1] = 1
    """Version of the file format."""
    name: str = Field(default="scenario", max_length=200)
    """The name to print. Unset, it is the file's."""
    model: Model = DEFAULT_MODEL
    """The power model."""
    time_scale: float = Field(default=1, ge=0.001, le=1e6)
    """Real seconds that one second of the run stands for."""
    timeout_s: Seconds | None = None
    """A longer run is labelled incomplete. It is never stopped."""
    max_jobs_per_node: int | None = Field(default=None, ge=1, le=1_000_000)
    """The most jobs on one node. Unset, there is no limit."""
    queue: Literal["skip", "backfill"] | None = None
    """`skip` passes over a job that does not fit; `backfill` also reserves room for the oldest.
    Unset, it is `backfill` for a job file, and `skip` for generated jobs and under `as-run`."""
    backfill_depth: int = Field(default=500, ge=0, le=MAX_JOBS)
    """How many jobs behind the oldest are tried for backfilling. The default is assumed."""
    nodes: list[NodeGroup] = Field(min_length=1)
    cpus: dict[str, Cpu] = Field(default_factory=dict)
    gpus: dict[str, Gpu] = Field(default_factory=dict)
    workload: Workload = Workload()
    assume: Assumptions = Assumptions()
    policy: PolicyKeys = PolicyKeys()
    sleep: Sleep = Sleep()
    sharing: Sharing = Sharing()
    accounts: Accounts = Accounts()
    site: Site = Site()
    as_run: AsRun = AsRun()

    @property
    def node_count(self) -> int:
        return sum(group.count for group in self.nodes)

    @property
    def core_count(self) -> int:
        return sum(group.count * group.cores for group in self.nodes)

    @property
    def gpu_count(self) -> int:
        return sum(group.count * group.gpus for group in self.nodes)

    @property
    def families(self) -> list[str]:
        return list(dict.fromkeys(group.family for group in self.nodes))

    @property
    def generated_workload(self) -> Workload:
        """The workload, with the default that depends on the cluster filled in."""
        if self.workload.gpu_ratio is not None:
            return self.workload
        return self.workload.model_copy(update={"gpu_ratio": 0.35 if self.gpu_count else 0.0})

    @property
    def assumptions(self) -> Assumptions:
        """`assume`, with the default that depends on the model filled in."""
        if self.model == "measured" or "gpu_util" in self.assume.model_fields_set:
            return self.assume
        return self.assume.model_copy(update={"gpu_util": _PRINTED_GPU_UTIL})

    @property
    def artefacts(self) -> AsRun:
        """The artefacts in force: none, unless the model is `as-run`."""
        return self.as_run if self.model == "as-run" else AsRun()

    @model_validator(mode="after")
    def _check_nodes(self) -> Self:
        if self.node_count > MAX_NODES:
            raise ValueError(f"{self.node_count:,} nodes are past the limit of {MAX_NODES:,}")
        name, uses = Counter(group.name for group in self.nodes).most_common(1)[0]
        if uses > 1:
            raise ValueError(f"{uses} node groups are named {name!r}; give each its own name")
        return self

    @model_validator(mode="after")
    def _check_hardware_names(self) -> Self:
        cpus = [group.cpu for group in self.nodes]
        gpus = [group.gpu for group in self.nodes if group.gpu] + self.as_run.unpowered_gpus
        for table, used, known in (("cpus", cpus, self.cpus), ("gpus", gpus, self.gpus)):
            for name in used:
                if name not in known:
                    raise ValueError(
                        f"{name!r} is not defined under [{table}]; {suggest(name, known)}"
                    )
        return self
