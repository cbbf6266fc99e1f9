"""A policy is a function from the `State` of some runs to the `Caps` of their nodes.

The built-in policies are at the end. A user's policy is written in the same way.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from joulie_repro.arrays import Floats, Ints
from joulie_repro.sim.record import Record


@dataclass(frozen=True)
class Caps:
    """What a policy decides. Each field is a number, or an array that broadcasts to `[run, node]`.

    `Caps()` leaves every node at full power, as baseline A does.
    """

    cpu: ArrayLike = 1
    """The CPU's clock, as a share of its full clock, from 0.05 to 1."""
    gpu: ArrayLike = 1
    """The GPUs' power cap, as a share of their peak, from 0.05 to 1. A card that is asked for less
    than its lowest cap runs at its lowest cap."""
    eco: ArrayLike = False
    """Whether the node refuses new performance jobs. An eco node stays uncapped for as long as a
    performance job still runs on it."""


@dataclass(frozen=True)
class PolicySettings(Record):
    """The scenario's `[policy]` table. Each key has a value for each run, since it may be swept."""

    cpu_eco_cap: Floats
    gpu_eco_cap: Floats
    static_fraction: Floats
    queue_base_fraction: Floats
    queue_min_nodes: Floats
    queue_max_nodes: Floats
    queue_jobs_per_node: Floats
    queue_interval_s: Floats


@dataclass(frozen=True)
class State:
    """What a policy is shown. Every array is read-only, and has a row for each run.

    Which runs share a call changes from call to call, and each run has its own time. So a policy
    must decide each row from that row alone, and remember nothing between calls.
    """

    now_s: Floats
    """`[run]`: the time on the run's clock. Multiply it by `time_scale` for real seconds."""
    waiting: Ints
    """`[run]`: the jobs that have arrived and have no nodes yet."""
    waiting_performance: Ints
    """`[run]`: the performance jobs among them."""
    running_performance: Ints
    """`[run]`: the performance jobs that have their nodes. Throughout the state, a demoted job
    counts as an ordinary one."""
    rank: Ints
    """`[run, node]`: the order, from 0, in which B and C make nodes performance nodes. The first
    node of each hardware family comes first."""
    group: NDArray[np.object_]
    """`[run, node]`: the name of the node's group."""
    free_cores: Floats
    """`[run, node]`: the cores that no job holds."""
    free_gpus: Floats
    """`[run, node]`: the GPUs that no job holds."""
    held_cores: Floats
    """`[run, node]`: the cores that jobs hold."""
    held_gpus: Floats
    """`[run, node]`: the GPUs that jobs hold."""
    jobs: Ints
    """`[run, node]`: the jobs that run there."""
    performance_jobs: Ints
    """`[run, node]`: the performance jobs among them."""
    gpu_peak_w: Floats
    """`[run, node]`: the peak watts of one of its GPUs. It is 1 on a node without any."""
    settings: PolicySettings
    """The keys of the scenario's `[policy]` table, each `[run]`, as in `settings.gpu_eco_cap`."""
    node_count: int
    """The nodes of one run."""
    family_count: int
    """The hardware families among them."""
    time_scale: float
    """The real seconds that one second on a run's clock stands for."""


@dataclass(frozen=True)
class Policy:
    name: str
    decide: Callable[[State], Caps]


def no_caps(state: State) -> Caps:
    """Baselines A and D."""
    return Caps()


def cap_every_node(state: State) -> Caps:
    """Baseline E."""
    return Caps(cpu=state.settings.cpu_eco_cap[:, None], gpu=state.settings.gpu_eco_cap[:, None])


def static_partition(state: State) -> Caps:
    """Baseline B: a fixed share of the nodes are performance nodes."""
    count = _round_half_up(state.node_count * state.settings.static_fraction)
    return _partition(state, count)


def queue_aware(state: State) -> Caps:
    """Baseline C: the performance nodes grow in number with the running performance jobs."""
    settings = state.settings
    base = _round_half_up(state.node_count * settings.queue_base_fraction)
    needed = np.ceil(state.running_performance / settings.queue_jobs_per_node)
    count = np.maximum(base, needed).clip(settings.queue_min_nodes, settings.queue_max_nodes)
    return _partition(state, count)


def _partition(state: State, count: Floats) -> Caps:
    """The first `count` nodes by rank, and at least one of each family, stay at full power."""
    eco = state.rank >= np.maximum(count, state.family_count)[:, None]
    caps = cap_every_node(state)
    return Caps(cpu=np.where(eco, caps.cpu, 1), gpu=np.where(eco, caps.gpu, 1), eco=eco)


def _round_half_up(value: Floats) -> Floats:
    return np.floor(value.round(9) + 0.5)  # 9 decimals, so that 0.7 × 5 counts as 3.5
