"""A power model is a few pure array functions, from a load and a cap to speed and watts."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from joulie_repro.arrays import Floats
from joulie_repro.sim import laws, measured
from joulie_repro.sim.curves import CpuCurve, GpuCurve


def _in_proportion(pace: Floats, curve: CpuCurve | GpuCurve) -> Floats:
    return pace


@dataclass(frozen=True)
class PowerModel:
    """Give the functions that you want to change. The others are those of the model `measured`.

    Each takes arrays of one length, and returns an array of that length. `cpu` and `gpu` hold the
    scenario's figures as such arrays: `idle_w` and `peak_w`, and for a GPU `lowest_cap_w` too.
    A speed is a share of the uncapped speed, so it is asked for only under a cap.
    """

    name: str = "user"
    """What the results have in their column `model`."""
    cpu_speed: Callable[[Floats, Floats, CpuCurve], Floats] = measured.cpu_speed
    """`cpu_speed(sensitivity, clock, cpu)`: the speed of a job's CPU part at a share of the full
    clock. The sensitivity, from 0 to 1, is that of the job's kind."""
    cpu_watts: Callable[[Floats, Floats, CpuCurve], Floats] = measured.cpu_watts
    """`cpu_watts(load, clock, cpu)`: the watts of a node without its GPUs. The load is from 0
    to 1."""
    gpu_speed: Callable[[Floats, Floats, GpuCurve], Floats] = measured.gpu_speed
    """`gpu_speed(load, cap_w, gpu)`: the speed of a job's GPU part. The load is its `gpu_util`."""
    gpu_watts: Callable[[Floats, Floats, GpuCurve], Floats] = measured.gpu_watts
    """`gpu_watts(load, cap_w, gpu)`: the watts of one GPU that works at that speed. Without a cap,
    `cap_w` is the peak. A GPU without work draws `gpu.idle_w`."""
    cpu_held_back: Callable[[Floats, CpuCurve], Floats] = _in_proportion
    """`cpu_held_back(pace, cpu)`: the share of its load that a job still puts on a node when a
    slower node, or interference, holds it back. The pace is its speed over what this node alone
    would allow."""
    gpu_held_back: Callable[[Floats, GpuCurve], Floats] = _in_proportion
    """`gpu_held_back(pace, gpu)`: likewise, the share of a GPU's watts above idle that remains."""


def _printed(name: str, gpu_speed: Callable[[Floats, Floats, GpuCurve], Floats]) -> PowerModel:
    """The curves that Joulie's reports print, with one rule for a capped GPU's speed."""

    def gpu_watts(load: Floats, cap_w: Floats, gpu: GpuCurve) -> Floats:
        working_load = load * gpu_speed(load, cap_w, gpu)
        return laws.gpu_watts(working_load, gpu.idle_w, gpu.peak_w, gpu.gamma)

    return replace(
        PowerModel(name, gpu_speed=gpu_speed, gpu_watts=gpu_watts),
        cpu_speed=lambda sensitivity, clock, cpu: laws.cpu_speed(clock, sensitivity),
        cpu_watts=lambda load, clock, cpu: laws.cpu_watts(
            load, clock, cpu.idle_w, cpu.peak_w, cpu.alpha, cpu.beta
        ),
        cpu_held_back=lambda pace, cpu: np.ones_like(pace),
        gpu_held_back=lambda pace, gpu: pace**gpu.gamma,
    )


def _documented_gpu_speed(load: Floats, cap_w: Floats, gpu: GpuCurve) -> Floats:
    return laws.documented_gpu_speed(cap_w, gpu.peak_w, gpu.gamma)


def _limited_gpu_speed(load: Floats, cap_w: Floats, gpu: GpuCurve) -> Floats:
    highest_load = laws.highest_gpu_load(cap_w, gpu.idle_w, gpu.peak_w, gpu.gamma)
    return laws.limited_gpu_speed(load, highest_load)


MODELS = {
    model.name: model
    for model in (
        PowerModel("measured"),
        _printed("documented", _documented_gpu_speed),
        _printed("power-limit", _limited_gpu_speed),
    )
}
