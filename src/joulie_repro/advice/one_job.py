"""What a cap does to each job by itself, from the power model alone. No replay is needed."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from joulie_repro.arrays import Columns, Floats, ratio
from joulie_repro.fitting import curve_of
from joulie_repro.hardware import NodeGroup
from joulie_repro.kinds import CPU_SENSITIVITY, KINDS
from joulie_repro.scenario import Scenario
from joulie_repro.sim.curves import CpuCurve, GpuCurve
from joulie_repro.sim.models import MODELS


class Response(NamedTuple):
    """For each job: its speed under a cap, and its watts above idle without the cap and with it."""

    speed: Floats
    uncapped_w: Floats
    capped_w: Floats


def cpu_response(cluster: Scenario, group: NodeGroup, jobs: Columns, cap: float) -> Response:
    """The watts are those of one core, on a node that is full of such jobs."""
    model, cpu = MODELS[cluster.model], curve_of(CpuCurve, cluster.cpus[group.cpu])
    load, ones = jobs["cpu_util"], np.ones_like(jobs["cpu_util"])
    watts = [(model.cpu_watts(load, f * ones, cpu) - cpu.idle_w) / group.cores for f in (1, cap)]
    return Response(model.cpu_speed(jobs["sensitivity"], cap * ones, cpu), *watts)


def gpu_response(cluster: Scenario, group: NodeGroup, jobs: Columns, cap: float) -> Response:
    """The watts are those of one GPU."""
    load, ones = jobs["gpu_util"], np.ones_like(jobs["gpu_util"])
    if not group.gpu:
        return Response(ones, 0 * ones, 0 * ones)
    model, gpu = MODELS[cluster.model], curve_of(GpuCurve, cluster.gpus[group.gpu])
    watts = [model.gpu_watts(load, c * gpu.peak_w * ones, gpu) - gpu.idle_w for c in (1, cap)]
    return Response(model.gpu_speed(load, cap * gpu.peak_w * ones, gpu), *watts)


def stretch(
    cluster: Scenario, group: NodeGroup, jobs: Columns, clock: float, gpu_cap: float
) -> Floats:
    """Each job's run time under the caps, over its run time without them."""
    cpu_s = jobs["cpu_s"] / cpu_response(cluster, group, jobs, clock).speed
    gpu_s = jobs["gpu_s"] / gpu_response(cluster, group, jobs, gpu_cap).speed
    return ratio(np.maximum(cpu_s, gpu_s), np.maximum(jobs["cpu_s"], jobs["gpu_s"]), 1)


def columns_of(jobs: pd.DataFrame) -> Columns:
    """What the functions above read of a full job table."""
    kind = pd.Index(KINDS).get_indexer(pd.Index(jobs["kind"]))
    columns = {name: jobs[name].to_numpy() for name in ("cpu_util", "gpu_util", "cpu_s", "gpu_s")}
    return columns | {"sensitivity": CPU_SENSITIVITY[kind]}
