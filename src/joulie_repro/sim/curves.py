"""The hardware figures that a power model is given, each as an array with a value for each node."""

from dataclasses import dataclass

from joulie_repro.arrays import Floats
from joulie_repro.sim.record import Record


@dataclass(frozen=True)
class CpuCurve(Record):
    """A node without its GPUs. Each field is the attribute of `hardware.Cpu` of the same name."""

    idle_w: Floats
    peak_w: Floats
    alpha: Floats
    beta: Floats


@dataclass(frozen=True)
class GpuCurve(Record):
    """One GPU. Each field is the attribute of `hardware.Gpu` of the same name."""

    idle_w: Floats
    peak_w: Floats
    lowest_cap_w: Floats
    gamma: Floats
    burst_share: Floats
    sharpness: Floats
    knee: Floats
    steepness: Floats
