"""CPUs, GPUs and groups of nodes, as a scenario file describes them."""

from typing import Self

from pydantic import Field, model_validator

from joulie_repro.limits import MAX_NODES
from joulie_repro.schema import Exponent, Share, Table, Watts

# `fitting.py` fits this, and the other defaults of `measured`, to all the measured cards.
BURST_W = 47.2
SMALLEST_MEASURED_PEAK_W = 250


class Cpu(Table):
    """The power curve of a whole node without its GPUs."""

    idle_w: Watts
    """Watts of the idle node."""
    peak_w: Watts
    """Watts with every core busy at full frequency."""
    alpha: Exponent = 1.12
    """α, the exponent of the load. The default is the middle one of the reports' three CPUs."""
    beta: Exponent = 1.28
    """β, the exponent of the frequency. The default is from the same CPU. `measured` ignores it."""
    source: str = "user"
    """Where the figures come from."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.idle_w > self.peak_w:
            raise ValueError("idle_w is above peak_w; swap or correct them")
        return self


class Gpu(Table):
    """The power curve of one GPU."""

    idle_w: Watts
    """Watts when idle."""
    peak_w: Watts
    """Watts at full load, which is also the highest cap."""
    min_cap_w: Watts | None = None
    """The lowest cap that the card accepts. Unset, it is assumed to be half of `peak_w`."""
    gamma: Exponent = 1.5
    """γ, the exponent of the load. The default is the reports' figure for the H100.
    `measured` ignores it."""
    burst_w: Watts | None = None
    """`measured` only: how far the bursts of a job at full load rise above its mean watts.
    Unset, it is 47.2 W, and less in proportion on a card of under 250 W."""
    sharpness: float = Field(default=7.61, ge=1, le=30)
    """`measured` only: how suddenly a falling cap starts to lower a job's watts."""
    knee: float = Field(default=0.342, ge=0.01, le=1)
    """`measured` only: the cap, as a share of the peak, at which half the watts give half the
    speed."""
    steepness: float = Field(default=1.53, ge=0.5, le=5)
    """`measured` only: how fast the speed falls as a job loses watts."""
    product: str = ""
    """The name to print."""
    source: str = "user"
    """Where the figures come from."""
    as_run_idle_w: Watts | None = None
    """As-run only: watts when idle. Unset, it is `idle_w`."""
    as_run_gamma: Exponent | None = None
    """As-run only: γ. Unset, it is `gamma`."""
    as_run_epsilon: Share = 0.15
    """As-run only: ε, the most speed that memory-bound work loses to a cap."""
    as_run_mu: Exponent = 0.9
    """As-run only: μ, the exponent of that loss."""

    @property
    def lowest_cap_w(self) -> float:
        return self.peak_w / 2 if self.min_cap_w is None else self.min_cap_w

    @property
    def burst_share(self) -> float:
        """The bursts as a share of the mean. No card gets more than the smallest measured one."""
        if self.burst_w is None:
            return BURST_W / max(self.peak_w, SMALLEST_MEASURED_PEAK_W)
        return self.burst_w / self.peak_w

    @property
    def as_run_curve(self) -> tuple[float, float]:
        """The idle watts and γ that the as-run model uses."""
        idle_w = self.idle_w if self.as_run_idle_w is None else self.as_run_idle_w
        return idle_w, self.as_run_gamma or self.gamma

    def cap_w(self, share_of_peak: float) -> float:
        """The cap that the card applies when asked for this share of its peak."""
        return max(self.lowest_cap_w, share_of_peak * self.peak_w)

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if not self.idle_w < self.lowest_cap_w <= self.peak_w:
            raise ValueError(
                f"needs idle_w < min_cap_w <= peak_w, but they are {self.idle_w:g}, "
                f"{self.lowest_cap_w:g} and {self.peak_w:g}"
            )
        if (self.burst_w or 0) > self.peak_w:
            raise ValueError("burst_w is above peak_w; lower it, or remove it")
        if (self.as_run_idle_w or 0) >= self.peak_w:
            raise ValueError("as_run_idle_w must be below peak_w")
        return self


class NodeGroup(Table):
    """Identical nodes. Groups get the performance profile in the order in which they are listed."""

    name: str = Field(min_length=1, max_length=200)
    """The group's name, unique in the scenario."""
    count: int = Field(default=1, ge=1, le=MAX_NODES)
    """Number of nodes."""
    cpu: str
    """A built-in CPU, or one under `[cpus]`."""
    cores: int = Field(ge=1, le=1_000_000)
    """Cores of each node."""
    memory_gib: float | None = Field(default=None, gt=0, le=1_000_000)
    """Memory of each node. Unset, memory is no limit."""
    gpu: str | None = None
    """A built-in GPU, or one under `[gpus]`."""
    gpus: int = Field(default=0, ge=0, le=1024)
    """GPUs of each node."""
    gpu_type: str | None = None
    """What a job log calls these GPUs, such as `a100` in `gres/gpu:a100`. Unset, it is `gpu`."""
    partitions: list[str] = Field(default_factory=list)
    """The Slurm partitions whose jobs may run here. If it names none, any job may."""
    network_gbps: float | None = Field(default=None, gt=0, le=1_000_000)
    """Network bandwidth of each node. Unset, it is no limit."""
    speed: float = Field(default=1.0, ge=0.01, le=100)
    """How fast a job's CPU part runs here, relative to the times in the job table."""
    ppu: float | None = Field(default=None, ge=0.01, le=100)
    """Processor performance units of one core, for account limits. Unset, it is `speed`."""

    @property
    def core_ppu(self) -> float:
        return self.ppu or self.speed

    @property
    def family(self) -> str:
        """The GPU model, or the CPU model of a node without GPUs."""
        return self.gpu or self.cpu

    @model_validator(mode="after")
    def _check_gpus(self) -> Self:
        if (self.gpu is None) != (self.gpus == 0):
            raise ValueError("give both gpu (the model) and gpus (how many), or neither")
        return self
