"""What the as-run model needs to know beyond the engine's usual input."""

from dataclasses import dataclass

from joulie_repro.arrays import Bools, Floats
from joulie_repro.sim.batch import Jobs, Nodes


@dataclass(frozen=True)
class Artefacts:
    """The keys of `[as_run]` that act while a run is scheduled or metered."""

    idle_discount: float
    host_throttle: bool
    free_cpu_throttle: bool
    stale_load: bool
    phantom_load_per_pod: float
    count_waiting: bool
    unguarded: bool


@dataclass(frozen=True)
class AsRunJobs(Jobs):
    memory_intensity: Floats
    io_intensity: Floats
    feed_intensity: Floats


@dataclass(frozen=True)
class AsRunNodes(Nodes):
    epsilon: Floats
    mu: Floats
    gpus_powered: Bools
