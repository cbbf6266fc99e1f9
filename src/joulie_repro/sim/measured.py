"""The laws of the model `measured`: what caps do on real hardware."""

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.sim.curves import CpuCurve, GpuCurve
from joulie_repro.sim.laws import Values

PRODUCTION_GPU_UTIL = 0.65


def cpu_speed(sensitivity: Values, clock: Values, cpu: CpuCurve) -> Floats:
    """1 / (1 + b·(1/f − 1)): the share b of a job's time stretches with the clock f."""
    return np.asarray(1 / (1 + 0.6 * sensitivity * (1 / clock - 1)))


def cpu_watts(load: Values, clock: Values, cpu: CpuCurve) -> Floats:
    """The watts of a node without its GPUs."""
    span_w = cpu.peak_w - cpu.idle_w
    exponent = cpu.peak_w / np.maximum(span_w, 1e-9)
    return np.asarray(cpu.idle_w + span_w * load * np.power(clock, exponent))


def gpu_speed(load: Values, cap_w: Values, gpu: GpuCurve) -> Floats:
    """The speed of a job on a capped GPU. Full speed is 1."""
    uncapped_w = gpu.idle_w + (gpu.peak_w - gpu.idle_w) * load
    lost = 1 - gpu_watts(load, cap_w, gpu) / np.maximum(uncapped_w, 1e-9)
    return np.asarray(1 - np.clip(lost, 0, 1) ** 1.8)


def gpu_watts(load: Values, cap_w: Values, gpu: GpuCurve) -> Floats:
    """The watts of one GPU."""
    uncapped_w = gpu.idle_w + (gpu.peak_w - gpu.idle_w) * load
    at_peak, at_cap = (1 + (uncapped_w / (0.84 * w)) ** 7.9 for w in (gpu.peak_w, cap_w))
    return np.asarray(np.clip(uncapped_w * (at_peak / at_cap) ** (1 / 7.9), gpu.idle_w, cap_w))
