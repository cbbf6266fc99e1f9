"""The equations in Joulie's simulator at v0.0.5 and v0.1.0, which differ from the printed ones.

`mem`, `io` and `feed` are a job's intensities, or a node's means of them. `u` is a node's CPU load
and `f` its relative frequency, `g` is a GPU's load, and `w` the compute-bound share of its work.
"""

import numpy as np

from joulie_repro.arrays import Floats, Ints
from joulie_repro.sim.laws import Values

CPU_IDLE_W = 80.0
CPU_PEAK_W = 420.0
ALPHA, BETA = 1.15, 1.35
LOWEST_FREQUENCY = 0.375
_KNEE = 0.5625  # the frequency below which memory-bound work slows steeply

# By kind of job: how its CPU time divides into compute, memory and I/O, before its intensities.
_CPU_BASE_SHARES = np.array(
    [(0.20, 0.75, 0.05), (0.75, 0.20, 0.05), (0.45, 0.35, 0.20), (0.45, 0.35, 0.20)]
)
# By kind of job, b: the compute-bound share of its GPU time, before its intensities.
GPU_BASE_COMPUTE_SHARE = np.array([0.0, 0.0, 0.2, 0.8])


def cpu_watts(u: Floats, f: Floats, mem: Floats, io: Floats) -> Floats:
    """80 + 340·(u·activity)^1.15·f^1.35, whatever the node's CPU."""
    activity = np.clip(1 - 0.30 * mem - 0.45 * io, 0.35, 1)
    return CPU_IDLE_W + (CPU_PEAK_W - CPU_IDLE_W) * (u * activity) ** ALPHA * f**BETA


def cpu_shares(kind: Ints, mem: Floats, io: Floats) -> Floats:
    """How CPU time divides into compute, memory and I/O, along the first axis."""
    base_shares = _CPU_BASE_SHARES.T.take(kind, axis=1)
    shares = 0.55 * base_shares + 0.45 * np.array([1 - np.maximum(mem, io), mem, io])
    return np.asarray(shares / shares.sum(axis=0))


def cpu_loss(f: Floats, shares: Floats) -> Floats:
    """The share of its rate that CPU work loses at relative frequency f."""
    memory_loss = 0.12 * (1 - np.maximum(f, _KNEE)) + 0.45 * np.maximum(0, _KNEE - f) / _KNEE
    compute, memory, io = shares
    return np.asarray((compute + 0.05 * io) * (1 - f) + memory * memory_loss)


def cpu_exposure(cpu_util: Floats, mem: Floats, io: Floats) -> Floats:
    """How much of that loss a job feels, before its sensitivity."""
    return 0.60 * cpu_util + 0.25 * (1 - mem) + 0.15 * (1 - io)


def gpu_compute_share(b: Floats, mem: Floats, feed: Floats) -> Floats:
    """w, the compute-bound share of GPU work."""
    compute = 0.6 * (b + 0.1 * feed) + 0.4 * (1 - mem)
    return compute / (compute + 0.6 * (1 - b) + 0.4 * mem)


def natural_gpu_watts(g: Floats, w: Floats, idle_w: Floats, peak_w: Floats) -> Floats:
    """What one uncapped GPU draws at load g."""
    return idle_w + (peak_w - idle_w) * (w * g**1.02 + (1 - w) * (0.35 * np.sqrt(g) + 0.30 * g))


def gpu_speed(r: Values, w: Values, gamma: Values, epsilon: Values, mu: Values) -> Floats:
    """w·r^γ + (1 − w)·(1 − ε·(1 − r)^μ), where the cap is a share r of the natural draw."""
    return np.asarray(w * np.power(r, gamma) + (1 - w) * (1 - epsilon * np.power(1 - r, mu)))
