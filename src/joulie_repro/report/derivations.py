"""The closed forms that the book derives."""

import numpy as np
import pandas as pd

from joulie_repro.arrays import Floats
from joulie_repro.experiment.plan import make_case
from joulie_repro.fitting import gpu_response
from joulie_repro.hardware import Cpu, Gpu
from joulie_repro.scenario import Scenario
from joulie_repro.sim import laws
from joulie_repro.sim.as_run import laws as as_run_laws
from joulie_repro.sim.as_run.control_loop import BURST
from joulie_repro.sim.laws import Values

# The speed that the reports say a 65% cap costs, on the H100 NVL and on the MI300X.
PRINTED_CAP = 0.65
PRINTED_LOSS_PCT = 24.7
PRINTED_MI300X_LOSS_PCT = 38.2
CALLS_PER_JOB = 2  # one creates its pod, and one deletes it


def cap_losses_pct(gpu: Gpu, cap: Values) -> dict[str, Floats]:
    """The speed that a fully busy GPU loses to a cap, as a share of peak, in three readings."""
    cap_w, gamma = cap * gpu.peak_w, gpu.gamma
    speeds = {
        "printed formula": laws.documented_gpu_speed(cap_w, gpu.peak_w, gamma),
        "limit on the printed curve": laws.highest_gpu_load(cap_w, gpu.idle_w, gpu.peak_w, gamma),
        "Joulie's code": as_run_laws.gpu_speed(cap, 1, gamma, gpu.as_run_epsilon, gpu.as_run_mu),
    }
    return {reading: 100 * (1 - speed) for reading, speed in speeds.items()}


def measured_loss_pct(gpu: Gpu, cap: Values) -> Floats:
    """The same loss by the law that is fitted to measurements."""
    speed, _ = gpu_response(gpu, 1, cap * gpu.peak_w)
    return 100 * (1 - speed)


def free_load(gpu: Gpu, cap: float) -> float:
    """The load below which a power limit costs nothing."""
    return float(laws.highest_gpu_load(gpu.cap_w(cap), gpu.idle_w, gpu.peak_w, gpu.gamma))


def gpu_idle_floor_w(scenario: Scenario) -> float:
    gpu_groups = (group for group in scenario.nodes if group.gpu)
    return sum(g.count * g.gpus * scenario.gpus[str(g.gpu)].idle_w for g in gpu_groups)


def cpu_idle_floor_w(scenario: Scenario, *, gpu_hosts: bool) -> float:
    """The idle watts, apart from any GPUs, of the nodes that have GPUs or of those that do not."""
    groups = (group for group in scenario.nodes if bool(group.gpu) == gpu_hosts)
    return sum(group.count * scenario.cpus[group.cpu].idle_w for group in groups)


def idle_floor_w(scenario: Scenario) -> float:
    """What the cluster draws with no job, by the printed curves."""
    cpus_w = sum(cpu_idle_floor_w(scenario, gpu_hosts=hosts) for hosts in (True, False))
    return cpus_w + gpu_idle_floor_w(scenario)


def work_w(uncapped: pd.DataFrame) -> float:
    """The mean power that the jobs add to the idle floor, in some runs of baseline A."""
    hours = uncapped["wall_s"] * uncapped["time_scale"] / 3600
    return float(1000 * uncapped["work_kwh"].sum() / hours.sum())


def greatest_saving_pct(floor_w: float, work_w: float) -> float:
    """What a cap would save if it removed all the power above the idle floor."""
    return 100 * work_w / (floor_w + work_w)


def gpu_saving_per_work_pct(gpu: Gpu, draw: Values, cap: float, model: str) -> Floats:
    """What a cap saves of a job's energy, idle power included, if uncapped it has this draw.

    The draw is a share of the peak. The models reach the same draw at different loads.
    """
    uncapped_w = draw * gpu.peak_w
    share_of_span = (uncapped_w - gpu.idle_w) / (gpu.peak_w - gpu.idle_w)
    if model == "measured":
        _, energy = gpu_response(gpu, share_of_span, gpu.cap_w(cap))
        return 100 * (1 - energy)
    load = np.power(share_of_span, 1 / gpu.gamma)
    if model == "documented":
        speed = laws.documented_gpu_speed(gpu.cap_w(cap), gpu.peak_w, gpu.gamma)
    else:
        speed = laws.limited_gpu_speed(load, free_load(gpu, cap))
    capped_w = laws.gpu_watts(load * speed, gpu.idle_w, gpu.peak_w, gpu.gamma)
    return 100 * (1 - capped_w / speed / uncapped_w)


def cpu_break_even(cpu: Cpu, f: float, s: float) -> float:
    """The load above which a frequency cap saves energy, or NaN if none up to 1 does."""
    return _break_even(cpu, float(laws.cpu_speed(f, s)), f**cpu.beta, cpu.alpha)


def gpu_break_even(gpu: Gpu, cap: float) -> float:
    """The same for a GPU cap, by the printed formula."""
    speed = float(laws.documented_gpu_speed(gpu.cap_w(cap), gpu.peak_w, gpu.gamma))
    return _break_even(gpu, speed, speed**gpu.gamma, gpu.gamma)


def jobs_at_which_c_grows(scenario: Scenario) -> int:
    """C adds a performance node once it counts more performance jobs than this."""
    base, _ = make_case(scenario, "C").performance_nodes
    return int(base * scenario.policy.queue_jobs_per_node)


def partition_row(scenario: Scenario) -> dict[str, object]:
    (static, _), (base, most) = (make_case(scenario, name).performance_nodes for name in "BC")
    return {
        "Scenario": scenario.name,
        "B keeps": static,
        "C, at least": base,
        "C, at most": most,
        "C grows above (jobs)": jobs_at_which_c_grows(scenario),
        "Nodes in all": scenario.node_count,
    }


def shortest_rate_limited_s(jobs: int, calls_per_s: float) -> float:
    """The least time in which the client can create and delete so many pods."""
    return (CALLS_PER_JOB * jobs - BURST) / calls_per_s


def _break_even(part: Cpu | Gpu, speed: float, power_share: float, exponent: float) -> float:
    """The load at which the idle energy added equals the dynamic energy saved."""
    idle_added = part.idle_w * (1 / speed - 1)
    dynamic_saved = (part.peak_w - part.idle_w) * (1 - power_share / speed)
    return (idle_added / dynamic_saved) ** (1 / exponent) if idle_added < dynamic_saved else np.nan
