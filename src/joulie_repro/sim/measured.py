"""The laws of the model `measured`: what caps do on real hardware.

`fitting.py` derives every constant from the files in `data/measured/`. The four constants of the
GPU law are keys of `hardware.Gpu`, so that a card can have its own.
"""

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.sim.curves import CpuCurve, GpuCurve
from joulie_repro.sim.laws import Values

# The one load at which a 65% cap saves as much as it would on the GPUs of two production clusters.
PRODUCTION_GPU_UTIL = 0.66

# These two are fitted to ARCHER2's median application.
CLOCK_BOUND_SHARE = 0.61  # b: the share of a job's time that follows the clock, at sensitivity 1
CLOCK_ELASTICITY = 1.03  # e: the percent of its watts that a busy node sheds per percent of clock

# A chip's switching power is f·V², and its voltage falls no faster than its clock.
STEEPEST_CLOCK_EXPONENT = 3


def cpu_speed(sensitivity: Values, clock: Values, cpu: CpuCurve) -> Floats:
    """1 / (1 + b·s·(1/f − 1)): the speed of work with sensitivity s at the share f of the clock.

    The share b·s of the job's time stretches as the clock slows. The rest waits for memory or the
    network, and takes as long as before.
    """
    return np.asarray(1 / (1 + CLOCK_BOUND_SHARE * sensitivity * (1 / clock - 1)))


def cpu_watts(
    load: Values, clock: Values, cpu: CpuCurve, elasticity: float = CLOCK_ELASTICITY
) -> Floats:
    """idle + (peak − idle)·u^α·f^x, with x = min(3, e·peak / (peak − idle)): a node's watts.

    The measurements are of whole nodes. So x is such that the whole node's watts fall at the
    measured rate e, however many of them are idle watts.
    """
    span_w = cpu.peak_w - cpu.idle_w
    span_share = span_w / np.maximum(cpu.peak_w, np.finfo(float).tiny)
    exponent = elasticity / np.maximum(span_share, elasticity / STEEPEST_CLOCK_EXPONENT)
    return np.asarray(cpu.idle_w + span_w * np.power(load, cpu.alpha) * np.power(clock, exponent))


def gpu_speed(load: Values, cap_w: Values, gpu: GpuCurve) -> Floats:
    """1 / (1 + (k·(1/r − 1) / c)^q): the speed of a job that keeps the share r of its watts.

    The first watts cost little speed, because the voltage falls with the clock. The lower the cap
    c, the more of it goes to memory and leakage, and the more speed each further watt costs.
    The knee k and the steepness q are the card's, and c is a share of its peak.
    """
    kept = _share_of_watts_kept(_uncapped_gpu_watts(load, gpu), cap_w, gpu)
    added_time = np.power(gpu.knee * (1 / kept - 1) * gpu.peak_w / cap_w, gpu.steepness)
    return np.asarray(1 / (1 + added_time))


def gpu_watts(load: Values, cap_w: Values, gpu: GpuCurve) -> Floats:
    """r·(idle + (peak − idle)·load), but never under idle: one GPU's mean watts under a cap."""
    uncapped_w = _uncapped_gpu_watts(load, gpu)
    capped_w = uncapped_w * _share_of_watts_kept(uncapped_w, cap_w, gpu)
    return np.asarray(np.clip(capped_w, gpu.idle_w, cap_w))


def _uncapped_gpu_watts(load: Values, gpu: GpuCurve) -> Floats:
    return gpu.idle_w + (gpu.peak_w - gpu.idle_w) * load


def _share_of_watts_kept(uncapped_w: Floats, cap_w: Values, gpu: GpuCurve) -> Floats:
    """r = min(c/n, ((1 + B^p) / (1 + (B/c)^p))^(1/p)), with B = n·(1 + h).

    The cap c and the job's uncapped draw n are shares of the peak. A job draws in bursts that
    reach B, so a cap starts to bite before it reaches the mean. The second term is a smooth
    min(1, c/B), with sharpness p, scaled so that r = 1 with no cap.
    """
    bursts = np.power(uncapped_w / gpu.peak_w * (1 + gpu.burst_share), gpu.sharpness)
    cap = np.power(cap_w / gpu.peak_w, gpu.sharpness)
    smooth = np.power((1 + bursts) / (1 + bursts / cap), 1 / gpu.sharpness)
    return np.asarray(np.minimum(smooth, cap_w / np.maximum(uncapped_w, cap_w)))
